//! The health of all flows as text.

use flowdesk_shared::findings::Finding;
use flowdesk_shared::health::{CauseGroup, FlowHealth, Health, Totals};
use flowdesk_shared::runs::ALL_ENVIRONMENTS;
use flowdesk_shared::status::FlowState;

use super::teams;
use crate::automation::findings::kind_name;
use crate::automation::inspect::diagnosis::advice_text as advice;
use crate::automation::inspect::versions::text::began_after;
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
    let place = health.team.iter().fold(place, |place, team| format!("{place}, team {}", Quoted(team)));
    if health.flows.is_empty() && health.totals.runs == 0 && !health.incomplete.is_empty() {
        say!(lines, "No runs have been read yet, of {flows} in {place}.");
        lines.omissions(&health.incomplete);
        health.active_plans.iter().for_each(|plan| plans::counts(&mut lines, plan));
        return lines;
    }
    say!(lines, "{} of any age in {place}, with {flows}", counted(open, "open failure"))
        .time("the oldest from ", health.open_since)
        .and("running: ", Some(running))
        .count("assigned to the user: ", health.totals.mine)
        .time("as of ", Some(health.as_of));
    if let Some(assignee) = &health.assignee {
        say!(
            lines,
            "Only what is assigned to {} counts as open here. Findings and other failures are left out.",
            Quoted(assignee)
        );
    }
    if health.team.is_none() && !health.teams.is_empty() {
        say!(lines, "Teams: {}", Vec::from_iter(health.teams.iter().map(|team| Quoted(team).to_string())).join(", "));
    }
    say!(
        lines,
        "Since {:.0}{}: {runs}, {failed} failed",
        health.since,
        health.until.map_or(String::new(), |until| format!(" until {until:.0}"))
    )
    .and("", (failed > 0).then(|| format!("{unrecovered} not yet recovered")))
    .count("handled by hand: ", health.totals.handled)
    .and(
        "",
        (!health.backlog)
            .then_some("the causes below are this period's; without since and until they cover all that is open"),
    );
    if let Some(coverage) = health.coverage.filter(|coverage| coverage.from > health.since) {
        say!(
            lines,
            "The history is whole only from {:.0}, so earlier runs may be missing from these counts.",
            coverage.from
        );
    }
    lines.omissions(&health.incomplete);
    for finding in &health.findings {
        let Finding { id, kind, flow, since, text, .. } = finding;
        say!(lines, "Finding {id}: {} in {} since {since:.0} | {text}", kind_name(*kind), Quoted(flow))
            .and("", quote(&finding.detail))
            .and("run ", finding.run_id.as_ref())
            .time("expected at ", finding.suspends_at)
            .time("muted until ", finding.muted_until)
            .and("handled by ", finding.handled.as_ref().map(handled));
    }
    for muting in &health.mutings {
        say!(lines, "Muted until {} in {} by {}", muting.until, Quoted(&muting.flows), Quoted(&muting.by))
            .and("maintenance from ", muting.from)
            .and("cause ", quote(&muting.cause))
            .and("finding ", muting.finding.map(kind_name))
            .and("note (data) ", quote(&muting.note))
            .and("decision ", Some(&muting.decision));
    }
    health.report.iter().for_each(|report| teams::describe(&mut lines, report));
    health.causes.iter().for_each(|each| cause(&mut lines, each));
    health.active_plans.iter().for_each(|plan| plans::counts(&mut lines, plan));
    by_environment(&mut lines, health);
    if resubmittable > 0 {
        let since = health.open_since.filter(|_| health.backlog).unwrap_or(health.since);
        let runs = counted(resubmittable, "run");
        let until = health.until.map_or(String::new(), |until| format!(" and until: {until}"));
        let filters = [("team", &health.team), ("assignee", &health.assignee)];
        let filters = String::from_iter(
            filters.iter().filter_map(|(name, value)| Some(format!(" and {name}: {}", quote(value)?))),
        );
        say!(lines, "plan_resubmission with since: {since:.0}{until}{filters} prepares {runs} to be run again")
            .and("with advice [\"retry\"]: ", Some(retryable))
            .count("already in an active plan: ", in_plans);
    }
    plans::skipped(&mut lines, "A plan would leave out", &health.left_out);
    lines.more(&health.next_cursor);
    lines
}

fn cause(lines: &mut Lines, cause: &CauseGroup) {
    let names = Vec::from_iter(cause.flow_names.iter().map(|name| Quoted(name).to_string())).join(", ");
    let more = (cause.flows as usize).saturating_sub(cause.flow_names.len());
    let more = if more > 0 { format!(" and {more} more") } else { String::new() };
    let step = if cause.action.is_empty() { String::new() } else { format!(" | step {}", Quoted(&cause.action)) };
    let (code, message) = (Quoted(&cause.code), Quoted(&cause.message));
    say!(lines, "Cause {}: {} in {names}{more}{step} | {code} {message}", cause.id, counted(cause.count, "failure"))
        .and("resubmittable: ", Some(cause.resubmittable).filter(|&count| count != cause.count))
        .and("", Some(format!("{:?}", cause.trend).to_lowercase()))
        .and("assigned to ", quote(&cause.assignee))
        .and("of them assigned: ", Some(cause.assigned).filter(|count| (1..cause.count).contains(count)))
        .and("muted until ", cause.muted_until)
        .time("first ", cause.first_seen.filter(|_| cause.count > 1))
        .time("last ", cause.last_seen)
        .and(
            "",
            cause
                .after_change
                .as_ref()
                .map(|edit| format!("{}; get_flow_run of {} shows it", began_after(edit), edit.run_id)),
        )
        .and("", Some(advice(cause.advice, cause.uncertain, cause.source)));
}

/// Each environment stands once, above its flows. Those without trouble share a line.
fn by_environment(lines: &mut Lines, health: &Health) {
    say!(lines, "Flows, worst first (name | open failures | failed of the period's runs)");
    let mut environments = Vec::new();
    let of_flows = health.flows.iter().map(|flow| flow.environment.as_ref());
    for id in of_flows.chain(health.environments.iter().map(|each| Some(&each.id))) {
        environments.extend((!environments.contains(&id)).then_some(id));
    }
    for id in environments {
        if let Some(id) = id {
            say!(lines, "In environment {id}");
        }
        if let Some(each) = health.environments.iter().find(|each| Some(&each.id) == id) {
            let counts =
                format!("{} open, {} resubmittable, {} retryable", each.open, each.resubmittable, each.retryable);
            lines.and("", quote(&each.name)).and("", Some(each.source.service())).and("", Some(counts));
        }
        let flows = health.flows.iter().filter(|flow| flow.environment.as_ref() == id);
        let (troubled, others): (Vec<_>, Vec<_>) = flows.partition(|flow| {
            flow.open + flow.failed > 0
                || flow.stateless
                || flow.trigger_error.is_some()
                || flow.state == FlowState::Suspended
        });
        troubled.into_iter().for_each(|each| flow(lines, each, health));
        if !others.is_empty() {
            let names = Vec::from_iter(others.into_iter().map(|flow| name(flow, health)));
            say!(lines, "- No failure counted in {}", names.join(", "));
        }
    }
}

fn flow(lines: &mut Lines, flow: &FlowHealth, health: &Health) {
    let is_told =
        |detail: &&str| health.findings.iter().any(|it| it.flow_id == flow.id && it.detail.as_deref() == Some(detail));
    let untold = |detail| Option::as_deref(detail).filter(|detail| !is_told(detail)).map(Quoted);
    say!(lines, "- {} | {} | {} of {}", name(flow, health), flow.open, flow.failed, flow.runs)
        .and("resubmittable: ", Some(flow.resubmittable).filter(|&count| count != flow.open))
        .and("", flow.stateless.then_some(STATELESS))
        .time("last success ", flow.last_success)
        .and("suspended for ", untold(&flow.suspension_reason))
        .and("its trigger fails: ", untold(&flow.trigger_error));
}

/// With the id only where the name would not tell a tool which flow is meant.
fn name(flow: &FlowHealth, health: &Health) -> String {
    let is_twin =
        |other: &FlowHealth| other.name == flow.name && other.environment == flow.environment && other.id != flow.id;
    let remarks = [
        health.flows.iter().any(is_twin).then(|| flow.id.clone()),
        (flow.state != FlowState::Started).then(|| flow.state.to_string()),
        (flow.running > 0).then(|| format!("{} running", flow.running)),
    ];
    match Vec::from_iter(remarks.into_iter().flatten()).join(", ") {
        remarks if remarks.is_empty() => Quoted(&flow.name).to_string(),
        remarks => format!("{} ({remarks})", Quoted(&flow.name)),
    }
}
