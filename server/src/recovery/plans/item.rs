//! Takes one of a plan's runs a step further: finds its group, checks it, and sends it in its turn.

use std::sync::Arc;
use std::time::Duration;

use flowdesk_shared::plans::{ItemState, PlanState};
use flowdesk_shared::problem::Code;
use tokio::time::sleep;

use super::group::Grouper;
use super::selection::Selection;
use crate::error::{Error, Kind, Result, refuse};
use crate::jobs::Jobs;
use crate::recovery::chains::Standing;
use crate::recovery::check::{Check, Checks};
use crate::recovery::send::{Sender, Sent};
use crate::sources::{Access, FlowRef, RunFilter, RunSource};
use crate::store::Store;
use crate::store::history::HistoryStore;
use crate::store::ledger::{Attempt, AttemptState};
use crate::store::plan_items::Item;
use crate::store::plans::StoredPlan;
use crate::time::{ms_after, until_ms};

pub const DISCARDED: &str = "Its group was discarded, so nothing was sent.";
/// A run that would wait longer for its turn is checked again first.
const CHECK_LIFETIME: Duration = Duration::from_secs(2);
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

pub struct ItemSender {
    source: Arc<dyn RunSource>,
    store: Store,
    history: HistoryStore,
    grouper: Grouper,
    checks: Arc<Checks>,
    sender: Arc<Sender>,
    jobs: Jobs,
    interval: Duration,
}

impl ItemSender {
    pub fn new(
        source: &Arc<dyn RunSource>,
        store: &Store,
        grouper: Grouper,
        checks: &Arc<Checks>,
        sender: &Arc<Sender>,
        jobs: &Jobs,
        interval: Duration,
    ) -> Self {
        Self {
            source: source.clone(),
            store: store.clone(),
            history: HistoryStore::new(store, source.name()),
            grouper,
            checks: checks.clone(),
            sender: sender.clone(),
            jobs: jobs.clone(),
            interval,
        }
    }

    /// On its `last_try`, a run that cannot be read is refused if the rest of its flow can. An outage refuses nothing.
    pub(super) async fn advance(
        self: Arc<Self>,
        access: Access,
        plan: StoredPlan,
        item: Item,
        last_try: bool,
    ) -> Result<Step> {
        let flow = flow_of(&plan, &item);
        let flow_answers = async || self.source.runs(&access, &flow, &RunFilter::default(), None).await.is_ok();
        let may_give_up = last_try && flow_answers().await;
        let error = match self.prepare(&access, &plan, &item).await {
            Ok(Some(check)) => return self.send(access, plan, item, check).await,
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

    /// Gives a check if the run is to be sent now.
    async fn prepare(&self, access: &Access, plan: &StoredPlan, item: &Item) -> Result<Option<Check>> {
        let flow = flow_of(plan, item);
        if item.group_id.is_none() {
            return self.grouper.group_some(access, &plan.id, &flow).await.map(|()| None);
        }
        if adopt(&*self.source, &self.store, plan, item).await? {
            return Ok(None);
        }
        if item.is_discarded() {
            return Err(Kind::Refused.because(DISCARDED).coded(Code::Discarded));
        }
        let check = self.checks.check(access, &flow, &item.run_id).await?;
        if let Some(objection) = check.objection() {
            return Err(objection);
        }
        match (check.chains.standing(&check.run), check.chains.attempt(&item.run_id)) {
            (Standing::Free, _) => self.check_successor(plan, &check).await.map(|()| Some(check)),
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

    /// A later run with the same subject may have succeeded since the plan was made.
    async fn check_successor(&self, plan: &StoredPlan, check: &Check) -> Result<()> {
        let stored = self.history.run_in(&check.next_attempt.flow, &check.run.id).await?;
        match stored.and_then(|(stored, _)| stored.superseded_by) {
            Some(id) if !plan.selection::<Selection>()?.is_some_and(|selection| selection.takes_superseded()) => {
                refuse!(Superseded, "The later run {id} has succeeded with the same subject, so nothing was sent.")
            }
            _ => Ok(()),
        }
    }

    async fn send(self: &Arc<Self>, access: Access, plan: StoredPlan, item: Item, check: Check) -> Result<Step> {
        let (source, interval) = (self.source.name(), self.interval.as_millis() as i64);
        let Some(turn) = self.store.take_turn(source, interval, ms_after(CHECK_LIFETIME)).await? else {
            return Ok(Step::Unfinished);
        };
        sleep(until_ms(turn)).await;
        let may_send = |now: StoredPlan| {
            now.state.0 == PlanState::Running && now.sends_only_released() == plan.sends_only_released()
        };
        if !self.store.plan(source, &plan.id).await?.is_some_and(may_send) {
            return Ok(Step::Unfinished);
        }
        // From here on, a stop or a shutdown must not keep the answer from being recorded.
        let this = self.clone();
        let send = async move {
            let record = async |state, new_run_id: Option<String>, why: Option<Error>| {
                this.store.record_plan_item(&plan.id, &item, state, new_run_id.as_deref(), why.as_ref()).await
            };
            match this.sender.send(&access, &check, Some(&plan.id)).await {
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
        self.jobs.spawn_to_end("planned resubmission", send).result().await
    }

    async fn refuse(&self, plan: &StoredPlan, item: &Item, why: &Error) -> Result<Step> {
        self.store.record_plan_item(&plan.id, item, ItemState::Refused, None, Some(why)).await.map(|()| Step::Settled)
    }
}

/// Records a run that this plan has sent, by a process that ended before it could. False if there is none.
pub async fn adopt(source: &(dyn RunSource + 'static), store: &Store, plan: &StoredPlan, item: &Item) -> Result<bool> {
    let attempts = store.attempts_for_run(&source.key_of(&flow_of(plan, item)), &item.run_id).await?;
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

pub fn flow_of(plan: &StoredPlan, item: &Item) -> Arc<FlowRef> {
    FlowRef::new(&plan.environment, &item.flow_id, &item.flow_name)
}

fn is_own(plan: &StoredPlan, attempt: &Attempt) -> bool {
    attempt.plan_id.as_ref() == Some(&plan.id) && attempt.state() != AttemptState::Refused
}
