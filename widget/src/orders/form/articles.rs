//! The first step: articles and their quantities.

use flowdesk_shared::orders::{Article, MAX_QUANTITY, OrderForm};
use leptos::ev;
use leptos::prelude::*;

use super::basket::{Basket, read_quantity};
use super::draft::Draft;
use crate::orders::nearest::Nearest;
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
    let is_browsing = Memo::new(move |_| {
        form.track();
        let search = place.args.get_untracked().search;
        (search.is_none() || search == first_search) && place.pages.read_untracked().is_first()
    });
    let pinned = Memo::new(move |_| {
        form.track();
        if is_browsing.get() { basket.read_untracked().articles() } else { Vec::new() }
    });
    let articles = Memo::new(move |_| {
        let (form, own) = (form.read(), basket.read().articles());
        let is_listed = |article: &&Article| form.catalog.iter().any(|listed| listed.sku == article.sku);
        let added = own.iter().filter(|article| is_browsing.get() && !is_listed(article));
        let mut rows = Vec::<Article>::new();
        for article in pinned.read().iter().chain(added).chain(&form.catalog) {
            let sku = &article.sku;
            // The basket's price comes first, since the total is made of it.
            let today = own.iter().find(|own| own.sku == *sku).cloned().or_else(|| form.article(sku));
            if rows.iter().all(|row| row.sku != *sku) {
                rows.extend(today.or_else(|| (!form.unknown_skus.contains(sku)).then(|| article.clone())));
            }
        }
        rows
    });
    view! {
        <Nearest words=Signal::derive(move || form.read().searched_for.clone()) />
        <Show when=move || !articles.read().is_empty()>
            <table class="catalog">
                <Headings columns=COLUMNS />
                <tbody>
                    <For each=move || articles.get() key=|article| article.sku.clone() let(article)>
                        <ArticleRow draft basket article=follow_item(articles, article, |article| &article.sku) />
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
fn ArticleRow(draft: Draft, basket: Memo<Basket>, article: Memo<Article>) -> impl IntoView {
    let sku = article.read_untracked().sku.clone();
    let quantity = Memo::new(move |_| basket.read().quantity(&article.read().sku));
    let typed = RwSignal::new(String::new());
    let set_quantity = move |text: String| {
        draft.edit(|basket| basket.set_quantity(&article.get(), &text));
        typed.set(text);
    };
    // What was typed stays as it is for as long as it means the basket's quantity.
    let shown = move || match quantity.get() {
        quantity if quantity == read_quantity(&typed.read()) => typed.get(),
        Ok(qty) => qty.to_string(),
        Err(mistyped) => mistyped,
    };
    let step = move |event: ev::KeyboardEvent| {
        let stepped = match (event.key().as_str(), quantity.get()) {
            ("ArrowUp", Ok(qty)) => (qty + 1).min(MAX_QUANTITY),
            ("ArrowDown", Ok(qty)) => qty.saturating_sub(1),
            _ => return,
        };
        event.prevent_default();
        set_quantity(stepped.to_string());
    };
    let id = format!("qty-{}", sku.replace(' ', "_"));
    let reason_id = StoredValue::new(format!("why-{id}"));
    let is_mistyped = move || quantity.read().is_err();
    let currency = Memo::new(move |_| basket.read().currency.clone());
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
            <td class="number">{move || format::money(article.read().price_cents, &currency.read())}</td>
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
                    prop:value=shown
                    on:input:target=move |event| set_quantity(event.target().value())
                    on:keydown=step
                />
            </td>
        </tr>
    }
}
