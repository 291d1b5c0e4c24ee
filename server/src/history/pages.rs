//! A flow's runs, newest first, read only as far as somebody has needed them.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, RwLock, RwLockReadGuard};

use jiff::Timestamp;
use tokio::sync::Mutex;
use tokio::time::Instant;

use crate::error::Result;
use crate::sources::{Access, FlowRef, Paging, RunFilter, RunSource, SourceRun};
use crate::time;

pub struct RunPages {
    pub flow: Arc<FlowRef>,
    pub as_of: Timestamp,
    pub(super) opened: Instant,
    source: Arc<dyn RunSource>,
    filter: RunFilter,
    paging: Mutex<Paging>,
    runs: RwLock<Vec<Arc<SourceRun>>>,
    has_ended: AtomicBool,
}

impl RunPages {
    pub(super) fn new(source: Arc<dyn RunSource>, flow: &Arc<FlowRef>, filter: RunFilter) -> Self {
        let (paging, runs, has_ended) = Default::default();
        Self { flow: flow.clone(), as_of: time::now(), opened: Instant::now(), source, filter, paging, runs, has_ended }
    }

    pub fn has_ended(&self) -> bool {
        self.has_ended.load(Ordering::Acquire)
    }

    pub fn runs(&self) -> RwLockReadGuard<'_, Vec<Arc<SourceRun>>> {
        self.runs.read().expect("no panic while locked")
    }

    /// Whether a run older than `time` has been read, and so all from `time` on.
    pub fn reaches(&self, time: Timestamp) -> bool {
        self.runs().last().is_some_and(|oldest| oldest.started < time)
    }

    /// Reads pages until what has been read `is_enough`, or there are no more.
    pub(super) async fn read_until(&self, access: &Access, is_enough: impl Fn(&Self) -> bool) -> Result<()> {
        while !is_enough(self) {
            let mut paging = self.paging.lock().await;
            if paging.has_ended() || is_enough(self) {
                break;
            }
            let page = self.source.runs(access, &self.flow, &self.filter, paging.link()?.as_deref()).await?;
            let mut runs = self.runs.write().expect("no panic while locked");
            runs.extend(paging.take(page, |run| &run.id).into_iter().map(Arc::new));
            runs.sort_by(|a, b| b.position().cmp(&a.position()));
            self.has_ended.store(paging.has_ended(), Ordering::Release);
        }
        Ok(())
    }
}
