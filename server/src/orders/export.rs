//! All orders for Excel: one row for each line of an order.

use std::io::Write;

use anyhow::Context;
use flowdesk_shared::Timestamp;
use flowdesk_shared::orders::{Approval, TrailStep};
use jiff::tz::{Offset, TimeZone};
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};

use crate::orders::queries::orders::StoredOrder;
use crate::platform::store::Store;
use crate::support::spreadsheet::{Separator, as_text};
use crate::support::text::amount;
use crate::support::time::from_ms;

/// With their widths in a workbook.
const COLUMNS: [(&str, u8); 20] = [
    ("number", 11),
    ("status", 16),
    ("placedAt", 30),
    ("placedBy", 28),
    ("costCenter", 12),
    ("costCenterName", 20),
    ("sku", 14),
    ("name", 36),
    ("qty", 7),
    ("price", 11),
    ("lineTotal", 12),
    ("orderTotal", 12),
    ("currency", 10),
    ("decidedBy", 28),
    ("comment", 30),
    ("cancelledBy", 28),
    ("deliverTo", 24),
    ("note", 36),
    ("orderedAt", 30),
    ("deliveredAt", 30),
];

enum Cell {
    Text(String),
    Time(Timestamp),
    Count(u32),
    Cents(i64),
}

type Row = [Cell; COLUMNS.len()];

pub async fn write_csv(store: &Store, separator: Separator, zone: &TimeZone, out: impl Write) -> anyhow::Result<()> {
    let mut csv = separator.writer(out)?;
    csv.write_record(COLUMNS.map(|(heading, _)| heading))?;
    let written = |cell| match cell {
        Cell::Text(text) => as_text(&text),
        Cell::Time(time) => match zone.to_offset(time) {
            Offset::UTC => time.to_string(),
            offset => time.display_with_offset(offset).to_string(),
        },
        Cell::Count(count) => count.to_string(),
        Cell::Cents(cents) => separator.decimal(&amount(cents)),
    };
    each_row(store, |row| Ok(csv.write_record(row.map(written))?)).await?;
    Ok(csv.flush()?)
}

/// Each cell has its type, so no text needs a mark.
pub async fn workbook(store: &Store, zone: &TimeZone) -> anyhow::Result<Vec<u8>> {
    let time = format!(r#"yyyy-mm-dd hh:mm "{}""#, zone.iana_name().unwrap_or("local"));
    let [text, time, money] = ["@", &time, "#,##0.00"].map(|code| Format::new().set_num_format(code));
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet_with_constant_memory()?.set_name("Orders")?.set_freeze_panes(1, 0)?;
    for (column, (heading, width)) in (0..).zip(COLUMNS) {
        sheet.set_column_width(column, width)?.write_with_format(0, column, heading, &Format::new().set_bold())?;
    }
    let mut last_row = 0;
    each_row(store, |row| {
        last_row += 1;
        for (column, cell) in (0..).zip(row) {
            let written = match cell {
                Cell::Text(value) => sheet.write_string_with_format(last_row, column, value, &text),
                Cell::Time(at) => {
                    // Excel knows no zones, so it gets what the clock showed.
                    let clock = at.as_second() + i64::from(zone.to_offset(at).seconds());
                    sheet.write_with_format(last_row, column, &ExcelDateTime::from_timestamp(clock)?, &time)
                }
                Cell::Count(count) => sheet.write(last_row, column, count),
                Cell::Cents(cents) => sheet.write_with_format(last_row, column, cents as f64 / 100.0, &money),
            };
            written.context("the orders do not fit in a workbook; export them as CSV")?;
        }
        Ok(())
    })
    .await?;
    sheet.autofilter(0, 0, last_row, COLUMNS.len() as u16 - 1)?;
    Ok(workbook.save_to_buffer()?)
}

async fn each_row(store: &Store, mut write: impl FnMut(Row) -> anyhow::Result<()>) -> anyhow::Result<()> {
    let mut after = 0;
    loop {
        let orders = store.orders_after(after, 1_000).await?;
        let Some(last) = orders.last() else { return Ok(()) };
        after = last.id;
        orders.iter().flat_map(rows).try_for_each(&mut write)?;
    }
}

fn rows(order: &StoredOrder) -> impl Iterator<Item = Row> {
    let text = |text: &str| Cell::Text(text.into());
    let optional = |text: Option<&String>| Cell::Text(text.cloned().unwrap_or_default());
    let time = move |entry: Option<&Approval>| entry.and_then(|entry| entry.at).map_or(text(""), Cell::Time);
    let [decision, cancellation, ordering, delivery] =
        [TrailStep::Approval, TrailStep::Cancelled, TrailStep::Ordered, TrailStep::Delivered]
            .map(|step| order.trail.iter().find(|entry| entry.step == step));
    order.lines.iter().map(move |line| {
        [
            text(&order.number()),
            text(&format!("{:?}", order.status)),
            Cell::Time(from_ms(order.placed_at)),
            text(&order.placed_by),
            text(&order.cost_center),
            text(&order.cost_center_name),
            text(&line.sku),
            text(&line.name),
            Cell::Count(line.qty),
            Cell::Cents(line.price_cents),
            Cell::Cents(line.total_cents()),
            Cell::Cents(order.total_cents),
            text(&order.currency),
            optional(decision.and_then(|entry| entry.by.as_ref())),
            optional(decision.and_then(|entry| entry.comment.as_ref())),
            optional(cancellation.and_then(|entry| entry.by.as_ref())),
            optional(order.deliver_to.as_ref()),
            optional(order.note.as_ref()),
            time(ordering),
            time(delivery),
        ]
    })
}
