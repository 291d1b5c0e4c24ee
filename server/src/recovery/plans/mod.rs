//! Resubmitting many runs: planned first, sent by the server, watched from the chat.

mod collect;
mod dispatch;
mod observe;
mod report;
mod runner;
mod selection;

use std::time::Duration;

use flowdesk_shared::plans::{
    PlanArgs, PlanReport, PlanState, PlanStatusArgs, ReleaseArgs, StartPlanArgs, StopPlanArgs,
};
use flowdesk_shared::problem::Code;
use tokio::time::timeout;

use crate::error::{Kind, Result, refuse};
use crate::runs::{Desk, too_slow};
use crate::store::plans::StoredPlan;
use crate::text::quoted;
use crate::time::now_ms;

pub use dispatch::Dispatcher;
pub use selection::Selection;

/// How long a plan waits to be started.
const LIFETIME_MS: i64 = 15 * 60_000;
/// How long a status waits for news from the service.
const NEWS_PATIENCE: Duration = Duration::from_secs(2);

impl Desk {
    pub async fn plan(&self, args: PlanArgs) -> Result<PlanReport> {
        let selection = Selection::read(args)?;
        let work = |job| self.clone().make_plan(selection.clone(), job);
        let job = self
            .caches()
            .collections
            .join((self.user(), selection.clone()), self.last_write(), |_| Duration::ZERO, work)
            .await;
        job.wait(self.deadline(), |_| false).await;
        let id = job.deliver(Clone::clone)?.ok_or_else(too_slow)?;
        self.plan_report(&id, None).await
    }

    pub async fn start_plan(&self, args: StartPlanArgs) -> Result<PlanReport> {
        let plan = self.own_plan(&args.plan_id).await?;
        if plan.summary()?.incomplete.iter().any(|gap| gap.loading) {
            refuse!(
                PlanCollecting,
                "The plan is still collecting its runs. Check resubmission_status, and start it once it has its count."
            );
        }
        let count = self.counts(&plan).await?.count;
        if count != args.expected_count {
            refuse!(
                PlanChanged,
                "The plan has {count} runs, not {}. Nothing was started; confirm the right number with the user.",
                args.expected_count
            );
        }
        if matches!(plan.state.0, PlanState::Planned | PlanState::Stopped) {
            let has_run = self.store().plan_history(&plan.id, 3).await?.iter().any(|event| event.what == "started");
            if !has_run && plan.created_at + LIFETIME_MS < now_ms() {
                refuse!(
                    PlanExpired,
                    "The plan has expired, 15 minutes after it was made. Make a new one with plan_resubmission."
                );
            }
            self.lend_credential().await;
            self.store().move_plan(&plan.id, plan.state.0, PlanState::Running, Some(&self.access.caller.name)).await?;
            self.runs.plan_started.notify_one();
        }
        self.plan_report(&plan.id, None).await
    }

    pub async fn stop_plan(&self, args: StopPlanArgs) -> Result<PlanReport> {
        let plan = self.own_plan(&args.plan_id).await?;
        // In this order, a start that comes in between is stopped too.
        for from in [PlanState::Planned, PlanState::Running] {
            self.store().move_plan(&plan.id, from, PlanState::Stopped, Some(&self.access.caller.name)).await?;
        }
        self.plan_report(&plan.id, None).await
    }

    pub async fn release_plan(&self, args: ReleaseArgs) -> Result<PlanReport> {
        let plan = self.own_plan(&args.plan_id).await?;
        if !self.store().release_groups(&plan.id, args.group.as_deref(), &self.access.caller.name).await? {
            refuse!(GroupNotFound, "The plan holds no such group. resubmission_status lists its heldGroups.");
        }
        self.lend_credential().await;
        self.runs.plan_started.notify_one();
        self.plan_report(&plan.id, None).await
    }

    pub async fn plan_status(&self, args: PlanStatusArgs) -> Result<PlanReport> {
        let plan = self.own_plan(&args.plan_id).await?;
        if plan.state.0 != PlanState::Planned {
            let (desk, plan) = (self.clone(), plan.clone());
            let news = tokio::spawn(async move {
                desk.lend_credential().await;
                desk.observe(&plan).await
            });
            drop(timeout(NEWS_PATIENCE, news).await);
        }
        self.plan_report(&plan.id, args.cursor.as_deref()).await
    }

    /// The runner has no token of the caller's, but shares those that a call has fetched.
    async fn lend_credential(&self) {
        drop(timeout(NEWS_PATIENCE, self.source().ready_to_write(&self.access)).await);
    }

    async fn own_plan(&self, id: &str) -> Result<StoredPlan> {
        let plan = self.store().plan(self.source().name(), id.trim()).await?.filter(|plan| *plan.owner == *self.user());
        plan.ok_or_else(|| {
            Kind::NotFound
                .because(format!(
                    "There is no plan {}. It may have expired; make a new one with plan_resubmission.",
                    quoted(id)
                ))
                .coded(Code::PlanNotFound)
        })
    }
}
