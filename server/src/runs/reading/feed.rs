//! A flow's runs, newest first, read only as far as somebody has needed them.

use std::sync::{Arc, RwLock, RwLockReadGuard};
use std::time::Duration;

use flowdesk_shared::runs::Phase;
use jiff::Timestamp;
use tokio::sync::Mutex;
use tokio::time::Instant;

use super::{LIST_LIFETIME, WATCHED_LIFETIME};
use crate::error::Result;
use crate::runs::Desk;
use crate::sources::{FlowRef, Paging, RunFilter, SourceRun};
use crate::time;

/// A list with a run under way is out of date sooner.
const RUNNING_LIFETIME: Duration = Duration::from_secs(5);

pub struct Feed {
    pub flow: Arc<FlowRef>,
    pub as_of: Timestamp,
    opened: Instant,
    filter: RunFilter,
    paging: Mutex<Paging>,
    runs: RwLock<Vec<Arc<SourceRun>>>,
}

impl Feed {
    /// One that no cache holds.
    pub fn new(flow: &Arc<FlowRef>, filter: RunFilter) -> Self {
        let (paging, runs) = Default::default();
        Self { flow: flow.clone(), as_of: time::now(), opened: Instant::now(), filter, paging, runs }
    }

    pub fn runs(&self) -> RwLockReadGuard<'_, Vec<Arc<SourceRun>>> {
        self.runs.read().expect("no panic while locked")
    }

    /// Whether a run older than `time` has been read, and so all from `time` on.
    pub fn reaches(&self, time: Timestamp) -> bool {
        self.runs().last().is_some_and(|oldest| oldest.started < time)
    }

    /// Reads pages until the feed `is_enough` or has ended.
    pub async fn read_until(&self, desk: &Desk, is_enough: impl Fn(&Self) -> bool) -> Result<()> {
        while !is_enough(self) {
            let mut paging = self.paging.lock().await;
            if paging.has_ended() || is_enough(self) {
                break;
            }
            let page = desk.source().runs(&desk.access, &self.flow, &self.filter, paging.link()?.as_deref()).await?;
            let mut runs = self.runs.write().expect("no panic while locked");
            runs.extend(paging.take(page, |run| &run.id).into_iter().map(Arc::new));
            runs.sort_by(|a, b| b.position().cmp(&a.position()));
        }
        Ok(())
    }

    fn is_stale(&self, written: Option<Instant>) -> bool {
        let lifetime = match written {
            Some(written) if written >= self.opened => return true,
            Some(_) => WATCHED_LIFETIME,
            None if self.runs().iter().any(|run| run.phase() == Phase::Running) => RUNNING_LIFETIME,
            None => LIST_LIFETIME,
        };
        self.opened.elapsed() >= lifetime
    }
}

impl Desk {
    pub async fn feed(&self, flow: &Arc<FlowRef>, filter: &RunFilter) -> Arc<Feed> {
        let written = self.caches().written_flows.get(&self.ledger_key(flow)).await;
        let open = async { Arc::new(Feed::new(flow, filter.clone())) };
        let entry = self.caches().feeds.entry((self.user(), flow.clone(), filter.clone()));
        entry.or_insert_with_if(open, |feed| feed.is_stale(written)).await.into_value()
    }
}
