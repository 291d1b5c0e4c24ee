//! Listing and summing the orders that somebody may see.

use flowdesk_shared::orders::{CostCenter, OrderScope, OrderStatus};

use super::catalog::approved_by;
use super::catalog::cost_center;
use super::orders::StoredOrder;
use super::search_text::contains;
use crate::platform::store::build::{Cond, Desc, Expr, ExprTrait, built, col, select};
use crate::platform::store::{Named, Store, name_of};
use crate::support::error::Result;

#[derive(Clone, Copy)]
pub struct Viewer<'a> {
    pub id: &'a str,
    /// How lists of approvers name them.
    pub approver_names: &'a [String],
}

#[derive(Default)]
pub struct OrderFilter<'a> {
    /// Without one, everything is seen, owned and open to decision.
    pub viewer: Option<Viewer<'a>>,
    pub scope: Option<OrderScope>,
    pub status: Option<OrderStatus>,
    pub cost_center: Option<String>,
    pub since: Option<i64>,
    pub until: Option<i64>,
    pub words: Vec<String>,
}

#[derive(sqlx::FromRow)]
pub struct OrderSum {
    pub currency: String,
    pub status: Named<OrderStatus>,
    pub orders: i64,
    pub cents: i64,
}

impl Store {
    /// Newest first.
    pub async fn orders_before(
        &self,
        selection: &OrderFilter<'_>,
        before: i64,
        limit: usize,
    ) -> Result<Vec<StoredOrder>> {
        let mut orders = select("*", "orders", selection.condition().add(col("id").lt(before)));
        self.rows(built(orders.order_by("id", Desc).limit(limit as u64))).await
    }

    /// One for each currency and status, that of the newest order first.
    pub async fn order_sums(&self, selection: &OrderFilter<'_>) -> Result<Vec<OrderSum>> {
        let columns = "currency, status, COUNT(*) AS orders, CAST(SUM(total_cents) AS BIGINT) AS cents";
        let mut sums = select(columns, "orders", selection.condition());
        self.rows(built(sums.group_by_columns(["currency", "status"]).order_by_expr(col("id").max(), Desc))).await
    }

    /// Under each name that they had in an order, the last charged first.
    pub async fn charged_cost_centers(&self, viewer: Option<Viewer<'_>>) -> Result<Vec<CostCenter>> {
        let condition = OrderFilter { viewer, ..OrderFilter::default() }.condition();
        let mut charged = select("cost_center, cost_center_name", "orders", condition);
        charged.group_by_columns(["cost_center", "cost_center_name"]).order_by_expr(col("id").max(), Desc);
        Ok(self.rows(built(&charged)).await?.into_iter().map(cost_center).collect())
    }
}

impl OrderFilter<'_> {
    fn condition(&self) -> Cond {
        let waiting = (self.scope == Some(OrderScope::ToApprove)).then_some(OrderStatus::PendingApproval);
        let has_status = |status| col("status").eq(name_of(status));
        contains(&self.words)
            .add_option(self.viewer.map(|viewer| viewer.sees(self.scope)))
            .add_option(self.status.map(has_status))
            .add_option(waiting.map(has_status))
            .add_option(self.cost_center.as_ref().map(|id| col("cost_center").eq(id)))
            .add_option(self.since.map(|since| col("placed_at").gte(since)))
            .add_option(self.until.map(|until| col("placed_at").lt(until)))
    }
}

impl Viewer<'_> {
    fn sees(self, scope: Option<OrderScope>) -> Expr {
        let approves = col("cost_center").in_subquery(approved_by(self.approver_names));
        match scope {
            Some(OrderScope::Mine) => col("owner").eq(self.id),
            Some(OrderScope::ToApprove) => col("owner").ne(self.id).and(approves),
            None => col("owner").eq(self.id).or(col("decided_by").eq(self.id)).or(approves),
        }
    }
}
