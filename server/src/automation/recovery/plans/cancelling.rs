//! Works through a plan that cancels its runs: several at a time, each in its turn.

use std::sync::OnceLock;
use std::time::Duration;

use flowdesk_shared::plans::{ItemState, PlanState};
use flowdesk_shared::problem::Code;
use futures_util::{StreamExt, stream};
use tokio::time::sleep;

use super::PlanContext;
use super::item::flow_of;
use super::observe::Observer;
use super::queries::items::Item;
use super::queries::plans::StoredPlan;
use crate::automation::Context;
use crate::automation::records::ledger::{Attempt, AttemptKey, AttemptKind, AttemptState, Purpose};
use crate::automation::recovery::send::{Request, Sending, Sent, send};
use crate::automation::sources::{Access, IN_FLIGHT};
use crate::platform::identity::Caller;
use crate::support::error::{Error, Kind, Result};
use crate::support::time::{ms_after, now_ms, until_ms};

/// For a request that another has under way.
const PAUSE: Duration = Duration::from_millis(200);
/// Another plan's request counts for one that is made so soon after it. A later plan asks again.
const RECENT_MS: i64 = 60_000;

/// Returns when the plan has no more work for this replica. After an error, what is pending stays so.
pub async fn cancel_all(context: &PlanContext, plan: &StoredPlan) -> Result<()> {
    let (store, access) = (&context.store, &Access::new(&Caller::absent(&plan.owner, &plan.owner_name)));
    while let Some(plan) = &store.plan(&plan.id).await?.filter(is_running) {
        sleep(until_ms(plan.next_send_at)).await;
        let items = store.waiting_plan_items(&plan.id, false).await?;
        if items.is_empty() {
            // A later status looks again.
            Observer(context.clone()).observe(access, plan).await.ok();
            return store.move_plan(&plan.id, PlanState::Running, PlanState::Done, None).await.map(drop);
        }
        let first_error = &OnceLock::new();
        let advance = |item: Item| async move {
            let cancelling = Cancelling { context: context.source(&item.source), access, plan, item, first_error };
            if let Err(error) = cancelling.advance().await {
                first_error.get_or_init(|| error);
            }
        };
        let items = items.into_iter().take_while(|_| first_error.get().is_none());
        stream::iter(items).for_each_concurrent(IN_FLIGHT, advance).await;
        match first_error.get() {
            Some(error @ Error { kind: Kind::Throttled(pause), .. }) => {
                store.pace_plan(&plan.id, ms_after(*pause), Some(error)).await?;
            }
            Some(error) => return Err(error.clone()),
            None => {}
        }
    }
    Ok(())
}

fn is_running(plan: &StoredPlan) -> bool {
    plan.state.0 == PlanState::Running
}

struct Cancelling<'a> {
    context: &'a Context,
    access: &'a Access,
    plan: &'a StoredPlan,
    item: Item,
    /// After it no request is begun. Those under way end, so that their outcome is recorded.
    first_error: &'a OnceLock<Error>,
}

impl Cancelling<'_> {
    async fn advance(&self) -> Result<()> {
        let Self { context, plan, item, .. } = self;
        let run_id = AttemptKind::Cancel.in_place_of_run(&item.run_id);
        let flow = context.source.key_of(&flow_of(item));
        let last = context.store.attempts_for_run(&flow, &run_id).await?.pop();
        let next = AttemptKey { flow, run_id, attempt: last.as_ref().map_or(0, |last| last.attempt) + 1 };
        let counts = |last: &Attempt| last.at > plan.created_at - RECENT_MS;
        let Some(last) = last.filter(counts) else { return self.send(next).await };
        match last.state() {
            AttemptState::Refused => self.send(next).await,
            AttemptState::Accepted => self.record(ItemState::Accepted, None).await,
            AttemptState::Sending => {
                sleep(PAUSE).await;
                Ok(())
            }
            AttemptState::Unknown if self.has_ended().await? => self.record(ItemState::Accepted, None).await,
            AttemptState::Unknown => match last.detail.filter(|_| last.plan_id.as_ref() == Some(&plan.id)) {
                Some(why) => {
                    self.record(ItemState::Unknown, Some(Kind::Unclear.because(why).coded(Code::OutcomeUnclear))).await
                }
                // Its sender ended before an answer came, or a person has asked anew, and the run still goes on.
                None => self.send(next).await,
            },
        }
    }

    async fn send(&self, key: AttemptKey) -> Result<()> {
        let Self { context: context @ Context { store, source, settings, .. }, access, plan, item, first_error } = self;
        let is_wanted = async || {
            store.plan(&plan.id).await.map(|plan| plan.filter(|plan| is_running(plan) && first_error.get().is_none()))
        };
        if is_wanted().await?.is_none() {
            return Ok(());
        }
        let (pace, interval) =
            (format!("{} cancellations", source.name()), settings.cancel_interval.as_millis() as i64);
        sleep(until_ms(store.take_turn(&pace, interval, i64::MAX).await?.unwrap_or_default())).await;
        let Some(now) = is_wanted().await? else { return Ok(()) };
        let purpose = Purpose { kind: AttemptKind::Cancel, plan_id: Some(plan.id.clone()), ..Purpose::default() };
        let (flow, request) = (key.flow.clone(), Request::Cancel(item.run_id.clone()));
        match send(context, access, Sending { flow: flow_of(item), key, purpose, request }).await {
            Ok(Sent::Accepted { .. }) => {
                store.add_cancellation(&flow, &item.run_id, &access.caller).await?;
                if now.waiting.is_some() && now.next_send_at <= now_ms() {
                    store.pace_plan(&plan.id, now.next_send_at, None).await?;
                }
                self.record(ItemState::Accepted, None).await
            }
            // The next pass looks at the run. In an outage this fails, so that the other runs wait.
            Ok(Sent::Unknown(_)) => self.has_ended().await.map(drop),
            Ok(Sent::Overtaken) => Ok(()),
            Err(error) if matches!(error.kind, Kind::Refused | Kind::NotFound) => {
                let ended = || Kind::Refused.because("It had ended already.").coded(Code::RunEnded);
                let why = if self.has_ended().await? { ended() } else { error };
                self.record(ItemState::Refused, Some(why)).await
            }
            Err(error) => Err(error),
        }
    }

    async fn has_ended(&self) -> Result<bool> {
        match self.context.source.run(self.access, &flow_of(&self.item), &self.item.run_id).await {
            Err(error) if matches!(error.kind, Kind::Refused | Kind::NotFound) => Ok(false),
            run => Ok(run?.has_ended()),
        }
    }

    async fn record(&self, state: ItemState, why: Option<Error>) -> Result<()> {
        self.context.store.record_plan_item(&self.plan.id, &self.item, state, None, why.as_ref()).await
    }
}
