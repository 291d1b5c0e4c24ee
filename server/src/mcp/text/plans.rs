//! Plans as text.

use flowdesk_shared::plans::{Plan, PlanReport, SkipReason};

use super::{Lines, Quoted, quote, say};
use crate::text::counted;

pub fn counts(lines: &mut Lines, plan: &Plan) {
    let Plan { id, pending, held, accepted, refused, unknown, succeeded, failed, .. } = plan;
    let (state, runs, flows) =
        (format!("{:?}", plan.state).to_lowercase(), counted(plan.count, "run"), counted(plan.flow_count, "flow"));
    say!(
        lines,
        "Plan {id} is {state}: {runs} in {flows} | {pending} pending, {held} held, {accepted} accepted \
         ({succeeded} succeeded, {failed} failed again), {refused} refused, {unknown} unknown"
    )
    .and("", plan.waiting.as_ref());
}

pub fn report(report: &PlanReport) -> Lines {
    let (mut lines, plan) = (Lines::default(), &report.plan);
    counts(&mut lines, plan);
    lines.gaps(&report.incomplete);
    if let Some(expiry) = plan.expires_at.as_ref().filter(|_| plan.count > 0) {
        say!(
            lines,
            "Nothing has been sent. If the user confirms, call start_resubmission with expectedCount: {} before {expiry}.",
            plan.count
        );
    }
    for flow in &report.flows {
        say!(lines, "Flow {}: {}", Quoted(&flow.name), counted(flow.count, "run"));
    }
    for skipped in &report.skipped_reasons {
        say!(lines, "Skipped {}: {}", counted(skipped.count, "run"), reason(skipped.reason));
    }
    for group in &report.held_groups {
        let why = if group.trial_failed { "failed again" } else { "has not ended in time" };
        let (runs, flow, cause) = (counted(group.count, "run"), Quoted(&group.flow), Quoted(&group.cause));
        say!(
            lines,
            "Held group {}: {runs} of {flow} with {cause}, whose trial run {why}. release_resubmission sends them.",
            group.id
        );
    }
    for run in &report.outcomes {
        say!(lines, "- {} | {} | {}", run.run_id, Quoted(&run.flow), format!("{:?}", run.outcome).to_lowercase())
            .and("new run ", run.new_run_id.as_ref())
            .and("", run.result.as_ref())
            .and("", quote(&run.detail));
    }
    lines.history(&report.history);
    lines.more(&report.next_cursor);
    lines
}

fn reason(reason: SkipReason) -> &'static str {
    match reason {
        SkipReason::Recovered => "already recovered",
        SkipReason::AlreadyResubmitted => "already resubmitted",
        SkipReason::StillRunning => "still running",
        SkipReason::OutcomeUnknown => "an earlier resubmission's outcome is unknown",
        SkipReason::FlowOff => "the flow is switched off or suspended",
        SkipReason::NotFailed => "did not fail",
        SkipReason::NotFound => "not found; give their flow too",
    }
}
