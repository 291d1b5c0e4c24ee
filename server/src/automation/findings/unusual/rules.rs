//! When a flow does not behave as usual. Nights, weekends and month ends are in its history, and so are usual.

use std::ops::Range;

use flowdesk_shared::findings::{Figures, Finding, FindingKind};

use super::hours::{DAY, Hours, WEEK};
use crate::automation::findings::rules::found;
use crate::automation::history::queries::DayDurations;
use crate::support::time::{DAY_MS, HOUR_MS};

/// How far back a flow's history counts.
pub const WEEKS: i64 = 9;
/// A flow with a shorter history is not judged.
const LEAST_DAYS: i64 = 7;
/// A shorter history may lack a month's end, so the factors are doubled.
const MONTH_DAYS: i64 = 33;

const RUNAWAY_RUNS: u32 = 60;
const RUNAWAY_FACTOR: u32 = 5;
/// Busy hours that are no further apart belong to one surge. Those of a nightly batch do not.
const SURGE_GAP: i64 = 6;

pub const LATEST_RUNS: u64 = 5;
pub const SLOWER_BY_MS: i64 = 10_000;
const SLOWER_FACTOR: i64 = 3;

/// A flow is quiet once it lacks this many runs, beyond having only a tenth of the usual ones.
const MISSING_RUNS: i64 = 20;
const QUIET_FACTOR: i64 = 10;
/// Runs that come in a few batches say little, however many they are. So the quiet hours must be this unlikely.
const CHANCE: f64 = 1e-4;
/// After so many weeks, the quiet is what is usual.
const QUIET_WEEKS: i64 = 3;
const PEERS: Range<usize> = 3..20;

/// The last day's busiest hour has several times the runs of any hour before the surge.
pub fn runaway(hours: &Hours) -> Option<Finding> {
    let (peak, peak_hour) = (hours.last - DAY..=hours.last).map(|hour| (hours.at(hour), hour)).max()?;
    if peak < RUNAWAY_RUNS {
        return None;
    }
    let factor = RUNAWAY_FACTOR * if peak_hour - hours.first < MONTH_DAYS * DAY { 2 } else { 1 };
    let earlier_busy = |&hour: &i64| (hour - SURGE_GAP..hour).find(|&hour| hours.at(hour) * factor > peak);
    let since = std::iter::successors(Some(peak_hour), earlier_busy).last()?;
    let usual = (hours.first..since).map(|hour| hours.at(hour)).max()?;
    (since - hours.first >= LEAST_DAYS * DAY && usual * factor <= peak)
        .then(|| finding(FindingKind::Runaway, since * HOUR_MS, peak.into(), usual.into()))
}

/// Even the quickest of the latest runs takes several times the mean of any day before the slow ones, and longer than an
/// ordinary day's longest run. `days` are those before the one on which the latest runs `began`.
pub fn slower(days: &[DayDurations], quickest_ms: i64, began: i64) -> Option<Finding> {
    let factor = SLOWER_FACTOR * if began / DAY_MS - days.first()?.day < MONTH_DAYS { 2 } else { 1 };
    let is_slow = |day: &&DayDurations| day.mean_ms * factor > quickest_ms;
    let (before, slow) = days.split_at(days.len() - days.iter().rev().take_while(is_slow).count());
    let median = |of: fn(&DayDurations) -> i64| {
        let mut all = Vec::from_iter(before.iter().map(of));
        all.sort_unstable();
        all.get(all.len() / 2).copied()
    };
    let (usual, longest) = (median(|day| day.mean_ms)?, median(|day| day.longest_ms)?);
    let is_slower = before.len() as i64 >= LEAST_DAYS
        && !before.iter().any(|day| is_slow(&day))
        && quickest_ms > longest.max(usual + SLOWER_BY_MS);
    // A day's beginning, so that it does not move with each run.
    let since = slow.first().map_or(began / DAY_MS, |day| day.day) * DAY_MS;
    is_slower.then(|| finding(FindingKind::Slower, since, quickest_ms, usual))
}

/// Of all periods that end now, the one that lacks most runs against the same hours of earlier weeks. Where a flow
/// follows office hours, its `peers` tell how much of a working day that period was.
pub fn quiet(hours: &Hours, peers: &[&Hours]) -> Option<Finding> {
    let mut worst: Option<(i64, Range<i64>, u32)> = None;
    let most = hours.during(hours.first..hours.last) as i64;
    for start in (hours.last - QUIET_WEEKS * WEEK..hours.last - 2).rev() {
        let runs = i64::from(hours.during(start..hours.last + 1));
        // The hours at both ends are not expected, since clocks change.
        let period = start + 1..hours.last - 1;
        // Not even the average of the earlier weeks would be enough.
        if runs * QUIET_FACTOR > most * WEEK / (hours.last - hours.first).max(WEEK) * skip(&period) {
            break;
        }
        let Some(usual) = usual(hours, &period) else { break };
        let lack = i64::from(usual) - runs * QUIET_FACTOR;
        if worst.as_ref().is_none_or(|(most, ..)| lack > *most) {
            worst = Some((lack, period, usual));
        }
    }
    let (_, period, usual) = worst.filter(|(lack, ..)| *lack >= MISSING_RUNS)?;
    let runs = i64::from(hours.during(period.start - 1..hours.last + 1));
    let share = if hours.has_days_off() { working_share(peers, &period) } else { 1.0 };
    let is_quiet = (f64::from(usual) * share) as i64 - runs * QUIET_FACTOR >= MISSING_RUNS
        && chance_of_no_run(hours, &period) < CHANCE;
    is_quiet.then(|| finding(FindingKind::Quiet, (period.start - 1) * HOUR_MS, runs, usual.into()))
}

/// How many weeks back the first one lies that does not overlap the period.
fn skip(period: &Range<i64>) -> i64 {
    (period.end - period.start + 2) / WEEK + 1
}

/// The fewest runs that earlier weeks had in a period. Of five weeks or more, one may have had a holiday.
fn usual(hours: &Hours, period: &Range<i64>) -> Option<u32> {
    match hours.in_earlier_weeks(period, skip(period))[..] {
        [_, second, _, _, _, ..] => Some(second),
        [fewest, _, ..] => Some(fewest),
        _ => None,
    }
}

/// By how often each hour that has no run now had none in the earlier weeks.
fn chance_of_no_run(hours: &Hours, period: &Range<i64>) -> f64 {
    let chance = |hour: i64| {
        let earlier = hours.in_earlier_weeks(&(hour..hour + 1), skip(period));
        (earlier.partition_point(|runs| *runs == 0) + 1) as f64 / (earlier.len() + 1) as f64
    };
    period.clone().filter(|&hour| hours.at(hour) == 0).map(chance).product()
}

/// The median share of their usual runs that the busiest office flows had in a period. It is 1 if there are too few.
fn working_share(peers: &[&Hours], period: &Range<i64>) -> f64 {
    let expecting = peers.iter().filter_map(|peer| Some((usual(peer, period).filter(|usual| *usual >= 5)?, *peer)));
    let mut expecting = Vec::from_iter(expecting);
    expecting.sort_by_key(|(usual, _)| std::cmp::Reverse(*usual));
    let of_office = expecting.into_iter().filter(|(_, peer)| peer.has_days_off()).take(PEERS.end);
    let mut shares =
        Vec::from_iter(of_office.map(|(usual, peer)| f64::from(peer.during(period.clone())) / f64::from(usual)));
    shares.sort_by(f64::total_cmp);
    match shares.get(shares.len() / 2).filter(|_| shares.len() >= PEERS.start) {
        // What trickles in on a holiday says nothing of this flow.
        Some(&share) if share < 0.25 => 0.0,
        Some(&share) => share.min(1.0),
        None => 1.0,
    }
}

fn finding(kind: FindingKind, since: i64, now: i64, usual: i64) -> Finding {
    let [now, usual] = [now, usual].map(|figure| figure.try_into().unwrap_or(u32::MAX));
    Finding { figures: Some(Figures { now, usual }), ..found(kind, since) }
}
