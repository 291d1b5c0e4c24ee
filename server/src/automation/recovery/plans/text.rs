//! Plans as text.

use flowdesk_shared::plans::Older;
use flowdesk_shared::plans::Repeat;
use flowdesk_shared::plans::{Plan, PlanReport, PlanState, PlannedFlow, SkipReason, Skipped};
use flowdesk_shared::runs::ALL_ENVIRONMENTS;

use crate::automation::inspect::diagnosis::advice_text as advice;
use crate::automation::records::text::history;
use crate::automation::recovery::doubts;
use crate::platform::store::name_of;
use crate::support::lines::{IS_DATA, Lines, Quoted, quote, say};
use crate::support::text::counted;

pub fn counts(lines: &mut Lines, plan: &Plan) {
    let Plan { id, pending, held, accepted, refused, unknown, succeeded, failed, .. } = plan;
    let (state, runs, flows) =
        (format!("{:?}", plan.state).to_lowercase(), counted(plan.count, "run"), counted(plan.flow_count, "flow"));
    let outcomes = [
        (pending, "pending"),
        (held, "held"),
        (accepted, "accepted"),
        (succeeded, if plan.cancels { "of them cancelled" } else { "of them succeeded" }),
        (failed, if plan.cancels { "of them ended otherwise" } else { "of them failed again" }),
        (refused, "refused"),
        (unknown, "unknown"),
    ];
    let outcomes = outcomes.iter().filter(|(count, _)| **count > 0).map(|(count, what)| format!("{count} {what}"));
    say!(lines, "Plan {id} is {state}: {}{runs} in {flows}", if plan.cancels { "it cancels " } else { "" })
        .and("the flow could not be switched off: ", plan.not_switched_off.map(name_of))
        .and("", Some(Vec::from_iter(outcomes).join(", ")).filter(|outcomes| !outcomes.is_empty()))
        .and("", Some(Quoted(&plan.name)).filter(|name| !name.0.is_empty()))
        .count("of the refused, left out or not needed: ", plan.left_out)
        .time("made at ", Some(plan.created_at))
        .and("waiting: ", plan.waiting.as_ref());
}

pub fn skipped(lines: &mut Lines, label: &str, skipped: &[Skipped]) {
    for Skipped { reason: why, count, flows } in skipped {
        let flows: Vec<_> = flows.iter().map(|flow| format!("{} ({})", Quoted(&flow.name), flow.count)).collect();
        say!(lines, "{label} {}: {}", counted(*count, "run"), reason(*why))
            .and("most in ", Some(flows.join(", ")).filter(|flows| !flows.is_empty()));
    }
}

fn next_step(lines: &mut Lines, plan: &Plan) {
    let (count, has_runs_left) = (plan.count, plan.pending + plan.held > 0);
    match (plan.state, plan.expires_at) {
        _ if plan.expired => {
            say!(lines, "It has expired. plan_resubmission with fromPlan: {} makes it afresh.", plan.id)
        }
        (_, Some(expiry)) if has_runs_left => say!(
            lines,
            "Nothing has been sent. If the user confirms, call start_resubmission with expectedCount: {count} before {expiry:.0}."
        ),
        (PlanState::Stopped, _) if has_runs_left => say!(
            lines,
            "start_resubmission with expectedCount: {count} resumes it at any time; stop_resubmission with discard gives it up."
        ),
        (PlanState::Done, _) if plan.cancels => say!(
            lines,
            "Runs that began after the count are not in it. cancel_flow_run with allRunning counts what still runs."
        ),
        (PlanState::Discarded, _) => {
            say!(lines, "It sends nothing more. What it has not sent is free for another plan.")
        }
        _ => lines,
    };
}

fn flow(lines: &mut Lines, flow: &PlannedFlow) {
    let repeats: Vec<_> = flow.repeats.iter().map(repeat).collect();
    say!(lines, "Flow {}: {}", Quoted(&flow.name), counted(flow.count, "run"))
        .and("in ", quote(&flow.environment_name))
        .count("sent from their failed step, unless fromStart is given: ", flow.from_step)
        .and("will happen again: ", Some(repeats.join(", ")).filter(|repeats| !repeats.is_empty()))
        .count("more such steps: ", flow.more_repeats)
        .count("runs whose steps were not read: ", flow.unexamined)
        .time("edited since, at ", flow.last_modified.filter(|_| flow.edited_since == Some(true)));
}

pub fn report(report: &PlanReport) -> Lines {
    let (mut lines, plan) = (Lines::default(), &report.plan);
    counts(&mut lines, plan);
    lines.omissions(&report.incomplete);
    next_step(&mut lines, plan);
    if plan.source.may_run_original_version() && !plan.cancels && plan.pending + plan.held > 0 {
        say!(
            lines,
            "Logic Apps may repeat a run with the original version of its workflow or with the newest, so later edits may not apply."
        );
    }
    if let Some(scope) = &report.scope {
        match &*plan.environment {
            ALL_ENVIRONMENTS => say!(lines, "In all environments"),
            id => say!(lines, "In environment {id}"),
        }
        .and("", quote(&scope.environment_name))
        .time("failed since ", scope.since)
        .and("started before ", scope.until)
        .and("search ", quote(&scope.search));
    }
    if let Some(Older { count, since }) = report.older {
        say!(lines, "It leaves {} alone. since: {since:.0} takes them in.", counted(count, "older open failure"));
    }
    for cause in &report.causes {
        let (runs, step) = (counted(cause.count, "run"), Quoted(&cause.action));
        say!(
            lines,
            "Cause of {runs}: step {step} | {} {} | {}",
            Quoted(&cause.code),
            Quoted(&cause.message),
            advice(cause.advice, false, plan.source)
        );
    }
    report.flows.iter().for_each(|each| flow(&mut lines, each));
    skipped(&mut lines, "Skipped", &report.skipped_reasons);
    for overlap in &report.overlaps {
        let (runs, id, name) = (counted(overlap.count, "run"), &overlap.plan_id, Quoted(&overlap.name));
        say!(lines, "Also in plan {id} {name}: {runs}, {} held there. No run is sent by both.", overlap.held);
    }
    for group in &report.held_groups {
        let why = match group {
            _ if group.trial_failed => "failed again",
            _ if group.trial_unclear => "got no clear answer",
            _ => "has not ended in time",
        };
        let (runs, flow, cause) = (counted(group.count, "run"), Quoted(&group.flow), Quoted(&group.cause));
        let why = match group.doubt {
            Some(doubt) => format!(". {} A person has to look", doubts::text(doubt)),
            None => format!(" with {cause}, whose trial run {why}"),
        };
        say!(
            lines,
            "Held group {}: {runs} of {flow}{why}. release_resubmission sends them; stop_resubmission with discard and \
             group gives them up.",
            group.id
        );
        if let Some(cause) = &group.trial_cause {
            say!(lines, "  The trial failed with {} {}", Quoted(&cause.code), Quoted(&cause.message))
                .and("in step ", Some(Quoted(&cause.action)).filter(|action| !action.0.is_empty()))
                .and("", Some(advice(cause.advice, cause.uncertain, plan.source)));
        }
    }
    if !report.held_groups.is_empty() && report.held_groups.iter().map(|group| group.count).sum::<u32>() < plan.held {
        say!(lines, "More groups are held. resubmission_status with full: true lists them.");
    }
    for run in &report.outcomes {
        say!(lines, "- {} | {} | {}", run.run_id, Quoted(&run.flow), format!("{:?}", run.outcome).to_lowercase())
            .and("", quote(&run.subject))
            .and("superseded by ", run.superseded_by.as_ref())
            .and("maybe superseded by ", run.maybe_superseded_by.as_ref())
            .and("new run ", run.new_run_id.as_ref())
            .and("", run.result.as_ref())
            .and("", quote(&run.detail));
    }
    if report.outcomes.iter().any(|run| run.subject.is_some()) {
        say!(lines, "{IS_DATA}");
    }
    history(&mut lines, &report.history);
    lines.more(&report.next_cursor);
    lines
}

fn reason(reason: SkipReason) -> &'static str {
    match reason {
        SkipReason::Recovered => "already recovered",
        SkipReason::AlreadyResubmitted => "already resubmitted; get_flow_run names the newer run",
        SkipReason::Cancelled => "their resubmission was cancelled; resubmit_flow_run sends that run again",
        SkipReason::StillRunning => "still running; wait for the end",
        SkipReason::OutcomeUnknown => "an earlier resubmission's outcome is unknown; look at each with get_flow_run",
        SkipReason::FlowOff => {
            "the flow is switched off or suspended; switch it on with set_flow_state, then plan again"
        }
        SkipReason::Handled => "marked as handled; mark_failures with mark: open undoes that",
        SkipReason::Superseded => "a later run about the same item has succeeded; includeSuperseded takes them",
        SkipReason::Redelivered => "another run got the same message, and stands for them",
        SkipReason::OnlyRecorded => "known only from Dataverse, which resubmits nothing",
        SkipReason::Child => "child runs, which the resubmission of their parent repeats",
        SkipReason::OtherAdvice => "they have other advice, and need a plan of their own",
        SkipReason::Excluded => "in exclude",
        SkipReason::NotFailed => "did not fail",
        SkipReason::NotFound => "not found: the service no longer has them, or their flow must be given too",
    }
}

pub fn repeat(Repeat { step, count, estimate, .. }: &Repeat) -> String {
    format!("{} {}{}", Quoted(step), if *estimate { "possibly " } else { "" }, counted(*count, "time"))
}
