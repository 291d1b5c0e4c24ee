//! Flows and environments as text.

use std::fmt::Display;

use flowdesk_shared::flows::FlowTimeline;
use flowdesk_shared::flows::{Configured, FlowList};
use flowdesk_shared::flows::{Durations, FlowDetail, FlowPage, FlowTrigger, RunCounts, Schedule, TriggerKind};
use flowdesk_shared::runs::{EnvironmentList, FlowChanged};
use flowdesk_shared::status::FlowState;
use jiff::{SignedDuration, Timestamp};

use crate::automation::inspect::versions::text as changes;
use crate::automation::sources::STATELESS;
use crate::support::lines::{Lines, Quoted, duration, quote, say};
use crate::support::text::counted;

const NO_SWITCH: &str = "switched on and off only in the portal";

pub fn configured(Configured { flow, team, incomplete }: &Configured) -> Lines {
    let mut lines = Lines::default();
    match (flow.clone(), team) {
        (Some(flow), _) => return page(&FlowPage { flow, incomplete: incomplete.clone() }),
        (None, Some(team)) => {
            say!(lines, "The environment's flows belong to the team {}, unless they have their own.", Quoted(team))
        }
        (None, None) => say!(lines, "The environment has no team now."),
    };
    lines
}

pub fn page(FlowPage { flow, incomplete }: &FlowPage) -> Lines {
    let mut lines = Lines::default();
    say!(lines, "Flow {} ({}) | {} | environment {}", Quoted(&flow.name), flow.id, flow.state, flow.environment)
        .and("", quote(&flow.environment_name))
        .and("", flow.cannot_switch.then_some(NO_SWITCH))
        .and("suspended for ", quote(&flow.suspension_reason))
        .and("team ", quote(&flow.team))
        .and("owner ", quote(&flow.owner_name))
        .and("owner's Entra id ", flow.owner.as_ref())
        .time("last modified ", flow.last_modified)
        .and("", flow.url.as_ref());
    lines.omissions(incomplete);
    if let Some(warning) = &flow.suspension_warning {
        say!(lines, "Power Automate expects to suspend it for {}", Quoted(&warning.reason)).and("at ", warning.time);
    }
    if let Some(trigger) = &flow.trigger {
        say!(lines, "Trigger: {} | {}", Quoted(&trigger.name), kind(trigger.kind)).and("", quote(&trigger.connector));
        checks(&mut lines, trigger);
    }
    if let Some(its) = &flow.schedule {
        schedule(&mut lines, its);
        next_run(&mut lines, flow, its);
    }
    if let Some(length) = &flow.expect_every {
        say!(lines, "It counts as silent after {length} without a run.");
    }
    if flow.run_data.is_some() || flow.keep_days.is_some() {
        say!(lines, "Set by the operator").and("runData ", flow.run_data.as_ref()).and("keepDays ", flow.keep_days);
    }
    for connection in &flow.connections {
        say!(lines, "Connection: {} | {}", Quoted(&connection.name), Quoted(&connection.connector))
            .and("id ", quote(&connection.id))
            .and("", connection.of_invoker.then_some("that of whoever starts the flow"));
    }
    versions(&mut lines, flow);
    runs(&mut lines, flow);
    if flow.subject_field.is_some() || !flow.fields.is_empty() {
        match &flow.subject_field {
            Some(name) => say!(lines, "A run's subject is its field {}", Quoted(name)),
            None => say!(lines, "A run's subject is chosen automatically"),
        }
        .and("runs are about the same item if they agree in ", quote(&flow.key_field))
        .and("fields for configure_flow: ", listed(flow.fields.iter().map(|name| Quoted(name))));
    }
    lines
}

/// Checks in a row that ended alike share a line.
fn checks(lines: &mut Lines, trigger: &FlowTrigger) {
    for condition in &trigger.conditions {
        say!(lines, "Trigger condition: {}", Quoted(condition));
    }
    for alike in trigger.checks.chunk_by(|a, b| (&a.status, a.fired, &a.reason) == (&b.status, b.fired, &b.reason)) {
        let (newest, checks) = (&alike[0], counted(alike.len(), "check"));
        say!(lines, "{checks} of the trigger: {}", if newest.fired { "fired" } else { newest.status.as_ref() })
            .time("from ", alike[1..].last().map(|oldest| oldest.at))
            .time("last ", Some(newest.at))
            .and("", quote(&newest.reason));
    }
}

fn versions(lines: &mut Lines, flow: &FlowDetail) {
    let each = flow
        .versions
        .iter()
        .map(|it| format!("{} {} {:.0}", it.id, if it.first_seen { "first seen" } else { "saved" }, it.saved));
    if let Some(all) = listed(each) {
        say!(lines, "Versions for compare, newest first: {all}");
    }
    match flow.changes.as_ref().map(|changes| &changes.items[..]) {
        Some([]) => _ = say!(lines, "Nothing changed from that version to today's."),
        Some(items) => changes::items(say!(lines, "From that version to today's:"), items),
        None => {}
    }
}

fn kind(kind: TriggerKind) -> &'static str {
    match kind {
        TriggerKind::Schedule => "a schedule",
        TriggerKind::Polling => "polling, which starts a run only for new data",
        TriggerKind::Webhook => "a webhook of another service",
        TriggerKind::Button => "a button",
        TriggerKind::Http => "an HTTP request",
        TriggerKind::Child => "a parent flow, or a button",
        TriggerKind::App => "an app or agent",
        TriggerKind::Other => "of an unknown kind",
    }
}

fn schedule(lines: &mut Lines, schedule: &Schedule) {
    say!(lines, "Schedule: every {}", counted(schedule.interval, &schedule.frequency.to_string().to_lowercase()))
        .and("on ", listed(&schedule.week_days))
        .and("days of the month (-1 is the last) ", listed(&schedule.month_days))
        .and(
            "in the month (-1 is the last) ",
            listed(schedule.occurrences.iter().map(|it| format!("{} {}", it.day, it.number))),
        )
        .and("hours ", listed(&schedule.hours))
        .and("minutes ", listed(&schedule.minutes))
        .and("time zone ", Some(Quoted(schedule.time_zone.as_deref().unwrap_or("UTC"))));
}

fn next_run(lines: &mut Lines, flow: &FlowDetail, schedule: &Schedule) {
    match flow.next_run {
        Some(time) => say!(lines, "Next run: {time}"),
        None if flow.state != FlowState::Started => say!(lines, "Next run: none while the flow is {}.", flow.state),
        None if schedule.conditional => {
            say!(lines, "Next run: not known. The trigger has a condition, so a scheduled time may pass without a run.")
        }
        None => say!(lines, "Next run: it cannot be told from the schedule and the runs so far."),
    };
}

fn runs(lines: &mut Lines, flow: &FlowDetail) {
    if flow.stateless && flow.counts.runs == 0 {
        say!(lines, "It is {STATELESS}.");
        return;
    }
    let Some(coverage) = &flow.coverage else {
        say!(lines, "Its runs have not been read, so there are no counts.");
        return;
    };
    let RunCounts { runs, succeeded, failed, cancelled, running } = flow.counts;
    let runs = counted(runs, "run");
    say!(
        lines,
        "Since {:.0}: {runs}, {succeeded} succeeded, {failed} failed, {cancelled} cancelled, {running} running",
        flow.since
    );
    if coverage.from > flow.since {
        say!(
            lines,
            "The history is whole only from {:.0}, so earlier runs may be missing from these counts.",
            coverage.from
        );
    }
    if let Some(Durations { median_ms, p95_ms, max_ms }) = flow.durations {
        let [median, p95, max] = [median_ms, p95_ms, max_ms].map(|ms| duration(ms as i64));
        say!(lines, "Durations: median {median}, 95% within {p95}, longest {max}");
    }
    let FlowTimeline { succeeded, failed, .. } = &flow.timeline;
    if failed.iter().any(|&count| count > 0) {
        let length = SignedDuration::from_mins(
            (Timestamp::now().duration_since(flow.since).as_mins() / failed.len() as i64).max(1),
        );
        let slices = (0..).zip(failed.iter().zip(succeeded)).filter(|(_, (failed, _))| **failed > 0);
        let told = |(n, (failed, succeeded))| {
            format!("{} {failed} of {}", (flow.since + length * n).strftime("%m-%d %RZ"), failed + succeeded)
        };
        say!(lines, "Failed, of the runs in the {length:#} from").and("", listed(slices.map(told)));
    }
}

fn listed(items: impl IntoIterator<Item: Display>) -> Option<String> {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    (!items.is_empty()).then(|| items.join(", "))
}

pub fn switched(FlowChanged { flow }: &FlowChanged) -> Lines {
    let mut lines = Lines::default();
    say!(lines, "The flow {} ({}) is now {}.", Quoted(&flow.name), flow.id, flow.state)
        .and("", quote(&flow.suspension_reason));
    lines
}

pub fn switched_on(changed @ FlowChanged { flow }: &FlowChanged) -> Lines {
    let mut lines = Lines::default();
    let (name, id) = (Quoted(&flow.name), &flow.id);
    match &flow.state {
        FlowState::Started => return switched(changed),
        FlowState::Suspended => say!(
            lines,
            "The flow {name} ({id}) is still Suspended and does not run, though the service took the request. \
             The reason must be removed first, in the portal or by an administrator."
        ),
        state => say!(lines, "The flow {name} ({id}) is still {state}, though the service took the request."),
    }
    .and("", quote(&flow.suspension_reason));
    lines
}

pub fn flows(list: &FlowList) -> Lines {
    let mut lines = Lines::default();
    let environment = list.flows.first().map(|flow| &flow.environment);
    let environment = environment.filter(|id| list.flows.iter().all(|flow| flow.environment == **id));
    say!(lines, "{} (id | name | state)", counted(list.flows.len(), "flow")).and("in environment ", environment);
    for flow in &list.flows {
        say!(lines, "- {} | {} | {}", flow.id, Quoted(&flow.name), flow.state)
            .and("environment ", Some(&flow.environment).filter(|_| environment.is_none()))
            .and("", quote(&flow.suspension_reason))
            .and("", flow.desktop.then_some("desktop flow"))
            .and("team ", quote(&flow.team))
            .and("owner ", quote(if flow.owner_name.is_some() { &flow.owner_name } else { &flow.owner }))
            .and("", flow.stateless.then_some(STATELESS))
            .and("", flow.cannot_switch.then_some(NO_SWITCH));
    }
    for connection in &list.connections {
        say!(
            lines,
            "Connection {} | {} | environment {}",
            Quoted(&connection.id),
            Quoted(&connection.connector),
            connection.environment
        )
        .and("used by ", listed(connection.flows.iter().map(|name| Quoted(name))));
    }
    lines.omissions(&list.incomplete);
    lines.more(&list.next_cursor);
    lines
}

pub fn environments(list: &EnvironmentList) -> Lines {
    let mut lines = Lines::default();
    say!(lines, "{} (id | name)", counted(list.environments.len(), "environment"));
    for environment in &list.environments {
        say!(lines, "- {} | {}", environment.id, Quoted(&environment.name))
            .and("", Some(environment.source.service()))
            .and("", environment.is_default.then_some("default"));
    }
    lines.omissions(&list.incomplete);
    lines.more(&list.next_cursor);
    lines
}
