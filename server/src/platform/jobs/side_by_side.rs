//! The parts of one job that must not wait for each other.

use std::collections::HashMap;
use std::hash::Hash;
use std::time::Duration;

use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout};

use super::runner::contained;
use crate::support::error::Result;

/// One piece of work at a time for each key. Dropping this ends them all.
pub struct SideBySide<T, K = String> {
    name: &'static str,
    tasks: JoinSet<(K, Result<T>)>,
    began: HashMap<K, Instant>,
}

impl<T: Send + 'static, K: Clone + Eq + Hash + Send + 'static> SideBySide<T, K> {
    pub fn new(name: &'static str) -> Self {
        Self { name, tasks: JoinSet::new(), began: HashMap::new() }
    }

    /// Does nothing while `key` has work under way.
    pub fn begin(&mut self, key: K, work: impl Future<Output = Result<T>> + Send + 'static) {
        if !self.began.contains_key(&key) {
            self.began.insert(key.clone(), Instant::now());
            let work = contained(self.name, Box::pin(work));
            self.tasks.spawn(async { (key, work.await) });
        }
    }

    /// The keys with work under way, and since when.
    pub fn under_way(&self) -> &HashMap<K, Instant> {
        &self.began
    }

    /// Waits up to `patience` for some work to end, and gives all that has.
    pub async fn ended_within(&mut self, patience: Duration) -> Vec<(K, Result<T>)> {
        if self.tasks.is_empty() {
            sleep(patience).await;
        }
        let first = timeout(patience, self.tasks.join_next()).await.ok().flatten();
        let ended: Vec<_> =
            first.into_iter().chain(std::iter::from_fn(|| self.tasks.try_join_next())).flatten().collect();
        for (key, _) in &ended {
            self.began.remove(key);
        }
        ended
    }
}
