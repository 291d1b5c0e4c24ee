//! Flow runs: listing, diagnosis, health and resubmission.

mod control;
mod detail;
mod list;
pub mod reading;

use std::sync::Arc;
use std::time::Duration;

use flowdesk_shared::runs::Cause;
use tokio::sync::Notify;
use tokio::time::Instant;

use self::reading::Caches;
use crate::diagnosis::{Diagnoses, Diagnosis};
use crate::error::Result;
use crate::identity::Caller;
use crate::jobs::Jobs;
use crate::sources::{Access, FlowRef, RunSource, SourceRun};
pub use crate::sources::{IN_FLIGHT, PATIENCE, too_slow};
use crate::store::Store;
use crate::store::ledger::FlowKey;

pub struct Settings {
    /// Used where a call names none. Default: each user's own default.
    pub environment: Option<String>,
    /// Between two resubmissions of a plan.
    pub resubmit_interval: Duration,
    pub trial_timeout: Duration,
}

pub struct Runs {
    pub source: Arc<dyn RunSource>,
    pub store: Store,
    pub settings: Settings,
    caches: Caches,
    pub jobs: Jobs,
    diagnoses: Diagnoses,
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
    pub fn new(source: Arc<dyn RunSource>, store: Store, jobs: &Jobs, settings: Settings) -> Arc<Self> {
        let (caches, diagnoses) = (Caches::new(jobs), Diagnoses::new(source.clone()));
        Arc::new(Self { source, store, settings, caches, jobs: jobs.clone(), diagnoses, plan_started: Notify::new() })
    }

    pub async fn desk(self: &Arc<Self>, caller: Caller) -> Desk {
        Desk { runs: self.clone(), access: Access::new(&caller), opened: Instant::now() }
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
        self.access.in_time(self.runs.jobs.spawn("read", read(self.clone()))).await
    }

    pub async fn diagnose(&self, flow: &Arc<FlowRef>, run: &SourceRun) -> Result<Arc<Diagnosis>> {
        self.runs.diagnoses.diagnose(&self.access, flow, run).await
    }

    pub async fn known_cause(&self, flow: &Arc<FlowRef>, run_id: &str) -> Option<Cause> {
        self.runs.diagnoses.known_cause(&self.access, flow, run_id).await
    }
}
