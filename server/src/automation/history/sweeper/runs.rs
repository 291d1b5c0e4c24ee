//! One table of runs. A row may come late, so a period counts as read only once it is old enough.
//!
//! Where the runs of that time fit into one answer, they are all read in every round. Otherwise only the failures are,
//! and the others once, when they have settled.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use flowdesk_shared::problem::Code;

use super::messages::Edits;
use crate::automation::history::causes::CauseReader;
use crate::automation::history::queries::{
    END_OF_TIME, FieldsState, KnownFlow, ReadPage, Setback, Sweep, without_words,
};
use crate::automation::sources::{Access, FEED_PAGE, Feed, FeedQuery, LATE_MS, Paging, SourceRun};
use crate::support::error::{Error, Kind, Result};
use crate::support::time::{DAY_MS, HOUR_MS, now_ms};

const OPEN: i64 = i64::MAX;
/// The newest runs are read from where they have settled, if that is no further back than this.
const SHORT_PAUSE_MS: i64 = HOUR_MS;
/// A run that is shorter than this has ended by the time its period settles, even if its row is an hour late.
const LONG_RUN_MS: i64 = LATE_MS - HOUR_MS;

pub struct RunReading<'a> {
    pub causes: &'a CauseReader,
    pub feed: &'a dyn Feed,
    pub access: &'a Access,
    pub viewer: &'a Arc<str>,
    pub environment: &'a str,
    pub is_desktop: bool,
    /// By id.
    pub flows: HashMap<&'a str, &'a KnownFlow>,
    pub sweep: Sweep,
    pub edits: Edits,
}

/// What a query has given.
struct Read {
    runs: i64,
    oldest: Option<i64>,
    is_all: bool,
}

impl RunReading<'_> {
    pub async fn read(&mut self, has_time: &(dyn Fn() -> bool + Sync)) -> Result<()> {
        let (began, settings) = (now_ms(), &self.causes.fetcher.settings);
        let floor = began - self.causes.fetcher.store.retention().kept_ms;
        // Before the first runs, so that no silence is found in a gap.
        let looks_back = self.sweep.looked_back_at + settings.longest_interval_ms() <= began;
        if looks_back {
            self.check_rights().await?;
            self.check_gaps(floor).await?;
            self.sweep.looked_back_at = began;
        }
        // Each desktop run has an owner of its own, so being given one says nothing of the flow's others.
        if self.is_desktop && self.sweep.sees_all == Some(false) {
            let why = "This account needs the privilege prvReadflowsession for the whole organisation.";
            return Err(Kind::Refused.because(why).coded(Code::AccessDenied));
        }
        if self.sweep.settled_until < floor {
            self.sweep.begin_at(began - LATE_MS);
        }
        self.sweep.return_for(|id| self.flows.contains_key(id), floor);
        self.read_newest(began).await?;
        if looks_back {
            self.read_ends(floor, began).await?;
        }
        self.save().await?;
        // At least once, or a reader that is short of time would never settle any.
        while self.read_settled(began).await? && has_time() {}
        while !self.sweep.is_whole && has_time() {
            self.read_older(floor.max(settings.kept_from())).await?;
        }
        Ok(())
    }

    async fn read_newest(&mut self, began: i64) -> Result<()> {
        let settled = began - LATE_MS;
        let (since, only_failures) = (self.sweep.settled_until.max(settled - SHORT_PAUSE_MS), self.sweep.is_busy());
        let read = self.query(FeedQuery { period: since..OPEN, only_failures, ..FeedQuery::default() }, 1).await?;
        if !only_failures {
            self.note_rate(&read, if read.is_all { since } else { read.oldest.unwrap_or(since) }, began);
            if !read.is_all {
                self.sweep.runs_an_hour = self.sweep.runs_an_hour.max(FEED_PAGE);
                self.query(FeedQuery { period: since..OPEN, only_failures: true, ..FeedQuery::default() }, 1).await?;
            } else if since == self.sweep.settled_until {
                self.sweep.settled_until = settled.max(since);
            }
        }
        (self.sweep.read_at, self.sweep.setback) = (began, None);
        Ok(())
    }

    /// About a page of the runs that have settled since they were last read. Says whether there was such a period.
    async fn read_settled(&mut self, began: i64) -> Result<bool> {
        let length = (FEED_PAGE * 9 / 10 * HOUR_MS / self.sweep.runs_an_hour.max(1)).min(DAY_MS);
        let (from, due) = (self.sweep.settled_until, began - LATE_MS - self.sweep.settled_until);
        if due < length.min(self.causes.fetcher.settings.longest_interval_ms()) {
            return Ok(false);
        }
        let until = from + length.min(due).max(1_000);
        let read = self.query(FeedQuery { period: from..until, ..FeedQuery::default() }, usize::MAX).await?;
        self.note_rate(&read, from, until);
        self.sweep.settled_until = until;
        self.save().await.map(|()| true)
    }

    async fn read_older(&mut self, floor: i64) -> Result<()> {
        let query = FeedQuery { period: floor..self.sweep.from, ..FeedQuery::default() };
        let mut read = self.query(query.clone(), 1).await?;
        // A page that lies within one second leads no further by its times.
        for pages in (1..).map(|doubling| 1 << doubling) {
            if read.is_all || read.oldest.is_some_and(|oldest| oldest + 1_000 < self.sweep.from) {
                break;
            }
            read = self.query(query.clone(), pages).await?;
        }
        // The next page may have more runs of the same time.
        let reached = read.oldest.filter(|_| !read.is_all).map_or(floor, |oldest| oldest + 1);
        (self.sweep.from, self.sweep.is_whole) = (reached.min(self.sweep.from), read.is_all);
        self.save().await
    }

    async fn check_rights(&mut self) -> Result<()> {
        let before = self.sweep.sees_all;
        let sees_all = self.feed.sees_all(self.access, self.environment, self.is_desktop).await.ok().or(before);
        match sees_all.filter(|_| sees_all != before) {
            // What was read with the narrower right lacks the other flows' runs.
            Some(true) => self.sweep.settled_until = 0,
            Some(false) => self.causes.fetcher.store.withdraw_proofs(self.viewer, self.environment).await?,
            None => {}
        }
        self.sweep.sees_all = sees_all;
        Ok(())
    }

    async fn check_gaps(&mut self, floor: i64) -> Result<()> {
        self.sweep.unchecked = None;
        if !self.is_desktop {
            match self.feed.latest_gap(self.access, self.environment).await {
                Ok(gap) => self.sweep.gap = gap.filter(|gap| gap.at > floor || gap.at >= self.sweep.latest_start),
                Err(error) => self.note_unchecked(error)?,
            }
        }
        Ok(())
    }

    /// Of the runs that went on after their period had settled.
    async fn read_ends(&mut self, floor: i64, began: i64) -> Result<()> {
        if self.sweep.ends_read_at < began {
            let query = FeedQuery {
                period: floor - 2 * DAY_MS..self.sweep.settled_until,
                ended_since: Some(self.sweep.ends_read_at - LATE_MS),
                least_ms: Some(LONG_RUN_MS).filter(|_| self.sweep.is_busy() && !self.is_desktop),
                ..FeedQuery::default()
            };
            match self.query(query, usize::MAX).await {
                Ok(_) => self.sweep.ends_read_at = began,
                Err(error) => self.note_unchecked(error)?,
            }
        }
        self.causes.fetcher.store.forget_expired().await
    }

    /// A refusal does not keep the runs from being read.
    fn note_unchecked(&mut self, error: Error) -> Result<()> {
        if !matches!(error.kind, Kind::Refused | Kind::NotFound) {
            return Err(error);
        }
        self.sweep.unchecked = Some(Setback::of(&error));
        Ok(())
    }

    fn note_rate(&mut self, read: &Read, from: i64, until: i64) {
        self.sweep.runs_an_hour = read.runs * HOUR_MS / (until - from).max(1_000);
    }

    async fn save(&self) -> Result<()> {
        self.causes.fetcher.store.save_sweep(self.viewer, self.environment, self.is_desktop, &self.sweep).await
    }

    /// Stores the runs of up to `most` pages.
    async fn query(&mut self, query: FeedQuery, most: usize) -> Result<Read> {
        let (query, mut paging) = (FeedQuery { is_desktop: self.is_desktop, ..query }, Paging::default());
        let mut read = Read { runs: 0, oldest: None, is_all: false };
        for _ in 0..most {
            let page = self.feed.runs(self.access, self.environment, &query, paging.link()?.as_deref()).await?;
            let runs = paging.take(page, |(_, run)| &run.id);
            let starts = || runs.iter().map(|(_, run)| run.started.as_millisecond());
            self.sweep.latest_start = starts().fold(self.sweep.latest_start, i64::max);
            read = Read {
                runs: read.runs + runs.len() as i64,
                oldest: starts().min().or(read.oldest),
                is_all: paging.has_ended(),
            };
            self.store(runs).await?;
            if read.is_all {
                break;
            }
        }
        Ok(read)
    }

    async fn store(&mut self, given: Vec<(String, SourceRun)>) -> Result<()> {
        let (fetcher, mut runs) = (&*self.causes.fetcher, Vec::new());
        for (id, run) in given {
            match self.flows.get(&*id) {
                Some(&flow) => runs.push((flow, run)),
                None => self.sweep.note_unlisted(id, run.started.as_millisecond()),
            }
        }
        let (numbers, ids): (Vec<_>, Vec<_>) = runs.iter().map(|(flow, run)| (flow.number, &*run.id)).unzip();
        if numbers.is_empty() {
            return Ok(());
        }
        fetcher.store.note_proven(self.viewer, &numbers).await?;
        let (stored, erased) = fetcher.store.stored_statuses(&numbers, &ids).await?;
        runs.retain(|(flow, run)| {
            let is_new = !stored.contains(&(run.id.clone(), run.status.to_string()));
            is_new && run.started.as_millisecond() >= fetcher.settings.kept_from_in(flow)
        });
        self.withhold_messages(&mut runs).await?;
        let mut by_flow = BTreeMap::new();
        for (flow, run) in runs {
            let run = if erased.contains(&run.id) {
                (without_words(&run), FieldsState::Erased)
            } else {
                (run, FieldsState::Unavailable)
            };
            by_flow.entry(flow.number).or_insert((flow, Vec::new())).1.push(run);
        }
        for (flow, runs) in by_flow.into_values() {
            let has_failure = runs.iter().any(|(run, _)| run.failed_at().is_some());
            fetcher.store.save_page(flow.number, ReadPage { runs, ..ReadPage::default() }).await?;
            while has_failure && !self.causes.diagnose_some(self.access, flow, &(0..END_OF_TIME), now_ms()).await? {}
        }
        Ok(())
    }
}
