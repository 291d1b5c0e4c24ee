//! Which orders must wait for a decision, and whether anybody can make it.

use flowdesk_shared::Order;
use flowdesk_shared::orders::{CostCenter, OrderStatus};

use super::Orders;
use crate::orders::queries::catalog::CostCenterRule;
use crate::platform::identity::Caller;
use crate::support::error::Result;

/// The total from which an order waits. `None` if all pass.
pub fn waits_from(rule: &CostCenterRule, limits_apply: bool) -> Option<i64> {
    match rule.auto_approve_below {
        Some(limit) => Some(if limits_apply { limit } else { 0 }),
        None => (!rule.approvers.is_empty()).then_some(0),
    }
}

impl Orders {
    pub(super) async fn mark_undecidable_centers(
        &self,
        caller: &Caller,
        centers: &mut [CostCenter],
        limits_apply: bool,
    ) -> Result<()> {
        let rules = self.without_other_approver(caller, centers.iter().map(|center| &*center.id).collect()).await?;
        for center in centers {
            let rule = rules.iter().find(|rule| rule.id == center.id);
            center.undecidable_from_cents = rule.and_then(|rule| waits_from(rule, limits_apply));
        }
        Ok(())
    }

    pub(super) async fn mark_undecidable_orders(&self, caller: &Caller, orders: &mut [Order]) -> Result<()> {
        let is_own_and_waiting = |order: &Order| order.can_cancel && order.status == OrderStatus::PendingApproval;
        let ids = orders.iter().filter(|order| is_own_and_waiting(order)).map(|order| &*order.cost_center);
        let rules = self.without_other_approver(caller, ids.collect()).await?;
        for order in orders {
            order.undecidable = is_own_and_waiting(order) && rules.iter().any(|rule| rule.id == order.cost_center);
        }
        Ok(())
    }

    /// Those of the cost centres whose approvers, if they have any, are all the caller.
    async fn without_other_approver(&self, caller: &Caller, ids: Vec<&str>) -> Result<Vec<CostCenterRule>> {
        if caller.is_local() || ids.is_empty() {
            return Ok(Vec::new());
        }
        let (mut rules, own_names) = (self.store.cost_center_rules(&ids).await?, self.approver_names(caller).await?);
        rules.retain(|rule| rule.approvers.iter().all(|name| own_names.contains(name)));
        Ok(rules)
    }
}
