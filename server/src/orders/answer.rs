//! One order as an answer, with as many of its lines as fit.

use flowdesk_shared::Order;
use flowdesk_shared::orders::OrderAnswer;

use super::Orders;
use super::view::Rights;
use crate::orders::queries::orders::StoredOrder;
use crate::support::error::Result;
use crate::support::{cursor, size};

const LIST: &str = "lines";

/// Keeps the first `count` lines.
pub fn cut(order: &mut Order, count: usize) {
    order.more_items = order.items.drain(order.items.len().min(count)..).count() as u32;
}

impl Orders {
    pub(super) async fn answer(&self, rights: &Rights<'_>, stored: &StoredOrder) -> Result<OrderAnswer> {
        self.answer_from(rights, stored, None).await
    }

    pub(super) async fn answer_from(
        &self,
        rights: &Rights<'_>,
        stored: &StoredOrder,
        cursor: Option<&str>,
    ) -> Result<OrderAnswer> {
        let first = cursor::decode(LIST, cursor)?.unwrap_or(0).min(stored.lines.len());
        let mut order = self.show(rights, std::slice::from_ref(stored)).await?.remove(0);
        let lines = std::mem::take(&mut order.items).split_off(first);
        let count = size::fitting(&lines, size::room_beside(&order));
        order.items = lines;
        cut(&mut order, count);
        let next_cursor = (order.more_items > 0).then(|| cursor::encode(LIST, first + count));
        Ok(OrderAnswer { next_cursor, ..order.into() })
    }
}
