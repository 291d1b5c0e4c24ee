//! An order's summary, lines and trail.

use flowdesk_shared::Order;
use flowdesk_shared::orders::{Approval, Line, OrderStatus, TrailState, TrailStep};
use leptos::prelude::*;

use crate::chat::use_chat;
use crate::orders::budget::Budget;
use crate::orders::lines::{Delivery, Lines};
use crate::orders::whole::whole_order;
use crate::requests::use_reading;
use crate::ui::{Badge, Notice, ReadFailure, Show, Tone, note};
use crate::words::{Text, dotted, format, joined};

pub fn status_label(status: OrderStatus) -> (Tone, Text) {
    match status {
        OrderStatus::PendingApproval => (Tone::Waiting, Text::PendingApproval),
        OrderStatus::Approved => (Tone::Good, Text::Approved),
        OrderStatus::Ordered => (Tone::Info, Text::Ordered),
        OrderStatus::Delivered => (Tone::Good, Text::Delivered),
        OrderStatus::Rejected => (Tone::Bad, Text::Rejected),
        OrderStatus::Cancelled => (Tone::Off, Text::OrderCancelled),
    }
}

/// Its children stand beside the status.
#[component]
pub fn OrderSummary(
    order: Memo<Order>,
    #[prop(into)] is_open: Signal<bool>,
    #[prop(optional)] children: Option<Children>,
) -> impl IntoView {
    let heading = move || {
        let order = order.read();
        let center = joined(" ", &[&order.cost_center, &order.cost_center_name]);
        view! {
            <h2>{dotted(&[&order.number, &format::money(order.total_cents, &order.currency)])}</h2>
            {note(dotted(&[&center, &order.placed_by, &format::time(order.placed_at)]))}
        }
    };
    let status = move || {
        let (tone, text) = status_label(order.read().status);
        view! { <Badge tone text /> }
    };
    let names = move || dotted(&order.read().items.iter().map(|line| line.name.as_str()).collect::<Vec<_>>());
    let delivery = move || {
        let Order { deliver_to, note, .. } = order.get();
        view! { <Delivery deliver_to=deliver_to.unwrap_or_default() note=note.unwrap_or_default() /> }
    };
    let budget = move || {
        let Order { budget_left_cents, total_cents, ref currency, .. } = *order.read();
        budget_left_cents
            .map(|left_cents| view! { <Budget left_cents period=None total_cents currency=currency.clone() /> })
    };
    let brief = move || {
        let rejection = order.get().approvals.into_iter().find(|entry| entry.state == TrailState::Rejected);
        view! {
            <p class="error">{names()}</p>
            {rejection.and_then(|entry| entry.comment).map(|comment| view! { <q>{comment}</q> })}
        }
    };
    view! {
        <div class="actions spread">
            <div class="grow">{heading}</div>
            <span class="icons">
                <span role="status">{status}</span>
                {children.map(|children| children())}
            </span>
        </div>
        <Show when=move || order.read().undecidable>
            <Notice tone=Tone::Warning text=Text::Undecidable />
        </Show>
        {budget}
        {delivery}
        <Show when=move || is_open.get() fallback=move || brief>
            <Show when=move || order.read().more_items != 0 fallback=move || move || lines(order.get(), None)>
                <AllLines order />
            </Show>
            <ol class="trail">{move || order.get().approvals.into_iter().map(trail_entry).collect_view()}</ol>
        </Show>
    }
}

#[component]
fn AllLines(order: Memo<Order>) -> impl IntoView {
    let (chat, whole) = (use_chat(), RwSignal::new(None));
    let reading = use_reading(whole, move || order.read().number.clone(), move |number| whole_order(chat, number));
    view! {
        {move || lines(order.get(), whole.get().map(|whole| whole.items))}
        <ReadFailure failure=reading.failure />
    }
}

fn lines(order: Order, all: Option<Vec<Line>>) -> impl IntoView {
    let (lines, unlisted) = all.map_or((order.items, order.more_items), |all| (all, 0));
    (!lines.is_empty())
        .then(|| view! { <Lines lines unlisted total_cents=order.total_cents currency=order.currency /> })
}

fn trail_entry(entry: Approval) -> impl IntoView {
    let (tone, text) = match (entry.step, entry.state) {
        (TrailStep::Placed, _) => (Tone::Good, Text::Placed),
        (TrailStep::Ordered, _) => (Tone::Good, Text::Ordered),
        (TrailStep::Delivered, _) => (Tone::Good, Text::Delivered),
        (TrailStep::Cancelled, _) => (Tone::Off, Text::OrderCancelled),
        (TrailStep::AutomaticApproval, _) => (Tone::Good, Text::AutoApproved),
        (_, TrailState::Pending) => (Tone::Waiting, Text::PendingApproval),
        (_, TrailState::Rejected) => (Tone::Bad, Text::Rejected),
        _ => (Tone::Good, Text::Approved),
    };
    view! {
        <li>
            <Badge tone text />
            {note(dotted(&[&entry.by.unwrap_or_default(), &entry.at.map(format::time).unwrap_or_default()]))}
            {entry.comment.map(|comment| view! { <q>{comment}</q> })}
        </li>
    }
}
