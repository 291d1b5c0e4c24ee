//! Looking up one order, or listing them.

use flowdesk_shared::orders::{ListOrdersArgs, OrderAnswer, OrderList, OrderScope, OrderStatusArgs};
use flowdesk_shared::problem::Code;

use super::Orders;
use crate::error::{Kind, Result, refuse};
use crate::identity::Caller;
use crate::store::orders::{Repetition, Selection};
use crate::text::quoted;
use crate::{cursor, size};

const LIST: &str = "orders";
const LINES_LISTED: usize = 5;

impl Orders {
    pub async fn status(&self, caller: &Caller, args: OrderStatusArgs) -> Result<OrderAnswer> {
        let rights = self.rights(caller).await?;
        let order = match (&args.order_number, &args.request_id) {
            (Some(number), _) => self.visible_order(&rights, number).await?,
            (None, Some(id)) => {
                self.store.repeated_order(&caller.id, Repetition::RequestId(id)).await?.ok_or_else(|| {
                    Kind::NotFound
                        .because(format!("No order has been placed with the requestId {}.", quoted(id)))
                        .coded(Code::OrderNotFound)
                })?
            }
            (None, None) => refuse!("Give orderNumber or requestId. list_orders shows the numbers."),
        };
        Ok(OrderAnswer { order: rights.show(&order), duplicate: false })
    }

    pub async fn list(&self, caller: &Caller, args: ListOrdersArgs) -> Result<OrderList> {
        let limit = size::limit(args.limit, 10, 100)?;
        let before = cursor::decode(LIST, args.cursor.as_deref())?.unwrap_or(i64::MAX);
        let rights = self.rights(caller).await?;
        let (mine, waiting) = match caller.is_local() {
            true => (Selection::All, Selection::AllPending),
            false => (
                Selection::OwnedBy(&caller.id),
                Selection::PendingFor { user: &caller.id, approver_names: &rights.approver_names },
            ),
        };
        let mut stored = Vec::new();
        for (scope, selection) in [(OrderScope::Mine, mine), (OrderScope::ToApprove, waiting)] {
            if args.scope.is_none_or(|wanted| wanted == scope) {
                stored.extend(self.store.orders_before(selection, before, limit + 1).await?);
            }
        }
        stored.sort_by_key(|order| -order.id);
        stored.dedup_by_key(|order| order.id);

        let mut orders: Vec<_> = stored.iter().take(limit).map(|order| rights.show(order)).collect();
        for order in &mut orders {
            order.more_items = order.items.drain(order.items.len().min(LINES_LISTED)..).count() as u32;
        }
        if args.limit.is_none() {
            orders.truncate(size::fitting(&orders, size::room_beside(&())));
        }
        let next_cursor = stored.get(orders.len()).map(|_| cursor::encode(LIST, stored[orders.len() - 1].id));
        Ok(OrderList { orders, next_cursor })
    }
}
