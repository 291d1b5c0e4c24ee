//! Work that may outlast the call that began it, so that the same call can pick it up again.

use std::hash::Hash;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use moka::future::Cache;
use tokio::sync::watch;
use tokio::time::Instant;

use super::LIST_LIFETIME;
use crate::error::{Error, Result};

pub struct Job<S> {
    progress: watch::Sender<Progress<S>>,
    began: Instant,
    /// A caller has been given the finished state.
    delivered: AtomicBool,
}

#[derive(Default)]
struct Progress<S> {
    state: S,
    finished: Option<Instant>,
    error: Option<Error>,
}

impl<S> Job<S> {
    pub fn update(&self, change: impl FnOnce(&mut S)) {
        self.progress.send_modify(|progress| change(&mut progress.state));
    }

    /// Waits until the job has finished, its state `is_enough`, or the deadline has come.
    pub async fn wait(&self, deadline: Instant, is_enough: impl Fn(&S) -> bool) {
        let mut progress = self.progress.subscribe();
        let enough = progress.wait_for(|progress| progress.finished.is_some() || is_enough(&progress.state));
        drop(tokio::time::timeout_at(deadline, enough).await);
    }

    /// Looks at the state so far, for an answer.
    pub fn deliver<T>(&self, look: impl FnOnce(&S) -> T) -> Result<T> {
        let progress = self.progress.borrow();
        self.delivered.store(progress.finished.is_some(), Ordering::Relaxed);
        progress.error.clone().map_or_else(|| Ok(look(&progress.state)), Err)
    }

    pub fn began(&self) -> Instant {
        self.began
    }

    fn is_reusable(&self, last_write: Option<Instant>, lifetime: impl Fn(&S) -> Duration) -> bool {
        let progress = self.progress.borrow();
        let Some(finished) = progress.finished else { return true };
        let is_overtaken = last_write.is_some_and(|write| write >= self.began);
        // Whoever polls must get to see the end, however long the job took and whatever was written meanwhile.
        let lifetime = match (self.delivered.load(Ordering::Relaxed), is_overtaken) {
            (false, false) => LIST_LIFETIME,
            (false, true) => Duration::from_secs(5),
            (true, false) if progress.error.is_none() => lifetime(&progress.state),
            (true, _) => Duration::ZERO,
        };
        finished.elapsed() < lifetime
    }
}

pub struct Jobs<K, S>(Cache<K, Arc<Job<S>>>);

impl<K: Hash + Eq + Send + Sync + 'static, S: Send + Sync + 'static> Default for Jobs<K, S> {
    fn default() -> Self {
        let lru = moka::policy::EvictionPolicy::lru();
        Self(Cache::builder().max_capacity(500).time_to_idle(2 * LIST_LIFETIME).eviction_policy(lru).build())
    }
}

impl<K: Hash + Eq + Send + Sync + 'static, S: Default + Send + Sync + 'static> Jobs<K, S> {
    /// The job for `key`, begun anew if it finished longer ago than its state's `lifetime`.
    pub async fn join<F>(
        &self,
        key: K,
        last_write: Option<Instant>,
        lifetime: impl Fn(&S) -> Duration + Send + Sync,
        work: impl FnOnce(Arc<Job<S>>) -> F,
    ) -> Arc<Job<S>>
    where
        F: Future<Output = Result<()>> + Send + 'static,
    {
        let begin = async {
            let job = Arc::new(Job { progress: Default::default(), began: Instant::now(), delivered: false.into() });
            let (work, ending) = (work(job.clone()), job.clone());
            tokio::spawn(async move {
                let error = work.await.err();
                ending
                    .progress
                    .send_modify(|progress| (progress.finished, progress.error) = (Some(Instant::now()), error));
            });
            job
        };
        self.0.entry(key).or_insert_with_if(begin, |job| !job.is_reusable(last_write, &lifetime)).await.into_value()
    }
}
