//! The runs in a plan, and the groups that share a trial run.

use flowdesk_shared::plans::{HeldGroup, ItemState};
use serde::{Deserialize, Serialize};
use sqlx::{query, query_as};

use super::{Named, Store, Write, name_of};
use crate::error::Result;
use crate::time::now_ms;

/// Items with their group's state; `$1` is the plan.
macro_rules! items_where {
    ($columns:literal, $rest:literal) => {
        concat!(
            "SELECT ",
            $columns,
            " FROM plan_items item LEFT JOIN plan_groups g ON g.plan_id = item.plan_id AND g.id = item.group_id
              WHERE item.plan_id = $1 ",
            $rest
        )
    };
    ($rest:literal) => {
        items_where!("item.*, g.state AS group_state, g.trial_position", $rest)
    };
}

#[derive(Clone, Debug)]
pub struct NewItem {
    pub flow_id: String,
    pub flow_name: String,
    pub run_id: String,
    pub started: jiff::Timestamp,
    /// `None` until the run's cause has been read.
    pub group: Option<Group>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Group {
    pub id: String,
    pub flow_name: String,
    pub cause: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum GroupState {
    Untried,
    OnTrial,
    /// The trial succeeded, or the user released the group.
    Open,
    TrialFailed,
    TrialSlow,
}

#[derive(Clone, Debug, sqlx::FromRow)]
pub struct Item {
    pub position: i64,
    pub flow_id: String,
    pub flow_name: String,
    pub run_id: String,
    pub started: Named<jiff::Timestamp>,
    pub group_id: Option<String>,
    state: Named<ItemState>,
    pub new_run_id: Option<String>,
    pub result: Option<String>,
    pub detail: Option<String>,
    pub at: Option<i64>,
    group_state: Option<Named<GroupState>>,
    trial_position: Option<i64>,
}

impl Item {
    pub fn state(&self) -> ItemState {
        shown_state(self.state, self.group_state)
    }

    pub fn is_awaited_trial(&self) -> bool {
        self.trial_position == Some(self.position) && self.group_state == Some(Named(GroupState::OnTrial))
    }
}

/// An item is held through its group, so that releasing it is one update.
fn shown_state(item: Named<ItemState>, group: Option<Named<GroupState>>) -> ItemState {
    match (item.0, group.map(|state| state.0)) {
        (ItemState::Pending, Some(GroupState::TrialFailed | GroupState::TrialSlow)) => ItemState::Held,
        (state, _) => state,
    }
}

/// How many items have one state and result.
pub struct Tally {
    pub state: ItemState,
    pub result: Option<String>,
    pub count: u32,
}

impl Store {
    pub async fn plan_tallies(&self, plan_id: &str) -> Result<Vec<Tally>> {
        let select = query_as::<_, (_, _, _, i64)>(items_where!(
            "item.state, g.state, item.result, COUNT(*)",
            "GROUP BY item.state, g.state, item.result"
        ));
        let rows = select.bind(plan_id).fetch_all(&self.pool).await?.into_iter();
        Ok(rows
            .map(|(item, group, result, count)| Tally { state: shown_state(item, group), result, count: count as u32 })
            .collect())
    }

    pub async fn plan_items_after(&self, plan_id: &str, after: i64, limit: usize) -> Result<Vec<Item>> {
        let select = query_as(items_where!("AND position > $2 ORDER BY position LIMIT $3"));
        Ok(select.bind(plan_id).bind(after).bind(limit as i64).fetch_all(&self.pool).await?)
    }

    /// The oldest items that wait for no trial: those free to be sent, and those with no group yet.
    pub async fn next_plan_items(&self, plan_id: &str, limit: usize) -> Result<Vec<Item>> {
        let select = query_as(items_where!(
            "AND item.state = 'pending' AND COALESCE(g.state, 'untried') IN ('untried', 'open') ORDER BY position LIMIT $2"
        ));
        Ok(select.bind(plan_id).bind(limit as i64).fetch_all(&self.pool).await?)
    }

    /// Items that were sent and whose new run has not been seen to end.
    pub async fn unfinished_plan_items(&self, plan_id: &str) -> Result<Vec<Item>> {
        let select =
            query_as(items_where!("AND item.state IN ('accepted', 'unknown') AND result IS NULL ORDER BY position"));
        Ok(select.bind(plan_id).fetch_all(&self.pool).await?)
    }

    /// The largest first.
    pub async fn held_groups(&self, plan_id: &str, limit: usize) -> Result<Vec<HeldGroup>> {
        let select = query_as::<_, (_, _, _, Named<GroupState>, i64)>(items_where!(
            "g.id, g.flow_name, g.cause, g.state, COUNT(*)",
            "AND item.state = 'pending' AND g.state IN ('trialFailed', 'trialSlow')
             GROUP BY g.id, g.flow_name, g.cause, g.state ORDER BY COUNT(*) DESC, g.id LIMIT $2"
        ));
        let rows = select.bind(plan_id).bind(limit as i64).fetch_all(&self.pool).await?.into_iter();
        let group = |(id, flow, cause, state, count)| HeldGroup {
            id,
            flow,
            cause,
            count: count as u32,
            trial_failed: state == Named(GroupState::TrialFailed),
            trial_cause: None,
        };
        Ok(rows.map(group).collect())
    }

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

    /// Records what became of a pending item. If it went out as its group's first, it is the trial.
    pub async fn record_plan_item(
        &self,
        plan_id: &str,
        item: &Item,
        state: ItemState,
        new_run_id: Option<&str>,
        detail: Option<&str>,
    ) -> Result<()> {
        let mut write = self.write().await?;
        let update = query(
            "UPDATE plan_items SET state = $1, new_run_id = $2, detail = $3, at = $4
             WHERE plan_id = $5 AND position = $6 AND state = 'pending'",
        );
        let update = update.bind(name_of(state)).bind(new_run_id).bind(detail).bind(now_ms());
        if write.change(update.bind(plan_id).bind(item.position)).await? && state != ItemState::Refused {
            let trial = query(
                "UPDATE plan_groups SET state = 'onTrial', trial_position = $1
                 WHERE plan_id = $2 AND id = $3 AND state = 'untried'",
            );
            write.change(trial.bind(item.position).bind(plan_id).bind(&item.group_id)).await?;
        }
        write.commit().await
    }

    /// Pending items that this plan did send, by a process that died before it could say so.
    pub async fn unrecorded_plan_items(&self, plan_id: &str) -> Result<Vec<Item>> {
        let select = query_as(items_where!(
            "AND item.state = 'pending' AND EXISTS (SELECT 1 FROM resubmissions sent WHERE sent.plan_id = $1
             AND sent.run_id = item.run_id AND sent.state <> 'refused' AND sent.claimed_until < $2)"
        ));
        Ok(select.bind(plan_id).bind(now_ms()).fetch_all(&self.pool).await?)
    }

    /// Records an item's new run and, if that has ended, its status. A result also ends the
    /// group's trial, with `verdict`, in the same commit: nothing looks at the item again.
    pub async fn record_new_run(
        &self,
        plan_id: &str,
        item: &Item,
        new_run_id: &str,
        result: Option<(&str, GroupState)>,
    ) -> Result<()> {
        let mut write = self.write().await?;
        let update = query(
            "UPDATE plan_items SET state = 'accepted', new_run_id = $1, result = $2, detail = NULL
             WHERE plan_id = $3 AND position = $4 AND result IS NULL",
        );
        let status = result.map(|(status, _)| status);
        write.change(update.bind(new_run_id).bind(status).bind(plan_id).bind(item.position)).await?;
        if let Some((_, verdict)) = result {
            write.change(end_trial(plan_id, item, verdict)).await?;
        }
        write.commit().await
    }

    pub async fn give_up_on_trial(&self, plan_id: &str, item: &Item) -> Result<()> {
        self.change(end_trial(plan_id, item, GroupState::TrialSlow)).await.map(drop)
    }

    /// Opens one held group, or all. False if none was held.
    pub async fn release_groups(&self, plan_id: &str, group_id: Option<&str>, by: &str) -> Result<bool> {
        let mut write = self.write().await?;
        let update = query(
            "UPDATE plan_groups SET state = 'open'
             WHERE plan_id = $1 AND id = COALESCE($2, id) AND state IN ('trialFailed', 'trialSlow')",
        );
        if !write.change(update.bind(plan_id).bind(group_id)).await? {
            return Ok(false);
        }
        write.add_plan_event(plan_id, "released", Some(by)).await?;
        write.commit().await.map(|()| true)
    }
}

fn end_trial(plan_id: &str, item: &Item, verdict: GroupState) -> super::Statement<'static> {
    query("UPDATE plan_groups SET state = $1 WHERE plan_id = $2 AND id = $3 AND trial_position = $4 AND state = 'onTrial'")
        .bind(name_of(verdict))
        .bind(plan_id)
        .bind(&item.group_id)
        .bind(item.position)
}

impl Write {
    pub(super) async fn add_plan_items(&mut self, plan_id: &str, items: &[NewItem]) -> Result<()> {
        let groups: Vec<_> = items.iter().filter_map(|item| item.group.clone()).collect();
        self.add_groups(plan_id, &groups).await?;
        let columns = ["plan_id", "position", "flow_id", "flow_name", "run_id", "started", "group_id", "state"];
        self.insert_all("plan_items", &columns, items, |row, position, item| {
            row.bind(plan_id)
                .bind(position)
                .bind(&item.flow_id)
                .bind(&item.flow_name)
                .bind(&item.run_id)
                .bind(item.started.to_string())
                .bind(item.group.as_ref().map(|group| group.id.clone()))
                .bind("pending")
        })
        .await
    }

    /// A group that exists stays as it is.
    async fn add_groups(&mut self, plan_id: &str, groups: &[Group]) -> Result<()> {
        let columns = ["plan_id", "id", "flow_name", "cause", "state"];
        self.insert_all("plan_groups", &columns, groups, |row, _, group| {
            row.bind(plan_id).bind(&group.id).bind(&group.flow_name).bind(&group.cause).bind("untried")
        })
        .await
    }
}
