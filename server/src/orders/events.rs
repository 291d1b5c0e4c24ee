//! What purchasing and approvers are told of an order.

use serde_json::json;

use super::{Orders, view};
use crate::orders::queries::orders::StoredOrder;
use crate::platform::outbox::queue_if_served;
use crate::platform::store::Write;
use crate::support::error::Result;
use crate::support::text::{amount, clip, counted, is_guid, one_line};
use crate::support::time;

/// The name under which the outbox stores orders' events.
pub const DESTINATION: &str = "orders";
const LINES_NAMED: usize = 5;

impl Orders {
    pub(super) async fn commit_with_events(
        &self,
        mut write: Write,
        order: &StoredOrder,
        events: &[&str],
    ) -> Result<()> {
        let number = order.number();
        for event in events {
            let body = json!({"type": format!("order.{event}"), "timestamp": time::now(), "data": view::plain(order)});
            match &self.outbox {
                Some(outbox) => outbox.queue(&mut write, &number, &body).await?,
                None => queue_if_served(&mut write, DESTINATION, &number, &body).await?,
            }
        }
        write.commit().await?;
        tracing::info!(order = number, ?events, "order stored");
        self.outboxes().for_each(|outbox| outbox.wake());
        Ok(())
    }

    pub(super) async fn ask_approvers(
        &self,
        write: &mut Write,
        order: &StoredOrder,
        approvers: &[String],
        budget_left: Option<i64>,
    ) -> Result<()> {
        for channel in &self.approval_channels {
            let mut data = json!(view::plain(order));
            data["approvers"] = json!(approvers);
            data["title"] = json!(format!(
                "Order {} waits for approval: {} {}",
                order.number(),
                amount(order.total_cents),
                order.currency
            ));
            data["message"] = json!(request_message(order, approvers, budget_left));
            let body = json!({"type": "order.approvalRequested", "timestamp": time::now(), "data": data});
            channel.queue(write, &order.number(), &body).await?;
        }
        Ok(())
    }
}

fn request_message(order: &StoredOrder, approvers: &[String], budget_left: Option<i64>) -> String {
    let named: Vec<_> = approvers.iter().filter(|name| !is_guid(name)).map(String::as_str).collect();
    let mut lines = vec![
        format!("Placed by: {}", order.placed_by),
        format!("Cost centre: {} {}", order.cost_center, order.cost_center_name),
    ];
    lines.extend(budget_left.map(|left| format!("Budget left: {} {}", amount(left), order.currency)));
    lines.extend((!named.is_empty()).then(|| format!("Approvers: {}", clip(&named.join(", "), 200))));
    let (listed, rest) = order.lines.split_at(order.lines.len().min(LINES_NAMED));
    lines.extend(listed.iter().map(|line| format!("{} × {}", line.qty, clip(&line.name, 80))));
    lines.extend((!rest.is_empty()).then(|| format!("and {}", counted(rest.len(), "more line"))));
    lines.extend(order.deliver_to.iter().map(|place| format!("Deliver to: {place}")));
    lines.extend(order.note.iter().map(|note| format!("Note: {note}")));
    lines.push(format!("To decide, ask Flowdesk in your chat: show order {}", order.number()));
    lines.iter().map(|line| one_line(line)).collect::<Vec<_>>().join("\n")
}
