//! What is kept in memory to tell whether flows behave as usual.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use flowdesk_shared::findings::Finding;
use tokio::sync::Mutex;

use super::Settings;
use super::queries::{DayDurations, FlowNumber};
use crate::platform::cache::{Cache, HOUR, cache};
use crate::support::error::Result;

const FLOWS_KEPT: u64 = 20_000;
/// After so many watch intervals, a judgement is forgotten.
const FORGOTTEN_AFTER: i64 = 30;

/// With the period that was counted.
type Counted<T> = Cache<FlowNumber, (Range<i64>, Arc<[T]>)>;
/// With its time.
type Judgement = (i64, Result<Vec<Finding>>);

pub struct Judgements {
    /// A flow's runs by hour, and their durations by day.
    pub hours: Counted<u16>,
    pub durations: Counted<DayDurations>,
    /// By viewer too, since their other flows have a say.
    pub latest: Cache<(Arc<str>, FlowNumber), Judgement>,
    /// Held while flows are judged in the background, so that the database gets one such job at a time.
    pub turn: Arc<Mutex<()>>,
}

impl Judgements {
    pub fn new(settings: &Settings) -> Self {
        Self {
            hours: cache(FLOWS_KEPT, 24 * HOUR),
            durations: cache(FLOWS_KEPT, 24 * HOUR),
            latest: cache(5 * FLOWS_KEPT, Duration::from_millis((FORGOTTEN_AFTER * settings.beat_ms()) as u64)),
            turn: Arc::default(),
        }
    }
}
