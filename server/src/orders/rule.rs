//! Which orders must wait for a decision, and whether anybody can make it.

use std::collections::HashMap;

use flowdesk_shared::Order;
use flowdesk_shared::orders::{CostCenter, OrderStatus};

use super::Orders;
use super::budget::period_start;
use super::currency::Pricing;
use super::view::Rights;
use crate::orders::queries::catalog::CostCenterRule;
use crate::orders::queries::orders::StoredOrder;
use crate::platform::identity::Caller;
use crate::support::error::Result;

/// The total from which an order waits. `None` if all pass.
pub fn waits_from(rule: &CostCenterRule, limits_apply: bool, budget_left: Option<i64>) -> Option<i64> {
    let by_limit = match rule.auto_approve_below {
        Some(limit) => Some(if limits_apply { limit } else { 0 }),
        None => (!rule.approvers.is_empty()).then_some(0),
    };
    by_limit.into_iter().chain(budget_left.map(|left| (left + 1).max(0))).min()
}

impl Orders {
    /// Adds what is left of each budget, and from which total nobody could decide the caller's order.
    pub(super) async fn add_rules(&self, caller: &Caller, centers: &mut [CostCenter], pricing: &Pricing) -> Result<()> {
        let ids: Vec<_> = centers.iter().map(|center| &*center.id).collect();
        let rules = self.store.cost_center_rules(&ids).await?;
        let (left, undecidable) =
            (self.budgets_left(&rules, pricing).await?, self.without_other_approver(caller, &ids).await?);
        for center in centers {
            let Some(rule) = rules.iter().find(|rule| rule.id == center.id) else { continue };
            center.budget_left_cents = left.get(&rule.id).copied();
            center.budget_period = center.budget_left_cents.and(rule.budget).map(|budget| budget.period);
            center.undecidable_from_cents = waits_from(rule, pricing.limits_apply, center.budget_left_cents)
                .filter(|_| undecidable.contains(&rule.id));
        }
        Ok(())
    }

    /// The orders as the caller sees them. Those that wait say what is left of their budget, and if nobody can decide.
    pub(super) async fn show(&self, rights: &Rights<'_>, orders: &[StoredOrder]) -> Result<Vec<Order>> {
        let waits = |order: &StoredOrder| order.status == OrderStatus::PendingApproval;
        let ids: Vec<_> = orders.iter().filter(|order| waits(order)).map(|order| order.center_id().as_str()).collect();
        if ids.is_empty() {
            return Ok(orders.iter().map(|order| rights.show(order)).collect());
        }
        let (rules, pricing) = (self.store.cost_center_rules(&ids).await?, self.pricing().await?);
        let (left, undecidable) =
            (self.budgets_left(&rules, &pricing).await?, self.without_other_approver(rights.caller, &ids).await?);
        let budget_left = |order: &StoredOrder| {
            let budget = rules.iter().find(|rule| rule.id == *order.center_id())?.budget?;
            let counts = order.currency == pricing.currency && order.placed_at >= period_start(budget.period);
            left.get(order.center_id()).copied().filter(|_| waits(order) && counts)
        };
        let show = |order: &StoredOrder| Order {
            undecidable: waits(order) && rights.owns(order) && undecidable.contains(order.center_id()),
            budget_left_cents: budget_left(order),
            ..rights.show(order)
        };
        Ok(orders.iter().map(show).collect())
    }

    async fn budgets_left(&self, rules: &[CostCenterRule], pricing: &Pricing) -> Result<HashMap<String, i64>> {
        self.store.budgets_left(if pricing.limits_apply { rules } else { &[] }, &pricing.currency).await
    }

    /// Those of the cost centres whose approvers, if they have any, are all the caller.
    async fn without_other_approver(&self, caller: &Caller, ids: &[&str]) -> Result<Vec<String>> {
        if caller.is_local() {
            return Ok(Vec::new());
        }
        let decidable = self.store.cost_centers_approved_by_others(ids, &self.approver_names(caller).await?).await?;
        Ok(ids.iter().map(|id| id.to_string()).filter(|id| !decidable.contains(id)).collect())
    }
}
