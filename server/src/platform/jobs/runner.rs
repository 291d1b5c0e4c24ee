//! Runs jobs that come round again, and work that is done once.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use backon::{ExponentialBuilder, Retryable};
use flowdesk_shared::problem::Code;
use futures_util::FutureExt;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::support::error::{Error, Kind, Result};
use crate::support::retry::doubling;

/// After a round that failed. It doubles with each further one.
const RETRIES: ExponentialBuilder = doubling(Duration::from_millis(500), Duration::from_secs(4));

/// Work that is done in rounds for as long as the server runs.
#[async_trait]
pub trait Job: Send + Sync + 'static {
    /// For the log and the metrics.
    const NAME: &'static str;

    /// Does what is due, and says how long to wait before the next round. A shutdown drops it at any `await`.
    async fn round(&self) -> Result<Duration>;

    /// Ends that wait early, when there is new work.
    async fn woken(&self) {
        std::future::pending().await
    }
}

#[derive(Clone, Default)]
pub struct Jobs {
    tasks: TaskTracker,
    stopping: CancellationToken,
    /// Comes after `stopping`, once no call waits for a task any more.
    closing: CancellationToken,
}

impl Jobs {
    /// Cancelling it ends the rounds of every [`Job`].
    pub fn stopping(&self) -> &CancellationToken {
        &self.stopping
    }

    /// A round that fails or panics is logged and tried again.
    pub fn repeat<J: Job>(&self, job: Arc<J>) {
        let rounds = async move {
            let warn =
                |error: &Error, retry_in: Duration| tracing::warn!(job = J::NAME, %error, ?retry_in, "job failed");
            while let Ok(wait) = (|| contained(J::NAME, job.round())).retry(RETRIES).notify(warn).await {
                drop(tokio::time::timeout(wait, job.woken()).await);
            }
        };
        self.tasks.spawn(self.stopping.clone().run_until_cancelled_owned(rounds));
    }

    /// Begins work that goes on until the shutdown, whether or not anybody waits for the result.
    pub fn spawn<T, F>(&self, name: &'static str, work: F) -> Task<T>
    where
        T: Send + 'static,
        F: Future<Output = Result<T>> + Send + 'static,
    {
        // Boxed, since each wrapper would copy it on the stack.
        let work = self.closing.clone().run_until_cancelled_owned(Box::pin(work));
        self.spawn_to_end(name, async { work.await.unwrap_or_else(|| Err(interrupted())) })
    }

    /// Begins work that a shutdown waits for, so each of its own waits needs a deadline.
    pub fn spawn_to_end<T, F>(&self, name: &'static str, work: F) -> Task<T>
    where
        T: Send + 'static,
        F: Future<Output = Result<T>> + Send + 'static,
    {
        Task(self.tasks.spawn(contained(name, work)))
    }

    pub async fn shut_down(&self) {
        self.stopping.cancel();
        self.closing.cancel();
        self.tasks.close();
        self.tasks.wait().await;
    }
}

/// Work that has begun. Dropping this does not end it.
pub struct Task<T>(tokio::task::JoinHandle<Result<T>>);

impl<T> Task<T> {
    pub async fn result(self) -> Result<T> {
        self.0.await.unwrap_or_else(|_| Err(interrupted()))
    }

    pub fn has_ended(&self) -> bool {
        self.0.is_finished()
    }
}

/// Turns a panic into an error.
pub(super) async fn contained<T>(name: &'static str, work: impl Future<Output = Result<T>>) -> Result<T> {
    AssertUnwindSafe(work).catch_unwind().await.unwrap_or_else(|panic| {
        let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        tracing::error!(job = name, cause, "job panicked");
        metrics::counter!("flowdesk_job_panics_total", "job" => name).increment(1);
        Err(Kind::Unclear
            .because("Flowdesk had an error of its own, which is in its log. Try again.")
            .coded(Code::Unknown))
    })
}

fn interrupted() -> Error {
    Kind::Unclear.because("Flowdesk is shutting down. Try again in a moment.").coded(Code::Unknown)
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

    use tokio::time::sleep;

    use super::*;

    const MINUTE: Duration = Duration::from_secs(60);

    #[derive(Default)]
    struct Counting {
        rounds: AtomicU32,
        panics: u32,
    }

    #[async_trait]
    impl Job for Counting {
        const NAME: &'static str = "counting";

        async fn round(&self) -> Result<Duration> {
            assert!(self.rounds.fetch_add(1, SeqCst) >= self.panics, "on purpose");
            Ok(MINUTE)
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_job_that_panics_is_tried_again_and_holds_up_no_other() {
        let jobs = Jobs::default();
        let [unlucky, steady] = [2, 0].map(|panics| Arc::new(Counting { panics, ..Counting::default() }));
        jobs.repeat(unlucky.clone());
        jobs.repeat(steady.clone());
        sleep(MINUTE * 3 / 2).await;
        jobs.shut_down().await;
        sleep(MINUTE * 5).await;
        assert_eq!([unlucky.rounds.load(SeqCst), steady.rounds.load(SeqCst)], [4, 2]);
    }

    #[tokio::test(start_paused = true)]
    async fn a_shutdown_waits_for_a_write_and_not_for_a_read() {
        let jobs = Jobs::default();
        let write = jobs.spawn_to_end("write", sleep(MINUTE).map(Ok));
        let read = jobs.spawn("read", sleep(MINUTE / 2).map(Ok));
        jobs.shut_down().await;
        assert!(write.has_ended());
        assert!(write.result().await.is_ok() && read.result().await.is_err());
    }
}
