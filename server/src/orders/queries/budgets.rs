//! What has been spent of cost centres' budgets.

use std::collections::HashMap;

use flowdesk_shared::orders::{BudgetPeriod, OrderStatus};

use super::catalog::CostCenterRule;
use super::orders::center_id;
use crate::orders::budget::period_start;
use crate::platform::store::build::{Cond, ExprTrait, all, any, built, col, select};
use crate::platform::store::{Statement, Store, Write, name_of};
use crate::support::error::Result;

impl Store {
    /// By id, for those of the cost centres that have a budget.
    pub async fn budgets_left(&self, rules: &[CostCenterRule], currency: &str) -> Result<HashMap<String, i64>> {
        let mut left: HashMap<_, _> =
            rules.iter().filter_map(|rule| Some((rule.id.clone(), rule.budget?.cents))).collect();
        if !left.is_empty() {
            for (id, spent) in self.rows::<(String, i64)>(spending(rules, currency)).await? {
                left.entry(id).and_modify(|left| *left -= spent);
            }
        }
        Ok(left)
    }
}

impl Write {
    pub async fn budget_left(&mut self, rule: &CostCenterRule, currency: &str) -> Result<Option<i64>> {
        let Some(budget) = rule.budget else { return Ok(None) };
        let spent = self.rows::<(String, i64)>(spending(std::slice::from_ref(rule), currency)).await?;
        Ok(Some(budget.cents - spent.first().map_or(0, |(_, cents)| *cents)))
    }
}

fn spending<'q>(rules: &[CostCenterRule], currency: &str) -> Statement<'q> {
    let in_period = |period| {
        let having = rules.iter().filter(|rule| rule.budget.is_some_and(|budget| budget.period == period));
        let ids: Vec<_> = having.map(|rule| &rule.id).collect();
        (!ids.is_empty()).then(|| center_id().is_in(ids).and(col("placed_at").gte(period_start(period))))
    };
    let periods = [BudgetPeriod::Month, BudgetPeriod::Quarter, BudgetPeriod::Year].map(in_period);
    let counts = all![
        periods.into_iter().fold(any![], Cond::add_option),
        col("status").is_in(OrderStatus::SPENT.map(name_of)),
        col("currency").eq(currency)
    ];
    let mut sums = select("COALESCE(moved_to, cost_center), CAST(SUM(total_cents) AS BIGINT)", "orders", counts);
    built(sums.add_group_by([center_id()]))
}
