//! In the place of the steps, when the form has placed an order and the basket has been changed since.

use flowdesk_shared::Order;
use flowdesk_shared::orders::{Line, OrderStatusArgs, total_cents};
use leptos::prelude::*;

use super::basket::Basket;
use crate::nav::{Screen, use_nav};
use crate::orders::lines::Lines;
use crate::requests::Reading;
use crate::ui::{Body, Button, Notice, Section, Show, Tone, note};
use crate::words::{Text, dotted, format};

#[component]
pub fn Overtaken(
    order: Order,
    basket: Memo<Basket>,
    reading: Reading,
    /// Gets the order, and the lines that are to make a further one.
    #[prop(into)]
    go_on: Callback<(Order, Vec<Line>)>,
    /// Gives the basket up for the order.
    #[prop(into)]
    keep: Callback<(Order,)>,
) -> impl IntoView {
    let is_void = order.status.is_void();
    let text = if is_void { Text::EarlierOrderVoid } else { Text::EarlierWentThrough }.with(&[&order.number]);
    let terms =
        dotted(&[&format::money(order.total_cents, &order.currency), &order.cost_center, &order.cost_center_name]);
    let ordered = (!is_void).then(|| {
        let Order { items, total_cents, currency, .. } = order.clone();
        view! {
            <Section heading=Text::AlreadyOrdered>
                <Lines lines=items total_cents currency />
            </Section>
        }
    });
    let (nav, order) = (use_nav(), StoredValue::new(order));
    let rest =
        Memo::new(move |_| if is_void { basket.get().lines } else { basket.read().beyond(&order.read_value().items) });
    let has_rest = Memo::new(move |_| !rest.read().is_empty());
    let is_all_left = move || *rest.read() == basket.read().lines;
    let show_order = move || nav.open(Screen::order(OrderStatusArgs::of(&order.read_value().number)));
    let unordered = move || {
        let lines = rest.get();
        view! { <Lines total_cents=total_cents(&lines) lines currency=basket.read().currency.clone() /> }
    };
    view! {
        <Body label=Text::OrderSupplies reading>
            <Notice tone=Tone::Warning text>
                {note(terms)}
                <Button id="earlier" on_press=show_order>
                    {Text::ShowOrder}
                </Button>
            </Notice>
            <Show when=move || has_rest.get() fallback=|| view! { <p>{Text::NothingLeftToOrder}</p> }>
                <Section heading=Text::NotOrdered>{unordered}</Section>
            </Show>
            {ordered}
        </Body>
        <footer>
            <Show when=move || has_rest.get()>
                <Button id="rest" class="primary" on_press=move || go_on.run((order.get_value(), rest.get()))>
                    {Text::OrderTheRest}
                </Button>
            </Show>
            <Show when=move || !has_rest.get() || !is_all_left()>
                <Button id="all" on_press=move || go_on.run((order.get_value(), basket.get().lines))>
                    {Text::OrderWholeBasket}
                </Button>
            </Show>
            <Button id="keep" on_press=move || keep.run((order.get_value(),))>
                {Text::DropChanges}
            </Button>
        </footer>
    }
}
