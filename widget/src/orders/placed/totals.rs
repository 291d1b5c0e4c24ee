//! What the listed orders come to, over all pages.

use flowdesk_shared::orders::{FormerCostCenter, OrderTotals, Sums};
use leptos::prelude::*;

use crate::ui::note;
use crate::words::{Text, dotted, format, joined};

#[component]
pub fn Totals(totals: OrderTotals) -> impl IntoView {
    let all: Vec<_> = [totals.sums].into_iter().chain(totals.other_currencies).collect();
    let part = |text: Text, cents: fn(&Sums) -> i64| {
        let amounts = all.iter().filter(|sums| cents(sums) != 0).map(|sums| format::money(cents(sums), &sums.currency));
        let sum = amounts.collect::<Vec<_>>().join(" + ");
        if sum.is_empty() { sum } else { text.with(&[&sum]) }
    };
    let parts = [
        part(Text::SumApproved, |sums| sums.approved_cents),
        part(Text::SumPending, |sums| sums.pending_cents),
        part(Text::SumVoid, |sums| sums.total_cents - sums.approved_cents - sums.pending_cents),
    ];
    let headline = Some(dotted(&parts.each_ref().map(String::as_str))).filter(|headline| !headline.is_empty());
    let lines = if totals.matching_lines { Text::OnlyMatchingLines.get() } else { "" };
    let former = |FormerCostCenter { id, name, currency, total_cents }| {
        note(Text::ChargedAs.with(&[&format::money(total_cents, &currency), &joined(" ", &[&id, &name])]))
    };
    view! {
        <div class="totals" role="status">
            <p class="name">{headline.unwrap_or_else(|| Text::NothingSpent.into())}</p>
            {note(dotted(&[&Text::OrderCount.count(totals.orders), lines]))}
            {totals.formerly.into_iter().map(former).collect_view()}
            {totals.partial.then(|| note(Text::OnlyVisibleOrders.into()))}
        </div>
    }
}
