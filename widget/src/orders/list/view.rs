//! An order's summary, lines, trail and buttons.

use flowdesk_shared::Order;
use flowdesk_shared::orders::{Approval, Decision, OrderScope, OrderStatus, TrailState, TrailStep};
use leptos::prelude::*;

use super::{Orders, State};
use crate::host;
use crate::orders::{form, lines};
use crate::ui::parts::{
    Tone, badge, button, card, dotted, empty, failure, icon_button, joined, keyed, note, option, or_empty, scroller,
    select,
};
use crate::ui::{Node, Text, confirm, el, format, nav, paging};

const SCOPES: [(&str, Option<OrderScope>, Text); 3] = [
    ("", None, Text::AllOrders),
    ("mine", Some(OrderScope::Mine), Text::MyOrders),
    ("toApprove", Some(OrderScope::ToApprove), Text::ToApprove),
];

pub fn orders(screen: Orders, state: &State) -> Node {
    let is_list = state.one.is_none();
    let checked = state.checked.map(|time| Text::Checked.with(&[&format::instant(time)]));
    let title = if is_list { Text::Orders } else { Text::Order };
    let card = card(
        title.get(),
        or_empty(&checked),
        &state.reading,
        state.orders.is_some(),
        filters(screen, state).only_if(is_list),
    );
    let Some(orders) = &state.orders else { return card };
    let list = el("div list").children(orders.iter().map(|each| order(screen, state, each)));
    let new = button("new-order", Text::NewOrder).on_click(|| nav::open(form::blank()));
    card.child(empty(Text::NoOrders).only_if(orders.is_empty()))
        .child(if is_list {
            scroller(state.pages.number(), title).child(list).only_if(!orders.is_empty())
        } else {
            list
        })
        .child(
            el("div actions spread")
                .child(new.only_if(is_list && host::can_write()))
                .child(paging::view(&state.pages, move |forward| screen.turn(forward)))
                .unless_empty(),
        )
}

fn filters(screen: Orders, state: &State) -> Node {
    let chosen = SCOPES.iter().find(|scope| scope.1 == state.args.scope).map_or("", |scope| scope.0);
    let choose =
        move |value: &str| screen.choose_scope(SCOPES.iter().find(|scope| scope.0 == value).and_then(|scope| scope.1));
    let scope = select("scope", Text::Show, chosen, Box::new(choose))
        .children(SCOPES.map(|(value, _, text)| option(value, text.get())));
    el("div filters").child(scope).only_if(host::can_read())
}

fn order(screen: Orders, state: &State, order: &Order) -> Node {
    let (tone, status) = match order.status {
        OrderStatus::PendingApproval => (Tone::Waiting, Text::PendingApproval),
        OrderStatus::Approved => (Tone::Good, Text::Approved),
        OrderStatus::Rejected => (Tone::Bad, Text::Rejected),
        OrderStatus::Cancelled => (Tone::Off, Text::OrderCancelled),
    };
    let (is_open, number) = (state.one.is_some() || state.opened == order.number, order.number.clone());
    let toggle = icon_button(&keyed("expand", &number), Text::Details)
        .attr("aria-expanded", if is_open { "true" } else { "false" })
        .on_click(move || screen.toggle(&number));
    let center = joined(" ", &[&order.cost_center, &order.cost_center_name]);
    let names: Vec<_> = order.items.iter().map(|line| &*line.name).collect();
    let heading = el("div grow")
        .child(el("h2").text(&dotted(&[&order.number, &format::money(order.total_cents, &order.currency)])))
        .child(note(&dotted(&[&center, &order.placed_by, &format::time(&order.placed_at)])));
    let lines = scroller(usize::MAX, Text::Articles).class("short").child(lines::view(
        &order.items,
        order.more_items,
        order.total_cents,
        &order.currency,
    ));
    el("article")
        .id(&keyed("order", &order.number))
        .child(
            el("div actions spread").child(heading).child(
                el("span icons")
                    .child(badge(tone, status.get()).attr("role", "status"))
                    .child(toggle.only_if(state.one.is_none())),
            ),
        )
        .child(el("p error").text(&dotted(&names)).unless_empty().only_if(!is_open))
        .child(lines.only_if(is_open && !order.items.is_empty()))
        .child(el("ol trail").children(order.approvals.iter().map(trail_entry)).unless_empty().only_if(is_open))
        .child(failure(&state.acting).only_if(state.acted_on == order.number))
        .child(actions(screen, state, order))
}

fn trail_entry(entry: &Approval) -> Node {
    let (tone, text) = match (entry.step, entry.state) {
        (TrailStep::Placed, _) => (Tone::Good, Text::Placed),
        (TrailStep::Cancelled, _) => (Tone::Off, Text::OrderCancelled),
        (TrailStep::AutomaticApproval, _) => (Tone::Good, Text::AutoApproved),
        (_, TrailState::Pending) => (Tone::Waiting, Text::PendingApproval),
        (_, TrailState::Rejected) => (Tone::Bad, Text::Rejected),
        _ => (Tone::Good, Text::Approved),
    };
    el("li")
        .child(badge(tone, text.get()))
        .child(note(&dotted(&[or_empty(&entry.by), &format::time(or_empty(&entry.at))])))
        .child(el("q").text(or_empty(&entry.comment)).unless_empty())
}

fn actions(screen: Orders, state: &State, order: &Order) -> Node {
    let offers = [
        ("approve", order.can_decide, Text::Approve, Text::AskApprove, Some(Decision::Approve)),
        ("reject", order.can_decide, Text::Reject, Text::AskReject, Some(Decision::Reject)),
        ("cancel", order.can_cancel, Text::CancelOrder, Text::AskCancelOrder, None),
    ];
    let check = button("check", Text::CheckStatus)
        .class("primary")
        .flag("aria-busy", state.reading.busy)
        .on_click(nav::refresh);
    let mut buttons = el("div actions").child(check.only_if(state.one.is_some() && host::can_read()));
    for (kind, _, label, question, decision) in offers.into_iter().filter(|offer| offer.1 && host::can_write()) {
        let (id, number) = (keyed(kind, &order.number), order.number.clone());
        if confirm::is_asking(&id) {
            let act = move |_: &str| {
                decision.map_or_else(|| screen.cancel(&number), |decision| screen.decide(&number, decision))
            };
            return confirm::guarded(&id, label, question.get(), Box::new(act))
                .child(comment(screen, state).only_if(decision.is_some()));
        }
        // A comment that was meant for another decision must not go out with this one.
        let asker = button(&id, label).inert_if(state.acting.busy).on_click(move || {
            screen.0.write().comment.clear();
            confirm::ask(&id);
        });
        buttons = buttons.child(asker);
    }
    let number = order.number.clone();
    let again = button(&keyed("again", &number), Text::OrderAgain)
        .inert_if(state.acting.busy)
        .on_click(move || screen.order_again(&number));
    buttons.child(again.only_if(host::can_write())).unless_empty()
}

fn comment(screen: Orders, state: &State) -> Node {
    let input = el("input")
        .id("comment")
        .attr("type", "text")
        .attr("maxlength", "500")
        .attr("placeholder", Text::Comment.get());
    input.label(Text::Comment.get()).value(&state.comment).on_input(move |text| screen.0.write().comment = text.into())
}
