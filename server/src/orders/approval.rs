//! An order's changes of status. The trail holds only what has happened, and what is awaited now.

use flowdesk_shared::orders::{
    Approval, CancelOrderArgs, DecideOrderArgs, Decision, OrderAnswer, OrderStatus, Progress, TrailState, TrailStep,
    UpdateOrderArgs,
};

use super::Orders;
use super::view::is_cancellable;
use crate::orders::queries::orders::StoredOrder;
use crate::platform::identity::Caller;
use crate::support::error::{Result, refuse};
use crate::support::time;

const MAX_COMMENT_CHARS: usize = 500;

pub fn entry(step: TrailStep, state: TrailState, by: Option<&Caller>) -> Approval {
    Approval { step, state, by: by.map(|caller| caller.name.clone()), at: Some(time::now()), comment: None }
}

pub fn pending_entry() -> Approval {
    Approval { at: None, ..entry(TrailStep::Approval, TrailState::Pending, None) }
}

impl Orders {
    pub async fn decide(&self, caller: &Caller, args: DecideOrderArgs) -> Result<OrderAnswer> {
        let comment = comment(args.comment)?;
        let (status, state, event) = match args.decision {
            Decision::Approve => (OrderStatus::Approved, TrailState::Approved, "approved"),
            Decision::Reject => (OrderStatus::Rejected, TrailState::Rejected, "rejected"),
        };
        let rights = self.rights(caller).await?;
        loop {
            let mut order = self.visible_order(&rights, &args.order_number).await?;
            match (rights.approves(&order), rights.owns(&order)) {
                (false, true) => {
                    refuse!(OwnOrder, "You cannot decide on your own order. Another approver of the cost centre must.")
                }
                (false, false) => refuse!(NotApprover, "You are not an approver of this order's cost centre."),
                _ if order.status != OrderStatus::PendingApproval => {
                    refuse!(OrderClosed, "{}, so nothing was changed.", closed(&order))
                }
                _ => order.decided_by = Some(caller.id.to_string()),
            }
            let decision = Approval { comment: comment.clone(), ..entry(TrailStep::Approval, state, Some(caller)) };
            if self.change(&mut order, status, decision, event).await? {
                return self.answer(&rights, &order).await;
            }
        }
    }

    pub async fn update(&self, caller: &Caller, args: UpdateOrderArgs) -> Result<OrderAnswer> {
        let comment = comment(args.note)?;
        let (status, step, event) = match args.status {
            Progress::Ordered => (OrderStatus::Ordered, TrailStep::Ordered, "ordered"),
            Progress::Delivered => (OrderStatus::Delivered, TrailStep::Delivered, "delivered"),
        };
        let rights = self.rights(caller).await?;
        loop {
            let mut order = self.visible_order(&rights, &args.order_number).await?;
            let duplicate = order.status == status;
            match order.status {
                _ if !rights.updates(&order) => {
                    refuse!(NotApprover, "Only purchasing or the person who placed an order can mark it as {event}.")
                }
                OrderStatus::PendingApproval => {
                    refuse!("Order {} still waits for approval, so nothing was changed.", order.number())
                }
                OrderStatus::Rejected | OrderStatus::Cancelled => {
                    refuse!(OrderClosed, "{}, so nothing was changed.", closed(&order))
                }
                OrderStatus::Delivered if !duplicate => {
                    refuse!(OrderSent, "{}, so nothing was changed.", closed(&order))
                }
                _ => {}
            }
            let progress = Approval { comment: comment.clone(), ..entry(step, TrailState::Done, Some(caller)) };
            if duplicate || self.change(&mut order, status, progress, event).await? {
                return Ok(OrderAnswer { duplicate, ..self.answer(&rights, &order).await? });
            }
        }
    }

    pub async fn cancel(&self, caller: &Caller, args: CancelOrderArgs) -> Result<OrderAnswer> {
        let rights = self.rights(caller).await?;
        loop {
            let mut order = self.visible_order(&rights, &args.order_number).await?;
            let duplicate = order.status == OrderStatus::Cancelled;
            if !rights.owns(&order) {
                refuse!(NotOwnOrder, "Only the person who placed an order can cancel it. An approver can reject it.");
            } else if order.status == OrderStatus::Rejected {
                refuse!(OrderClosed, "{}, so it cannot be cancelled.", closed(&order));
            } else if !is_cancellable(order.status) && !duplicate {
                refuse!(OrderSent, "{}, so it cannot be cancelled. Ask purchasing.", closed(&order));
            }
            let cancellation = entry(TrailStep::Cancelled, TrailState::Done, Some(caller));
            if duplicate || self.change(&mut order, OrderStatus::Cancelled, cancellation, "cancelled").await? {
                return Ok(OrderAnswer { duplicate, ..self.answer(&rights, &order).await? });
            }
        }
    }

    /// False if somebody else changed the order first.
    async fn change(&self, order: &mut StoredOrder, status: OrderStatus, entry: Approval, event: &str) -> Result<bool> {
        let from = std::mem::replace(&mut order.status, status);
        order.trail.retain(|entry| entry.state != TrailState::Pending);
        order.trail.push(entry);
        let Some(write) = self.store.begin_order_change(order, from).await? else { return Ok(false) };
        self.commit_with_events(write, order, &[event]).await.map(|()| true)
    }
}

fn comment(given: Option<String>) -> Result<Option<String>> {
    let comment = given.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty());
    if comment.as_ref().is_some_and(|text| text.chars().count() > MAX_COMMENT_CHARS) {
        refuse!("A comment or note has at most {MAX_COMMENT_CHARS} characters. Nothing was changed.");
    }
    Ok(comment)
}

fn closed(order: &StoredOrder) -> String {
    let by =
        order.trail.last().and_then(|entry| entry.by.as_ref()).map(|name| format!(" by {name}")).unwrap_or_default();
    let marked = if matches!(order.status, OrderStatus::Ordered | OrderStatus::Delivered) { "marked as " } else { "" };
    format!("Order {} has already been {marked}{}{by}", order.number(), format!("{:?}", order.status).to_lowercase())
}
