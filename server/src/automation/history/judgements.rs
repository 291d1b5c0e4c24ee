//! What is kept in memory to tell whether flows behave as usual.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use flowdesk_shared::findings::Finding;

use super::Settings;
use super::queries::{DayDurations, FlowNumber};
use crate::platform::cache::{Cache, HOUR, cache};
use crate::platform::jobs::{Jobs, Joinable};

const FLOWS_KEPT: u64 = 20_000;
/// After so many watch intervals, a judgement no longer counts.
const VOID_AFTER: i64 = 30;

/// With the period that was counted.
type Counted<T> = Cache<FlowNumber, (Range<i64>, Arc<[T]>)>;
/// With its time.
type Judgement = (i64, Vec<Finding>);

pub struct Judgements {
    /// A flow's runs by hour, and their durations by day.
    pub hours: Counted<u16>,
    pub durations: Counted<DayDurations>,
    /// By viewer too, since their other flows have a say.
    pub latest: Cache<(Arc<str>, FlowNumber), Judgement>,
    /// By viewer.
    pub work: Joinable<String, ()>,
}

impl Judgements {
    pub fn new(jobs: &Jobs, settings: &Settings) -> Self {
        Self {
            hours: cache(FLOWS_KEPT, 24 * HOUR),
            durations: cache(FLOWS_KEPT, 24 * HOUR),
            latest: cache(5 * FLOWS_KEPT, Duration::from_millis((VOID_AFTER * settings.beat_ms()) as u64)),
            work: Joinable::new("unusual", jobs),
        }
    }
}
