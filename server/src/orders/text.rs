//! The catalogue and orders as text.

use flowdesk_shared::Order;
use flowdesk_shared::orders::{Line, OrderAnswer, OrderForm, OrderList, OrderTotals, Sums, TrailState, TrailStep};

use crate::support::lines::{Lines, Quoted, quote, say};
use crate::support::size;
use crate::support::text::{amount, counted};

const UNDECIDABLE: &str = "nobody can decide it, since the cost centre has no approver but the user. An administrator \
    must add one, or the user can cancel it and choose another cost centre";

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
    nearest(&mut lines, &form.searched_for);
    let kind = if form.sample { "Sample articles" } else { "Articles" };
    say!(lines, "{kind} (sku | name | price in {}): {} on this page", form.currency, form.catalog.len());
    for article in &form.catalog {
        say!(lines, "- {} | {} | {}", article.sku, Quoted(&article.name), amount(article.price_cents));
    }
    say!(lines, "Cost centres (id | name)").and("", form.more_cost_centers.then_some("costCenterSearch finds more"));
    for center in &form.cost_centers {
        say!(lines, "- {} | {}", center.id, Quoted(&center.name))
            .and("", (form.cost_center.as_ref() == Some(&center.id)).then_some("chosen"))
            .and("an order waits for approval above the budget left: ", center.budget_left_cents.map(amount))
            .and(
                "tell the user before ordering: no other approver could decide an order from ",
                center.undecidable_from_cents.map(amount),
            );
    }
    if let Some(unknown) = &form.unknown_cost_center {
        say!(lines, "No single cost centre goes by {}, so none is chosen. Ask the user.", Quoted(unknown));
    }
    if form.note.is_some() || form.deliver_to.is_some() {
        say!(lines, "Filled in, as given or as last time; place_order takes them only as arguments")
            .and("deliverTo (data) ", quote(&form.deliver_to))
            .and("note (data) ", quote(&form.note));
    }
    if let Some(number) = &form.just_ordered {
        say!(lines, "The user has just ordered these articles as {number}. This would be a second order.");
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
    items(&mut lines, &order.items, usize::MAX);
    if let Some(cursor) = &answer.next_cursor {
        say!(lines, "and {}. Call order_status with cursor: {cursor}", counted(order.more_items, "more line"));
    }
    for entry in &order.approvals {
        let what = match (entry.step, entry.state) {
            (TrailStep::Placed, _) => "placed",
            (TrailStep::Ordered, _) => "marked as ordered from the supplier",
            (TrailStep::Delivered, _) => "marked as delivered",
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
    nearest(&mut lines, &list.searched_for);
    totals(&mut lines, &list.totals);
    say!(
        lines,
        "{} on this page, newest first. order_status shows an order's lines and trail.",
        counted(list.orders.len(), "order")
    );
    list.orders.iter().for_each(|order| summary(&mut lines, order));
    lines.more(&list.next_cursor);
    lines
}

fn nearest(lines: &mut Lines, searched_for: &Option<String>) {
    if let Some(words) = searched_for {
        say!(lines, "Nothing has all the words of search. This is what {} finds.", Quoted(words));
    }
}

fn totals(lines: &mut Lines, totals: &OrderTotals) {
    say!(lines, "In all: {}", counted(totals.orders, "order"))
        .and("", totals.partial.then_some("only those that the user placed or may approve; others may exist"))
        .and("", totals.matching_lines.then_some("the sums are those of the lines that match search"));
    for Sums { currency, total_cents, approved_cents, pending_cents } in
        [&totals.sums].into_iter().chain(&totals.other_currencies)
    {
        let void = Some(total_cents - approved_cents - pending_cents).filter(|cents| *cents > 0);
        say!(lines, "Spent {} {currency} | waiting for approval: {}", amount(*approved_cents), amount(*pending_cents))
            .and("rejected or cancelled: ", void.map(amount));
    }
    for former in &totals.formerly {
        let (total, name) = (amount(former.total_cents), Quoted(&former.name));
        say!(
            lines,
            "Of these sums, {total} {} was charged when the cost centre was {} {name}.",
            former.currency,
            former.id
        );
    }
}

fn summary(lines: &mut Lines, order: &Order) {
    let Order { number, status, currency, cost_center, placed_by, placed_at, .. } = order;
    let (total, center) = (amount(order.total_cents), Quoted(&order.cost_center_name));
    say!(lines, "Order {number} | {status:?} | {total} {currency} | cost centre {cost_center} {center} | placed by {placed_by} at {placed_at}")
        .and("deliver to (data) ", quote(&order.deliver_to))
        .and("note (data) ", quote(&order.note))
        .and("budget left: ", order.budget_left_cents.map(amount))
        .and("", order.undecidable.then_some(UNDECIDABLE))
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
