//! When an incident opens and resolves, and which share an alert. Times are multiples of the watch interval, the *beat*.

use std::collections::HashSet;

use super::Observation;
use crate::automation::history::queries::Incident;
use crate::support::time::DAY_MS;

/// An incident opens after one beat, and after this many if it is still growing.
const LONGEST_SETTLING: i64 = 5;
/// A round may come this part of a beat sooner than the last one did, which must not cost a whole one.
const JITTER: i64 = 10;
/// It resolves once it has been over for this long, and four times as long for each earlier alert of its trouble.
const QUIET: i64 = 5;
/// For so long it waits for failures that may turn out to be its own. Those of a flow that is down could take days.
const EXAMINING_MS: i64 = 30 * 60_000;
/// No more alerts than this open within so many beats. Further incidents wait, and then share one.
const BURST: usize = 10;
const BURST_BEATS: i64 = 15;
/// More incidents of one kind than this that open together share an alert.
const SEPARATE_ALERTS: usize = 3;
/// For so long an alert makes its trouble's next one slower to resolve.
pub const MEMORY_MS: i64 = DAY_MS;

#[derive(Debug, PartialEq)]
pub enum Step {
    Wait,
    Open,
    /// Without a message, if it has never opened.
    Resolve,
    SetClearSince(Option<i64>),
}

/// `all` are the unresolved incidents and those of the last [`MEMORY_MS`].
pub fn next_step(incident: &Incident, seen: &Observation, all: &[Incident], now: i64, beat: i64) -> Step {
    if incident.alert.is_none() {
        let settling = beat * if seen.is_growing { LONGEST_SETTLING } else { 1 };
        return match (seen.is_worth_alert, seen.is_over) {
            (true, _) if now - incident.seen_at >= settling - beat / JITTER => Step::Open,
            (false, true) => Step::Resolve,
            _ => Step::Wait,
        };
    }
    let is_earlier =
        |other: &&Incident| other.trouble == incident.trouble && other.alert.is_some() && other.resolved_at.is_some();
    let quiet = (QUIET * beat * 4_i64.pow(all.iter().filter(is_earlier).count().min(5) as u32)).min(MEMORY_MS);
    match (seen.is_over, incident.clear_since) {
        (true, None) => Step::SetClearSince(Some(now)),
        (true, Some(since)) => {
            let due = since.max(seen.last_trouble) + quiet;
            let may_have_more = seen.unexamined_since.is_some_and(|noticed| noticed < due) && now < due + EXAMINING_MS;
            if now >= due && !may_have_more { Step::Resolve } else { Step::Wait }
        }
        (false, Some(_)) => Step::SetClearSince(None),
        _ => Step::Wait,
    }
}

/// The incidents that open now, in one group for each alert.
pub fn alerts_for<'a, T>(
    mut due: Vec<(&'a Incident, T)>,
    all: &[Incident],
    now: i64,
    beat: i64,
) -> Vec<Vec<(&'a Incident, T)>> {
    let recent = all.iter().filter(|incident| incident.opened_at > Some(now - BURST_BEATS * beat));
    let left = BURST.saturating_sub(HashSet::<_>::from_iter(recent.map(|incident| &incident.alert)).len());
    let (is_tight, mut alerts) = (due.len() > left, Vec::new());
    while let Some(kind) = due.first().map(|(incident, _)| incident.finding).filter(|_| alerts.len() < left) {
        let alike: Vec<_> = due.extract_if(.., |(incident, _)| incident.finding == kind).collect();
        match is_tight || alike.len() > SEPARATE_ALERTS {
            true => alerts.push(alike),
            false => alerts.extend(alike.into_iter().map(|one| vec![one])),
        }
    }
    alerts
}

#[cfg(test)]
mod tests {
    use super::*;

    const BEAT: i64 = 60_000;

    /// The minutes at which alerts open and resolve in a day, given whether a run fails in each minute.
    fn day(fails: impl Fn(i64) -> bool) -> Vec<(i64, Option<i64>)> {
        let (mut all, mut last_trouble) = (Vec::<Incident>::new(), 0);
        for now in (0..24 * 60).map(|minute| minute * BEAT) {
            let has_failed = fails(now / BEAT);
            last_trouble = if has_failed { now } else { last_trouble };
            if has_failed && all.last().is_none_or(|last| last.resolved_at.is_some()) {
                all.push(Incident { seen_at: now, ..Incident::default() });
            }
            let seen =
                Observation { is_worth_alert: true, is_over: !has_failed, last_trouble, ..Observation::default() };
            let Some(open) = all.last().filter(|last| last.resolved_at.is_none()) else { continue };
            let step = next_step(open, &seen, &all, now, BEAT);
            let open = all.last_mut().unwrap();
            match step {
                Step::Open => (open.alert, open.opened_at) = (Some(now.to_string()), Some(now)),
                Step::Resolve => open.resolved_at = Some(now),
                Step::SetClearSince(time) => open.clear_since = time,
                Step::Wait => {}
            }
        }
        all.iter()
            .map(|incident| (incident.opened_at.unwrap() / BEAT, incident.resolved_at.map(|time| time / BEAT)))
            .collect()
    }

    #[test]
    fn an_outage_opens_once_and_resolves_once() {
        assert_eq!(day(|minute| (100..300).contains(&minute)), [(101, Some(305))]);
    }

    #[test]
    fn an_all_clear_waits_half_an_hour_at_most_for_earlier_failures_to_be_looked_into() {
        let incident = Incident { alert: Some("a".into()), clear_since: Some(0), ..Incident::default() };
        let step = |noticed: i64, now: i64| {
            let seen = Observation { is_over: true, unexamined_since: Some(noticed * BEAT), ..Observation::default() };
            next_step(&incident, &seen, &[], now * BEAT, BEAT)
        };
        assert_eq!([step(1, 34), step(1, 35), step(6, 7)], [Step::Wait, Step::Resolve, Step::Resolve]);
    }

    #[test]
    fn a_flow_that_flaps_at_any_pace_raises_few_alerts() {
        for (period, alerts) in [(2, 1), (10, 2), (45, 3), (200, 4)] {
            assert_eq!(day(|minute| minute % period == 0).len(), alerts, "every {period} minutes");
        }
    }

    #[test]
    fn many_incidents_share_an_alert_and_a_burst_ends() {
        let incident =
            |index: usize| Incident { alert: Some(index.to_string()), opened_at: Some(0), ..Incident::default() };
        let all: Vec<_> = (0..40).map(incident).collect();
        let sizes = |due: usize, earlier: usize, now| -> Vec<_> {
            let due = all[..due].iter().map(|incident| (incident, ())).collect();
            alerts_for(due, &all[..earlier], now, BEAT).iter().map(Vec::len).collect()
        };
        assert_eq!([sizes(3, 0, 1), sizes(40, 0, 1), sizes(3, 9, 1)], [vec![1, 1, 1], vec![40], vec![3]]);
        assert_eq!([sizes(3, 10, 1), sizes(1, 10, 16 * BEAT)], [vec![], vec![1]]);
    }
}
