//! An order's lines, total and delivery, before and after it is placed.

use flowdesk_shared::orders::Line;
use leptos::prelude::*;

use crate::ui::{Facts, Headings, and_more};
use crate::words::{Text, format};

const COLUMNS: &[(Text, &str)] = &[(Text::Article, "main"), (Text::Quantity, "number"), (Text::Amount, "number")];

#[component]
pub fn Delivery(deliver_to: String, note: String) -> impl IntoView {
    let given = [(Text::DeliverTo, deliver_to), (Text::OrderNote, note)]
        .into_iter()
        .filter(|(_, text)| !text.trim().is_empty());
    view! { <Facts facts=given.map(|(name, text)| (name.into(), text)).collect() /> }
}

#[component]
pub fn Lines(lines: Vec<Line>, #[prop(optional)] unlisted: u32, total_cents: i64, currency: String) -> impl IntoView {
    let row = |line: Line| {
        let amount = format::money(line.total_cents(), &currency);
        view! {
            <tr>
                <td class="main">{line.name}</td>
                <td class="number">{format::number(line.qty)}</td>
                <td class="number">{amount}</td>
            </tr>
        }
    };
    view! {
        <table class="lines">
            <Headings columns=COLUMNS />
            <tbody>
                {lines.into_iter().map(row).collect_view()}
                {(unlisted > 0)
                    .then(|| {
                        view! {
                            <tr>
                                <td colspan="3">{and_more(unlisted as usize)}</td>
                            </tr>
                        }
                    })}
            </tbody>
            <tfoot>
                <tr class="name">
                    <td colspan="2">{Text::Total}</td>
                    <td class="number">{format::money(total_cents, &currency)}</td>
                </tr>
            </tfoot>
        </table>
    }
}
