//! All orders as CSV for Excel: one row for each line of an order.

use std::io::Write;

use super::view::number;
use crate::spreadsheet::{Separator, as_text};
use crate::store::Store;
use crate::store::orders::StoredOrder;
use crate::text::amount;
use crate::time::from_ms;

const HEADER: [&str; 15] = [
    "number",
    "status",
    "placedAt",
    "placedBy",
    "costCenter",
    "costCenterName",
    "sku",
    "name",
    "qty",
    "price",
    "lineTotal",
    "orderTotal",
    "currency",
    "decidedBy",
    "comment",
];

pub async fn write_csv(store: &Store, separator: Separator, out: impl Write) -> anyhow::Result<()> {
    let mut csv = separator.writer(out)?;
    csv.write_record(HEADER)?;
    let mut after = 0;
    loop {
        let orders = store.orders_after(after, 1_000).await?;
        let Some(last) = orders.last() else { return Ok(csv.flush()?) };
        after = last.id;
        for row in orders.iter().flat_map(|order| rows(order, separator)) {
            csv.write_record(row)?;
        }
    }
}

fn rows(order: &StoredOrder, separator: Separator) -> impl Iterator<Item = [String; 15]> {
    let money = move |cents| separator.decimal(&amount(cents));
    let decision = order.trail.iter().find(|entry| entry.step == flowdesk_shared::orders::TrailStep::Approval);
    order.lines.iter().map(move |line| {
        [
            number(order),
            format!("{:?}", order.status),
            from_ms(order.placed_at).to_string(),
            as_text(&order.placed_by),
            as_text(&order.cost_center),
            as_text(&order.cost_center_name),
            as_text(&line.sku),
            as_text(&line.name),
            line.qty.to_string(),
            money(line.price_cents),
            money(line.total_cents()),
            money(order.total_cents),
            order.currency.clone(),
            as_text(decision.and_then(|entry| entry.by.as_deref()).unwrap_or_default()),
            as_text(decision.and_then(|entry| entry.comment.as_deref()).unwrap_or_default()),
        ]
    })
}
