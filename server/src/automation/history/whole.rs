//! What the history adds to the check before a resubmission. It can only forbid one.
//!
//! The service has just shown the run to the caller, which is all the check of rights that this needs.

use std::ops::Range;
use std::sync::Arc;

use super::{History, Need, Scope, linked};
use crate::automation::history::queries::ReadableFlows;
use crate::automation::history::queries::{END_OF_TIME, RunSelection, StoredRun};
use crate::automation::inspect::run_data::message_id;
use crate::automation::sources::{Access, FlowRef, PATIENCE, SourceRun, too_slow};
use crate::support::error::{Kind, Result};
use crate::support::time::now_ms;

/// Fewer than make a list count as endless.
const PAGES_AT_ONCE: usize = 900;
const NEARBY_RUNS: i64 = 100;
/// Service Bus locks a message for five minutes at most.
const LONGEST_LOCK_MS: i64 = 6 * 60_000;

impl History {
    /// Reads the runs of a period that the history lacks. Each page is stored, so a second call goes on from there.
    pub async fn make_whole(&self, access: &Access, flow: &FlowRef, period: Range<i64>) -> Result<()> {
        if self
            .store
            .read_periods_of(&self.source.key_of(flow))
            .await?
            .is_some_and(|(_, periods)| periods.cover(&period))
        {
            return Ok(());
        }
        let access = &Access::new(&access.caller);
        let scope = self.rights.scope(access, Some(&flow.environment), Some(&flow.id)).await?;
        let (fetcher, flow) = (&self.on_demand.fetcher, &scope.flows()[0]);
        fetcher.top_up(access, flow, period.end).await?;
        match fetcher.fill(access, flow, &Need::Whole(period), PAGES_AT_ONCE).await? {
            true => Ok(()),
            false => {
                Err(Kind::Slow.because("The flow's newer runs are still being read. Nothing was sent; try again."))
            }
        }
    }

    /// The stored runs that resubmissions connect with these.
    pub async fn chain_of(&self, flow: &FlowRef, ids: Vec<String>) -> Result<Vec<Arc<SourceRun>>> {
        let Some((number, _)) = self.store.read_periods_of(&self.source.key_of(flow)).await? else {
            return Ok(Vec::new());
        };
        let linked = linked(&self.store, &ReadableFlows(vec![number]), ids, i64::MAX).await?;
        Ok(linked.into_values().flat_map(|linked| linked.runs).map(|stored| Arc::new(stored.run)).collect())
    }

    /// Reads the runs since a failure and their fields, which show whether one has had its item. Of many unread ones
    /// it takes the next. A message may also have been delivered just before, and its lock lost. `are_compared` says that
    /// a plan has compared the later runs already.
    pub async fn read_later_runs(
        &self,
        access: &Access,
        flow: &FlowRef,
        failure: &SourceRun,
        fresh_since: i64,
        are_compared: bool,
    ) -> Result<()> {
        // A plan's runs come oldest first, so one reading serves those that follow soon.
        let (key, began) = (self.source.key_of(flow), now_ms());
        let are_compared = are_compared || self.checked_at.get(&key).await >= Some(fresh_since);
        if are_compared && !self.read_is_message(access, flow, failure).await? {
            return Ok(());
        }
        let mut scope = self.read_since(access, flow, failure, fresh_since).await?;
        let started = failure.started.as_millisecond();
        let unread = self.on_demand.later_runs(access, &scope, &(started..END_OF_TIME), NEARBY_RUNS, PATIENCE).await?;
        let Some((stored, status)) = self.stored(flow, &failure.id).await?.zip(self.settings.with_fields(None)) else {
            return Ok(());
        };
        if !self.read_is_message(access, flow, failure).await? && unread.is_empty() {
            self.checked_at.insert(key, began).await;
            return Ok(());
        }
        let nearby = self.store.period_around(&stored, NEARBY_RUNS).await?;
        let period = nearby.start.max(started - LONGEST_LOCK_MS)..nearby.end;
        let nearby = RunSelection { flows: scope.readable_flows(), period, status };
        let unread = self.on_demand.fields(access, &mut scope, &nearby, &failure.id, PATIENCE).await?;
        if unread.iter().any(|omission| omission.loading) { Err(too_slow()) } else { Ok(()) }
    }

    /// As [`History::is_message`], having read its fields if they were missing.
    async fn read_is_message(&self, access: &Access, flow: &FlowRef, run: &SourceRun) -> Result<bool> {
        let Some(stored) = self.stored(flow, &run.id).await? else { return Ok(false) };
        if !stored.lacks_fields {
            return Ok(message_id(&stored.fields.into()).is_some());
        }
        let scope = self.rights.scope(access, Some(&flow.environment), Some(&flow.id)).await?;
        self.on_demand.subjects(access, &scope, &[stored]).await;
        self.is_message(flow, run).await
    }

    /// Whether its stored fields hold a message's id.
    pub async fn is_message(&self, flow: &FlowRef, run: &SourceRun) -> Result<bool> {
        Ok(self.stored(flow, &run.id).await?.is_some_and(|stored| message_id(&stored.fields.into()).is_some()))
    }

    /// Stores a failure with its failed children's ids, and the runs that may have repeated it.
    pub async fn read_failure(
        &self,
        access: &Access,
        flow: &FlowRef,
        failure: &SourceRun,
        fresh_since: i64,
    ) -> Result<()> {
        let scope = self.read_since(access, flow, failure, fresh_since).await?;
        match self.stored(flow, &failure.id).await? {
            Some(stored) if !stored.is_diagnosed => self.diagnose(access, &scope.flows()[0], &stored).await.map(drop),
            _ => Ok(()),
        }
    }

    async fn read_since(&self, access: &Access, flow: &FlowRef, run: &SourceRun, fresh_since: i64) -> Result<Scope> {
        let mut scope = self.rights.scope(access, Some(&flow.environment), Some(&flow.id)).await?;
        let (fetcher, known) = (&self.on_demand.fetcher, &scope.flows()[0]);
        fetcher.top_up(access, known, fresh_since).await?;
        fetcher.fill(access, known, &Need::Repeats(run.started.as_millisecond() - LONGEST_LOCK_MS), usize::MAX).await?;
        self.on_demand.reload(&mut scope).await.map(|()| scope)
    }

    pub async fn stored(&self, flow: &FlowRef, run_id: &str) -> Result<Option<StoredRun>> {
        Ok(self.store.run_in(&self.source.key_of(flow), run_id).await?.map(|(stored, _)| stored))
    }
}
