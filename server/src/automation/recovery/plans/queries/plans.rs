//! Plans: their state and lease.

use flowdesk_shared::answer::Omission;
use flowdesk_shared::plans::Older;
use flowdesk_shared::plans::{PlanState, PlannedCause, PlannedFlow, Skipped};
use flowdesk_shared::problem::Code;
use flowdesk_shared::source::Source;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sqlx::{query, query_as};

use super::items::NewItem;
use crate::platform::identity::Caller;
use crate::platform::store::{Named, Store, Write, from_json, name_of, to_json};
use crate::support::error::{Error, Result};
use crate::support::time::now_ms;

/// How long a plan waits to be started.
pub const LIFETIME_MS: i64 = 15 * 60_000;
/// Holds a new plan's lease until the plan has its runs.
pub const COLLECTOR: &str = "collector";

#[derive(Clone, Debug, sqlx::FromRow)]
pub struct StoredPlan {
    pub id: String,
    pub owner: String,
    pub owner_name: String,
    /// Their names, with commas.
    source: String,
    /// An id, or `all`.
    pub environment: String,
    pub state: Named<PlanState>,
    pub created_at: i64,
    pub started_at: Option<i64>,
    summary_json: String,
    selection_json: Option<String>,
    pub next_send_at: i64,
    pub waiting: Option<String>,
    pub waiting_code: Option<Named<Code>>,
    pub releases_while_stopped: i64,
    pub leased_until: i64,
    cancels: i64,
}

/// What was found when the plan was made.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PlanSummary {
    pub flow_count: u32,
    pub flows: Vec<PlannedFlow>,
    pub skipped: Vec<Skipped>,
    #[serde(default)]
    pub causes: Vec<PlannedCause>,
    pub older: Option<Older>,
    /// That of its runs. Of several, the one whose resubmissions need the more care.
    pub source: Option<Source>,
    pub environment_name: Option<String>,
    pub incomplete: Vec<Omission>,
    /// Of a plan that cancels.
    pub not_switched_off: Option<Code>,
}

impl StoredPlan {
    /// The names of the sources that it was collected from.
    pub fn sources(&self) -> impl Iterator<Item = &str> {
        self.source.split(',')
    }

    pub fn summary(&self) -> Result<PlanSummary> {
        from_json(&self.summary_json)
    }

    /// What was asked for. The first release did not store that.
    pub fn selection<T: DeserializeOwned>(&self) -> Result<Option<T>> {
        self.selection_json.as_deref().map(from_json).transpose()
    }

    /// Only a plan that has never started expires.
    pub fn expires_at(&self) -> Option<i64> {
        let can_start = matches!(self.state.0, PlanState::Planned | PlanState::Stopped);
        (can_start && self.started_at.is_none()).then_some(self.created_at + LIFETIME_MS)
    }

    pub fn has_expired(&self) -> bool {
        self.expires_at().is_some_and(|expiry| expiry < now_ms())
    }

    pub fn cancels(&self) -> bool {
        self.cancels != 0
    }

    pub fn is_unattended(&self) -> bool {
        self.leased_until < now_ms()
    }

    pub fn sends_only_released(&self) -> bool {
        self.releases_while_stopped > 0
    }
}

pub struct NewPlan<'a> {
    pub id: &'a str,
    pub owner: &'a Caller,
    pub sources: &'a [&'a str],
    pub environment: &'a str,
    pub summary: &'a PlanSummary,
    pub leased_until: i64,
}

impl Store {
    pub async fn add_plan(&self, plan: NewPlan<'_>, selection: &(impl Serialize + Sync)) -> Result<()> {
        let mut write = self.write().await?;
        let insert = query(
            "INSERT INTO plans (id, owner, owner_name, source, environment, state, created_at, summary_json,
                                selection_json, leased_to, leased_until)
             VALUES ($1, $2, $3, $4, $5, 'planned', $6, $7, $8, $9, $10)",
        )
        .bind(plan.id)
        .bind(&*plan.owner.id)
        .bind(&plan.owner.name)
        .bind(plan.sources.join(","))
        .bind(plan.environment)
        .bind(now_ms())
        .bind(to_json(plan.summary))
        .bind(to_json(selection))
        .bind(COLLECTOR)
        .bind(plan.leased_until);
        write.change(insert).await?;
        write.add_plan_event(plan.id, "planned", None, Some(&plan.owner.name)).await?;
        write.commit().await
    }

    /// It runs from the start. Of several calls with one id, only the first stores anything.
    pub async fn add_cancelling_plan(&self, plan: NewPlan<'_>, items: &[NewItem]) -> Result<()> {
        let mut write = self.write().await?;
        let insert = query(
            "INSERT INTO plans (id, owner, owner_name, source, environment, state, created_at, summary_json, cancels)
             VALUES ($1, $2, $3, $4, $5, 'planned', $6, $7, 1) ON CONFLICT DO NOTHING",
        );
        let insert = insert.bind(plan.id).bind(&*plan.owner.id).bind(&plan.owner.name).bind(plan.sources.join(","));
        if write.change(insert.bind(plan.environment).bind(now_ms()).bind(to_json(plan.summary))).await? {
            write.add_plan_items(plan.id, items).await?;
            write.move_plan(plan.id, PlanState::Planned, PlanState::Running, Some(&plan.owner.name)).await?;
        }
        write.commit().await
    }

    pub async fn latest_plan_like(&self, id_prefix: &str) -> Result<Option<StoredPlan>> {
        let select = query_as("SELECT * FROM plans WHERE id LIKE $1 || '%' ORDER BY created_at DESC LIMIT 1");
        Ok(select.bind(id_prefix).fetch_optional(&self.pool).await?)
    }

    /// Gives a plan its runs, in the order of sending, once all are collected.
    pub async fn fill_plan(&self, id: &str, summary: &PlanSummary, items: &[NewItem]) -> Result<()> {
        let mut write = self.write().await?;
        let update = query("UPDATE plans SET summary_json = $1, leased_to = '', leased_until = 0 WHERE id = $2");
        write.change(update.bind(to_json(summary)).bind(id)).await?;
        write.add_plan_items(id, items).await?;
        write.commit().await
    }

    pub async fn plan(&self, id: &str) -> Result<Option<StoredPlan>> {
        Ok(query_as("SELECT * FROM plans WHERE id = $1").bind(id).fetch_optional(&self.pool).await?)
    }

    /// Those that are running, or are stopped with runs left and can be resumed. Newest first. With `environment`,
    /// only those that have runs in it.
    pub async fn active_plans(&self, owner: &str, environment: Option<&str>) -> Result<Vec<StoredPlan>> {
        let select = query_as(
            "SELECT * FROM plans WHERE owner = $1 AND ($2 = '' OR EXISTS
                 (SELECT 1 FROM plan_items WHERE plan_id = plans.id AND LOWER(plan_items.environment) = LOWER($2))) AND (
                 state = 'running' OR state = 'stopped' AND (started_at IS NOT NULL OR created_at >= $3)
                 AND EXISTS (SELECT 1 FROM plan_items WHERE plan_id = plans.id AND state = 'pending'))
             ORDER BY created_at DESC, id",
        );
        let select = select.bind(owner).bind(environment.unwrap_or_default()).bind(now_ms() - LIFETIME_MS);
        Ok(select.fetch_all(&self.pool).await?)
    }

    /// Running plans that no replica is working on, except those that wait for a person or for their next look.
    pub async fn unattended_plans(&self) -> Result<Vec<StoredPlan>> {
        let select = query_as(
            "SELECT * FROM plans WHERE state = 'running' AND leased_until < $1 AND (
                 releases_while_stopped > 0
                 OR NOT EXISTS (SELECT 1 FROM plan_items WHERE plan_id = plans.id AND state = 'pending')
                 OR EXISTS (SELECT 1 FROM plan_items item
                            LEFT JOIN plan_groups g ON g.plan_id = item.plan_id AND g.id = item.group_id
                            WHERE item.plan_id = plans.id AND item.state = 'pending'
                            AND (COALESCE(g.state, '') NOT IN ('trialFailed', 'trialSlow', 'doubted')
                                 OR g.state = 'trialSlow' AND plans.look_at < $1)))",
        );
        Ok(select.bind(now_ms()).fetch_all(&self.pool).await?)
    }

    /// Changes the state and notes who did it. False if the state was no longer `from`.
    pub async fn move_plan(&self, id: &str, from: PlanState, to: PlanState, by: Option<&str>) -> Result<bool> {
        let mut write = self.write().await?;
        let moved = write.move_plan(id, from, to, by).await?;
        write.commit().await.map(|()| moved)
    }

    /// Stops a plan that has sent its released groups, unless more were released or it was resumed since it was read.
    pub async fn stop_plan_again(&self, plan: &StoredPlan) -> Result<()> {
        let mut write = self.write().await?;
        let is_unchanged = query("UPDATE plans SET state = state WHERE id = $1 AND releases_while_stopped = $2");
        if write.change(is_unchanged.bind(&plan.id).bind(plan.releases_while_stopped)).await? {
            write.move_plan(&plan.id, PlanState::Running, PlanState::Stopped, None).await?;
        }
        write.commit().await
    }

    /// Takes, renews or (with `until` 0) gives up the lease. False if another worker has it.
    pub async fn lease_plan(&self, id: &str, worker: &str, until: i64) -> Result<bool> {
        let update = query(
            "UPDATE plans SET leased_to = $1, leased_until = $2 WHERE id = $3 AND (leased_to = $1 OR leased_until < $4)",
        );
        self.change(update.bind(worker).bind(until).bind(id).bind(now_ms())).await
    }

    /// Says when the plan may send next, and what it is waiting for.
    pub async fn pace_plan(&self, id: &str, next_send_at: i64, waiting: Option<&Error>) -> Result<()> {
        let (why, code) = waiting.map(|error| (error.message.clone(), name_of(error.problem.code))).unzip();
        let update = query("UPDATE plans SET next_send_at = $1, waiting = $2, waiting_code = $3 WHERE id = $4");
        self.change(update.bind(next_send_at).bind(why).bind(code).bind(id)).await.map(drop)
    }

    /// For a plan that has only held runs left, and so no other reason to wait.
    pub async fn look_at_plan_again(&self, id: &str, time: i64) -> Result<()> {
        let update = query("UPDATE plans SET look_at = $1, waiting = NULL, waiting_code = NULL WHERE id = $2");
        self.change(update.bind(time).bind(id)).await.map(drop)
    }

    pub async fn remove_unstarted_plans_before(&self, time: i64) -> Result<()> {
        self.change(query("DELETE FROM plans WHERE started_at IS NULL AND created_at < $1").bind(time)).await.map(drop)
    }
}

impl Write {
    async fn move_plan(&mut self, id: &str, from: PlanState, to: PlanState, by: Option<&str>) -> Result<bool> {
        // A pause outlasts a stop, and so must its reason.
        let update = query(
            "UPDATE plans SET state = $1, releases_while_stopped = 0,
                 waiting = CASE WHEN next_send_at > $4 THEN waiting END,
                 waiting_code = CASE WHEN next_send_at > $4 THEN waiting_code END
             WHERE id = $2 AND state = $3",
        );
        if !self.change(update.bind(name_of(to)).bind(id).bind(name_of(from)).bind(now_ms())).await? {
            return Ok(false);
        }
        let (what, consequence) = match to {
            PlanState::Running => {
                let note = query("UPDATE plans SET started_at = $2 WHERE id = $1 AND started_at IS NULL");
                ("started".to_owned(), note.bind(id).bind(now_ms()))
            }
            // A later release must not set these going too.
            _ => (
                name_of(to),
                query("UPDATE plan_groups SET state = 'open' WHERE plan_id = $1 AND state = 'released'").bind(id),
            ),
        };
        self.change(consequence).await?;
        self.add_plan_event(id, &what, None, by).await.map(|()| true)
    }
}
