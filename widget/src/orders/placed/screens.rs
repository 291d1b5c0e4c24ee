//! The screens of one order and of many.

use flowdesk_shared::Order;
use flowdesk_shared::orders::{GetOrderStatus, ListOrders, ListOrdersArgs, MAX_COST_CENTERS};
use leptos::html;
use leptos::prelude::*;

use super::actions::OrderActions;
use super::filters::OrderFilters;
use super::order::OrderSummary;
use super::totals::Totals;
use crate::chat::use_chat;
use crate::nav::{OrderState, OrdersState, Place, Screen, use_nav};
use crate::orders::nearest::Nearest;
use crate::requests::{Reading, use_reading, use_refreshes};
use crate::ui::{Body, Button, Card, IconButton, Notice, Paging, Show, Tone, follow_item, scroll, when_some};
use crate::words::{Text, format};

#[component]
pub fn OrderScreen(place: Place<GetOrderStatus, OrderState>) -> impl IntoView {
    let (chat, refreshes) = (use_chat(), use_refreshes());
    let reading = use_reading(place.data, move || place.args.get(), move |args| chat.call::<GetOrderStatus>(&args));
    let order = Signal::derive(move || place.data.get().map(|answer| answer.order));
    let on_answer = move |changed: Option<Order>| {
        if let Some(order) = changed {
            place.data.set(Some(order.into()));
            reading.read_again();
        }
    };
    let comment = RwSignal::from(place.state.get_untracked().comment);
    let footer = move |order| {
        view! {
            <footer>
                <OrderActions order is_open=true comment on_answer>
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
                <Show when=move || place.state.read().was_placed_before>
                    <Notice tone=Tone::Info text=Text::PlacedBefore />
                </Show>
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
        ListOrdersArgs {
            cursor: place.pages.read().cursor().or(args.cursor),
            cost_center_limit: Some(MAX_COST_CENTERS),
            ..args
        }
    };
    let reading = use_reading(place.data, query, move |args| chat.call::<ListOrders>(&args));
    // An order that was changed here stays in sight, though the filters may no longer match it.
    let changed = RwSignal::new(Vec::<Order>::new());
    Effect::watch(query, move |_, _, _| changed.set(Vec::new()), false);
    use_refreshes().on_refresh(move || changed.set(Vec::new()));
    let orders = Memo::new(move |_| {
        let Some(mut orders) = place.data.get().map(|list| list.orders) else { return Vec::new() };
        for order in changed.get() {
            if orders.iter().all(|listed| listed.number != order.number) {
                orders.insert(orders.partition_point(|listed| listed.placed_at > order.placed_at), order);
            }
        }
        orders
    });
    let on_answer = move |order: Option<Order>| {
        let Some(order) = order else { return };
        if let Some(list) = &mut *place.data.write() {
            list.orders.retain(|listed| listed.number != order.number);
        }
        changed.write().insert(0, order);
        reading.read_again();
    };
    let is_partial = move || place.data.read().as_ref().is_some_and(|list| list.totals.partial);
    let totals = move || place.data.get().map(|list| list.totals).filter(|totals| totals.orders > 0);
    view! {
        <Card title=Text::Orders subtitle=use_checked(reading) reading>
            <Show when=move || chat.can_read()>
                <OrderFilters place />
            </Show>
            <Body label=Text::Orders reading>
                <Show when=move || reading.has_data.get() && orders.read().is_empty()>
                    <p class="empty">
                        {move || if is_partial() { Text::NoVisibleOrders } else { Text::NoOrders }.get()}
                    </p>
                </Show>
                <Nearest words=Signal::derive(move || place.data.read().as_ref()?.searched_for.clone()) />
                {move || totals().map(|totals| view! { <Totals totals /> })}
                <div class="list">
                    <For each=move || orders.get() key=|order| order.number.clone() let(order)>
                        <ListedOrder place order=follow_item(orders, order, |order| &order.number) on_answer />
                    </For>
                </div>
                <Paging
                    pages=place.pages
                    next=Signal::derive(move || place.data.read().as_ref()?.next_cursor.clone())
                />
            </Body>
            <footer>
                <Show when=move || chat.can_write()>
                    <Button id="new-order" on_press=move || nav.open(Screen::new_order(&chat.answer_id()))>
                        {Text::NewOrder}
                    </Button>
                </Show>
            </footer>
        </Card>
    }
}

#[component]
fn ListedOrder(
    place: Place<ListOrders, OrdersState>,
    order: Memo<Order>,
    #[prop(into)] on_answer: Callback<(Option<Order>,)>,
) -> impl IntoView {
    let number = order.read_untracked().number.clone();
    let is_open = Memo::new(move |_| place.state.read().open.as_ref() == Some(&order.read().number));
    let (row, comment) = (NodeRef::<html::Article>::new(), RwSignal::from(place.state.get_untracked().comment));
    let toggle = move |_| {
        let open = (!is_open.get()).then(|| order.get().number);
        place.state.update(|state| state.open = open);
        // By the next frame its lines have been drawn.
        request_animation_frame(move || {
            if let Some(row) = row.try_get_untracked().flatten() {
                scroll::reveal(&row, &row);
            }
        });
    };
    view! {
        <article id=format!("order-{number}") tabindex="-1" node_ref=row>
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
                <OrderActions order is_open comment on_answer />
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
