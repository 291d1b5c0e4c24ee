//! What the person should know of their basket before they order it.

use flowdesk_shared::orders::{MAX_LINES, OrderForm, total_cents};
use leptos::prelude::*;

use super::basket::{Basket, Step};
use crate::orders::budget::Budget;
use crate::ui::{Notice, Tone, and_more, note};
use crate::words::{Text, format};

const NAMED: usize = 5;

fn warning(text: String) -> impl IntoView {
    view! { <Notice tone=Tone::Warning text /> }
}

fn first_few(names: &[String]) -> String {
    let (named, rest) = names.split_at(names.len().min(NAMED));
    let more = (!rest.is_empty()).then(|| format!(" {}", Text::AndMore.count(rest.len() as u32)));
    named.join(", ") + &more.unwrap_or_default()
}

/// How the basket differs from what was asked for. They stay until the order is placed.
#[component]
pub fn Changes(basket: Memo<Basket>) -> impl IntoView {
    let (left_out, prices) =
        (Memo::new(move |_| basket.get().left_out), Memo::new(move |_| basket.read().price_changes()));
    let currency = Memo::new(move |_| basket.read().currency.clone());
    let former_currency = Memo::new(move |_| basket.read().former_currency.clone());
    let new_currency =
        move || former_currency.get().map(|former| warning(Text::NewCurrency.with(&[&currency.read(), &former])));
    let left_out = move || {
        (!left_out.read().is_empty()).then(|| warning(Text::NoLongerSold.with(&[&first_few(&left_out.read())])))
    };
    let prices = move || {
        let all = Some(prices.get()).filter(|all| !all.is_empty())?;
        let money = |cents| format::money(cents, &currency.read());
        let named = all
            .iter()
            .take(NAMED)
            .map(|(line, former)| Text::PriceWas.with(&[&line.name, &money(line.price_cents), &money(*former)]));
        let named = named.map(note).collect_view();
        Some(view! {
            <Notice tone=Tone::Warning text=Text::NewPrices>
                {named}
                {and_more(all.len().saturating_sub(NAMED))}
            </Notice>
        })
    };
    (left_out, new_currency, prices)
}

#[component]
pub fn CenterBudget(basket: Memo<Basket>) -> impl IntoView {
    let budget = Memo::new(move |_| {
        let basket = basket.read();
        let center = basket.cost_center.as_ref()?;
        Some((center.budget_left_cents?, center.budget_period, total_cents(&basket.lines), basket.currency.clone()))
    });
    move || {
        let (left_cents, period, total_cents, currency) = budget.get()?;
        Some(view! { <Budget left_cents period total_cents currency /> })
    }
}

/// What stands in the way, or should be thought about. They belong beside the button that goes on.
#[component]
pub fn Obstacles(form: Memo<OrderForm>, basket: Memo<Basket>) -> impl IntoView {
    let problem = Memo::new(move |_| {
        let basket = basket.read();
        let mistyped: Vec<_> = basket.mistyped.iter().map(|(article, _)| article.name.clone()).collect();
        let too_many = (basket.lines.len() > MAX_LINES).then(|| Text::TooManyLines.into());
        (!mistyped.is_empty()).then(|| Text::CheckQuantity.with(&[&first_few(&mistyped)])).or(too_many)
    });
    let is_undecidable = Memo::new(move |_| basket.read().step != Step::Quantities && basket.read().is_undecidable());
    let twin = Memo::new(move |_| {
        let is_same = basket.read().step == Step::Review && basket.read().has_just(&form.read().items);
        form.read().just_ordered.clone().filter(|_| is_same)
    });
    view! {
        {move || problem.get().map(|text| view! { <Notice tone=Tone::Bad text /> })}
        {move || is_undecidable.get().then(|| warning(Text::WouldBeUndecidable.into()))}
        {move || twin.get().map(|number| warning(Text::JustOrdered.with(&[&number])))}
    }
}
