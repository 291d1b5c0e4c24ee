//! What a caller may see of an order and do with it.

use flowdesk_shared::Order;
use flowdesk_shared::orders::{OrderScope, OrderStatus};
use flowdesk_shared::problem::Code;

use super::Orders;
use crate::orders::queries::lists::Viewer;
use crate::orders::queries::orders::{NUMBER_PREFIX, StoredOrder};
use crate::platform::identity::Caller;
use crate::support::error::{Kind, Result};
use crate::support::text::quoted;
use crate::support::time::from_ms;

/// The order as it is, with no rights attached.
pub fn plain(order: &StoredOrder) -> Order {
    Order {
        number: order.number(),
        status: order.status,
        items: order.lines.clone(),
        more_items: 0,
        total_cents: order.total_cents,
        currency: order.currency.clone(),
        cost_center: order.cost_center.clone(),
        cost_center_name: order.cost_center_name.clone(),
        note: order.note.clone(),
        deliver_to: order.deliver_to.clone(),
        placed_by: order.placed_by.clone(),
        placed_at: from_ms(order.placed_at),
        approvals: order.trail.clone(),
        can_decide: false,
        can_cancel: false,
        can_update: false,
        budget_left_cents: None,
        undecidable: false,
    }
}

pub struct Rights<'a> {
    pub caller: &'a Caller,
    /// How lists of approvers name the caller.
    approver_names: Vec<String>,
    /// The ids of the cost centres that the caller approves today.
    approved: Vec<String>,
    is_purchaser: bool,
    /// The server names no purchasers, so approvers stand in for them.
    approvers_purchase: bool,
}

impl<'a> Rights<'a> {
    /// Enough for the caller's own orders.
    pub fn of_owner(caller: &'a Caller) -> Self {
        Self {
            caller,
            approver_names: Vec::new(),
            approved: Vec::new(),
            is_purchaser: false,
            approvers_purchase: false,
        }
    }

    /// `None` if the caller sees every order of the scope.
    pub fn viewer(&self, scope: Option<OrderScope>) -> Option<Viewer<'_>> {
        let sees_all = self.caller.is_local() || self.is_purchaser && scope.is_none();
        (!sees_all).then_some(Viewer { id: &self.caller.id, approver_names: &self.approver_names })
    }

    /// Whether the caller sees every order of this cost centre or, without one, of all.
    pub fn sees_all_of(&self, cost_center: Option<&String>) -> bool {
        self.caller.is_local() || self.is_purchaser || cost_center.is_some_and(|id| self.approved.contains(id))
    }

    pub fn owns(&self, order: &StoredOrder) -> bool {
        self.caller.is_local() || *order.owner == *self.caller.id
    }

    pub fn approves(&self, order: &StoredOrder) -> bool {
        self.caller.is_local() || !self.owns(order) && self.approved.contains(order.center_id())
    }

    /// Whether the caller may say that it has been ordered or delivered.
    pub fn updates(&self, order: &StoredOrder) -> bool {
        self.owns(order) || self.is_purchaser || self.approvers_purchase && self.approves(order)
    }

    fn sees(&self, order: &StoredOrder) -> bool {
        self.updates(order) || self.approves(order) || order.decided_by.as_deref() == Some(&self.caller.id)
    }

    pub fn show(&self, order: &StoredOrder) -> Order {
        Order {
            can_decide: self.approves(order) && order.status == OrderStatus::PendingApproval,
            can_cancel: self.owns(order) && is_cancellable(order.status),
            can_update: self.updates(order) && matches!(order.status, OrderStatus::Approved | OrderStatus::Ordered),
            ..plain(order)
        }
    }
}

pub fn is_cancellable(status: OrderStatus) -> bool {
    matches!(status, OrderStatus::PendingApproval | OrderStatus::Approved)
}

impl Orders {
    pub(super) async fn rights<'a>(&self, caller: &'a Caller) -> Result<Rights<'a>> {
        let approver_names = self.approver_names(caller).await?;
        Ok(Rights {
            caller,
            approved: self.store.cost_centers_approved_by(&approver_names).await?,
            is_purchaser: approver_names.iter().any(|name| self.purchasers.contains(name)),
            approvers_purchase: self.purchasers.is_empty(),
            approver_names,
        })
    }

    /// Another's order is as unknown as one that does not exist.
    pub(super) async fn visible_order(&self, rights: &Rights<'_>, number: &str) -> Result<StoredOrder> {
        let id = number.trim().to_uppercase().trim_start_matches(NUMBER_PREFIX).parse().unwrap_or(0);
        let order = self.store.order(id).await?.filter(|order| rights.sees(order));
        order.ok_or_else(|| {
            Kind::NotFound
                .because(format!("No order {} was found. list_orders shows yours.", quoted(number)))
                .coded(Code::OrderNotFound)
                .about(number)
        })
    }
}
