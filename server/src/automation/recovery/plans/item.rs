//! Takes one of a plan's runs a step further: finds its group, checks it, and sends it in its turn.

use std::sync::Arc;
use std::time::Duration;

use flowdesk_shared::plans::{ItemState, PlanState};
use flowdesk_shared::problem::Code;
use tokio::time::sleep;

use super::PlanContext;
use super::filter::PlanFilter;
use super::group::{group_of, group_some};
use crate::automation::Context;
use crate::automation::history::queries::Explanation;
use crate::automation::records::ledger::{Attempt, AttemptState};
use crate::automation::recovery::chains::Standing;
use crate::automation::recovery::check::{Check, check};
use crate::automation::recovery::doubts;
use crate::automation::recovery::plans::queries::items::Item;
use crate::automation::recovery::plans::queries::plans::StoredPlan;
use crate::automation::recovery::send::{Sending, Sent, send};
use crate::automation::recovery::way::Way;
use crate::automation::sources::{Access, FlowRef, RunFilter, RunSource};
use crate::platform::store::Named;
use crate::platform::store::Store;
use crate::support::error::{Error, Kind, Result};
use crate::support::time::{ms_after, ms_before, until_ms};

pub const DISCARDED: &str = "Its group was discarded, so nothing was sent.";
/// A run that would wait longer for its turn is checked again first.
const CHECK_LIFETIME: Duration = Duration::from_secs(2);
/// The service may list a run this long after its start, so that the plan has not seen it.
const LISTING_DELAY_MS: i64 = 5 * 60_000;
/// For a request that another has under way.
const PAUSE: Duration = Duration::from_millis(200);

/// An error in its place concerns the whole plan, and means that nothing was sent.
pub enum Step {
    /// Accepted or refused.
    Settled,
    /// Sent, with no clear answer.
    Unclear(Error),
    /// Still pending, with nothing in its way.
    Unfinished,
    /// Still pending, since its flow cannot be read or reached for now.
    SetBack(Error),
}

/// Sends the items of one source.
#[derive(Clone)]
pub struct ItemSender(Context);

impl ItemSender {
    pub fn new(context: &PlanContext, item: &Item) -> Self {
        Self(context.source(&item.source).clone())
    }

    /// On its `last_try`, a run that cannot be read is refused if the rest of its flow can. An outage refuses nothing.
    pub(super) async fn advance(self, access: Access, plan: StoredPlan, item: Item, last_try: bool) -> Result<Step> {
        let flow = flow_of(&item);
        let flow_answers = async || self.0.source.runs(&access, &flow, &RunFilter::default(), None).await.is_ok();
        let may_give_up = last_try && flow_answers().await;
        let error = match self.prepare(&access, &plan, &item).await {
            Ok(Some(sending)) => return self.send(access, plan, item, sending).await,
            Ok(None) => return Ok(Step::Unfinished),
            Err(error) => error,
        };
        match error.kind {
            Kind::Database | Kind::Credential => Err(error),
            Kind::Refused | Kind::NotFound => self.refuse(&plan, &item, &error).await,
            Kind::Unclear if may_give_up && flow_answers().await => self.refuse(&plan, &item, &error).await,
            Kind::Unclear | Kind::Slow | Kind::Unreachable | Kind::Throttled(_) => Ok(Step::SetBack(error)),
        }
    }

    /// Gives the request if the run is to be sent now.
    async fn prepare(&self, access: &Access, plan: &StoredPlan, item: &Item) -> Result<Option<Sending>> {
        let flow = flow_of(item);
        if item.group_id.is_none() {
            return group_some(&self.0, access, &plan.id, &flow, item).await.map(|()| None);
        }
        if adopt(&*self.0.source, &self.0.store, plan, item).await? {
            return Ok(None);
        }
        if item.is_discarded() {
            return Err(Kind::Refused.because(DISCARDED).coded(Code::Discarded));
        }
        let check = check(&self.0, access, &flow, &item.run_id, true).await?;
        let standing = check.chains.standing(&check.run);
        if let Some(objection) = check.objection(&standing) {
            return Err(objection);
        }
        match (standing, check.chains.attempt(&item.run_id)) {
            (Standing::Free, _) => {
                if !self.check_doubts(access, plan, item, &check).await? {
                    return Ok(None);
                }
                let mut sending = self.way(plan, &check).await?.prepare(&self.0, access, &check).await?;
                sending.purpose.plan_id = Some(plan.id.clone());
                Ok(Some(sending))
            }
            // How another's request ends decides this item, and one of this plan's own is adopted.
            (_, Some(attempt)) if attempt.state() == AttemptState::Sending || is_own(plan, attempt) => {
                sleep(PAUSE).await;
                Ok(None)
            }
            _ => {
                Err(Kind::Refused.because("Already resubmitted, so nothing was sent.").coded(Code::AlreadyResubmitted))
            }
        }
    }

    /// By the stored step, on which the confirmation rests. If the service no longer offers that, the run is refused.
    async fn way(&self, plan: &StoredPlan, Check { flow, run, .. }: &Check) -> Result<Way> {
        let is_wanted = plan.selection::<PlanFilter>()?.is_some_and(|selection| selection.from_failed_step);
        let explanation = self.0.history.stored(flow, &run.id).await?.and_then(|stored| stored.explanation);
        let step = explanation.as_ref().and_then(Explanation::step_to_resubmit).filter(|_| is_wanted);
        Ok(step.map_or(Way::Whole, |step| Way::FromStep(step.into())))
    }

    /// Says whether the run may go. The history may have learnt more since the plan was made.
    async fn check_doubts(&self, access: &Access, plan: &StoredPlan, item: &Item, check: &Check) -> Result<bool> {
        let selection = plan.selection::<PlanFilter>()?.unwrap_or_default();
        let access = &Access::new(&access.caller);
        let doubts = doubts::afresh(
            &self.0,
            access,
            check,
            (ms_before(CHECK_LIFETIME), plan.created_at - LISTING_DELAY_MS),
            access.deadline(),
        )
        .await?;
        match doubts.into_iter().find(|&doubt| selection.heeds(doubt)) {
            Some(doubt) if !doubts::is_for_a_person(doubt) => Err(doubts::refusal(doubt)),
            // With the doubt of its group, it is here because a person has released it.
            Some(doubt) if item.doubt != Some(Named(doubt)) => {
                let group = group_of(&check.flow, None, Some(doubt));
                self.0.store.hold_plan_item(&plan.id, item.position, &group).await.map(|()| false)
            }
            _ => Ok(true),
        }
    }

    async fn send(&self, access: Access, plan: StoredPlan, item: Item, sending: Sending) -> Result<Step> {
        let (source, interval) = (self.0.source.name(), self.0.settings.resubmit_interval.as_millis() as i64);
        let Some(turn) = self.0.store.take_turn(source, interval, ms_after(CHECK_LIFETIME)).await? else {
            return Ok(Step::Unfinished);
        };
        sleep(until_ms(turn)).await;
        let may_send = |now: StoredPlan| {
            now.state.0 == PlanState::Running && now.sends_only_released() == plan.sends_only_released()
        };
        if !self.0.store.plan(&plan.id).await?.is_some_and(may_send) {
            return Ok(Step::Unfinished);
        }
        // From here on, a stop or a shutdown must not keep the answer from being recorded.
        let this = self.clone();
        let send = async move {
            let record = async |state, new_run_id: Option<String>, why: Option<Error>| {
                this.0.store.record_plan_item(&plan.id, &item, state, new_run_id.as_deref(), why.as_ref()).await
            };
            match send(&this.0, &access, sending).await {
                Ok(Sent::Accepted { new_run_id }) => {
                    record(ItemState::Accepted, new_run_id, None).await.map(|()| Step::Settled)
                }
                Ok(Sent::Unknown(error)) => {
                    record(ItemState::Unknown, None, Some(error.clone())).await.map(|()| Step::Unclear(error))
                }
                Ok(Sent::Overtaken) => Ok(Step::Unfinished),
                Err(error) => match error.kind {
                    Kind::Database | Kind::Credential | Kind::Throttled(_) => Err(error),
                    Kind::Refused | Kind::NotFound => this.refuse(&plan, &item, &error).await,
                    Kind::Unclear | Kind::Slow | Kind::Unreachable => Ok(Step::SetBack(error)),
                },
            }
        };
        self.0.jobs.spawn_to_end("planned resubmission", send).result().await
    }

    async fn refuse(&self, plan: &StoredPlan, item: &Item, why: &Error) -> Result<Step> {
        self.0.store.record_plan_item(&plan.id, item, ItemState::Refused, None, Some(why)).await.map(|()| Step::Settled)
    }
}

/// Records a run that this plan has sent, by a process that ended before it could. False if there is none.
pub async fn adopt(source: &(dyn RunSource + 'static), store: &Store, plan: &StoredPlan, item: &Item) -> Result<bool> {
    let attempts = store.attempts_for_run(&source.key_of(&flow_of(item)), &item.run_id).await?;
    let Some(attempt) = attempts.iter().rfind(|attempt| is_own(plan, attempt)) else { return Ok(false) };
    let (state, why) = match attempt.state() {
        AttemptState::Sending => {
            sleep(PAUSE).await;
            return Ok(true);
        }
        AttemptState::Accepted => (ItemState::Accepted, None),
        _ => {
            let why = attempt.detail.as_deref().unwrap_or("The server ended before the answer came.");
            (ItemState::Unknown, Some(Kind::Unclear.because(why).coded(Code::OutcomeUnclear)))
        }
    };
    store.record_plan_item(&plan.id, item, state, attempt.new_run_id.as_deref(), why.as_ref()).await.map(|()| true)
}

pub fn flow_of(item: &Item) -> Arc<FlowRef> {
    FlowRef::new(&item.environment, &item.flow_id, &item.flow_name)
}

fn is_own(plan: &StoredPlan, attempt: &Attempt) -> bool {
    attempt.plan_id.as_ref() == Some(&plan.id) && attempt.state() != AttemptState::Refused
}
