//! The groups of a plan: the runs of one flow with one cause, which share a trial run.

use flowdesk_shared::plans::ItemState;
use flowdesk_shared::problem::Code;
use serde::{Deserialize, Serialize};
use sqlx::{query, query_as};

use crate::platform::store::name_of;
use crate::platform::store::{Named, Store, Write};
use crate::support::error::Result;
use crate::support::time::now_ms;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Group {
    pub id: String,
    pub flow_name: String,
    pub cause: String,
    /// Why their work may be done already. Such a group is held from the start.
    pub doubt: Option<Code>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum GroupState {
    Untried,
    OnTrial,
    /// The trial succeeded, or the group was released before the plan's last stop.
    Open,
    Released,
    TrialFailed,
    TrialSlow,
    Doubted,
    Discarded,
}

impl GroupState {
    pub fn holds(self) -> bool {
        matches!(self, Self::TrialFailed | Self::TrialSlow | Self::Doubted)
    }
}

#[derive(Debug, sqlx::FromRow)]
pub struct Held {
    pub id: String,
    pub source: String,
    pub environment: String,
    pub flow_id: String,
    pub flow_name: String,
    pub cause: String,
    pub state: Named<GroupState>,
    pub doubt: Option<Named<Code>>,
    pub trial_run_id: Option<String>,
    pub trial_state: Option<Named<ItemState>>,
    pub count: i64,
}

impl Store {
    /// The largest first.
    pub async fn held_groups(&self, plan_id: &str, limit: usize) -> Result<Vec<Held>> {
        let select = query_as(
            "SELECT g.id, item.source, item.environment, item.flow_id, g.flow_name, g.cause, g.state, g.doubt,
                    trial.new_run_id AS trial_run_id, trial.state AS trial_state, COUNT(*) AS count
             FROM plan_items item JOIN plan_groups g ON g.plan_id = item.plan_id AND g.id = item.group_id
             LEFT JOIN plan_items trial ON trial.plan_id = g.plan_id AND trial.position = g.trial_position
             WHERE item.plan_id = $1 AND item.state = 'pending' AND g.state IN ('trialFailed', 'trialSlow', 'doubted')
             GROUP BY g.id, item.source, item.environment, item.flow_id, g.flow_name, g.cause, g.state, g.doubt,
                 trial.new_run_id, trial.state
             ORDER BY COUNT(*) DESC, g.id LIMIT $2",
        );
        Ok(select.bind(plan_id).bind(limit as i64).fetch_all(&self.pool).await?)
    }

    /// The runs that are held or were left out after a trial from `since` on, each with that trial's run, which failed.
    pub async fn runs_after_trials(&self, since: i64) -> Result<Vec<(String, String)>> {
        let select = query_as(
            "SELECT item.run_id, trial.new_run_id FROM plan_groups g
             JOIN plan_items trial ON trial.plan_id = g.plan_id AND trial.position = g.trial_position
             JOIN plan_items item ON item.plan_id = g.plan_id AND item.group_id = g.id
             WHERE trial.result <> 'Succeeded' AND trial.at >= $1
                 AND (item.code = 'discarded' OR item.state = 'pending' AND g.state = 'trialFailed')
             ORDER BY trial.at",
        );
        Ok(select.bind(since).fetch_all(&self.pool).await?)
    }

    /// Gives items, by position, the groups that were not known when the plan was made.
    pub async fn group_plan_items(&self, plan_id: &str, groups: &[(i64, Group)]) -> Result<()> {
        let mut write = self.write().await?;
        for (position, group) in groups {
            write.add_groups(plan_id, std::slice::from_ref(group)).await?;
            let update =
                query("UPDATE plan_items SET group_id = $1 WHERE plan_id = $2 AND position = $3 AND group_id IS NULL");
            write.change(update.bind(&group.id).bind(plan_id).bind(position)).await?;
        }
        write.commit().await
    }

    /// Moves an item into a group with a doubt, and holds that even if it was released for its earlier items.
    pub async fn hold_plan_item(&self, plan_id: &str, position: i64, group: &Group) -> Result<()> {
        let mut write = self.write().await?;
        write.add_groups(plan_id, std::slice::from_ref(group)).await?;
        let hold = query("UPDATE plan_groups SET state = 'doubted' WHERE plan_id = $1 AND id = $2");
        write.change(hold.bind(plan_id).bind(&group.id)).await?;
        let update = query("UPDATE plan_items SET group_id = $1 WHERE plan_id = $2 AND position = $3");
        write.change(update.bind(&group.id).bind(plan_id).bind(position)).await?;
        write.commit().await
    }

    /// Opens one held group, or all. A stopped plan runs again, for these alone. False if none was held.
    pub async fn release_groups(&self, plan_id: &str, group_id: Option<&str>, by: &str) -> Result<bool> {
        let mut write = self.write().await?;
        let resume = query(
            "UPDATE plans SET state = 'running', releases_while_stopped =
                 CASE WHEN state = 'stopped' OR releases_while_stopped > 0 THEN releases_while_stopped + 1 ELSE 0 END
             WHERE id = $1 AND state IN ('running', 'stopped')",
        );
        write.change(resume.bind(plan_id)).await?;
        if !write.end_hold(plan_id, group_id, "released").await? {
            return Ok(false);
        }
        write.add_plan_event(plan_id, "released", group_id, Some(by)).await?;
        write.commit().await.map(|()| true)
    }

    /// Refuses a held group's runs. False if it was not held.
    pub async fn discard_group(&self, plan_id: &str, group_id: &str, why: &str, by: &str) -> Result<bool> {
        let mut write = self.write().await?;
        if !write.end_hold(plan_id, Some(group_id), "discarded").await? {
            return Ok(false);
        }
        let refuse = query(
            "UPDATE plan_items SET state = 'refused', code = 'discarded', detail = $1, at = $2
             WHERE plan_id = $3 AND group_id = $4 AND state = 'pending'",
        );
        write.change(refuse.bind(why).bind(now_ms()).bind(plan_id).bind(group_id)).await?;
        write.add_plan_event(plan_id, "leftOut", Some(group_id), Some(by)).await?;
        write.commit().await.map(|()| true)
    }
}

impl Write {
    /// A group that exists stays as it is.
    pub async fn add_groups(&mut self, plan_id: &str, groups: &[Group]) -> Result<()> {
        let columns = ["plan_id", "id", "flow_name", "cause", "state", "doubt"];
        self.insert_all("plan_groups", &columns, groups, |row, _, group| {
            let state = if group.doubt.is_some() { GroupState::Doubted } else { GroupState::Untried };
            let row = row.bind(plan_id).bind(&group.id).bind(&group.flow_name).bind(&group.cause);
            row.bind(name_of(state)).bind(group.doubt.map(name_of))
        })
        .await
    }

    async fn end_hold(&mut self, plan_id: &str, group_id: Option<&str>, state: &str) -> Result<bool> {
        let update = query(
            "UPDATE plan_groups SET state = $3
             WHERE plan_id = $1 AND id = COALESCE($2, id) AND state IN ('trialFailed', 'trialSlow', 'doubted')",
        );
        self.change(update.bind(plan_id).bind(group_id).bind(state)).await
    }
}
