//! Fresh knowledge of a flow's newest runs, on which resubmissions are decided.
//!
//! New runs only appear at the top of the list, and a run's link to the one that it repeats
//! never changes. So a second read stops where it meets the first, and a plan's thousandth check
//! costs one page, like its second.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use tokio::sync::{Mutex, OwnedMutexGuard};
use tokio::time::Instant;

use crate::automation::sources::{Access, FlowRef, Paging, RunFilter, RunSource, SourceRun};
use crate::model::flow_key::FlowKey;
use crate::platform::cache::{Cache, HOUR, cache};
use crate::support::error::Result;

/// The service may list a run only some time after later ones. So each read goes this far beyond the last, and a deep
/// one through [`DEEP_RUNS`].
const OVERLAP: SignedDuration = SignedDuration::from_secs(120);
const DEEP_RUNS: usize = 500;
/// How long a plan's checks go on from one deep read.
const DEEP_LIFETIME: Duration = Duration::from_secs(30);

#[derive(Default)]
struct Known {
    runs: HashMap<String, Arc<SourceRun>>,
    /// Every run from this time on is known, up to the last read.
    complete_from: Option<Timestamp>,
    last_read: Option<Instant>,
    last_deep_read: Option<Instant>,
}

impl Known {
    /// How far back a read has to go to meet the last one.
    fn seam(&self) -> Option<Timestamp> {
        let newest = self.runs.values().map(|run| run.started).max();
        newest.and_then(|newest| newest.checked_sub(OVERLAP).ok()).or(self.complete_from)
    }

    fn covers(&self, time: Timestamp) -> bool {
        self.complete_from.is_some_and(|from| from <= time)
    }

    fn since(&self, time: Timestamp) -> Vec<Arc<SourceRun>> {
        self.runs.values().filter(|run| run.started >= time).cloned().collect()
    }
}

pub struct LiveRuns {
    source: Arc<dyn RunSource>,
    known: Cache<(Arc<str>, FlowKey), Arc<Mutex<Known>>>,
}

impl LiveRuns {
    pub fn new(source: &Arc<dyn RunSource>) -> Self {
        Self { source: source.clone(), known: cache(5_000, HOUR / 6) }
    }

    /// The runs from `since` on or, of a busy flow, only the newest; and the time from which they are all.
    pub async fn newest(
        &self,
        access: &Access,
        flow: &FlowRef,
        since: Timestamp,
        must_go_deep: bool,
    ) -> Result<(Vec<Arc<SourceRun>>, Timestamp)> {
        let mut known = self.lock(access, flow).await;
        let is_deep = must_go_deep
            || known.last_deep_read.is_none_or(|began| began.elapsed() > DEEP_LIFETIME)
            || !known.covers(since) && known.runs.len() < DEEP_RUNS;
        let seam = known.seam().unwrap_or(Timestamp::MAX);
        self.read(access, flow, &mut known, since, seam, if is_deep { DEEP_RUNS } else { 0 }).await?;
        if is_deep {
            known.last_deep_read = known.last_read;
        }
        Ok((known.since(since), known.complete_from.unwrap_or(since).max(since)))
    }

    /// All runs from `since` on, with their statuses, by a read that began at most `max_age` ago.
    pub async fn all_since(
        &self,
        access: &Access,
        flow: &FlowRef,
        since: Timestamp,
        max_age: Duration,
    ) -> Result<Vec<Arc<SourceRun>>> {
        let called = Instant::now();
        let mut known = self.lock(access, flow).await;
        if !known.covers(since) || known.last_read.is_none_or(|began| began + max_age < called) {
            let stop = known.seam().map_or(since, |seam| seam.min(since));
            self.read(access, flow, &mut known, since, stop, 0).await?;
        }
        Ok(known.since(since))
    }

    async fn lock(&self, access: &Access, flow: &FlowRef) -> OwnedMutexGuard<Known> {
        self.known
            .get_with((access.user(), self.source.key_of(flow)), async { Arc::default() })
            .await
            .lock_owned()
            .await
    }

    /// Reads back to `stop`, and on towards `since` until it has `at_least` runs.
    async fn read(
        &self,
        access: &Access,
        flow: &FlowRef,
        known: &mut Known,
        since: Timestamp,
        stop: Timestamp,
        at_least: usize,
    ) -> Result<()> {
        let (began, since) = (Instant::now(), known.complete_from.map_or(since, |from| from.min(since)));
        let filter = RunFilter { since: Some(since), ..RunFilter::default() };
        let (mut paging, mut runs) = (Paging::default(), Vec::<SourceRun>::new());
        let goes_on = |runs: &[SourceRun]| {
            runs.last()
                .is_none_or(|oldest| oldest.started >= since && (oldest.started >= stop || runs.len() < at_least))
        };
        while !paging.has_ended() && goes_on(&runs) {
            let page = self.source.runs(access, flow, &filter, paging.link()?.as_deref()).await?;
            runs.extend(paging.take(page, |run| &run.id));
        }
        // The next page may have more runs of the oldest one's time.
        let reached = runs.last().filter(|_| !paging.has_ended()).map(|it| it.started + SignedDuration::from_nanos(1));
        let reached = reached.map_or(since, |reached| reached.max(since));
        known
            .runs
            .extend(runs.into_iter().map(|run| (run.id.clone(), Arc::new(SourceRun { trigger_output: None, ..run }))));
        known.complete_from = Some(known.complete_from.map_or(reached, |from| from.min(reached)));
        known.last_read = Some(began);
        Ok(())
    }
}
