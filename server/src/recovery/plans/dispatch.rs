//! Finds running plans that nobody is working on, and works on them under a lease.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use tokio::sync::Mutex;
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use super::LIFETIME_MS;
use crate::error::Result;
use crate::identity::Caller;
use crate::jobs::{Job, Task};
use crate::runs::Runs;
use crate::sources::SURELY_GONE_MS;
use crate::store::plans::StoredPlan;
use crate::time::{ms_after, now_ms};

/// A dead replica's plans are taken over after this long. The lease only saves work: it is the
/// ledger that keeps two runners from sending one run.
const LEASE: Duration = Duration::from_secs(6);
const LOOK_INTERVAL: Duration = Duration::from_secs(1);
const TIDY_INTERVAL: Duration = Duration::from_secs(3600);

pub struct Dispatcher {
    runs: Arc<Runs>,
    worker: Arc<str>,
    attended: Mutex<HashMap<String, Task<()>>>,
    tidy_at: Mutex<Instant>,
}

impl Dispatcher {
    pub fn new(runs: Arc<Runs>) -> Self {
        let (worker, tidy_at) = (uuid::Uuid::new_v4().to_string().into(), Instant::now() + LOOK_INTERVAL * 60);
        Self { runs, worker, attended: Mutex::default(), tidy_at: tidy_at.into() }
    }
}

#[async_trait]
impl Job for Dispatcher {
    const NAME: &'static str = "plans";

    async fn round(&self) -> Result<Duration> {
        let (runs, mut attended, mut tidy_at) = (&self.runs, self.attended.lock().await, self.tidy_at.lock().await);
        attended.retain(|_, task| !task.has_ended());
        for plan in runs.store.unattended_plans(runs.source.name()).await? {
            attended.entry(plan.id.clone()).or_insert_with(|| {
                runs.jobs
                    .spawn_to_end("plan", runs.clone().attend(plan, self.worker.clone(), runs.jobs.stopping().clone()))
            });
        }
        if *tidy_at <= Instant::now() {
            *tidy_at += TIDY_INTERVAL;
            runs.tidy().await?;
        }
        Ok(LOOK_INTERVAL)
    }

    async fn woken(&self) {
        self.runs.plan_started.notified().await
    }
}

impl Runs {
    async fn attend(self: Arc<Self>, plan: StoredPlan, worker: Arc<str>, stop: CancellationToken) -> Result<()> {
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
        Ok(())
    }

    async fn tidy(&self) -> Result<()> {
        self.store.remove_unstarted_plans_before(now_ms() - 4 * LIFETIME_MS).await?;
        self.store.forget_runs_listed_before(now_ms() - SURELY_GONE_MS).await
    }
}
