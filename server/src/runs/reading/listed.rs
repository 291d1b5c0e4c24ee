//! Remembers each shown run's flow, so that later calls need only the run's id.

use std::sync::Arc;
use std::time::Duration;

use flowdesk_shared::Run;

use crate::error::Result;
use crate::runs::Desk;
use crate::store::listed_runs::ListedRun;

impl Desk {
    pub async fn remember(&self, runs: &[Run]) {
        let listed = |run: &Run| ListedRun {
            run_id: run.id.clone(),
            environment: run.environment.clone(),
            flow_id: run.flow_id.clone(),
        };
        self.remember_listed(runs.iter().map(listed).collect()).await;
    }

    pub async fn remember_listed(&self, mut runs: Vec<ListedRun>) {
        let (known, user) = (&self.caches().listed, self.user());
        runs.retain(|run| !known.contains_key(&(user.clone(), run.run_id.clone())));
        if runs.is_empty() {
            return;
        }
        for run in &runs {
            known.insert((user.clone(), run.run_id.clone()), Arc::new(run.clone())).await;
        }
        // The database serves restarts and other replicas. A list is still good without it.
        let store = self.store().clone();
        let write = tokio::spawn(async move { store.remember_runs(&user, &runs).await });
        drop(tokio::time::timeout(Duration::from_millis(500), write).await);
    }

    /// The environment and flow ids of a run that is given without its flow.
    pub async fn home_of(&self, run_id: &str) -> Result<Option<(String, String)>> {
        let listed = match self.caches().listed.get(&(self.user(), run_id.into())).await {
            Some(listed) => Some(Arc::unwrap_or_clone(listed)),
            None => self.store().listed_run(&self.user(), run_id).await?,
        };
        Ok(listed.map(|run| (run.environment, run.flow_id)).or_else(|| self.source().home_of(run_id)))
    }
}
