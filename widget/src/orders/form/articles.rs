//! The first step: articles and their quantities.

use flowdesk_shared::orders::{Article, MAX_QUANTITY, OrderForm};
use leptos::ev;
use leptos::prelude::*;
use web_sys::HtmlInputElement;

use super::basket::Basket;
use super::draft::Draft;
use crate::ui::{Headings, Paging, SearchField, Show, follow_item, note};
use crate::words::{Text, format};

const COLUMNS: &[(Text, &str)] = &[(Text::Article, "main"), (Text::Price, "number"), (Text::Quantity, "number")];

#[component]
pub fn ArticleSearch(draft: Draft) -> impl IntoView {
    let on_search = move |words| draft.search(|args| args.search = words);
    view! {
        <SearchField id="search" label=Text::SearchArticles initial=draft.place.args.get_untracked().search on_search />
    }
}

#[component]
pub fn Articles(draft: Draft, form: Memo<OrderForm>, basket: Memo<Basket>) -> impl IntoView {
    // What is in the basket comes first, unless the person is looking for something else. No row moves as they type.
    let place = draft.place;
    let first_search = place.args.get_untracked().search;
    let articles = Memo::new(move |_| {
        let search = place.args.get_untracked().search;
        let is_browsing = (search.is_none() || search == first_search) && place.pages.read_untracked().is_first();
        let mut articles = if is_browsing { basket.read_untracked().articles() } else { Vec::new() };
        let others = form.get().catalog.into_iter().filter(|other| articles.iter().all(|own| own.sku != other.sku));
        articles.extend(others.collect::<Vec<_>>());
        articles
    });
    view! {
        <Show when=move || !articles.read().is_empty()>
            <table class="catalog">
                <Headings columns=COLUMNS />
                <tbody>
                    <For each=move || articles.get() key=|article| article.sku.clone() let(article)>
                        <ArticleRow draft form basket article=follow_item(articles, article, |article| &article.sku) />
                    </For>
                </tbody>
            </table>
        </Show>
        <Show when=move || form.read().catalog.is_empty()>
            <p class="empty">{Text::NoArticles}</p>
        </Show>
        <Paging pages=place.pages next=Signal::derive(move || form.read().next_cursor.clone()) />
    }
}

#[component]
fn ArticleRow(draft: Draft, form: Memo<OrderForm>, basket: Memo<Basket>, article: Memo<Article>) -> impl IntoView {
    let sku = article.read_untracked().sku.clone();
    let quantity = Memo::new(move |_| basket.read().quantity(&article.read().sku));
    let set_quantity =
        move |input: HtmlInputElement| draft.edit(|basket| basket.set_quantity(&article.get(), &input.value()));
    let step = move |event: ev::KeyboardEvent| {
        let stepped = match (event.key().as_str(), quantity.get()) {
            ("ArrowUp", Ok(qty)) => (qty + 1).min(MAX_QUANTITY),
            ("ArrowDown", Ok(qty)) => qty.saturating_sub(1),
            _ => return,
        };
        event.prevent_default();
        let input: HtmlInputElement = event_target(&event);
        input.set_value(&stepped.to_string());
        set_quantity(input);
    };
    let id = format!("qty-{}", sku.replace(' ', "_"));
    let reason_id = StoredValue::new(format!("why-{id}"));
    let is_mistyped = move || quantity.read().is_err();
    let initial = match quantity.get_untracked() {
        Ok(0) => String::new(),
        Ok(qty) => qty.to_string(),
        Err(typed) => typed,
    };
    // Not `type="number"`, in which a browser drops the comma of 2,5.
    view! {
        <tr>
            <td class="main">
                <p>{move || article.get().name}</p>
                {note(sku.clone())}
                <Show when=is_mistyped>
                    <p class="mistyped" id=reason_id.get_value()>
                        {Text::BadQuantity}
                    </p>
                </Show>
            </td>
            <td class="number">{move || format::money(article.read().price_cents, &form.read().currency)}</td>
            <td class="number">
                <input
                    id=id
                    type="text"
                    inputmode="numeric"
                    autocomplete="off"
                    role="spinbutton"
                    placeholder="0"
                    aria-valuemin="0"
                    aria-valuemax=MAX_QUANTITY
                    aria-valuenow=move || quantity.get().ok()
                    aria-label=move || article.get().name
                    aria-invalid=move || is_mistyped().then_some("true")
                    aria-describedby=move || is_mistyped().then(|| reason_id.get_value())
                    value=initial
                    on:input:target=move |event| set_quantity(event.target())
                    on:keydown=step
                />
            </td>
        </tr>
    }
}
