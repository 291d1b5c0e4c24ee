//! How many connections and streams fit. Each takes a file descriptor, and without those nothing could be answered.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::extract::Request;
use axum::http::StatusCode;
use axum::http::header::RETRY_AFTER;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::refusal;

const FILES_WANTED: u64 = 32_768;

pub struct Capacity {
    pub(super) connections: Places,
    /// Of the connections. Flowdesk sends nothing on a stream, so a client loses nothing without one.
    pub(super) streams: Places,
    /// For connections beyond the limit, while they are told so.
    pub(super) doorstep: Arc<Semaphore>,
}

impl Capacity {
    /// Raises the process's limit on open files, and leaves a quarter to the database and to outgoing requests.
    pub fn of_process() -> std::io::Result<Self> {
        let files = rlimit::increase_nofile_limit(FILES_WANTED)?.min(FILES_WANTED) as usize;
        Ok(Self {
            connections: Places::new("connections", files / 2),
            streams: Places::new("streams", files / 4),
            doorstep: Arc::new(Semaphore::new(files / 4)),
        })
    }
}

pub(super) struct Places {
    full: Full,
    free: Arc<Semaphore>,
    was_full: AtomicBool,
}

/// Which limit has been reached.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("The server is at its limit of {limit} open {what}.")]
pub(super) struct Full {
    what: &'static str,
    limit: usize,
}

impl Places {
    fn new(what: &'static str, limit: usize) -> Self {
        Self { full: Full { what, limit }, free: Arc::new(Semaphore::new(limit)), was_full: false.into() }
    }

    pub fn take(&self) -> Result<OwnedSemaphorePermit, Full> {
        let place = self.free.clone().try_acquire_owned().map_err(|_| self.full);
        if !self.was_full.swap(place.is_err(), Ordering::Relaxed) && place.is_err() {
            tracing::warn!("{} Add a replica, or allow it {FILES_WANTED} open files (ulimit -n).", self.full);
        }
        place
    }
}

impl IntoResponse for Full {
    fn into_response(self) -> Response {
        let refusal = refusal(StatusCode::SERVICE_UNAVAILABLE, &format!("{self} Try again in a moment."));
        ([(RETRY_AFTER, "5")], refusal).into_response()
    }
}

/// The listener marks a request on the doorstep with [`Full`].
pub(super) async fn refuse_surplus(request: Request, next: Next) -> Response {
    match request.extensions().get::<Full>() {
        Some(full) => full.into_response(),
        None => next.run(request).await,
    }
}
