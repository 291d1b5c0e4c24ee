//! The runs in a plan.

use flowdesk_shared::plans::ItemState;
use flowdesk_shared::problem::Code;
use flowdesk_shared::runs::Status;
use sqlx::{query, query_as};

use super::groups::{Group, GroupState};
use crate::platform::store::build::{ExprTrait, col, filled, sql};
use crate::platform::store::{Named, Store, Write, name_of};
use crate::support::error::{Error, Result};
use crate::support::time::now_ms;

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
        items_where!("item.*, g.state AS group_state, g.trial_position, g.doubt", $rest)
    };
}

#[derive(Clone, Debug)]
pub struct NewItem {
    pub source: &'static str,
    pub environment: String,
    pub flow_id: String,
    pub flow_name: String,
    pub run_id: String,
    pub started: jiff::Timestamp,
    /// `None` until the run's cause has been read.
    pub group: Option<Group>,
}

#[derive(Clone, Debug, sqlx::FromRow)]
pub struct Item {
    pub position: i64,
    pub source: String,
    pub environment: String,
    pub flow_id: String,
    pub flow_name: String,
    pub run_id: String,
    pub started: Named<jiff::Timestamp>,
    pub group_id: Option<String>,
    state: Named<ItemState>,
    pub new_run_id: Option<String>,
    pub result: Option<String>,
    pub detail: Option<String>,
    pub code: Option<Named<Code>>,
    pub at: Option<i64>,
    group_state: Option<Named<GroupState>>,
    trial_position: Option<i64>,
    /// That of its group, which is sent only once a person has released it.
    pub doubt: Option<Named<Code>>,
}

impl Item {
    /// Tells its flow from all others. A solution's flow can have one id in several environments.
    pub fn flow_key(&self) -> String {
        format!("{} {}", self.environment, self.flow_id)
    }

    pub fn state(&self) -> ItemState {
        shown_state(self.state, self.group_state)
    }

    pub fn is_discarded(&self) -> bool {
        self.group_state == Some(Named(GroupState::Discarded))
    }

    pub fn is_awaited_trial(&self) -> bool {
        self.trial_position == Some(self.position) && self.group_state == Some(Named(GroupState::OnTrial))
    }
}

/// An item is held through its group, so that releasing it is one update.
fn shown_state(item: Named<ItemState>, group: Option<Named<GroupState>>) -> ItemState {
    match item.0 {
        ItemState::Pending if group.is_some_and(|state| state.0.holds()) => ItemState::Held,
        state => state,
    }
}

/// How many items have one state and result.
pub struct Tally {
    pub state: ItemState,
    pub result: Option<String>,
    pub code: Option<Code>,
    pub count: u32,
}

impl Store {
    pub async fn plan_tallies(&self, plan_id: &str) -> Result<Vec<Tally>> {
        let select = query_as::<_, (_, _, _, Option<Named<Code>>, i64)>(items_where!(
            "item.state, g.state, item.result, item.code, COUNT(*)",
            "GROUP BY item.state, g.state, item.result, item.code"
        ));
        let rows = select.bind(plan_id).fetch_all(&self.pool).await?.into_iter();
        Ok(rows
            .map(|(item, group, result, code, count)| Tally {
                state: shown_state(item, group),
                result,
                code: code.map(|code| code.0),
                count: count as u32,
            })
            .collect())
    }

    pub async fn plan_items_after(&self, plan_id: &str, after: i64, limit: usize) -> Result<Vec<Item>> {
        let select = query_as(items_where!("AND position > $2 ORDER BY position LIMIT $3"));
        Ok(select.bind(plan_id).bind(after).bind(limit as i64).fetch_all(&self.pool).await?)
    }

    /// The oldest item that is not held and waits for no trial. `busy_flows` are flow keys to pass over.
    pub async fn next_plan_item(
        &self,
        plan_id: &str,
        only_released: bool,
        busy_flows: &[&str],
    ) -> Result<Option<Item>> {
        use GroupState::{Discarded, Open, Released, Untried};
        let states = if only_released { &[Released][..] } else { &[Untried, Open, Released, Discarded] };
        let may_go = col("g.state").if_null(name_of(Untried)).is_in(states.iter().map(name_of));
        let is_free = sql("environment || ' ' || flow_id", []).is_not_in(busy_flows.to_vec());
        let next = items_where!("AND item.state = 'pending' AND $2 AND $3 ORDER BY position LIMIT 1");
        Ok(self.rows(filled(next, [plan_id.into(), may_go, is_free])).await?.pop())
    }

    /// The oldest items of this one's flow whose cause has not been read.
    pub async fn ungrouped_plan_items(&self, plan_id: &str, like: &Item, limit: usize) -> Result<Vec<Item>> {
        let select = query_as(items_where!(
            "AND item.state = 'pending' AND environment = $2 AND flow_id = $3 AND group_id IS NULL
             ORDER BY position LIMIT $4"
        ));
        Ok(select
            .bind(plan_id)
            .bind(&like.environment)
            .bind(&like.flow_id)
            .bind(limit as i64)
            .fetch_all(&self.pool)
            .await?)
    }

    pub async fn waiting_plan_items(&self, plan_id: &str, only_held: bool) -> Result<Vec<Item>> {
        let select = query_as(items_where!(
            "AND item.state = 'pending' AND ($2 = 0 OR g.state IN ('trialFailed', 'trialSlow', 'doubted'))
             ORDER BY source, environment, position"
        ));
        Ok(select.bind(plan_id).bind(i64::from(only_held)).fetch_all(&self.pool).await?)
    }

    /// Items that were sent and whose new run has not been seen to end.
    pub async fn unfinished_plan_items(&self, plan_id: &str) -> Result<Vec<Item>> {
        let select =
            query_as(items_where!("AND item.state IN ('accepted', 'unknown') AND result IS NULL ORDER BY position"));
        Ok(select.bind(plan_id).fetch_all(&self.pool).await?)
    }

    /// Records what became of a pending item. If it went out as its group's first, it is the trial.
    pub async fn record_plan_item(
        &self,
        plan_id: &str,
        item: &Item,
        state: ItemState,
        new_run_id: Option<&str>,
        why: Option<&Error>,
    ) -> Result<()> {
        let mut write = self.write().await?;
        let update = query(
            "UPDATE plan_items SET state = $1, new_run_id = $2, detail = $3, code = $4, at = $5
             WHERE plan_id = $6 AND position = $7 AND state = 'pending'",
        );
        let (detail, code) = why.map(|why| (&why.message, name_of(why.problem.code))).unzip();
        let update = update.bind(name_of(state)).bind(new_run_id).bind(detail.cloned()).bind(code).bind(now_ms());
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

    /// Records an item's new run and, if that or a cancelled one has ended, its status. A result also ends the
    /// group's trial, in the same commit: nothing looks at the item again.
    pub async fn record_new_run(
        &self,
        plan_id: &str,
        item: &Item,
        new_run_id: Option<&str>,
        result: Option<&Status>,
    ) -> Result<()> {
        let mut write = self.write().await?;
        let update = query(
            "UPDATE plan_items SET state = 'accepted', new_run_id = $1, result = $2, detail = NULL, code = NULL
             WHERE plan_id = $3 AND position = $4 AND result IS NULL",
        );
        let status = result.map(Status::to_string);
        write.change(update.bind(new_run_id).bind(status).bind(plan_id).bind(item.position)).await?;
        if let Some(status) = result {
            let verdict = if *status == Status::Succeeded { GroupState::Open } else { GroupState::TrialFailed };
            write.change(end_trial(plan_id, item, verdict)).await?;
        }
        write.commit().await
    }

    pub async fn give_up_on_trial(&self, plan_id: &str, item: &Item) -> Result<()> {
        self.change(end_trial(plan_id, item, GroupState::TrialSlow)).await.map(drop)
    }
}

/// A slow trial can still end, unless its group has been released or discarded meanwhile.
fn end_trial(plan_id: &str, item: &Item, verdict: GroupState) -> crate::platform::store::Statement<'static> {
    let update = query(
        "UPDATE plan_groups SET state = $1
         WHERE plan_id = $2 AND id = $3 AND trial_position = $4 AND state IN ('onTrial', 'trialSlow')",
    );
    update.bind(name_of(verdict)).bind(plan_id).bind(&item.group_id).bind(item.position)
}

impl Write {
    pub async fn add_plan_items(&mut self, plan_id: &str, items: &[NewItem]) -> Result<()> {
        let groups: Vec<_> = items.iter().filter_map(|item| item.group.clone()).collect();
        self.add_groups(plan_id, &groups).await?;
        let columns = [
            "plan_id",
            "position",
            "source",
            "environment",
            "flow_id",
            "flow_name",
            "run_id",
            "started",
            "group_id",
            "state",
        ];
        self.insert_all("plan_items", &columns, items, |row, position, item| {
            row.bind(plan_id)
                .bind(position)
                .bind(item.source)
                .bind(&item.environment)
                .bind(&item.flow_id)
                .bind(&item.flow_name)
                .bind(&item.run_id)
                .bind(item.started.to_string())
                .bind(item.group.as_ref().map(|group| group.id.clone()))
                .bind("pending")
        })
        .await
    }
}
