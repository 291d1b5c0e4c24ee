//! What the listed orders come to, over all pages.

use flowdesk_shared::Order;
use flowdesk_shared::orders::{OrderStatus, OrderTotals, Sums};
use leptos::prelude::*;

use crate::ui::note;
use crate::words::{Text, dotted, format, joined};

/// Moves an order's amount from its former status to its present one.
pub fn count_change(totals: &mut OrderTotals, former: OrderStatus, order: &Order) {
    let mut all = [&mut totals.sums].into_iter().chain(&mut totals.other_currencies);
    let Some(sums) = all.find(|sums| sums.currency == order.currency) else { return };
    for (status, cents) in [(former, -order.total_cents), (order.status, order.total_cents)] {
        match status {
            OrderStatus::Approved => sums.approved_cents += cents,
            OrderStatus::PendingApproval => sums.pending_cents += cents,
            OrderStatus::Rejected | OrderStatus::Cancelled => {}
        }
    }
}

#[component]
pub fn Totals(totals: OrderTotals) -> impl IntoView {
    let all: Vec<_> = [totals.sums].into_iter().chain(totals.other_currencies).collect();
    let amounts = |cents: fn(&Sums) -> i64| {
        let amounts = all.iter().filter(|sums| cents(sums) != 0).map(|sums| format::money(cents(sums), &sums.currency));
        amounts.collect::<Vec<_>>().join(" + ")
    };
    let part = |text: Text, cents| {
        Some(amounts(cents)).filter(|sum| !sum.is_empty()).map(|sum| text.with(&[&sum])).unwrap_or_default()
    };
    let parts = [
        part(Text::SumApproved, |sums| sums.approved_cents),
        part(Text::SumPending, |sums| sums.pending_cents),
        part(Text::SumVoid, |sums| sums.total_cents - sums.approved_cents - sums.pending_cents),
    ];
    let headline = joined(": ", &[&Text::OrderCount.count(totals.orders), &amounts(|sums| sums.total_cents)]);
    view! {
        <div class="totals" role="status">
            <p class="name">{headline}</p>
            {note(dotted(&parts.each_ref().map(String::as_str)))}
            {totals.partial.then(|| note(Text::OnlyVisibleOrders.into()))}
        </div>
    }
}
