//! Finds running plans that nobody is working on, and works on them under a lease.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use tokio::sync::{Mutex, Notify};
use tokio::time::sleep;

use super::PlanContext;
use super::cancelling::cancel_all;
use super::lease;
use super::runner::PlanRunner;
use crate::automation::recovery::plans::queries::plans::StoredPlan;
use crate::platform::jobs::{Job, Task};
use crate::support::error::{Error, Kind, Result};
use crate::support::time::{ms_after, now_ms};

const LOOK_INTERVAL: Duration = Duration::from_secs(1);
/// After a plan's work has failed. Meanwhile another replica, which may hold the owner's token, can take over.
const RETRY_PAUSE: Duration = Duration::from_secs(2);

pub struct Dispatcher {
    worker: Arc<Worker>,
    /// By plan id.
    attended: Mutex<HashMap<String, Task<()>>>,
    new_work: Notify,
}

/// This replica, as the holder of leases.
struct Worker {
    id: String,
    context: PlanContext,
}

impl Dispatcher {
    pub fn new(context: &PlanContext) -> Self {
        let worker = Worker { id: uuid::Uuid::new_v4().to_string(), context: context.clone() };
        Self { worker: Arc::new(worker), attended: Mutex::default(), new_work: Notify::new() }
    }

    pub(super) fn wake(&self) {
        self.new_work.notify_one();
    }
}

#[async_trait]
impl Job for Dispatcher {
    const NAME: &'static str = "plans";

    async fn round(&self) -> Result<Duration> {
        let (context, mut attended) = (&self.worker.context, self.attended.lock().await);
        attended.retain(|_, task| !task.has_ended());
        for plan in context.store.unattended_plans().await?.into_iter().filter(|plan| context.serves(plan)) {
            let entry = attended.entry(plan.id.clone());
            entry.or_insert_with(|| context.jobs.spawn_to_end("plan", self.worker.clone().attend(plan)));
        }
        Ok(LOOK_INTERVAL)
    }

    async fn woken(&self) {
        self.new_work.notified().await
    }
}

impl Worker {
    async fn attend(self: Arc<Self>, plan: StoredPlan) -> Result<()> {
        let (PlanContext { store, jobs, .. }, runner) = (&self.context, PlanRunner(self.context.clone()));
        if !store.lease_plan(&plan.id, &self.id, ms_after(lease::LENGTH)).await? {
            return Ok(());
        }
        let work =
            async { if plan.cancels() { cancel_all(&self.context, &plan).await } else { runner.run(&plan).await } };
        let outcome = tokio::select! {
            outcome = work => outcome,
            lost = lease::keep(store, &plan.id, &self.id) => lost,
            () = jobs.stopping().cancelled() => Ok(()),
        };
        if let Err(error) = &outcome {
            self.say_why(&plan, error).await.ok();
        }
        store.lease_plan(&plan.id, &self.id, 0).await.ok();
        if outcome.is_err() {
            jobs.stopping().run_until_cancelled(sleep(RETRY_PAUSE)).await;
        }
        outcome
    }

    async fn say_why(&self, plan: &StoredPlan, error: &Error) -> Result<()> {
        let message = match error.kind {
            Kind::Credential => format!("Waiting for {} to open this plan. {error}", plan.owner_name),
            _ => {
                tracing::warn!(plan = plan.id, %error, "plan interrupted");
                error.message.clone()
            }
        };
        self.context.store.pace_plan(&plan.id, now_ms(), Some(&Error { message, ..error.clone() })).await
    }
}
