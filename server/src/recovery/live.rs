//! Fresh and complete knowledge of a flow's runs, on which resubmissions are decided.
//!
//! New runs only appear at the top of the list, and a run's link to the one that it repeats
//! never changes. So a second read stops where it meets the first, and a plan's thousandth check
//! costs one page, like its second.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use tokio::sync::Mutex;
use tokio::time::Instant;

use crate::cache::{Cache, HOUR, cache};
use crate::error::Result;
use crate::sources::{Access, FlowRef, Paging, RunFilter, RunSource, SourceRun};
use crate::store::ledger::FlowKey;

/// The service may list a run only some time after later ones.
const OVERLAP: SignedDuration = SignedDuration::from_secs(120);

#[derive(Default)]
struct Known {
    runs: HashMap<String, Arc<SourceRun>>,
    /// Every run from this time on is known, up to the last read.
    complete_from: Option<Timestamp>,
    last_read: Option<Instant>,
}

pub struct LiveRuns {
    source: Arc<dyn RunSource>,
    known: Cache<(Arc<str>, FlowKey), Arc<Mutex<Known>>>,
}

impl LiveRuns {
    pub fn new(source: &Arc<dyn RunSource>) -> Self {
        Self { source: source.clone(), known: cache(5_000, HOUR / 6) }
    }

    /// All runs from `since` on, by a read that began at most `max_age` ago. The status of a
    /// run is that fresh if it is on the first page, or started at `recheck_from` or later.
    pub async fn since(
        &self,
        access: &Access,
        flow: &FlowRef,
        since: Timestamp,
        recheck_from: Option<Timestamp>,
        max_age: Duration,
    ) -> Result<Vec<Arc<SourceRun>>> {
        let called = Instant::now();
        let known = self.known.get_with((access.user(), self.source.key_of(flow)), async { Arc::default() }).await;
        let mut known = known.lock().await;
        let is_covered = known.complete_from.is_some_and(|from| from <= since);
        let is_recent = known.last_read.is_some_and(|began| began + max_age >= called);
        // Another's read did not recheck what this caller wants rechecked, unless it is in no hurry.
        if !is_covered || !is_recent || (recheck_from.is_some() && max_age.is_zero()) {
            let newest = known.runs.values().map(|run| run.started).max().filter(|_| is_covered);
            let from = known.complete_from.map_or(since, |from| from.min(since));
            // With no run to meet, the read must reach all that will count as known.
            let known_until = newest.and_then(|newest| newest.checked_sub(OVERLAP).ok()).unwrap_or(from);
            let stop = known_until.min(recheck_from.unwrap_or(Timestamp::MAX));
            let began = Instant::now();
            let runs = self.read_back(access, flow, from, stop).await?;
            known.runs.extend(runs.into_iter().map(|run| (run.id.clone(), Arc::new(run))));
            (known.complete_from, known.last_read) = (Some(from), Some(began));
        }
        Ok(known.runs.values().filter(|run| run.started >= since).cloned().collect())
    }

    async fn read_back(
        &self,
        access: &Access,
        flow: &FlowRef,
        since: Timestamp,
        stop: Timestamp,
    ) -> Result<Vec<SourceRun>> {
        let filter = RunFilter { since: Some(since), ..RunFilter::default() };
        let (mut paging, mut runs) = (Paging::default(), Vec::<SourceRun>::new());
        while !paging.has_ended() && runs.last().is_none_or(|oldest| oldest.started >= stop.max(since)) {
            let page = self.source.runs(access, flow, &filter, paging.link()?.as_deref()).await?;
            runs.extend(paging.take(page, |run| &run.id));
        }
        Ok(runs)
    }
}
