//! The runs that somebody's active plans have yet to send.

use sqlx::{AssertSqlSafe, query_as};

use super::groups::GroupState;
use crate::platform::store::{Named, Store, placeholders};
use crate::support::error::Result;

/// `$1` is the owner's id. A plan that has never started may expire, so it claims nothing.
const UNSENT: &str = "SELECT item.plan_id, item.run_id, g.state AS group_state
    FROM plans JOIN plan_items item ON item.plan_id = plans.id AND item.state = 'pending'
    LEFT JOIN plan_groups g ON g.plan_id = item.plan_id AND g.id = item.group_id
    WHERE plans.owner = $1 AND plans.state IN ('running', 'stopped') AND started_at IS NOT NULL";

#[derive(sqlx::FromRow)]
pub struct Unsent {
    pub plan_id: String,
    pub run_id: String,
    group_state: Option<Named<GroupState>>,
}

impl Unsent {
    pub fn is_held(&self) -> bool {
        self.group_state.is_some_and(|state| state.0.holds())
    }
}

impl Store {
    pub async fn all_unsent(&self, owner: &str) -> Result<Vec<Unsent>> {
        self.unsent(owner, "1 = 1", &[]).await
    }

    /// The newest plan's first.
    pub async fn unsent_among(&self, owner: &str, run_ids: &[&str]) -> Result<Vec<Unsent>> {
        if run_ids.is_empty() {
            return Ok(Vec::new());
        }
        let condition = format!("item.run_id IN ({}) ORDER BY plans.created_at DESC", placeholders(2, run_ids.len()));
        self.unsent(owner, &condition, run_ids).await
    }

    /// Those of other plans that this one has yet to send too.
    pub async fn unsent_beside(&self, owner: &str, plan_id: &str) -> Result<Vec<Unsent>> {
        let condition = "plans.id <> $2 AND item.run_id IN (SELECT run_id FROM plan_items WHERE plan_id = $2 AND state = 'pending')";
        self.unsent(owner, condition, &[plan_id]).await
    }

    async fn unsent(&self, owner: &str, condition: &str, values: &[&str]) -> Result<Vec<Unsent>> {
        let select = query_as(AssertSqlSafe(format!("{UNSENT} AND {condition}"))).bind(owner);
        Ok(values.iter().fold(select, |select, value| select.bind(*value)).fetch_all(&self.pool).await?)
    }
}
