//! The catalogue and orders as text.

use flowdesk_shared::Order;
use flowdesk_shared::orders::{Line, OrderAnswer, OrderForm, OrderList, TrailState, TrailStep};

use super::{Lines, Quoted, quote, say};
use crate::size;
use crate::text::{amount, counted};

pub fn form(form: &OrderForm) -> Lines {
    let mut lines = Lines::default();
    match &form.order {
        Some(order) => say!(lines, "The draft {} has been placed as order {}.", form.draft_id, order.number),
        None => say!(
            lines,
            "Order form with draftId {}. Nothing has been ordered. Without the form, call place_order with it as requestId.",
            form.draft_id
        ),
    };
    let kind = if form.sample { "Sample articles" } else { "Articles" };
    say!(lines, "{kind} (sku | name | price in {}): {} on this page", form.currency, form.catalog.len());
    for article in &form.catalog {
        say!(lines, "- {} | {} | {}", article.sku, Quoted(&article.name), amount(article.price_cents));
    }
    say!(lines, "Cost centres (id | name)").and("", form.more_cost_centers.then_some("costCenterSearch finds more"));
    for center in &form.cost_centers {
        say!(lines, "- {} | {}", center.id, Quoted(&center.name))
            .and("", (form.cost_center.as_ref() == Some(&center.id)).then_some("chosen"));
    }
    if !form.items.is_empty() {
        say!(lines, "In the basket:");
        items(&mut lines, &form.items, 3_000);
    }
    for sku in form.unknown_skus.iter().take(size::MAX_ITEMS) {
        say!(lines, "Not in the catalogue: {}", Quoted(sku));
    }
    lines.more(&form.next_cursor);
    lines
}

pub fn one(answer: &OrderAnswer) -> Lines {
    let (mut lines, order) = (Lines::default(), &answer.order);
    if answer.duplicate {
        say!(lines, "This had already been done, so nothing new was stored.");
    }
    summary(&mut lines, order);
    items(&mut lines, &order.items, 9_000);
    for entry in &order.approvals {
        let what = match (entry.step, entry.state) {
            (TrailStep::Placed, _) => "placed",
            (TrailStep::Cancelled, _) => "cancelled",
            (TrailStep::AutomaticApproval, _) => "approved automatically",
            (_, TrailState::Pending) => "waiting for approval",
            (_, TrailState::Rejected) => "rejected",
            _ => "approved",
        };
        say!(lines, "Trail: {what}")
            .and("by ", entry.by.as_ref())
            .and("at ", entry.at.as_ref())
            .and("", quote(&entry.comment));
    }
    lines
}

pub fn list(list: &OrderList) -> Lines {
    let mut lines = Lines::default();
    say!(
        lines,
        "{}, newest first. order_status shows an order's lines and trail.",
        counted(list.orders.len(), "order")
    );
    list.orders.iter().for_each(|order| summary(&mut lines, order));
    lines.more(&list.next_cursor);
    lines
}

fn summary(lines: &mut Lines, order: &Order) {
    let Order { number, status, currency, cost_center, placed_by, placed_at, .. } = order;
    let (total, center) = (amount(order.total_cents), Quoted(&order.cost_center_name));
    say!(lines, "Order {number} | {status:?} | {total} {currency} | cost centre {cost_center} {center} | placed by {placed_by} at {placed_at}")
        .and("", order.can_decide.then_some("waits for the user's decision in the app"));
}

fn items(lines: &mut Lines, items: &[Line], room: usize) {
    let (shown, rest) = items.split_at(size::fitting(items, room));
    for item in shown {
        say!(lines, "- {} × {} {} at {}", item.qty, item.sku, Quoted(&item.name), amount(item.price_cents));
    }
    if !rest.is_empty() {
        say!(lines, "and {}", counted(rest.len(), "more line"));
    }
}
