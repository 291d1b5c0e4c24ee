//! An answer holds only the first lines of a long order, so this reads them all.

use flowdesk_shared::Order;
use flowdesk_shared::orders::{GetOrderStatus, OrderStatusArgs};

use crate::chat::{Chat, Failure};

pub async fn whole_order(chat: Chat, number: String) -> Result<Order, Failure> {
    let (mut args, mut items) = (OrderStatusArgs::of(&number), Vec::new());
    loop {
        let mut page = chat.call::<GetOrderStatus>(&args).await?;
        items.append(&mut page.order.items);
        args.cursor = page.next_cursor;
        if args.cursor.is_none() {
            return Ok(Order { items, ..page.order });
        }
    }
}
