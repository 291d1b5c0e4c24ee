//! The runs of each flow, read when somebody asks and kept for a moment.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use flowdesk_shared::runs::{Phase, Status};
use jiff::Timestamp;
use tokio::sync::watch;
use tokio::time::Instant;

use super::pages::RunPages;
use super::search::{RUNS_SEARCHED, Search};
use super::{LIST_LIFETIME, WATCHED_LIFETIME, WATCHING};
use crate::cache::{Cache, HOUR, cache};
use crate::error::Result;
use crate::sources::{Access, Failure, FlowRef, RunFilter, RunSource, SURELY_GONE_MS, SourceRun};
use crate::store::ledger::FlowKey;
use crate::time::from_ms;

/// A list with a run under way is out of date sooner.
const RUNNING_LIFETIME: Duration = Duration::from_secs(5);
/// How many runs from before a period are looked through. Beyond them, only `Failed` ones are asked for.
const EARLIER_RUNS_SEARCHED: usize = 250;
const HOUR_MS: i64 = 3_600_000;

type UsersFlow = (Arc<str>, Arc<FlowRef>);

pub struct History {
    source: Arc<dyn RunSource>,
    pages: Cache<(UsersFlow, RunFilter), Arc<RunPages>>,
    finished_runs: Cache<(UsersFlow, String), Arc<SourceRun>>,
    triggers: Cache<UsersFlow, Option<Failure>>,
    written_flows: Cache<FlowKey, Instant>,
    last_write: watch::Sender<Option<Instant>>,
}

impl History {
    pub fn new(source: Arc<dyn RunSource>) -> Self {
        Self {
            source,
            pages: cache(5_000, 4 * LIST_LIFETIME),
            finished_runs: cache(10_000, HOUR),
            triggers: cache(20_000, LIST_LIFETIME),
            written_flows: cache(10_000, WATCHING),
            last_write: watch::Sender::default(),
        }
    }

    pub async fn run(&self, access: &Access, flow: &Arc<FlowRef>, id: &str) -> Result<Arc<SourceRun>> {
        let key = ((access.user(), flow.clone()), id.to_owned());
        if let Some(finished) = self.finished_runs.get(&key).await {
            return Ok(finished);
        }
        let run = Arc::new(self.source.run(access, flow, id).await?);
        if run.has_ended() {
            self.finished_runs.insert(key, run.clone()).await;
        }
        Ok(run)
    }

    /// A flow's runs for a list. It may find more than `filter` lets through.
    pub async fn search(&self, access: &Access, flow: &Arc<FlowRef>, filter: &RunFilter) -> Search {
        // Without `since`, lists of different periods share their pages.
        let pages = |status| self.pages(access, flow, RunFilter { status, since: None, until: filter.until });
        let (main, filtered) = match filter.status.clone() {
            status @ Some(Status::Failed | Status::Running | Status::Cancelled) => {
                (pages(None).await, Some(pages(status).await))
            }
            status => (pages(status).await, None),
        };
        Search { main, filtered, has_start: filter.since.is_some() }
    }

    /// The latest runs back to `time`, among which are those that repeat a run of that time.
    pub async fn newer_runs(
        &self,
        access: &Access,
        flow: &Arc<FlowRef>,
        time: Timestamp,
    ) -> Result<Vec<Arc<SourceRun>>> {
        let pages = self.pages(access, flow, RunFilter::default()).await;
        pages.read_until(access, |pages| pages.reaches(time) || pages.runs().len() >= RUNS_SEARCHED).await?;
        Ok(pages.runs().clone())
    }

    /// Newest first: all runs that started from `since` on, and the earlier ones that may have failed since then.
    /// Also says when they were read.
    pub async fn runs_since(
        &self,
        access: &Access,
        flow: &Arc<FlowRef>,
        since: Timestamp,
    ) -> Result<(Vec<Arc<SourceRun>>, Timestamp)> {
        let all = self.pages(access, flow, RunFilter::default()).await;
        let failed = self.pages(access, flow, earlier_failures(since)).await;
        Ok((read_since(access, &all, &failed, since).await?, all.as_of))
    }

    /// As [`History::runs_since`], but read now, and back to the oldest of the `named` runs too.
    pub async fn fresh_runs(
        &self,
        access: &Access,
        flow: &Arc<FlowRef>,
        since: Option<Timestamp>,
        named: &BTreeSet<String>,
    ) -> Result<Vec<Arc<SourceRun>>> {
        let open = |filter| RunPages::new(self.source.clone(), flow, filter);
        let all = open(RunFilter { since: since.map(earliest_start), ..RunFilter::default() });
        let named_starts = |pages: &RunPages| -> Vec<_> {
            pages.runs().iter().filter(|run| named.contains(&run.id)).map(|run| run.started).collect()
        };
        all.read_until(access, |pages| named_starts(pages).len() == named.len()).await?;
        let Some(since) = since else { return Ok(all.runs().clone()) };
        let since = named_starts(&all).into_iter().fold(since, Timestamp::min);
        read_since(access, &all, &open(earlier_failures(since)), since).await
    }

    pub async fn last_success(&self, access: &Access, flow: &Arc<FlowRef>) -> Result<Option<Timestamp>> {
        let pages =
            self.pages(access, flow, RunFilter { status: Some(Status::Succeeded), ..RunFilter::default() }).await;
        pages.read_until(access, |pages| !pages.runs().is_empty()).await?;
        Ok(pages.runs().iter().find(|run| run.phase() == Phase::Succeeded).map(|run| run.started))
    }

    /// Why the trigger's latest check failed, if it did.
    pub async fn trigger_failure(
        &self,
        access: &Access,
        flow: &Arc<FlowRef>,
        likely_name: Option<&str>,
    ) -> Result<Option<Failure>> {
        let read = self.source.trigger_failure(access, flow, likely_name);
        Ok(self.triggers.try_get_with((access.user(), flow.clone()), read).await?)
    }

    /// Makes what was read of a flow before now count as stale, for every user.
    pub async fn note_write(&self, flow: &FlowRef) {
        self.written_flows.insert(self.source.key_of(flow), Instant::now()).await;
        self.note_change();
    }

    /// Makes finished answers count as stale, but not the runs behind them.
    pub fn note_change(&self) {
        self.last_write.send_replace(Some(Instant::now()));
    }

    pub fn last_write(&self) -> Option<Instant> {
        *self.last_write.borrow()
    }

    async fn pages(&self, access: &Access, flow: &Arc<FlowRef>, filter: RunFilter) -> Arc<RunPages> {
        let written = self.written_flows.get(&self.source.key_of(flow)).await;
        let entry = self.pages.entry(((access.user(), flow.clone()), filter.clone()));
        let open = async { Arc::new(RunPages::new(self.source.clone(), flow, filter)) };
        entry.or_insert_with_if(open, |pages| is_stale(pages, written)).await.into_value()
    }
}

fn is_stale(pages: &RunPages, written: Option<Instant>) -> bool {
    let lifetime = match written {
        Some(written) if written >= pages.opened => return true,
        Some(_) => WATCHED_LIFETIME,
        None if pages.runs().iter().any(|run| run.phase() == Phase::Running) => RUNNING_LIFETIME,
        None => LIST_LIFETIME,
    };
    pages.opened.elapsed() >= lifetime
}

/// Of a run that was still under way at `since`, which it can be for 30 days. A whole hour, so that reads are shared.
fn earliest_start(since: Timestamp) -> Timestamp {
    from_ms((since.as_millisecond() - SURELY_GONE_MS).max(0) / HOUR_MS * HOUR_MS)
}

fn earlier_failures(since: Timestamp) -> RunFilter {
    let next_hour = from_ms((since.as_millisecond() / HOUR_MS + 1) * HOUR_MS);
    RunFilter { status: Some(Status::Failed), since: Some(earliest_start(since)), until: Some(next_hour) }
}

async fn read_since(
    access: &Access,
    all: &RunPages,
    failed: &RunPages,
    since: Timestamp,
) -> Result<Vec<Arc<SourceRun>>> {
    let earliest = earliest_start(since);
    let limit = |pages: &RunPages| pages.runs().partition_point(|run| run.started >= since) + EARLIER_RUNS_SEARCHED;
    all.read_until(access, |pages| pages.reaches(earliest) || limit(pages) < { pages.runs().len() }).await?;
    // Cut, so that the result does not depend on how far others have read the same pages.
    let limit = limit(all);
    let mut runs: Vec<_> = all.runs().iter().take(limit + 1).cloned().collect();
    if let Some(last) = runs.get(limit).filter(|last| last.started >= earliest).cloned() {
        failed.read_until(access, |pages| pages.reaches(earliest)).await?;
        runs.extend(failed.runs().iter().filter(|run| run.position() < last.position()).cloned());
    }
    Ok(runs)
}
