//! The first step: articles and their quantities.

use flowdesk_shared::orders::{Article, MAX_QUANTITY, OrderForm};
use leptos::prelude::*;
use web_sys::HtmlInputElement;

use super::basket::Basket;
use super::draft::Draft;
use crate::ui::{Headings, Paging, SearchField, follow_item, note};
use crate::words::{Text, format};

const COLUMNS: &[(Text, &str)] = &[(Text::Article, "main"), (Text::Price, "number"), (Text::Quantity, "number")];

#[component]
pub fn ArticleSearch(draft: Draft) -> impl IntoView {
    let on_search = move |words| draft.search(|args| args.search = words);
    view! { <SearchField id="search" label=Text::SearchArticles initial=draft.place.args.get_untracked().search on_search /> }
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
    let field = Memo::new(move |_| basket.read().field(&article.read().sku));
    let set_quantity = move |input: HtmlInputElement| {
        // A number field reports text that is no number as empty.
        let typed = if input.validity().bad_input() { "?".into() } else { input.value() };
        draft.edit(|basket| basket.set_quantity(&article.get(), &typed));
    };
    view! {
        <tr>
            <td class="main">
                <p>{move || article.get().name}</p>
                {note(sku.clone())}
            </td>
            <td class="number">{move || format::money(article.read().price_cents, &form.read().currency)}</td>
            <td class="number">
                <input
                    id=format!("qty-{}", sku.replace(' ', "_"))
                    type="number"
                    min="0"
                    max=MAX_QUANTITY
                    placeholder="0"
                    aria-label=move || article.get().name
                    aria-invalid=move || field.read().is_err().then_some("true")
                    value=field.get_untracked().unwrap_or_else(|typed| typed)
                    on:input:target=move |event| set_quantity(event.target())
                />
            </td>
        </tr>
    }
}
