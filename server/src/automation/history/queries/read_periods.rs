//! What has been read of a flow. It is stored with each page of runs, so that a crash leaves no hole unnoticed.

use std::collections::BTreeMap;
use std::ops::Range;

use flowdesk_shared::runs::Status;
use rangemap::RangeSet;
use serde::{Deserialize, Serialize};

/// Periods are of runs' starts.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ReadPeriods {
    /// The periods whose runs have all been asked for.
    read: RangeSet<i64>,
    /// Those in which only the runs of one status have.
    read_by_status: BTreeMap<String, RangeSet<i64>>,
    /// The service may have dropped runs from before this time, before they were read.
    lost_before: i64,
    /// When the last day was last read again, for runs that were listed late.
    pub swept_at: i64,
    /// The newest run's start, and its trigger's name.
    pub latest_start: i64,
    pub trigger: Option<String>,
    /// How far the service's clock was behind ours at the last reading.
    pub clock_lag: i64,
}

impl ReadPeriods {
    /// When the newest runs were last read.
    pub fn read_at(&self) -> Option<i64> {
        self.read.last().map(|period| period.end)
    }

    /// The same by the service's clock, which its runs' times are of.
    pub fn seen_until(&self) -> Option<i64> {
        Some(self.read_at()? - self.clock_lag)
    }

    /// From this time up to [`ReadPeriods::read_at`], every run is stored.
    pub fn whole_from(&self) -> Option<i64> {
        self.read.last().map(|period| period.start.max(self.lost_before))
    }

    /// Whether all runs of a period have been asked for.
    pub fn cover(&self, period: &Range<i64>) -> bool {
        self.read.gaps(period).next().is_none()
    }

    pub(super) fn has_read(&self, time: i64) -> bool {
        self.read.contains(&time)
    }

    /// The newest part of `period` in which runs, or those of a status, have yet to be read.
    pub fn last_unread(&self, period: &Range<i64>, status: Option<&Status>) -> Option<Range<i64>> {
        let period = Some(period.start..period.end.min(self.read_at()?)).filter(|period| !period.is_empty())?;
        match status.and_then(|status| self.read_by_status.get(status.as_ref())) {
            Some(filtered) => (&self.read | filtered).gaps(&period).last(),
            None => self.read.gaps(&period).last(),
        }
    }

    /// Notes that `period` has been read. The service vouches for its answer only from `kept_from` on.
    pub(super) fn add(&mut self, period: Range<i64>, status: Option<&Status>, kept_from: i64) {
        if period.is_empty() || self.cover(&period) {
            return;
        }
        if let Some(status) = status {
            return self.read_by_status.entry(status.to_string()).or_default().insert(period);
        }
        let doubtful = period.start..kept_from.clamp(period.start, period.end);
        if let Some(lost) = self.read.gaps(&doubtful).last() {
            self.lost_before = self.lost_before.max(lost.end);
        }
        self.read.insert(period);
    }

    /// Of a flow whose runs are read together with all others of its environment.
    pub(super) fn take_from_sweep(&mut self, period: Range<i64>, seen_until: i64, lost_before: i64) {
        (self.clock_lag, self.lost_before) = (period.end - seen_until, lost_before);
        self.read = RangeSet::from_iter([period]);
    }

    /// For when the runs from before `time` have been deleted.
    pub(super) fn drop_before(&mut self, time: i64) {
        for periods in self.read_by_status.values_mut().chain([&mut self.read]) {
            periods.remove(i64::MIN..time);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_history_is_not_whole_across_a_break_until_that_is_read() {
        let mut periods = ReadPeriods::default();
        periods.add(10..20, None, 0);
        periods.add(50..60, None, 0);
        assert_eq!((periods.whole_from(), periods.last_unread(&(0..99), None)), (Some(50), Some(20..50)));
        periods.add(20..50, None, 0);
        assert_eq!((periods.whole_from(), periods.last_unread(&(0..99), None)), (Some(10), Some(0..10)));
    }

    #[test]
    fn the_history_is_not_whole_across_what_the_service_dropped_unread() {
        let mut periods = ReadPeriods::default();
        periods.add(0..40, None, 12);
        periods.add(0..50, None, 22);
        assert_eq!(periods.whole_from(), Some(12));
        periods.add(0..90, None, 62);
        assert_eq!((periods.whole_from(), periods.last_unread(&(0..99), None)), (Some(62), None));
    }

    #[test]
    fn a_reading_of_one_status_counts_only_for_it() {
        let mut periods = ReadPeriods::default();
        periods.add(50..60, None, 0);
        periods.add(0..50, Some(&Status::Failed), 0);
        let unread = |status| periods.last_unread(&(0..99), status);
        assert_eq!(
            [unread(Some(&Status::Failed)), unread(Some(&Status::Running)), unread(None)],
            [None, Some(0..50), Some(0..50)]
        );
    }
}
