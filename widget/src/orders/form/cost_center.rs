//! The second step: who pays, and where it goes.

use flowdesk_shared::orders::{CostCenter, MAX_DELIVER_TO_CHARS, MAX_NOTE_CHARS, OrderForm};
use leptos::prelude::*;

use super::basket::Basket;
use super::draft::Draft;
use super::notices::CenterBudget;
use crate::ui::{Choice, Notice, SearchField, Select, Show, Tone};
use crate::words::{Text, dotted};

/// A longer list is easier to search than to read.
const LISTED_WITHOUT_SEARCH: usize = 25;

#[component]
pub fn CostCenterStep(draft: Draft, form: Memo<OrderForm>, basket: Memo<Basket>) -> impl IntoView {
    // The chosen one stays among them, though another page of the catalogue comes with another list.
    let centers = Memo::new(move |_| {
        let listed = form.get().cost_centers;
        let unlisted = basket.get().cost_center.filter(|chosen| listed.iter().all(|center| center.id != chosen.id));
        unlisted.into_iter().chain(listed).collect::<Vec<_>>()
    });
    let choice = |center: &CostCenter| Choice::new(&center.id, dotted(&[&center.id, &center.name]));
    let choose = move |id: String| {
        let chosen = centers.get().into_iter().find(|center| center.id == id);
        draft.edit(|basket| (basket.cost_center, basket.lost_cost_center) = (chosen, None));
    };
    let is_searched = Memo::new(move |was: Option<&bool>| {
        was == Some(&true)
            || form.read().cost_centers.len() > LISTED_WITHOUT_SEARCH
            || form.read().more_cost_centers
            || draft.place.args.read().cost_center_search.is_some()
    });
    let choices = move || {
        let centers = centers.read();
        let prompt = if centers.is_empty() { Text::NoCostCenters } else { Text::ChooseOne };
        [Choice::new("", prompt)].into_iter().chain(centers.iter().map(choice)).collect()
    };
    let lost = Memo::new(move |_| basket.get().lost_cost_center.map(|lost| Text::LostCostCenter.with(&[&lost])));
    view! {
        <section>
            <p class="name">{Text::ChooseCostCenter}</p>
            {move || lost.get().map(|text| view! { <Notice tone=Tone::Warning text /> })}
            <Show when=move || is_searched.get()>
                // Whoever looks for another does not mean the former one, from the first key on.
                <SearchField
                    id="cost-center-search"
                    label=Text::SearchCostCenters
                    initial=draft.place.args.get_untracked().cost_center_search
                    on_search=move |words| draft.search(|args| args.cost_center_search = words)
                    on_typing=move || draft.edit(|basket| basket.cost_center = None)
                />
            </Show>
            <Select
                id="cost-center"
                label=Text::CostCenter
                choices=Signal::derive(choices)
                value=Signal::derive(move || basket.get().cost_center.map(|center| center.id).unwrap_or_default())
                on_change=choose
            />
            <Show when=move || form.read().more_cost_centers>
                <p class="note">{Text::MoreCostCenters}</p>
            </Show>
            <CenterBudget basket />
        </section>
        <DeliveryFields draft form basket />
    }
}

#[component]
fn DeliveryFields(draft: Draft, form: Memo<OrderForm>, basket: Memo<Basket>) -> impl IntoView {
    let is_as_last_time = move || {
        let (args, form, now) = (draft.place.args.read(), form.read(), basket.read().contents());
        let is_kept = |given: &Option<String>, last: &Option<String>, now: Option<String>| {
            given.is_none() && last.is_some() && *last == now
        };
        is_kept(&args.deliver_to, &form.deliver_to, now.deliver_to) || is_kept(&args.note, &form.note, now.note)
    };
    view! {
        <section>
            <label class="field">
                {Text::DeliverToField}
                <input
                    id="deliver-to"
                    type="text"
                    maxlength=MAX_DELIVER_TO_CHARS
                    prop:value=move || basket.read().deliver_to.clone()
                    on:input:target=move |event| draft.edit(|basket| basket.deliver_to = event.target().value())
                />
            </label>
            <label class="field">
                {Text::Note}
                <textarea
                    id="note"
                    rows="3"
                    maxlength=MAX_NOTE_CHARS
                    prop:value=move || basket.read().note.clone()
                    on:input:target=move |event| draft.edit(|basket| basket.note = event.target().value())
                ></textarea>
            </label>
            <Show when=is_as_last_time>
                <p class="note">{Text::AsLastTime}</p>
            </Show>
        </section>
    }
}
