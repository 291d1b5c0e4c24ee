//! Fresh and complete knowledge of a flow's runs, on which resubmissions are decided.
//!
//! New runs only appear at the top of the list, and a run's link to the one that it repeats
//! never changes. So a second read stops where it meets the first, and a plan's thousandth check
//! costs one page, like its second.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use tokio::time::Instant;

use crate::error::Result;
use crate::runs::Desk;
use crate::sources::{FlowRef, Paging, RunFilter, SourceRun};

/// The service may list a run only some time after later ones.
const OVERLAP: SignedDuration = SignedDuration::from_secs(120);

#[derive(Default)]
pub struct History {
    runs: HashMap<String, Arc<SourceRun>>,
    /// Every run from this time on is known, up to the last read.
    complete_from: Option<Timestamp>,
    last_read: Option<Instant>,
}

impl Desk {
    /// All runs from `since` on, by a read that began at most `max_age` ago. The status of a
    /// run is that fresh if it is on the first page, or started at `recheck_from` or later.
    pub async fn history(
        &self,
        flow: &FlowRef,
        since: Timestamp,
        recheck_from: Option<Timestamp>,
        max_age: Duration,
    ) -> Result<Vec<Arc<SourceRun>>> {
        let asked = Instant::now();
        let history =
            self.caches().histories.get_with((self.user(), self.ledger_key(flow)), async { Arc::default() }).await;
        let mut history = history.lock().await;
        let is_covered = history.complete_from.is_some_and(|from| from <= since);
        let is_recent = history.last_read.is_some_and(|began| began + max_age >= asked);
        // Another's read did not recheck what this caller wants rechecked, unless it is in no hurry.
        if !is_covered || !is_recent || (recheck_from.is_some() && max_age.is_zero()) {
            let newest = history.runs.values().map(|run| run.started).max().filter(|_| is_covered);
            let from = history.complete_from.map_or(since, |from| from.min(since));
            // With no run to meet, the read must reach all that the history will claim to know.
            let known_until = newest.and_then(|newest| newest.checked_sub(OVERLAP).ok()).unwrap_or(from);
            let stop = known_until.min(recheck_from.unwrap_or(Timestamp::MAX));
            let began = Instant::now();
            let runs = self.read_back(flow, from, stop).await?;
            history.runs.extend(runs.into_iter().map(|run| (run.id.clone(), Arc::new(run))));
            (history.complete_from, history.last_read) = (Some(from), Some(began));
        }
        Ok(history.runs.values().filter(|run| run.started >= since).cloned().collect())
    }

    /// A run that a history holds, else the source's.
    pub async fn known_run(&self, flow: &FlowRef, id: &str) -> Result<Arc<SourceRun>> {
        if let Some(history) = self.caches().histories.get(&(self.user(), self.ledger_key(flow))).await
            && let Some(run) = history.lock().await.runs.get(id)
        {
            return Ok(run.clone());
        }
        self.source().run(&self.access, flow, id).await.map(Arc::new)
    }

    async fn read_back(&self, flow: &FlowRef, since: Timestamp, stop: Timestamp) -> Result<Vec<SourceRun>> {
        let filter = RunFilter { since: Some(since), ..RunFilter::default() };
        let (mut paging, mut runs) = (Paging::default(), Vec::<SourceRun>::new());
        while !paging.has_ended() && runs.last().is_none_or(|oldest| oldest.started >= stop.max(since)) {
            let page = self.source().runs(&self.access, flow, &filter, paging.link()?.as_deref()).await?;
            runs.extend(paging.take(page, |run| &run.id));
        }
        Ok(runs)
    }
}
