//! On whose behalf a source is asked, and how long they wait.

use std::sync::Arc;
use std::time::Duration;

use flowdesk_shared::problem::Code;
use tokio::sync::Semaphore;
use tokio::time::Instant;

use super::{Pace, Shapes};
use crate::platform::identity::Caller;
use crate::platform::jobs::Jobs;
use crate::support::error::{Error, Kind, Result};

/// Requests that one user may have under way.
pub const IN_FLIGHT: usize = 8;
/// How long a tool waits for the service, so that it answers within a host's 10 s.
pub const PATIENCE: Duration = Duration::from_secs(8);
/// Enough for what is cached or stored.
const BRIEF_MOMENT: Duration = Duration::from_millis(500);
const WRITE_PATIENCE: Duration = Duration::from_millis(9500);

/// One call, or one piece of background work.
#[derive(Clone)]
pub struct Access {
    pub caller: Caller,
    pub began: Instant,
    /// Its places in the user's queue, so that a call never waits behind all the requests of another.
    pub(super) places: Arc<Semaphore>,
    /// Only the background reader keeps to one.
    pub(super) pace: Option<Arc<Pace>>,
    /// It goes before the reader's other requests.
    pub(super) is_urgent: bool,
    /// Only `doctor` collects them.
    pub(super) shapes: Option<Arc<Shapes>>,
}

impl Access {
    pub fn new(caller: &Caller) -> Self {
        Self {
            caller: caller.clone(),
            began: Instant::now(),
            places: Arc::new(Semaphore::new(IN_FLIGHT)),
            pace: None,
            is_urgent: false,
            shapes: None,
        }
    }

    pub fn noting(caller: &Caller, shapes: &Arc<Shapes>) -> Self {
        Self { shapes: Some(shapes.clone()), ..Self::new(caller) }
    }

    pub fn background(caller: &Caller, pace: &Arc<Pace>) -> Self {
        Self { places: Arc::new(Semaphore::new(IN_FLIGHT / 2)), pace: Some(pace.clone()), ..Self::new(caller) }
    }

    pub fn urgent(self) -> Self {
        Self { is_urgent: true, ..self }
    }

    /// The same call with its time all but used up, for a service that is known to be down.
    pub fn impatient(&self) -> Self {
        Self { began: Instant::now().checked_sub(PATIENCE - BRIEF_MOMENT).unwrap_or(self.began), ..self.clone() }
    }

    /// For a request that the answer is good without.
    pub(super) fn without_challenges(&self) -> Self {
        Self { caller: self.caller.without_challenges(), ..self.clone() }
    }

    pub fn is_background(&self) -> bool {
        self.pace.is_some()
    }

    /// Part of the key of whatever is cached of a tenant's data. The reader has its own, so that a call never joins a
    /// read that is waiting for its pace.
    pub fn user(&self) -> Arc<str> {
        if self.is_background() { format!("reader for {}", self.caller.id).into() } else { self.caller.id.clone() }
    }

    pub fn deadline(&self) -> Instant {
        self.began + PATIENCE
    }

    /// Waits for a read until the deadline. The read goes on after that, and fills the caches for the next call.
    pub async fn in_time<T, F>(&self, jobs: &Jobs, read: impl FnOnce(Self) -> F) -> Result<T>
    where
        T: Send + 'static,
        F: Future<Output = Result<T>> + Send + 'static,
    {
        let read = jobs.spawn("read", read(self.clone()));
        tokio::time::timeout_at(self.deadline(), read.result()).await.map_err(|_| too_slow())?
    }

    /// Waits for a write that may be repeated, such as cancelling a run.
    pub async fn write(&self, request: impl Future<Output = Result<()>>) -> Result<()> {
        let answer = tokio::time::timeout_at(self.began + WRITE_PATIENCE, request).await;
        match answer.unwrap_or_else(|_| Err(Kind::Unclear.because("The service has not answered in time."))) {
            Err(error) if error.kind == Kind::Unclear => {
                Err(error.and("It may have taken effect; look before you repeat it.").coded(Code::OutcomeUnclear))
            }
            answer => answer,
        }
    }
}

pub fn too_slow() -> Error {
    Kind::Slow.because("The service has not answered in time. Nothing was changed; try again.")
}
