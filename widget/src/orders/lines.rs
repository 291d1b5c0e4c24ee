//! An order's lines with their total, before and after it is placed.

use flowdesk_shared::orders::Line;

use crate::ui::parts::{and_more, table};
use crate::ui::{Node, Text, el, format};

pub fn view(lines: &[Line], unlisted: u32, total_cents: i64, currency: &str) -> Node {
    let money = |cents| el("td number").text(&format::money(cents, currency));
    let row = |line: &Line| {
        el("tr")
            .child(el("td main").text(&line.name))
            .child(el("td number").text(&format::number(line.qty)))
            .child(money(line.total_cents()))
    };
    let rest = el("tr").child(and_more("td note", unlisted).attr("colspan", "3")).unless_empty();
    let total = el("tr name").child(el("td").attr("colspan", "2").say(Text::Total)).child(money(total_cents));
    table("lines", &[(Text::Article, "main"), (Text::Quantity, "number"), (Text::Amount, "number")])
        .child(el("tbody").children(lines.iter().map(row)).child(rest))
        .child(el("tfoot").child(total))
}
