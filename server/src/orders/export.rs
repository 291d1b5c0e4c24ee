//! All orders as CSV for Excel: one row for each line of an order.

use std::io::Write;

use super::view::number;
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
const FORMULA_STARTS: [char; 4] = ['=', '+', '-', '@'];

/// Excel takes the separator from the computer's region, whatever the file says.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Separator {
    /// With decimal points, as English regions expect
    Comma,
    /// With decimal commas, as most of Europe expects
    Semicolon,
}

pub async fn write_csv(store: &Store, separator: Separator, mut out: impl Write) -> anyhow::Result<()> {
    // Without the mark, Excel does not read UTF-8.
    out.write_all("\u{FEFF}".as_bytes())?;
    let delimiter = if separator == Separator::Comma { b',' } else { b';' };
    let mut csv = csv::WriterBuilder::new().delimiter(delimiter).terminator(csv::Terminator::CRLF).from_writer(out);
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
    let money = move |cents| amount(cents).replace('.', if separator == Separator::Comma { "." } else { "," });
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

/// Puts an apostrophe before what Excel would calculate, or would strip of zeros or digits. That
/// includes a formula after a separator or line break, where another region's Excel starts a cell.
fn as_text(text: &str) -> String {
    let loses_digits =
        text.bytes().all(|byte| byte.is_ascii_digit()) && (text.len() > 11 || text.len() > 1 && text.starts_with('0'));
    let guarded = |part: &str| {
        let is_formula = part.trim_start_matches(['"', '\t']).starts_with(FORMULA_STARTS);
        format!("{}{part}", if loses_digits || is_formula { "'" } else { "" })
    };
    text.trim().split_inclusive([',', ';', '\n', '\r']).map(guarded).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_excel_would_change_is_marked_as_text() {
        for (text, cell) in [
            (" =1+1", "'=1+1"),
            ("a;@SUM(A1)\n-2", "a;'@SUM(A1)\n'-2"),
            ("00417", "'00417"),
            ("4006381333931", "'4006381333931"),
            ("Paper A4, 500 sheets", "Paper A4, 500 sheets"),
            ("1000", "1000"),
        ] {
            assert_eq!(as_text(text), cell);
        }
    }
}
