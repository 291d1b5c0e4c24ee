//! Asks the service again about stored runs: whether they have ended, whether it still has them, and for new links.

use std::sync::Arc;

use flowdesk_shared::problem::Code;
use flowdesk_shared::runs::Status;
use futures_util::future::join_all;

use super::fetch::{Fetcher, Reading};
use super::need::UnreadRuns;
use super::scope::flow_ref;
use crate::automation::history::queries::{KnownFlow, StoredRun};
use crate::automation::sources::{Access, SourceRun};
use crate::support::error::{Kind, Result};

/// Up to this many runs are asked for one by one. For more, a list is cheaper.
const FEW_RUNS: usize = 2;
const LISTED_RUNS: usize = 500;
const LIST_PAGES: usize = 5;
/// The most that one top-up asks for one by one. The others come first the next time.
const SINGLE_RUNS: usize = 16;

impl Fetcher {
    /// For the runs that were due at `began`, and that the newest pages did not have.
    pub(super) async fn recheck(&self, access: &Access, flow: &KnownFlow, began: i64) -> Result<()> {
        for status in [Status::Running, Status::Failed] {
            let mut due = self.store.runs_to_recheck(flow.number, status.phase(), began, LISTED_RUNS).await?;
            if self.list_again(access, flow, &Vec::from_iter(&due), Some(status.clone())).await? {
                due = self.store.runs_to_recheck(flow.number, status.phase(), began, SINGLE_RUNS).await?;
            }
            let reads = join_all(due.iter().map(|run| self.read_again(access, flow, run))).await;
            reads.into_iter().try_for_each(|read| read.map(drop))?;
        }
        Ok(())
    }

    /// Lists the period of these runs, if they are enough to be worth it. Says whether they were.
    pub(super) async fn list_again(
        &self,
        access: &Access,
        flow: &KnownFlow,
        runs: &[&StoredRun],
        status: Option<Status>,
    ) -> Result<bool> {
        let starts = || runs.iter().map(|stored| stored.run.started.as_millisecond());
        let Some((first, last)) = starts().min().zip(starts().max()).filter(|_| runs.len() > FEW_RUNS) else {
            return Ok(false);
        };
        let mut reading = Reading::of(UnreadRuns { period: first..last + 1, status });
        for _ in 0..LIST_PAGES {
            if !reading.has_ended() {
                self.read_page(access, flow, &mut reading).await?;
            }
        }
        Ok(true)
    }

    /// `None` if the service has forgotten the run.
    pub(super) async fn read_again(
        &self,
        access: &Access,
        flow: &KnownFlow,
        stored: &StoredRun,
    ) -> Result<Option<Arc<SourceRun>>> {
        let answer = self.source.run(access, &flow_ref(flow), &stored.run.id).await;
        match self.heeding_denial(flow, answer).await {
            Ok(run) => self.save(flow, vec![run.clone()], 0..0, None, 0).await.map(|()| Some(Arc::new(run))),
            Err(error) if error.kind == Kind::NotFound && error.problem.code != Code::FlowNotFound => {
                self.store.forget_run(flow.number, stored.number).await.map(|()| None)
            }
            Err(error) => Err(error),
        }
    }

    /// The run as the service has lately listed it, with what the store does not keep.
    pub(super) async fn as_listed(&self, stored: &StoredRun) -> Option<Arc<SourceRun>> {
        self.listed.get(&(stored.flow, stored.run.id.clone())).await
    }
}
