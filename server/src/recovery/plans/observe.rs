//! Follows the runs that a plan has started: settles doubtful ones, and ends trials.

use std::collections::HashMap;
use std::time::Duration;

use flowdesk_shared::runs::Phase;
use futures_util::{StreamExt, stream};

use super::runner::flow_of;
use crate::error::Result;
use crate::recovery::chains::Chains;
use crate::runs::{Desk, IN_FLIGHT};
use crate::store::ledger::{AttemptKey, AttemptState};
use crate::store::plan_items::{GroupState, Item};
use crate::store::plans::StoredPlan;
use crate::time::{from_ms, now_ms};

/// Between our clock and the service's.
const CLOCK_MARGIN_MS: i64 = 120_000;

impl Desk {
    /// Fails only if the database does. What the service does not tell now is asked again later.
    pub(super) async fn observe(&self, plan: &StoredPlan) -> Result<()> {
        for item in self.store().unrecorded_plan_items(&plan.id).await? {
            self.adopt(plan, &item).await?;
        }
        let mut by_flow = HashMap::<String, Vec<Item>>::new();
        for item in self.store().unfinished_plan_items(&plan.id).await? {
            by_flow.entry(item.flow_id.clone()).or_default().push(item);
        }
        let looks: Vec<_> = by_flow.values().map(|items| self.observe_flow(plan, items)).collect();
        // Half of the requests stay free for sending.
        stream::iter(looks).buffer_unordered(IN_FLIGHT / 2).collect::<Vec<_>>().await.into_iter().collect()
    }

    /// `items` are of one flow, oldest run first.
    async fn observe_flow(&self, plan: &StoredPlan, items: &[Item]) -> Result<()> {
        let flow = flow_of(plan, &items[0]);
        let sent = || items.iter().filter_map(|item| item.at);
        // The longer nothing has ended, the less often we ask.
        let quiet_ms = now_ms() - sent().max().unwrap_or_default();
        let max_age = Duration::from_millis((quiet_ms / 5).clamp(400, 15_000) as u64);
        let recheck_from = from_ms(sent().min().unwrap_or_default() - CLOCK_MARGIN_MS);
        let runs = self.history(&flow, items[0].started.0, Some(recheck_from), max_age).await.unwrap_or_default();
        let key = self.ledger_key(&flow);
        let chains = Chains::new(&runs, &self.store().attempts_in_flow(&key).await?);

        for item in items {
            let new_run = chains.successor(&item.run_id);
            let result = new_run.filter(|run| run.has_ended()).map(|run| {
                (
                    run.status.as_ref(),
                    if run.phase() == Phase::Succeeded { GroupState::Open } else { GroupState::TrialFailed },
                )
            });
            if let Some(new_run) = new_run.filter(|_| result.is_some() || item.new_run_id.is_none()) {
                if let Some(attempt) = chains.attempt(&item.run_id).filter(|attempt| attempt.new_run_id.is_none()) {
                    let key = AttemptKey { flow: key.clone(), run_id: item.run_id.clone(), attempt: attempt.attempt };
                    self.store().settle_attempt(&key, AttemptState::Accepted, Some(&new_run.id), None).await?;
                }
                self.store().record_new_run(&plan.id, item, &new_run.id, result).await?;
                self.note_write(&flow).await;
            }
            let waited = Duration::from_millis((now_ms() - item.at.unwrap_or_default()).try_into().unwrap_or(0));
            if result.is_none() && item.is_awaited_trial() && waited > self.runs.settings.trial_timeout {
                self.store().give_up_on_trial(&plan.id, item).await?;
            }
        }
        Ok(())
    }
}
