//! Listing and summing the orders that somebody may see.

use flowdesk_shared::orders::{CostCenter, OrderScope, OrderStatus};

use super::catalog::cost_center;
use super::orders::StoredOrder;
use crate::platform::store::conditions::Conditions;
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
        let mut conditions = selection.conditions();
        conditions.require(format!("id < {before}"));
        self.select("SELECT * FROM orders", conditions, &format!("ORDER BY id DESC LIMIT {limit}")).await
    }

    /// One for each currency and status, that of the newest order first.
    pub async fn order_sums(&self, selection: &OrderFilter<'_>) -> Result<Vec<OrderSum>> {
        let select =
            "SELECT currency, status, COUNT(*) AS orders, CAST(SUM(total_cents) AS BIGINT) AS cents FROM orders";
        self.select(select, selection.conditions(), "GROUP BY currency, status ORDER BY MAX(id) DESC").await
    }

    /// Under each name that they had in an order, the last charged first.
    pub async fn charged_cost_centers(&self, viewer: Option<Viewer<'_>>) -> Result<Vec<CostCenter>> {
        let conditions = OrderFilter { viewer, ..OrderFilter::default() }.conditions();
        let rest = "GROUP BY cost_center, cost_center_name ORDER BY MAX(id) DESC";
        let rows = self.select("SELECT cost_center, cost_center_name FROM orders", conditions, rest).await?;
        Ok(rows.into_iter().map(cost_center).collect())
    }
}

impl OrderFilter<'_> {
    fn conditions(&self) -> Conditions {
        let mut conditions = Conditions::default();
        if let Some(viewer) = self.viewer {
            let seen = viewer.sees(self.scope, &mut conditions);
            conditions.require(seen);
        }
        let waiting = (self.scope == Some(OrderScope::ToApprove)).then_some(OrderStatus::PendingApproval);
        for status in self.status.into_iter().chain(waiting) {
            conditions.require(format!("status = '{}'", name_of(status)));
        }
        if let Some(id) = &self.cost_center {
            let id = conditions.text(id);
            conditions.require(format!("cost_center = {id}"));
        }
        self.since.inspect(|since| conditions.require(format!("placed_at >= {since}")));
        self.until.inspect(|until| conditions.require(format!("placed_at < {until}")));
        conditions.containing(&self.words);
        conditions
    }
}

impl Viewer<'_> {
    fn sees(self, scope: Option<OrderScope>, conditions: &mut Conditions) -> String {
        let user = conditions.text(self.id);
        let mut approves = || match self.approver_names {
            [] => "FALSE".into(),
            names => format!(
                "cost_center IN (SELECT cost_center FROM approvers WHERE approver IN ({}))",
                conditions.texts(names)
            ),
        };
        match scope {
            Some(OrderScope::Mine) => format!("owner = {user}"),
            Some(OrderScope::ToApprove) => format!("owner <> {user} AND {}", approves()),
            None => format!("owner = {user} OR decided_by = {user} OR {}", approves()),
        }
    }
}
