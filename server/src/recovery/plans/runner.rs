//! Sends a plan's runs, oldest first, one at a time.

use std::time::Duration;

use flowdesk_shared::plans::{ItemState, PlanState};
use futures_util::future::join_all;
use tokio::time::{Instant, sleep};

use super::collect::group_of;
use crate::error::{Error, Kind, Result};
use crate::recovery::chains::Standing;
use crate::recovery::resubmit::Sent;
use crate::runs::{Desk, IN_FLIGHT};
use crate::sources::FlowRef;
use crate::store::ledger::{Attempt, AttemptState};
use crate::store::plan_items::{Group, Item};
use crate::store::plans::StoredPlan;
use crate::time::{ms_after, now_ms};

const TICK: Duration = Duration::from_millis(200);
const RETRY_PAUSE: Duration = Duration::from_secs(2);
/// A run whose chain cannot be read this often is refused, so that one flow does not stop the plan.
const MAX_FAILED_CHECKS: u32 = 4;
/// With everything sent, a plan waits this long for results before it is done.
const RESULT_GRACE: Duration = Duration::from_secs(10);

impl Desk {
    /// Returns when the plan has no more work for this replica.
    pub(super) async fn run_plan(&self, plan: &StoredPlan) -> Result<()> {
        let keep_observing = async {
            loop {
                self.observe(plan).await?;
                sleep(TICK).await;
            }
        };
        tokio::select! {
            sent = self.send_all(&plan.id) => sent,
            failed = keep_observing => failed,
        }
    }

    async fn send_all(&self, id: &str) -> Result<()> {
        let (mut failed_checks, mut last_work) = (0, Instant::now());
        while let Some(plan) = self.running_plan(id).await? {
            let pause = Duration::from_millis((plan.next_send_at - now_ms()).try_into().unwrap_or(0));
            if !pause.is_zero() {
                sleep(pause.min(5 * TICK)).await;
                continue;
            }
            let items = self.store().next_plan_items(id, IN_FLIGHT).await?;
            let Some(item) = items.first() else {
                if self.wind_up(&plan, last_work).await? {
                    break;
                }
                sleep(TICK).await;
                continue;
            };
            let outcome = if item.group_id.is_none() {
                self.assign_groups(&plan, &items).await
            } else {
                self.send_item(&plan, item).await
            };
            last_work = Instant::now();
            let Err(error) = outcome else {
                failed_checks = 0;
                continue;
            };
            match error.kind {
                Kind::Database => return Err(error),
                // Another replica may hold the owner's token, so the lease is given up.
                Kind::Credential => {
                    let why = format!("Waiting for {} to open this plan. {error}", plan.owner_name);
                    return self.store().pace_plan(id, ms_after(RETRY_PAUSE), Some(&why)).await;
                }
                Kind::Throttled(pause) => self.store().pace_plan(id, ms_after(pause), Some(&error.message)).await?,
                Kind::Unclear | Kind::Slow | Kind::Unreachable if failed_checks < MAX_FAILED_CHECKS => {
                    failed_checks += u32::from(error.kind != Kind::Unreachable);
                    self.store().pace_plan(id, ms_after(RETRY_PAUSE), Some(&error.message)).await?;
                }
                _ => {
                    failed_checks = 0;
                    self.refuse_item(&plan, item, &error.message).await?;
                }
            }
        }
        Ok(())
    }

    async fn running_plan(&self, id: &str) -> Result<Option<StoredPlan>> {
        Ok(self.store().plan(self.source().name(), id).await?.filter(|plan| plan.state.0 == PlanState::Running))
    }

    /// With nothing to send now: whether the runner can leave. Held runs keep the plan running for their release.
    async fn wind_up(&self, plan: &StoredPlan, last_work: Instant) -> Result<bool> {
        let counts = self.counts(plan).await?;
        let awaits_results =
            counts.accepted + counts.unknown > counts.succeeded + counts.failed && last_work.elapsed() < RESULT_GRACE;
        if counts.pending > 0 || awaits_results {
            return Ok(false);
        }
        if counts.held == 0 {
            self.store().move_plan(&plan.id, PlanState::Running, PlanState::Done, None).await?;
        }
        Ok(true)
    }

    /// Reads the causes that were not known when the plan was made.
    async fn assign_groups(&self, plan: &StoredPlan, items: &[Item]) -> Result<()> {
        let reads: Vec<_> =
            items.iter().filter(|item| item.group_id.is_none()).map(|item| self.find_group(plan, item)).collect();
        let groups: Vec<_> = join_all(reads).await.into_iter().collect::<Result<_>>()?;
        self.store().group_plan_items(&plan.id, &groups).await
    }

    async fn find_group(&self, plan: &StoredPlan, item: &Item) -> Result<(i64, Group)> {
        let flow = flow_of(plan, item);
        let diagnosis = async { self.diagnose(&flow, &*self.known_run(&flow, &item.run_id).await?).await };
        match diagnosis.await {
            Err(error @ Error { kind: Kind::Credential | Kind::Throttled(_) | Kind::Unreachable, .. }) => Err(error),
            found => Ok((item.position, group_of(&flow, found.ok().and_then(|found| found.cause.clone()).as_ref()))),
        }
    }

    /// An error means that nothing was sent.
    async fn send_item(&self, plan: &StoredPlan, item: &Item) -> Result<()> {
        let next_send_at = ms_after(self.runs.settings.resubmit_interval);
        if self.adopt(plan, item).await? {
            return Ok(());
        }
        let check = self.check(&flow_of(plan, item), &item.run_id).await?;
        if let Some(objection) = check.objection() {
            return Err(objection);
        }
        match (check.chains.standing(&check.run), check.chains.attempt(&item.run_id)) {
            (Standing::Free, _) => {}
            // How another's request ends decides this item, and one of this plan's own is adopted.
            (_, Some(attempt)) if attempt.state() == AttemptState::Sending || is_own(plan, attempt) => {
                return pause().await;
            }
            _ => return self.refuse_item(plan, item, "Already resubmitted, so nothing was sent.").await,
        }
        if self.running_plan(&plan.id).await?.is_none() {
            return Ok(());
        }
        self.store().pace_plan(&plan.id, next_send_at, None).await?;
        let (state, new_run_id, detail) = match self.send(&check, Some(&plan.id)).await? {
            Sent::Accepted { new_run_id } => (ItemState::Accepted, new_run_id, None),
            Sent::Unknown(error) => (ItemState::Unknown, None, Some(error.message)),
            Sent::Overtaken => return Ok(()),
        };
        self.store().record_plan_item(&plan.id, item, state, new_run_id.as_deref(), detail.as_deref()).await
    }

    /// Records a run that this plan has sent, by a process that ended before it could. False if there is none.
    pub(super) async fn adopt(&self, plan: &StoredPlan, item: &Item) -> Result<bool> {
        let attempts = self.store().attempts_for_run(&self.ledger_key(&flow_of(plan, item)), &item.run_id).await?;
        let Some(attempt) = attempts.iter().rfind(|attempt| is_own(plan, attempt)) else { return Ok(false) };
        let (state, detail) = match attempt.state() {
            AttemptState::Sending => return pause().await.map(|()| true),
            AttemptState::Accepted => (ItemState::Accepted, None),
            _ => (
                ItemState::Unknown,
                Some(attempt.detail.as_deref().unwrap_or("The server ended before the answer came.")),
            ),
        };
        self.store().record_plan_item(&plan.id, item, state, attempt.new_run_id.as_deref(), detail).await.map(|()| true)
    }

    async fn refuse_item(&self, plan: &StoredPlan, item: &Item, why: &str) -> Result<()> {
        if plan.waiting.is_some() {
            self.store().pace_plan(&plan.id, plan.next_send_at, None).await?;
        }
        self.store().record_plan_item(&plan.id, item, ItemState::Refused, None, Some(why)).await
    }
}

pub(super) fn flow_of(plan: &StoredPlan, item: &Item) -> std::sync::Arc<FlowRef> {
    FlowRef::new(&plan.environment, &item.flow_id, &item.flow_name)
}

fn is_own(plan: &StoredPlan, attempt: &Attempt) -> bool {
    attempt.plan_id.as_ref() == Some(&plan.id) && attempt.state() != AttemptState::Refused
}

async fn pause() -> Result<()> {
    sleep(TICK).await;
    Ok(())
}
