//! Remembers each shown run's flow, so that later calls need only the run's id.

use std::sync::Arc;
use std::time::Duration;

use crate::automation::history::listed_queries::ListedRun;
use crate::automation::sources::{Access, RunSource};
use crate::platform::cache::{Cache, HOUR, cache};
use crate::platform::jobs::Jobs;
use crate::platform::store::Store;
use crate::support::error::Result;

const WRITE_PATIENCE: Duration = Duration::from_millis(500);

pub struct ListedRuns {
    source: Arc<dyn RunSource>,
    store: Store,
    jobs: Jobs,
    known: Cache<(Arc<str>, String), Arc<ListedRun>>,
}

impl ListedRuns {
    pub fn new(source: Arc<dyn RunSource>, store: &Store, jobs: &Jobs) -> Self {
        Self { source, store: store.clone(), jobs: jobs.clone(), known: cache(10_000, HOUR / 6) }
    }

    pub async fn remember(&self, access: &Access, mut runs: Vec<ListedRun>) {
        let user = access.user();
        // The demo's ids name their flow, so its runs stay out of a database that a real source may use too.
        runs.retain(|run| {
            self.source.home_of(&run.run_id).is_none() && !self.known.contains_key(&(user.clone(), run.run_id.clone()))
        });
        if runs.is_empty() {
            return;
        }
        for run in &runs {
            self.known.insert((user.clone(), run.run_id.clone()), Arc::new(run.clone())).await;
        }
        // The database serves restarts and other replicas. A list is still good without it.
        let store = self.store.clone();
        let write = self.jobs.spawn("listed runs", async move { store.remember_runs(&user, &runs).await });
        drop(tokio::time::timeout(WRITE_PATIENCE, write.result()).await);
    }

    /// The environment and flow ids of a run that is given without its flow.
    pub async fn home_of(&self, access: &Access, run_id: &str) -> Result<Option<(String, String)>> {
        if let Some(home) = self.source.home_of(run_id) {
            return Ok(Some(home));
        }
        let listed = match self.known.get(&(access.user(), run_id.into())).await {
            Some(listed) => Some(Arc::unwrap_or_clone(listed)),
            None => self.store.listed_run(&access.user(), run_id).await?,
        };
        Ok(listed.map(|run| (run.environment, run.flow_id)))
    }
}
