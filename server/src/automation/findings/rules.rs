//! From what is known of one flow to its findings. Each has only its kind, its time and its particulars.

use flowdesk_shared::findings::{Finding, FindingKind};
use flowdesk_shared::source::Source;

use super::latest::LatestRuns;
use crate::automation::history::queries::{KnownFlow, RunNumber, Setback};
use crate::automation::history::{Settings, missed_run};
use crate::automation::sources::ListedConnection;
use crate::support::time::{DAY_MS, MINUTE_MS, from_ms, now_ms};

/// A run is stuck once it has taken this long, and this many times as long as 95% of its flow's runs.
pub const STUCK_AFTER_MS: i64 = 10 * MINUTE_MS;
const STUCK_FACTOR: i64 = 5;
const FEWEST_DURATIONS: usize = 3;
/// Power Automate turns a flow off once it has only failed for this long.
const SUSPENDED_AFTER_MS: i64 = 14 * DAY_MS;
const WARNING_MS: i64 = 4 * DAY_MS;

pub fn found(kind: FindingKind, since: i64) -> Finding {
    Finding { kind, since: from_ms(since), ..Finding::default() }
}

/// The kinds of finding that explain this one, and so take its place.
pub fn explanations(kind: FindingKind) -> &'static [FindingKind] {
    use FindingKind::{ConnectionBroken, Quiet, Runaway, Slower, Stuck, TriggerFailing, Unread};
    match kind {
        Quiet => &[TriggerFailing, ConnectionBroken, Unread],
        Stuck | Slower => &[Runaway],
        _ => &[],
    }
}

pub fn unread(flow: &KnownFlow) -> Option<Finding> {
    let Setback { code, message, at, since } = flow.setback.clone()?;
    Some(Finding { code: Some(code), detail: Some(message), ..found(FindingKind::Unread, since.unwrap_or(at)) })
}

/// Where the time is not known, the flow's last run is the earliest that it can be.
pub fn suspended(flow: &KnownFlow) -> Option<Finding> {
    let told = flow.setup.as_ref().and_then(|setup| setup.suspended_at).map(|time| time.as_millisecond());
    let last_run = Some(flow.read_periods.latest_start).filter(|&start| start > 0 && flow.may_read());
    let since = told.or(flow.switched_at).or(last_run).or(flow.read_periods.whole_from()).unwrap_or(flow.listed_at);
    let finding = Finding { detail: flow.flow.suspension_reason.clone(), ..found(FindingKind::Suspended, since) };
    flow.is_suspended().then_some(finding)
}

pub fn orphaned(flow: &KnownFlow) -> Option<Finding> {
    let orphaned = flow.setup.as_ref()?.orphaned.as_ref().filter(|_| flow.is_on())?;
    Some(Finding { detail: Some(orphaned.owner.clone()), ..found(FindingKind::Orphaned, orphaned.first_seen) })
}

pub fn trigger_failing(flow: &KnownFlow) -> Option<Finding> {
    let check = flow.trigger.as_ref()?;
    let detail = check.failure.clone().ok().flatten();
    Some(Finding { detail, ..found(FindingKind::TriggerFailing, check.failing_since?) })
}

/// Before `blocked_until`, runs that were under way kept the next from starting.
pub fn silent(
    flow: &KnownFlow,
    latest_runs: &LatestRuns,
    blocked_until: Option<i64>,
    settings: &Settings,
) -> Option<Finding> {
    let last_run = latest_runs.last_triggered.map(RunNumber::started);
    let due = missed_run(flow, last_run, blocked_until, settings)?;
    let is_confirmed =
        flow.expect_every.is_some() || flow.setup.as_ref()?.read_at >= missed_run(flow, last_run, None, settings)?;
    is_confirmed.then(|| Finding {
        detail: flow.expect_every.clone(),
        flow_off: !flow.is_on(),
        can_run_now: flow.is_on()
            && !flow.source.only_records()
            && flow.setup.as_ref().is_some_and(|setup| setup.schedule.is_some()),
        ..found(FindingKind::Silent, due)
    })
}

/// How long a run may take, by the durations of the flow's runs that succeeded, shortest first.
pub fn stuck_after(durations: &[i64]) -> Option<i64> {
    let usual = || durations[(durations.len() * 95).div_ceil(100) - 1];
    (durations.len() >= FEWEST_DURATIONS).then(|| STUCK_AFTER_MS.max(STUCK_FACTOR * usual()))
}

pub fn suspension_near(flow: &KnownFlow, latest_runs: &LatestRuns) -> Option<Finding> {
    if let Some(warning) = flow.setup.as_ref().and_then(|setup| setup.warning.clone()) {
        let finding = found(FindingKind::SuspensionNear, warning.first_seen);
        return Some(Finding { detail: Some(warning.reason), suspends_at: warning.time, ..finding });
    }
    let (first, last) = latest_runs
        .failing
        .filter(|_| flow.source != Source::LogicApps)
        .map(|(first, last)| (first.started(), last.started()))?;
    let has_failed_throughout = last - first > SUSPENDED_AFTER_MS - WARNING_MS && last > now_ms() - WARNING_MS;
    let suspends_at = Some(first + SUSPENDED_AFTER_MS).filter(|&time| time > now_ms()).map(from_ms);
    has_failed_throughout.then(|| Finding { suspends_at, inferred: true, ..found(FindingKind::SuspensionNear, first) })
}

pub fn connection_broken(flow: &KnownFlow, all: &[ListedConnection]) -> Option<Finding> {
    flow.setup.as_ref()?.connections.iter().find_map(|used| {
        let connection = all.iter().find(|it| used.id.as_ref().is_some_and(|id| id.eq_ignore_ascii_case(&it.id)))?;
        let since = connection.changed.map_or(flow.listed_at, |time| time.as_millisecond());
        let detail = Some(format!("{}: {}", used.name, connection.error.as_ref()?));
        Some(Finding { detail, ..found(FindingKind::ConnectionBroken, since) })
    })
}

/// Whether a list of broken connections would show one of this flow's. A flow in a solution may not name its own.
pub fn names_its_connections(flow: &KnownFlow) -> bool {
    flow.setup
        .as_ref()
        .is_some_and(|setup| !setup.connections.is_empty() && setup.connections.iter().all(|used| used.id.is_some()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_is_stuck_only_far_past_what_is_usual_for_its_flow() {
        let (quick, approvals) = ([2_000, 3_000, 4_000], [MINUTE_MS, DAY_MS, 2 * DAY_MS]);
        assert_eq!([stuck_after(&quick), stuck_after(&approvals)], [Some(10 * MINUTE_MS), Some(10 * DAY_MS)]);
        assert_eq!(stuck_after(&quick[..2]), None);
    }
}
