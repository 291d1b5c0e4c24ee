//! The runs that somebody's active plans have yet to send.

use super::groups::GroupState;
use crate::platform::store::build::{Expr, ExprTrait, col, filled, select};
use crate::platform::store::{Named, Store};
use crate::support::error::Result;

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
        self.unsent(owner, true.into()).await
    }

    pub async fn unsent_among(&self, owner: &str, run_ids: &[&str]) -> Result<Vec<Unsent>> {
        self.unsent(owner, col("item.run_id").is_in(run_ids.to_vec())).await
    }

    /// Those of other plans that this one has yet to send too.
    pub async fn unsent_beside(&self, owner: &str, plan_id: &str) -> Result<Vec<Unsent>> {
        let own = select("run_id", "plan_items", col("plan_id").eq(plan_id).and(col("state").eq("pending")));
        self.unsent(owner, col("plans.id").ne(plan_id).and(col("item.run_id").in_subquery(own))).await
    }

    /// The newest plan's first. A plan that has never started may expire, so it claims nothing.
    async fn unsent(&self, owner: &str, condition: Expr) -> Result<Vec<Unsent>> {
        let unsent = "SELECT item.plan_id, item.run_id, g.state AS group_state
            FROM plans JOIN plan_items item ON item.plan_id = plans.id AND item.state = 'pending'
            LEFT JOIN plan_groups g ON g.plan_id = item.plan_id AND g.id = item.group_id
            WHERE plans.owner = $1 AND plans.state IN ('running', 'stopped') AND started_at IS NOT NULL
                AND plans.cancels = 0 AND $2
            ORDER BY plans.created_at DESC";
        self.rows(filled(unsent, [owner.into(), condition])).await
    }
}
