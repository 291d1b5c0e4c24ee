//! Flow runs: listing, diagnosis, health and resubmission.

mod control;
mod detail;
mod list;
pub mod reading;

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Notify, Semaphore};
use tokio::time::Instant;
use tokio_util::task::TaskTracker;

use self::reading::Caches;
use crate::error::{Error, Kind, Result};
use crate::identity::Caller;
use crate::sources::{Access, FlowRef, RunSource};
use crate::store::Store;
use crate::store::ledger::FlowKey;

/// Requests that one user may have under way.
pub const IN_FLIGHT: usize = 8;
/// How long a tool waits for the service, so that it answers within a host's 10 s.
pub const PATIENCE: Duration = Duration::from_secs(8);

pub struct Settings {
    /// Used where a call names none. Default: each user's own default.
    pub environment: Option<String>,
    /// Between two resubmissions of a plan.
    pub resubmit_interval: Duration,
    pub trial_timeout: Duration,
}

pub struct Runs {
    pub source: Box<dyn RunSource>,
    pub store: Store,
    pub settings: Settings,
    caches: Caches,
    /// Writes that must be recorded before the process ends.
    pub writes: TaskTracker,
    pub plan_started: Notify,
}

/// The runs as one caller may see and change them, for the length of one call.
#[derive(Clone)]
pub struct Desk {
    pub runs: Arc<Runs>,
    pub access: Access,
    pub opened: Instant,
}

impl Runs {
    pub fn new(source: Box<dyn RunSource>, store: Store, settings: Settings) -> Arc<Self> {
        let (caches, writes, plan_started) = Default::default();
        Arc::new(Self { source, store, settings, caches, writes, plan_started })
    }

    pub async fn desk(self: &Arc<Self>, caller: Caller) -> Desk {
        let permits =
            self.caches.permits.get_with_by_ref(&caller.id, async { Arc::new(Semaphore::new(IN_FLIGHT)) }).await;
        Desk { runs: self.clone(), access: Access { caller, permits }, opened: Instant::now() }
    }
}

impl Desk {
    pub fn source(&self) -> &dyn RunSource {
        &*self.runs.source
    }

    pub fn store(&self) -> &Store {
        &self.runs.store
    }

    pub fn caches(&self) -> &Caches {
        &self.runs.caches
    }

    pub fn user(&self) -> Arc<str> {
        self.access.caller.id.clone()
    }

    pub fn ledger_key(&self, flow: &FlowRef) -> FlowKey {
        FlowKey::new(self.source().name(), &flow.environment, &flow.id)
    }

    pub fn deadline(&self) -> Instant {
        self.opened + PATIENCE
    }

    /// Waits for a read until the deadline. The read goes on after that, and fills the caches for the next call.
    pub async fn in_time<T, F>(&self, read: impl FnOnce(Desk) -> F) -> Result<T>
    where
        T: Send + 'static,
        F: Future<Output = Result<T>> + Send + 'static,
    {
        let outcome = tokio::time::timeout_at(self.deadline(), tokio::spawn(read(self.clone()))).await;
        outcome.map_err(|_| too_slow())?.unwrap_or_else(|failure| std::panic::resume_unwind(failure.into_panic()))
    }
}

pub fn too_slow() -> Error {
    Kind::Slow.because("Power Automate has not answered in time. Nothing was changed; try again.")
}
