//! The screens of one order and of many.

use flowdesk_shared::Order;
use flowdesk_shared::orders::{GetOrderStatus, ListOrders, ListOrdersArgs, OrderAnswer, OrderFormArgs, OrderScope};
use leptos::prelude::*;

use super::actions::OrderActions;
use super::order::OrderSummary;
use crate::chat::use_chat;
use crate::nav::{OrdersState, Place, Screen, use_nav};
use crate::requests::{Reading, use_reading, use_refreshes};
use crate::ui::{Body, Button, Card, Choice, IconButton, Paging, Select, follow_item, when_some};
use crate::words::{Text, format};

const SCOPES: [(&str, Option<OrderScope>, Text); 3] = [
    ("", None, Text::AllOrders),
    ("mine", Some(OrderScope::Mine), Text::MyOrders),
    ("toApprove", Some(OrderScope::ToApprove), Text::ToApprove),
];

#[component]
pub fn OrderScreen(place: Place<GetOrderStatus, ()>) -> impl IntoView {
    let (chat, refreshes) = (use_chat(), use_refreshes());
    let reading = use_reading(place.data, move || place.args.get(), move |args| chat.call::<GetOrderStatus>(&args));
    let order = Signal::derive(move || place.data.get().map(|answer| answer.order));
    let on_answer = move |changed: Option<Order>| {
        changed.into_iter().for_each(|order| place.data.set(Some(OrderAnswer { order, duplicate: false })));
        reading.read_again();
    };
    let footer = move |order| {
        view! {
            <footer>
                <OrderActions order on_answer>
                    <Show when=move || chat.can_read()>
                        <Button id="check" class="primary" on_press=move || refreshes.refresh()>
                            {Text::CheckStatus}
                        </Button>
                    </Show>
                </OrderActions>
            </footer>
        }
    };
    view! {
        <Card title=Text::Order subtitle=use_checked(reading) reading>
            <Body label=Text::Order reading>
                {when_some(
                    order,
                    |order| {
                        view! {
                            <article>
                                <OrderSummary order is_open=true />
                            </article>
                        }
                    },
                )}
            </Body>
            {when_some(order, footer)}
        </Card>
    }
}

#[component]
pub fn OrdersScreen(place: Place<ListOrders, OrdersState>) -> impl IntoView {
    let (chat, nav) = (use_chat(), use_nav());
    let query = move || {
        let args = place.args.get();
        ListOrdersArgs { cursor: place.pages.read().cursor().or(args.cursor), ..args }
    };
    let reading = use_reading(place.data, query, move |args| chat.call::<ListOrders>(&args));
    let orders = Memo::new(move |_| place.data.get().map(|list| list.orders).unwrap_or_default());
    let scope =
        move || SCOPES.iter().find(|scope| scope.1 == place.args.read().scope).map_or("", |scope| scope.0).to_owned();
    let choose_scope = move |value: String| {
        let scope = SCOPES.iter().find(|scope| scope.0 == value).and_then(|scope| scope.1);
        place.change_args(|args| (args.scope, args.cursor) = (scope, None));
    };
    view! {
        <Card title=Text::Orders subtitle=use_checked(reading) reading>
            <Show when=move || chat.can_read()>
                <div class="filters">
                    <Select
                        id="scope"
                        label=Text::Show
                        choices=SCOPES.map(|(value, _, text)| Choice::new(value, text)).to_vec()
                        value=Signal::derive(scope)
                        on_change=choose_scope
                    />
                </div>
            </Show>
            <Body label=Text::Orders reading>
                <Show when=move || reading.has_data.get() && orders.read().is_empty()>
                    <p class="empty">{Text::NoOrders}</p>
                </Show>
                <div class="list">
                    <For each=move || orders.get() key=|order| order.number.clone() let(order)>
                        <ListedOrder place order=follow_item(orders, order, |order| &order.number) />
                    </For>
                </div>
                <Paging
                    pages=place.pages
                    next=Signal::derive(move || place.data.read().as_ref()?.next_cursor.clone())
                />
            </Body>
            <footer>
                <Show when=move || chat.can_write()>
                    <Button id="new-order" on_press=move || nav.open(Screen::order_form(OrderFormArgs::default()))>
                        {Text::NewOrder}
                    </Button>
                </Show>
            </footer>
        </Card>
    }
}

#[component]
fn ListedOrder(place: Place<ListOrders, OrdersState>, order: Memo<Order>) -> impl IntoView {
    let number = order.read_untracked().number.clone();
    let is_open = Memo::new(move |_| place.state.read().open.as_ref() == Some(&order.read().number));
    let toggle = move |_| {
        let open = (!is_open.get()).then(|| order.get().number);
        place.state.update(|state| state.open = open);
    };
    // The list is not read again, since a decided order would leave it before its outcome had been seen.
    let on_answer = move |changed: Option<Order>| {
        if let Some(changed) = changed
            && let Some(list) = &mut *place.data.write()
            && let Some(shown) = list.orders.iter_mut().find(|shown| shown.number == changed.number)
        {
            *shown = changed;
        }
    };
    view! {
        <article id=format!("order-{number}") tabindex="-1">
            <OrderSummary order is_open>
                <IconButton
                    icon="expand"
                    label=Text::Details
                    attr:id=format!("expand-{}", order.read_untracked().number)
                    attr:aria-expanded=move || is_open.get().to_string()
                    on:click=toggle
                />
            </OrderSummary>
            <div class="actions">
                <OrderActions order on_answer />
            </div>
        </article>
    }
}

/// Says when the screen last heard from the server.
fn use_checked(reading: Reading) -> Memo<String> {
    Memo::new(move |before: Option<&String>| match (reading.is_busy.get(), reading.failure.get()) {
        (false, None) => Text::Checked.with(&[&format::time_at(js_sys::Date::now())]),
        _ => before.cloned().unwrap_or_default(),
    })
}
