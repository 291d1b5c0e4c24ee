//! Listing and summing the orders that somebody may see.

use flowdesk_shared::orders::{OrderScope, OrderStatus};

use super::catalog::approved_by;
use super::orders::{StoredOrder, center_id};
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
    /// Today's id.
    pub cost_center: Option<String>,
    /// As it was when the order was placed.
    pub cost_center_name: Option<String>,
    pub since: Option<i64>,
    pub until: Option<i64>,
    pub words: Vec<String>,
}

#[derive(sqlx::FromRow)]
pub struct OrderSum {
    pub currency: String,
    pub status: Named<OrderStatus>,
    pub cost_center: String,
    pub cost_center_name: String,
    pub orders: i64,
    pub cents: i64,
}

/// A cost centre as orders name it, and as it is today.
#[derive(sqlx::FromRow)]
pub struct Charged {
    pub cost_center: String,
    pub cost_center_name: String,
    pub todays_id: String,
    /// `None` if it has been removed.
    pub todays_name: Option<String>,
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

    /// One for each currency, status and cost centre, that of the newest order first.
    pub async fn order_sums(&self, selection: &OrderFilter<'_>) -> Result<Vec<OrderSum>> {
        let columns = "currency, status, cost_center, cost_center_name, COUNT(*) AS orders, CAST(SUM(total_cents) AS BIGINT) AS cents";
        let mut sums = select(columns, "orders", selection.condition());
        sums.group_by_columns(["currency", "status", "cost_center", "cost_center_name"]);
        self.rows(built(sums.order_by_expr(col("id").max(), Desc))).await
    }

    /// Under each id and name that they had in an order, the last charged first.
    pub async fn charged_cost_centers(&self, viewer: Option<Viewer<'_>>) -> Result<Vec<Charged>> {
        let condition = OrderFilter { viewer, ..OrderFilter::default() }.condition();
        let columns = "cost_center, cost_center_name, COALESCE(moved_to, cost_center) AS todays_id,
            (SELECT name FROM cost_centers WHERE cost_centers.id = COALESCE(moved_to, cost_center)) AS todays_name";
        let mut charged = select(columns, "orders", condition);
        charged.group_by_columns(["cost_center", "cost_center_name", "moved_to"]).order_by_expr(col("id").max(), Desc);
        self.rows(built(&charged)).await
    }
}

impl OrderFilter<'_> {
    pub(super) fn condition(&self) -> Cond {
        let waiting = (self.scope == Some(OrderScope::ToApprove)).then_some(OrderStatus::PendingApproval);
        let has_status = |status| col("status").eq(name_of(status));
        contains(&self.words)
            .add_option(self.viewer.map(|viewer| viewer.sees(self.scope)))
            .add_option(self.status.map(has_status))
            .add_option(waiting.map(has_status))
            .add_option(self.cost_center.as_ref().map(|id| center_id().eq(id)))
            .add_option(self.cost_center_name.as_ref().map(|name| col("cost_center_name").eq(name)))
            .add_option(self.since.map(|since| col("placed_at").gte(since)))
            .add_option(self.until.map(|until| col("placed_at").lt(until)))
    }
}

impl Viewer<'_> {
    fn sees(self, scope: Option<OrderScope>) -> Expr {
        let approves = center_id().in_subquery(approved_by(self.approver_names));
        match scope {
            Some(OrderScope::Mine) => col("owner").eq(self.id),
            Some(OrderScope::ToApprove) => col("owner").ne(self.id).and(approves),
            None => col("owner").eq(self.id).or(col("decided_by").eq(self.id)).or(approves),
        }
    }
}
