//! Flow runs: listing, diagnosis, health and resubmission.

mod chains;
mod control;
mod detail;
mod diagnosis;
mod health;
mod list;
mod plans;
mod reading;
mod resubmit;
pub mod source;

use std::sync::Arc;
use std::time::Duration;

use flowdesk_shared::answer::Gap;
use tokio::sync::{Notify, Semaphore};
use tokio::time::Instant;
use tokio_util::task::TaskTracker;

use self::reading::Caches;
use self::source::{Access, FlowRef, RunSource};
use crate::error::{Error, Kind, Result};
use crate::identity::Caller;
use crate::store::Store;
use crate::store::ledger::FlowKey;
use crate::text::{clip, counted};

/// Requests that one user may have under way.
const IN_FLIGHT: usize = 8;
/// How long a tool waits for the service, so that it answers within a host's 10 s.
const PATIENCE: Duration = Duration::from_secs(8);
const MAX_GAPS: usize = 12;

pub struct Settings {
    /// Used where a call names none. Default: each user's own default.
    pub environment: Option<String>,
    /// Between two resubmissions of a plan.
    pub resubmit_interval: Duration,
    pub trial_timeout: Duration,
}

pub struct Runs {
    source: Box<dyn RunSource>,
    store: Store,
    settings: Settings,
    caches: Caches,
    /// Writes that must be recorded before the process ends.
    writes: TaskTracker,
    plan_started: Notify,
}

/// The runs as one caller may see and change them, for the length of one call.
#[derive(Clone)]
pub struct Desk {
    runs: Arc<Runs>,
    access: Access,
    opened: Instant,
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
    fn source(&self) -> &dyn RunSource {
        &*self.runs.source
    }

    fn store(&self) -> &Store {
        &self.runs.store
    }

    fn caches(&self) -> &Caches {
        &self.runs.caches
    }

    fn user(&self) -> Arc<str> {
        self.access.caller.id.clone()
    }

    fn ledger_key(&self, flow: &FlowRef) -> FlowKey {
        FlowKey::new(self.source().name(), &flow.environment, &flow.id)
    }

    fn deadline(&self) -> Instant {
        self.opened + PATIENCE
    }

    /// Waits for a read until the deadline. The read goes on after that, and fills the caches for the next call.
    async fn in_time<T, F>(&self, read: impl FnOnce(Desk) -> F) -> Result<T>
    where
        T: Send + 'static,
        F: Future<Output = Result<T>> + Send + 'static,
    {
        let outcome = tokio::time::timeout_at(self.deadline(), tokio::spawn(read(self.clone()))).await;
        outcome.map_err(|_| too_slow())?.unwrap_or_else(|failure| std::panic::resume_unwind(failure.into_panic()))
    }
}

fn too_slow() -> Error {
    Kind::Slow.because("Power Automate has not answered in time. Nothing was changed; try again.")
}

fn loading(what: impl Into<String>) -> Gap {
    Gap { what: what.into(), why: "Still loading; call again for the rest.".into(), loading: true }
}

fn gap(what: &str, error: &Error) -> Gap {
    match error.kind {
        Kind::Slow => loading(clip(what, 60)),
        _ => Gap { what: clip(what, 60), why: clip(&error.message, 200), loading: false },
    }
}

/// Keeps a long list of gaps short. Failures come before what is still loading.
fn few(mut gaps: Vec<Gap>) -> Vec<Gap> {
    gaps.sort_by_key(|gap| gap.loading);
    if gaps.len() > MAX_GAPS {
        let rest = gaps.split_off(MAX_GAPS - 1);
        let still_loading = rest.iter().filter(|gap| gap.loading).count();
        let why = format!("{} could not be read and {still_loading} still loading.", rest.len() - still_loading);
        gaps.push(Gap { what: counted(rest.len(), "more item"), why, loading: still_loading > 0 });
    }
    gaps
}
