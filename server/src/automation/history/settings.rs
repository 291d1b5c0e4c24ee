//! How much is read and kept.

use std::num::NonZeroU32;
use std::time::Duration;

use flowdesk_shared::runs::{Phase, Status};
use flowdesk_shared::source::Source;

use super::{DAY_MS, MINUTE_MS};
use crate::automation::history::queries::{KnownFlow, StoredRun};
use crate::automation::inspect::run_data::{self, Fields, RunDataMode};
use crate::support::time::now_ms;

/// A quiet flow is read up to this many times as seldom as a busy one.
const QUIETEST: i64 = 15;
/// Each such time without a run adds one interval between a flow's readings.
const QUIET_STEP_MS: i64 = 30 * MINUTE_MS;

/// Dataverse gets one in so many of the rate's requests, and at least so many in each interval.
pub(super) const DATAVERSE_SHARE: u32 = 40;
const SWEEP_REQUESTS: i64 = 3;

#[derive(Clone, Copy)]
pub struct Settings {
    /// Zero turns the background reader off.
    pub watch_interval: Duration,
    /// Background requests a minute for each credential.
    pub read_rate: NonZeroU32,
    pub keep_days: NonZeroU32,
    pub run_data: RunDataMode,
    /// False with on-behalf-of, where the reader borrows its callers' tokens.
    pub has_own_credential: bool,
}

pub fn days_ago(days: NonZeroU32) -> i64 {
    (now_ms() - i64::from(days.get()) * DAY_MS).max(0)
}

impl Settings {
    pub fn is_watching(&self) -> bool {
        !self.watch_interval.is_zero()
    }

    pub(super) fn interval_ms(&self) -> i64 {
        self.watch_interval.as_millis() as i64
    }

    /// The reader's requests a minute. All applications of a tenant share Dataverse's 25,000 a day, so it gets few.
    pub(super) fn request_rate(&self, source: Source) -> NonZeroU32 {
        let for_rounds = SWEEP_REQUESTS * MINUTE_MS / self.beat_ms();
        let of_dataverse = NonZeroU32::new((self.read_rate.get() / DATAVERSE_SHARE).max(for_rounds as u32));
        if source.only_records() { of_dataverse.unwrap_or(NonZeroU32::MIN) } else { self.read_rate }
    }

    /// Between two readings of a flow whose latest run started at this time.
    pub(super) fn interval_after(&self, latest_start: i64) -> i64 {
        self.interval_ms() * ((now_ms() - latest_start) / QUIET_STEP_MS).clamp(1, QUIETEST)
    }

    /// The interval, or a minute where there is none. Other waits are multiples of it.
    pub fn beat_ms(&self) -> i64 {
        if self.is_watching() { self.interval_ms() } else { MINUTE_MS }
    }

    pub fn longest_interval_ms(&self) -> i64 {
        QUIETEST * self.beat_ms()
    }

    /// Shorter than a listing's lifetime, so that no call has to wait for one.
    pub fn listing_interval_ms(&self) -> i64 {
        (4 * self.beat_ms()).min(4 * MINUTE_MS).max(self.beat_ms())
    }

    /// Between two readings of a flow's definition, which can be large.
    pub fn setup_interval_ms(&self) -> i64 {
        60 * self.beat_ms()
    }

    /// A flow that has not been read for longer counts as still loading.
    pub(super) fn tolerated_age_ms(&self) -> i64 {
        if self.is_watching() { (2 * self.longest_interval_ms()).max(30 * MINUTE_MS) } else { 5 * MINUTE_MS }
    }

    /// Runs that started before this are not kept.
    pub fn kept_from(&self) -> i64 {
        days_ago(self.keep_days)
    }

    /// The same for one flow, which may have a time of its own.
    pub fn kept_from_in(&self, flow: &KnownFlow) -> i64 {
        days_ago(flow.keep_days.unwrap_or(self.keep_days))
    }

    /// The earliest of that among these flows.
    pub fn kept_from_among(&self, flows: &[KnownFlow]) -> i64 {
        flows.iter().filter_map(|flow| flow.keep_days).map(days_ago).fold(self.kept_from(), i64::min)
    }

    /// Narrows a filter for a status to the runs whose fields are kept. `None` if it lets none of those through.
    pub fn with_fields(&self, status: Option<Status>) -> Option<Option<Status>> {
        match (self.run_data, status) {
            (RunDataMode::All, status) => Some(status),
            (RunDataMode::Failed, None) => Some(Some(Status::Failed)),
            (RunDataMode::Failed, Some(status)) if status.phase() == Phase::Failed => Some(Some(status)),
            _ => None,
        }
    }

    pub(super) fn keeps_fields_of(&self, run: &StoredRun) -> bool {
        self.with_fields(Some(run.run.status.clone())).is_some()
    }

    /// Empty for fields that are waiting to be deleted.
    pub fn fields_of(&self, run: &StoredRun) -> Fields {
        if self.keeps_fields_of(run) { run.fields.clone().into() } else { Fields::default() }
    }

    pub fn subject_of(&self, run: &StoredRun, subject_field: Option<&str>) -> Option<String> {
        run_data::subject(&self.fields_of(run), subject_field)
    }
}
