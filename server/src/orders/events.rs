//! What purchasing is told of an order.

use serde_json::json;

use super::{Orders, view};
use crate::error::Result;
use crate::store::Write;
use crate::store::orders::StoredOrder;
use crate::time;

/// The name under which the outbox stores orders' events.
pub const DESTINATION: &str = "orders";

impl Orders {
    pub(super) async fn commit_with_events(
        &self,
        mut write: Write,
        order: &StoredOrder,
        events: &[&str],
    ) -> Result<()> {
        let number = view::number(order);
        if let Some(outbox) = &self.outbox {
            for event in events {
                let body =
                    json!({"type": format!("order.{event}"), "timestamp": time::now(), "data": view::plain(order)});
                outbox.queue(&mut write, &number, &body).await?;
            }
        }
        write.commit().await?;
        tracing::info!(order = number, ?events, "order stored");
        self.outbox.iter().for_each(|outbox| outbox.wake());
        Ok(())
    }
}
