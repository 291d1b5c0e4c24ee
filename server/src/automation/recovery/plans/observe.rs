//! Follows the runs that a plan has started or cancelled: settles doubtful ones, and ends trials.

use std::collections::HashMap;
use std::time::Duration;

use futures_util::future::join_all;
use tokio::sync::watch;
use tokio::time::{Instant, sleep};

use super::PlanContext;
use super::item::{adopt, flow_of};
use super::setbacks::hanging;
use crate::automation::Context;
use crate::automation::records::ledger::{AttemptKey, AttemptState};
use crate::automation::recovery::chains::Chains;
use crate::automation::recovery::plans::queries::items::Item;
use crate::automation::recovery::plans::queries::plans::StoredPlan;
use crate::automation::sources::Access;
use crate::platform::jobs::SideBySide;
use crate::support::error::{Error, Kind, Result};
use crate::support::time::{from_ms, now_ms};

/// Between our clock and the service's.
const CLOCK_MARGIN_MS: i64 = 120_000;
const TICK: Duration = Duration::from_millis(200);
const CANCELLED_MAX_AGE: Duration = Duration::from_secs(1);
/// For a flow that could not be read.
const RETRY_PAUSE: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub struct Observer(pub PlanContext);

impl Observer {
    /// Looks once. What the service does not tell now is asked again later.
    pub(super) async fn observe(&self, access: &Access, plan: &StoredPlan) -> Result<()> {
        let by_flow = self.unfinished(plan).await?;
        let looks: Vec<_> = by_flow.values().map(|items| self.observe_flow(access, plan, items)).collect();
        join_all(looks).await.into_iter().collect()
    }

    /// Each flow at its own pace. Says in `unseen_trial` why a trial cannot be followed. Ends only if the database fails.
    pub(super) async fn keep_observing(
        &self,
        access: &Access,
        plan: &StoredPlan,
        unseen_trial: watch::Sender<Option<Error>>,
    ) -> Result<()> {
        let mut looks = SideBySide::new("plan observation");
        let mut failures = HashMap::<String, (Instant, Error)>::new();
        loop {
            let mut why = None;
            for (flow, items) in self.unfinished(plan).await? {
                let failure = failures.get(&flow);
                if why.is_none() && items.iter().any(Item::is_awaited_trial) {
                    why = failure.map(|(_, error)| error.clone()).or_else(|| hanging(looks.under_way().get(&flow)));
                }
                if failure.is_none_or(|(at, _)| at.elapsed() >= RETRY_PAUSE) {
                    let (this, access, plan) = (self.clone(), access.clone(), plan.clone());
                    looks.begin(flow, async move { this.observe_flow(&access, &plan, &items).await });
                }
            }
            unseen_trial.send_replace(why);
            sleep(TICK).await;
            for (flow, outcome) in looks.ended_within(Duration::ZERO).await {
                match outcome {
                    Ok(()) => failures.remove(&flow),
                    Err(error) if error.kind == Kind::Database => return Err(error),
                    Err(error) => failures.insert(flow, (Instant::now(), error)),
                };
            }
        }
    }

    /// By flow key, oldest run first.
    async fn unfinished(&self, plan: &StoredPlan) -> Result<HashMap<String, Vec<Item>>> {
        for item in self.0.store.unrecorded_plan_items(&plan.id).await? {
            adopt(&*self.0.source(&item.source).source, &self.0.store, plan, &item).await?;
        }
        let mut by_flow = HashMap::<String, Vec<Item>>::new();
        for item in self.0.store.unfinished_plan_items(&plan.id).await? {
            by_flow.entry(item.flow_key()).or_default().push(item);
        }
        Ok(by_flow)
    }

    async fn observe_flow(&self, access: &Access, plan: &StoredPlan, items: &[Item]) -> Result<()> {
        if plan.cancels() {
            return self.observe_cancelled(access, plan, items).await;
        }
        let (flow, Context { source, live, history, .. }) = (flow_of(&items[0]), self.0.source(&items[0].source));
        let sent = || items.iter().filter_map(|item| item.at);
        // The longer nothing has ended, the less often we ask.
        let quiet_ms = now_ms() - sent().max().unwrap_or_default();
        let max_age = Duration::from_millis((quiet_ms / 5).clamp(400, 15_000) as u64);
        let since = from_ms(sent().min().unwrap_or_default() - CLOCK_MARGIN_MS);
        let runs = match live.all_since(access, &flow, since, max_age).await {
            // An outage says nothing about a trial, but a flow that is gone will never show its end.
            Err(error) if matches!(error.kind, Kind::Refused | Kind::NotFound) => {
                self.give_up_on_slow_trials(plan, items.iter().collect()).await?;
                return Err(error);
            }
            runs => runs?,
        };
        let key = source.key_of(&flow);
        let chains = Chains::new(&runs, &self.0.store.attempts_in_flow(&key).await?);

        for item in items {
            let Some(new_run) = chains.successor(&item.run_id) else { continue };
            if new_run.has_ended() || item.new_run_id.is_none() {
                if let Some(attempt) = chains.attempt(&item.run_id).filter(|attempt| attempt.new_run_id.is_none()) {
                    let key = AttemptKey { flow: key.clone(), run_id: item.run_id.clone(), attempt: attempt.attempt };
                    self.0.store.settle_attempt(&key, AttemptState::Accepted, Some(&new_run.id), None).await?;
                }
                let result = new_run.has_ended().then_some(&new_run.status);
                self.0.store.record_new_run(&plan.id, item, Some(&new_run.id), result).await?;
                history.note_write(&flow).await;
            }
        }
        let goes_on = |item: &&Item| chains.successor(&item.run_id).is_none_or(|run| !run.has_ended());
        self.give_up_on_slow_trials(plan, items.iter().filter(goes_on).collect()).await
    }

    async fn observe_cancelled(&self, access: &Access, plan: &StoredPlan, items: &[Item]) -> Result<()> {
        let (flow, Context { live, history, .. }) = (flow_of(&items[0]), self.0.source(&items[0].source));
        let since = items.iter().map(|item| item.started.0).min().unwrap_or_default();
        let runs = live.all_since(access, &flow, since, CANCELLED_MAX_AGE).await?;
        let ended: HashMap<_, _> =
            runs.iter().filter(|run| run.has_ended()).map(|run| (&run.id, &run.status)).collect();
        for (item, status) in items.iter().filter_map(|item| Some((item, *ended.get(&item.run_id)?))) {
            self.0.store.record_new_run(&plan.id, item, None, Some(status)).await?;
            history.note_write(&flow).await;
        }
        Ok(())
    }

    async fn give_up_on_slow_trials(&self, plan: &StoredPlan, items: Vec<&Item>) -> Result<()> {
        for item in items {
            let waited = Duration::from_millis((now_ms() - item.at.unwrap_or_default()).try_into().unwrap_or(0));
            if item.is_awaited_trial() && waited > self.0.source(&item.source).settings.trial_timeout {
                self.0.store.give_up_on_trial(&plan.id, item).await?;
            }
        }
        Ok(())
    }
}
