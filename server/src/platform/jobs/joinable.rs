//! Work that may outlast the call that began it, so that the same call can join it again.

use std::hash::Hash;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use moka::future::Cache;
use tokio::sync::watch;
use tokio::time::Instant;

use super::runner::{Jobs, contained};
use crate::support::error::{Error, Result};

/// How long a result that nobody has seen waits for its caller to come back.
const UNSEEN_LIFETIME: Duration = Duration::from_secs(30);
/// Takes its place if something was written meanwhile.
const OVERTAKEN_LIFETIME: Duration = Duration::from_secs(5);

/// How far one piece of work has come.
pub struct Progress<S> {
    stand: watch::Sender<Stand<S>>,
    began: Instant,
    /// A caller has been given the finished state.
    delivered: AtomicBool,
}

#[derive(Default)]
struct Stand<S> {
    state: S,
    finished: Option<Instant>,
    error: Option<Error>,
}

impl<S> Progress<S> {
    pub fn update(&self, change: impl FnOnce(&mut S)) {
        self.stand.send_modify(|stand| change(&mut stand.state));
    }

    /// Waits until the work has finished, its state `is_enough`, or the deadline has come.
    pub async fn wait(&self, deadline: Instant, is_enough: impl Fn(&S) -> bool) {
        let mut stand = self.stand.subscribe();
        let enough = stand.wait_for(|stand| stand.finished.is_some() || is_enough(&stand.state));
        drop(tokio::time::timeout_at(deadline, enough).await);
    }

    /// Looks at the state so far, for an answer.
    pub fn deliver<T>(&self, look: impl FnOnce(&S) -> T) -> Result<T> {
        let stand = self.stand.borrow();
        self.delivered.store(stand.finished.is_some(), Ordering::Relaxed);
        stand.error.clone().map_or_else(|| Ok(look(&stand.state)), Err)
    }

    pub fn has_ended(&self) -> bool {
        self.stand.borrow().finished.is_some()
    }

    pub fn began(&self) -> Instant {
        self.began
    }

    fn is_reusable(&self, last_write: Option<Instant>, lifetime: impl Fn(&S) -> Duration) -> bool {
        let stand = self.stand.borrow();
        let Some(finished) = stand.finished else { return true };
        let is_overtaken = last_write.is_some_and(|write| write >= self.began);
        // Whoever polls must get to see the end, however long the work took and whatever was written meanwhile.
        let lifetime = match (self.delivered.load(Ordering::Relaxed), is_overtaken) {
            (false, false) => UNSEEN_LIFETIME,
            (false, true) => OVERTAKEN_LIFETIME,
            (true, false) if stand.error.is_none() => lifetime(&stand.state),
            (true, _) => Duration::ZERO,
        };
        finished.elapsed() < lifetime
    }
}

/// One kind of work, by what was asked. Work that failed or panicked is begun anew by the next call.
pub struct Joinable<K, S> {
    name: &'static str,
    jobs: Jobs,
    by_key: Cache<K, Arc<Progress<S>>>,
}

impl<K: Hash + Eq + Send + Sync + 'static, S: Default + Send + Sync + 'static> Joinable<K, S> {
    pub fn new(name: &'static str, jobs: &Jobs) -> Self {
        let lru = moka::policy::EvictionPolicy::lru();
        let by_key =
            Cache::builder().max_capacity(20_000).time_to_idle(2 * UNSEEN_LIFETIME).eviction_policy(lru).build();
        Self { name, jobs: jobs.clone(), by_key }
    }

    /// The work for `key`, begun anew if it finished longer ago than its state's `lifetime`.
    pub async fn join<F>(
        &self,
        key: K,
        last_write: Option<Instant>,
        lifetime: impl Fn(&S) -> Duration + Send + Sync,
        work: impl FnOnce(Arc<Progress<S>>) -> F,
    ) -> Arc<Progress<S>>
    where
        F: Future<Output = Result<()>> + Send + 'static,
    {
        let is_spent = |progress: &Arc<Progress<S>>| !progress.is_reusable(last_write, &lifetime);
        self.join_unless(key, is_spent, work).await
    }

    /// The work for `key` that is under way, or else `work`. For work that leaves its result elsewhere.
    pub async fn join_unfinished(
        &self,
        key: K,
        work: impl Future<Output = Result<()>> + Send + 'static,
    ) -> Arc<Progress<S>> {
        self.join_unless(key, |progress| progress.has_ended(), |_| work).await
    }

    async fn join_unless<F>(
        &self,
        key: K,
        is_spent: impl Fn(&Arc<Progress<S>>) -> bool + Send,
        work: impl FnOnce(Arc<Progress<S>>) -> F,
    ) -> Arc<Progress<S>>
    where
        F: Future<Output = Result<()>> + Send + 'static,
    {
        let begin = async {
            let progress =
                Arc::new(Progress { stand: Default::default(), began: Instant::now(), delivered: false.into() });
            let (work, ending) = (contained(self.name, work(progress.clone())), progress.clone());
            self.jobs.spawn(self.name, async move {
                let error = work.await.err();
                ending.stand.send_modify(|stand| (stand.finished, stand.error) = (Some(Instant::now()), error));
                Ok(())
            });
            progress
        };
        self.by_key.entry(key).or_insert_with_if(begin, is_spent).await.into_value()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_panic_is_an_error_and_the_next_call_begins_anew() {
        let joinable = Joinable::<(), u32>::new("test", &Jobs::default());
        let call = async |number: u32| {
            let work = |progress: Arc<Progress<u32>>| async move {
                progress.update(|state| *state = 100 / number);
                Ok(())
            };
            let progress = joinable.join((), None, |_| UNSEEN_LIFETIME, work).await;
            progress.wait(Instant::now() + UNSEEN_LIFETIME, |_| false).await;
            progress.deliver(|state| *state).ok()
        };
        assert_eq!([call(0).await, call(5).await, call(10).await], [None, Some(20), Some(20)]);
    }
}
