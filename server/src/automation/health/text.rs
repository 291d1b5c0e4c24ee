//! The health of all flows as text.

use flowdesk_shared::findings::Finding;
use flowdesk_shared::health::{Health, Totals};
use flowdesk_shared::runs::ALL_ENVIRONMENTS;

use crate::automation::findings::kind_name;
use crate::automation::inspect::diagnosis::advice_text as advice;
use crate::automation::records::text::handled;
use crate::automation::recovery::plans::text as plans;
use crate::automation::sources::STATELESS;
use crate::support::lines::{Lines, Quoted, quote, say};
use crate::support::text::counted;

pub fn overview(health: &Health) -> Lines {
    let mut lines = Lines::default();
    let Totals { open, running, flows, runs, failed, unrecovered, resubmittable, retryable, in_plans, .. } =
        health.totals;
    let (flows, runs) = (counted(flows, "flow"), counted(runs, "run"));
    let place = match &health.environment_name {
        _ if health.environment == ALL_ENVIRONMENTS => "all environments".into(),
        Some(name) => format!("environment {} ({})", health.environment, Quoted(name)),
        None => format!("environment {}", health.environment),
    };
    if health.flows.is_empty() && health.totals.runs == 0 && !health.incomplete.is_empty() {
        say!(lines, "No runs have been read yet, of {flows} in {place}.");
        lines.omissions(&health.incomplete);
        health.active_plans.iter().for_each(|plan| plans::counts(&mut lines, plan));
        return lines;
    }
    say!(lines, "{} of any age in {place}, with {flows}", counted(open, "open failure"))
        .and("the oldest from ", health.open_since)
        .and("running: ", Some(running))
        .and("as of ", Some(&health.as_of));
    say!(
        lines,
        "Since {}{}: {runs}, {failed} failed",
        health.since,
        health.until.map_or(String::new(), |until| format!(" until {until}"))
    )
    .and("", (failed > 0).then(|| format!("{unrecovered} not yet recovered")))
    .and("handled by hand: ", Some(health.totals.handled).filter(|&count| count > 0))
    .and(
        "",
        (!health.backlog)
            .then_some("the causes below are this period's; without since and until they cover all that is open"),
    );
    if let Some(coverage) = health.coverage.filter(|coverage| coverage.from > health.since) {
        say!(
            lines,
            "The history is whole only from {}, so earlier runs may be missing from these counts.",
            coverage.from
        );
    }
    lines.omissions(&health.incomplete);
    for finding in &health.findings {
        let Finding { id, kind, flow, since, text, .. } = finding;
        say!(lines, "Finding {id}: {} in {} since {since} | {text}", kind_name(*kind), Quoted(flow))
            .and("", quote(&finding.detail))
            .and("run ", finding.run_id.as_ref())
            .and("expected at ", finding.suspends_at)
            .and("muted until ", finding.muted_until)
            .and("handled by ", finding.handled.as_ref().map(handled));
    }
    for muting in &health.mutings {
        say!(lines, "Muted until {} in {} by {}", muting.until, Quoted(&muting.flows), Quoted(&muting.by))
            .and("cause ", quote(&muting.cause))
            .and("finding ", muting.finding.map(kind_name))
            .and("note (data) ", quote(&muting.note))
            .and("decision ", Some(&muting.decision));
    }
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
        .and("in ", Some(cause.flow_names.iter().map(|name| Quoted(name).to_string()).collect::<Vec<_>>().join(", ")))
        .and("", Some(format!("{:?}", cause.trend).to_lowercase()))
        .and("muted until ", cause.muted_until)
        .and("first ", cause.first_seen)
        .and("last ", cause.last_seen)
        .and("", Some(advice(cause.advice, cause.uncertain, cause.source)));
    }
    health.active_plans.iter().for_each(|plan| plans::counts(&mut lines, plan));
    say!(lines, "Flows, worst first (id | name | state | open, resubmittable | in the period: runs, failed)");
    for flow in &health.flows {
        say!(
            lines,
            "- {} | {} | {} | {}, {} | {}, {}",
            flow.id,
            Quoted(&flow.name),
            flow.state,
            flow.open,
            flow.resubmittable,
            flow.runs,
            flow.failed
        )
        .and("running: ", Some(flow.running).filter(|&count| count > 0))
        .and("environment ", flow.environment.as_ref())
        .and("", flow.stateless.then_some(STATELESS))
        .and("last success ", flow.last_success.as_ref())
        .and("suspended for ", quote(&flow.suspension_reason))
        .and("its trigger fails: ", quote(&flow.trigger_error));
    }
    if resubmittable > 0 {
        let since = health.open_since.filter(|_| health.backlog).unwrap_or(health.since);
        let runs = counted(resubmittable, "run");
        let until = health.until.map_or(String::new(), |until| format!(" and until: {until}"));
        say!(
            lines,
            "plan_resubmission with since: {since}{until} prepares {runs} to be run again: all, or by cause or flow."
        )
        .and("with advice [\"retry\"], only those that a retry can mend: ", Some(retryable))
        .and("already in an active plan: ", Some(in_plans).filter(|&count| count > 0));
    }
    for each in &health.environments {
        say!(
            lines,
            "In environment {}: {} open, {} resubmittable, {} of them retryable",
            each.id,
            each.open,
            each.resubmittable,
            each.retryable
        )
        .and("", quote(&each.name))
        .and("", Some(each.source.service()));
    }
    plans::skipped(&mut lines, "A plan would leave out", &health.left_out);
    lines.more(&health.next_cursor);
    lines
}
