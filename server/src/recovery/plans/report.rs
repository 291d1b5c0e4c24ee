//! How a plan stands.

use flowdesk_shared::plans::{ItemState, Plan, PlanReport, PlanState, RunOutcome};
use flowdesk_shared::runs::Phase;

use super::LIFETIME_MS;
use crate::error::Result;
use crate::runs::Desk;
use crate::store::listed_runs::ListedRun;
use crate::store::plan_items::Item;
use crate::store::plans::StoredPlan;
use crate::text::clip;
use crate::time::from_ms;
use crate::{cursor, size};

const LIST: &str = "outcomes";
const ACTIVE_PLANS_SHOWN: usize = 3;
const HELD_GROUPS_SHOWN: usize = 8;
const EVENTS_SHOWN: usize = 10;

impl Desk {
    pub async fn active_plans(&self) -> Result<Vec<Plan>> {
        let mut plans = Vec::new();
        for plan in self.store().running_plans_of(self.source().name(), &self.user(), ACTIVE_PLANS_SHOWN).await? {
            plans.push(self.counts(&plan).await?);
        }
        Ok(plans)
    }

    pub(super) async fn counts(&self, stored: &StoredPlan) -> Result<Plan> {
        let tallies = self.store().plan_tallies(&stored.id).await?;
        let in_state = |state| tallies.iter().filter(|tally| tally.state == state).map(|tally| tally.count).sum();
        let ended = |well: bool| {
            let ended = tallies.iter().filter(|tally| {
                tally.result.as_ref().is_some_and(|status| (Phase::of(status) == Phase::Succeeded) == well)
            });
            ended.map(|tally| tally.count).sum()
        };
        let summary = stored.summary()?;
        Ok(Plan {
            id: stored.id.clone(),
            name: String::new(),
            environment: stored.environment.clone(),
            created_at: from_ms(stored.created_at),
            expired: false,
            waiting_code: None,
            state: stored.state.0,
            count: tallies.iter().map(|tally| tally.count).sum(),
            flow_count: summary.flow_count,
            skipped: summary.skipped.iter().map(|skipped| skipped.count).sum(),
            pending: in_state(ItemState::Pending),
            held: in_state(ItemState::Held),
            accepted: in_state(ItemState::Accepted),
            refused: in_state(ItemState::Refused),
            unknown: in_state(ItemState::Unknown),
            succeeded: ended(true),
            failed: ended(false),
            expires_at: (stored.state.0 == PlanState::Planned).then(|| from_ms(stored.created_at + LIFETIME_MS)),
            waiting: stored.waiting.clone().filter(|_| stored.state.0 == PlanState::Running),
        })
    }

    pub(super) async fn plan_report(&self, id: &str, page: Option<&str>) -> Result<PlanReport> {
        let after = cursor::decode(LIST, page)?.unwrap_or(-1);
        let stored = self.own_plan(id).await?;
        let summary = stored.summary()?;
        let report = PlanReport {
            plan: self.counts(&stored).await?,
            flows: summary.flows,
            skipped_reasons: summary.skipped,
            held_groups: self.store().held_groups(id, HELD_GROUPS_SHOWN).await?,
            history: self.store().plan_history(id, EVENTS_SHOWN).await?,
            incomplete: summary.incomplete,
            overlaps: Vec::new(),
            outcomes: Vec::new(),
            next_cursor: None,
        };
        let items = self.store().plan_items_after(id, after, size::MAX_ITEMS + 1).await?;
        let mut outcomes: Vec<_> = items.iter().take(size::MAX_ITEMS).map(outcome).collect();
        outcomes.truncate(size::fitting(&outcomes, size::room_beside(&report)));
        let next_cursor = items.get(outcomes.len()).map(|_| cursor::encode(LIST, items[outcomes.len() - 1].position));

        let mut listed = Vec::new();
        for item in &items {
            let (environment, flow_id) = (&stored.environment, &item.flow_id);
            let ids = [&item.run_id].into_iter().chain(&item.new_run_id);
            listed.extend(ids.map(|id| ListedRun {
                run_id: id.clone(),
                environment: environment.clone(),
                flow_id: flow_id.clone(),
            }));
        }
        self.remember_listed(listed).await;
        Ok(PlanReport { outcomes, next_cursor, ..report })
    }
}

fn outcome(item: &Item) -> RunOutcome {
    RunOutcome {
        run_id: item.run_id.clone(),
        flow: clip(&item.flow_name, 80),
        started: item.started.0,
        outcome: item.state(),
        new_run_id: item.new_run_id.clone(),
        result: item.result.clone().map(Into::into),
        detail: item.detail.as_ref().map(|detail| clip(detail, 200)),
        code: None,
        at: item.at.map(from_ms),
    }
}
