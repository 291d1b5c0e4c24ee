//! Resubmission plans: their state, history and lease.

use flowdesk_shared::answer::Omission;
use flowdesk_shared::plans::{PlanState, PlannedFlow, Skipped};
use flowdesk_shared::runs::Event;
use serde::{Deserialize, Serialize};
use sqlx::{query, query_as};

use super::plan_items::NewItem;
use super::{Named, Store, Write, from_json, name_of, to_json};
use crate::error::Result;
use crate::identity::Caller;
use crate::time::{from_ms, now_ms};

#[derive(Clone, Debug, sqlx::FromRow)]
pub struct StoredPlan {
    pub id: String,
    pub owner: String,
    pub owner_name: String,
    pub environment: String,
    pub state: Named<PlanState>,
    pub created_at: i64,
    summary_json: String,
    pub next_send_at: i64,
    pub waiting: Option<String>,
}

/// What was found when the plan was made.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PlanSummary {
    pub flow_count: u32,
    pub flows: Vec<PlannedFlow>,
    pub skipped: Vec<Skipped>,
    pub incomplete: Vec<Omission>,
}

impl StoredPlan {
    pub fn summary(&self) -> Result<PlanSummary> {
        from_json(&self.summary_json)
    }
}

pub struct NewPlan<'a> {
    pub id: &'a str,
    pub owner: &'a Caller,
    pub source: &'a str,
    pub environment: &'a str,
    pub summary: &'a PlanSummary,
}

impl Store {
    pub async fn add_plan(&self, plan: NewPlan<'_>) -> Result<()> {
        let mut write = self.write().await?;
        let insert = query(
            "INSERT INTO plans (id, owner, owner_name, source, environment, state, created_at, summary_json)
             VALUES ($1, $2, $3, $4, $5, 'planned', $6, $7)",
        )
        .bind(plan.id)
        .bind(&*plan.owner.id)
        .bind(&plan.owner.name)
        .bind(plan.source)
        .bind(plan.environment)
        .bind(now_ms())
        .bind(to_json(plan.summary));
        write.change(insert).await?;
        write.add_plan_event(plan.id, "planned", Some(&plan.owner.name)).await?;
        write.commit().await
    }

    /// Gives a plan its runs, in the order of sending, once all are collected.
    pub async fn fill_plan(&self, id: &str, summary: &PlanSummary, items: &[NewItem]) -> Result<()> {
        let mut write = self.write().await?;
        write.change(query("UPDATE plans SET summary_json = $1 WHERE id = $2").bind(to_json(summary)).bind(id)).await?;
        write.add_plan_items(id, items).await?;
        write.commit().await
    }

    pub async fn plan(&self, source: &str, id: &str) -> Result<Option<StoredPlan>> {
        let select = query_as("SELECT * FROM plans WHERE id = $1 AND source = $2");
        Ok(select.bind(id).bind(source).fetch_optional(&self.pool).await?)
    }

    /// Newest first.
    pub async fn running_plans_of(&self, source: &str, owner: &str, limit: usize) -> Result<Vec<StoredPlan>> {
        let select = query_as(
            "SELECT * FROM plans WHERE state = 'running' AND owner = $1 AND source = $2
             ORDER BY created_at DESC LIMIT $3",
        );
        Ok(select.bind(owner).bind(source).bind(limit as i64).fetch_all(&self.pool).await?)
    }

    /// Running plans that no replica is working on, except those with only held runs left.
    pub async fn unattended_plans(&self, source: &str) -> Result<Vec<StoredPlan>> {
        let select = query_as(
            "SELECT * FROM plans WHERE state = 'running' AND source = $1 AND leased_until < $2 AND (
                 NOT EXISTS (SELECT 1 FROM plan_items WHERE plan_id = plans.id AND state = 'pending')
                 OR EXISTS (SELECT 1 FROM plan_items item
                            LEFT JOIN plan_groups g ON g.plan_id = item.plan_id AND g.id = item.group_id
                            WHERE item.plan_id = plans.id AND item.state = 'pending'
                            AND COALESCE(g.state, '') NOT IN ('trialFailed', 'trialSlow')))",
        );
        Ok(select.bind(source).bind(now_ms()).fetch_all(&self.pool).await?)
    }

    /// Changes the state and notes who did it. False if the state was no longer `from`.
    pub async fn move_plan(&self, id: &str, from: PlanState, to: PlanState, by: Option<&str>) -> Result<bool> {
        let mut write = self.write().await?;
        let update = query("UPDATE plans SET state = $1, waiting = NULL WHERE id = $2 AND state = $3");
        if !write.change(update.bind(name_of(to)).bind(id).bind(name_of(from))).await? {
            return Ok(false);
        }
        let what = if to == PlanState::Running { "started".to_owned() } else { name_of(to) };
        write.add_plan_event(id, &what, by).await?;
        write.commit().await.map(|()| true)
    }

    /// Takes, renews or (with `until` 0) gives up the lease. False if another worker has it.
    pub async fn lease_plan(&self, id: &str, worker: &str, until: i64) -> Result<bool> {
        let update = query(
            "UPDATE plans SET leased_to = $1, leased_until = $2 WHERE id = $3 AND (leased_to = $1 OR leased_until < $4)",
        );
        self.change(update.bind(worker).bind(until).bind(id).bind(now_ms())).await
    }

    pub async fn pace_plan(&self, id: &str, next_send_at: i64, waiting: Option<&str>) -> Result<()> {
        let update = query("UPDATE plans SET next_send_at = $1, waiting = $2 WHERE id = $3");
        self.change(update.bind(next_send_at).bind(waiting).bind(id)).await.map(drop)
    }

    /// The latest events, oldest first.
    pub async fn plan_history(&self, id: &str, limit: usize) -> Result<Vec<Event>> {
        let select = query_as("SELECT what, by_name, at FROM plan_events WHERE plan_id = $1 ORDER BY at DESC LIMIT $2");
        let rows = select.bind(id).bind(limit as i64).fetch_all(&self.pool).await?.into_iter().rev();
        Ok(rows.map(|(what, by, at)| Event { what, by, at: from_ms(at) }).collect())
    }

    pub async fn remove_unstarted_plans_before(&self, time: i64) -> Result<()> {
        self.change(query("DELETE FROM plans WHERE state = 'planned' AND created_at < $1").bind(time)).await.map(drop)
    }
}

impl Write {
    /// An event is always later than the one before it, so that the time alone orders them.
    pub(super) async fn add_plan_event(&mut self, id: &str, what: &str, by: Option<&str>) -> Result<()> {
        let insert = query(
            "INSERT INTO plan_events (plan_id, what, by_name, at)
             SELECT $1, $2, $3, COALESCE(MAX(at) + 1, $4) FROM plan_events WHERE plan_id = $1 AND at >= $4",
        );
        self.change(insert.bind(id).bind(what).bind(by).bind(now_ms())).await.map(drop)
    }
}
