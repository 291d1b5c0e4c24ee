//! The health of all flows as text.

use flowdesk_shared::health::{Health, Totals};

use super::{Lines, Quoted, advice, plans, quote, say};
use crate::text::counted;

pub fn overview(health: &Health) -> Lines {
    let mut lines = Lines::default();
    let Totals { flows, runs, failed, unrecovered, resubmittable, in_plans } = health.totals;
    let (flows, runs) = (counted(flows, "flow"), counted(runs, "run"));
    if health.flows.is_empty() && health.totals.runs == 0 && !health.incomplete.is_empty() {
        say!(lines, "No runs have been read yet, of {flows} in environment {}.", health.environment);
        lines.omissions(&health.incomplete);
        health.active_plans.iter().for_each(|plan| plans::counts(&mut lines, plan));
        return lines;
    }
    say!(
        lines,
        "{flows} in environment {} since {}: {runs}, {failed} failed, {unrecovered} not yet recovered",
        health.environment,
        health.since
    )
    .and("as of ", Some(&health.as_of));
    lines.omissions(&health.incomplete);
    for cause in &health.causes {
        let (failures, flows) = (counted(cause.count, "failure"), counted(cause.flows, "flow"));
        say!(
            lines,
            "Cause {}: {failures} in {flows} | step {} | {} {}",
            cause.id,
            Quoted(&cause.action),
            Quoted(&cause.code),
            Quoted(&cause.message)
        )
        .and("resubmittable: ", Some(cause.resubmittable))
        .and("", Some(advice(cause.advice, cause.uncertain)));
    }
    health.active_plans.iter().for_each(|plan| plans::counts(&mut lines, plan));
    say!(lines, "Flows, worst first (id | name | state | runs, failed, unrecovered, resubmittable)");
    for flow in &health.flows {
        say!(
            lines,
            "- {} | {} | {} | {}, {}, {}, {}",
            flow.id,
            Quoted(&flow.name),
            flow.state,
            flow.runs,
            flow.failed,
            flow.unrecovered,
            flow.resubmittable
        )
        .and("last success ", flow.last_success.as_ref())
        .and("suspended for ", quote(&flow.suspension_reason))
        .and("its trigger fails: ", quote(&flow.trigger_error));
    }
    if resubmittable > 0 {
        let (since, runs) = (health.since, counted(resubmittable, "run"));
        say!(lines, "plan_resubmission with since: {since} prepares {runs} to be run again: all, or by cause or flow.")
            .and("already in an active plan: ", Some(in_plans).filter(|&count| count > 0));
    }
    plans::skipped(&mut lines, "A plan would leave out", &health.left_out);
    lines.more(&health.next_cursor);
    lines
}
