//! Finds running plans that nobody is working on, and works on them under a lease.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use tokio::task::JoinSet;
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use super::LIFETIME_MS;
use crate::error::Result;
use crate::identity::Caller;
use crate::runs::Runs;
use crate::sources::SURELY_GONE_MS;
use crate::store::plans::StoredPlan;
use crate::time::{ms_after, now_ms};

/// A dead replica's plans are taken over after this long. The lease only saves work: it is the
/// ledger that keeps two runners from sending one run.
const LEASE: Duration = Duration::from_secs(6);
const LOOK_INTERVAL: Duration = Duration::from_secs(1);
const TIDY_INTERVAL: Duration = Duration::from_secs(3600);

impl Runs {
    /// Runs plans until `stop`, and then waits for the requests that are under way.
    pub async fn work(self: Arc<Self>, stop: CancellationToken) {
        let worker: Arc<str> = uuid::Uuid::new_v4().to_string().into();
        let (mut runners, mut attended) = (JoinSet::new(), HashSet::new());
        let mut tidy_at = Instant::now() + LOOK_INTERVAL * 60;
        while !stop.is_cancelled() {
            while let Some(ended) = runners.try_join_next() {
                attended.remove(&ended.unwrap_or_default());
            }
            for plan in self.store.unattended_plans(self.source.name()).await.unwrap_or_default() {
                if attended.insert(plan.id.clone()) {
                    runners.spawn(self.clone().attend(plan, worker.clone(), stop.clone()));
                }
            }
            if tidy_at <= Instant::now() {
                tidy_at += TIDY_INTERVAL;
                self.tidy().await.ok();
            }
            tokio::select! {
                () = self.plan_started.notified() => {}
                () = sleep(LOOK_INTERVAL) => {}
                () = stop.cancelled() => {}
            }
        }
        runners.join_all().await;
    }

    /// Waits until every resubmission that has been claimed is recorded.
    pub async fn finish_writes(&self) {
        self.writes.close();
        self.writes.wait().await;
    }

    /// Returns the plan's id.
    async fn attend(self: Arc<Self>, plan: StoredPlan, worker: Arc<str>, stop: CancellationToken) -> String {
        let lease = async || self.store.lease_plan(&plan.id, &worker, ms_after(LEASE)).await.unwrap_or(false);
        if lease().await {
            let desk = self.desk(Caller::absent(&plan.owner, &plan.owner_name)).await;
            let keep_lease = async {
                sleep(LEASE / 3).await;
                while lease().await {
                    sleep(LEASE / 3).await;
                }
            };
            tokio::select! {
                outcome = desk.run_plan(&plan) => drop(outcome.inspect_err(|error| tracing::warn!(plan = plan.id, %error, "plan interrupted"))),
                () = keep_lease => {}
                () = stop.cancelled() => {}
            }
            self.store.lease_plan(&plan.id, &worker, 0).await.ok();
        }
        plan.id
    }

    async fn tidy(&self) -> Result<()> {
        self.store.remove_unstarted_plans_before(now_ms() - 4 * LIFETIME_MS).await?;
        self.store.forget_runs_listed_before(now_ms() - SURELY_GONE_MS).await
    }
}
