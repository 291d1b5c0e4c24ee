//! The health of all flows as text.

use flowdesk_shared::health::{Health, Totals};

use super::{Lines, Quoted, advice, plans, quote, say};
use crate::text::counted;

pub fn overview(health: &Health) -> Lines {
    let mut lines = Lines::default();
    let Totals { flows, runs, failed, unrecovered, .. } = health.totals;
    let (flows, runs) = (counted(flows, "flow"), counted(runs, "run"));
    say!(
        lines,
        "{flows} in environment {} since {}: {runs}, {failed} failed, {unrecovered} not yet recovered",
        health.environment,
        health.since
    )
    .and("as of ", Some(&health.as_of));
    lines.gaps(&health.incomplete);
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
        .and("", Some(advice(cause.advice, cause.uncertain)));
    }
    health.active_plans.iter().for_each(|plan| plans::counts(&mut lines, plan));
    say!(lines, "Flows, worst first (id | name | state | runs, failed, unrecovered)");
    for flow in &health.flows {
        say!(
            lines,
            "- {} | {} | {} | {}, {}, {}",
            flow.id,
            Quoted(&flow.name),
            flow.state,
            flow.runs,
            flow.failed,
            flow.unrecovered
        )
        .and("last success ", flow.last_success.as_ref())
        .and("suspended for ", quote(&flow.suspension_reason))
        .and("its trigger fails: ", quote(&flow.trigger_error));
    }
    if unrecovered > 0 {
        say!(lines, "plan_resubmission prepares these failures to be run again: all, or by cause or flow.");
    }
    lines.more(&health.next_cursor);
    lines
}
