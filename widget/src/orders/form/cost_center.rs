//! The second step: who pays.

use flowdesk_shared::orders::{CostCenter, OrderForm};
use leptos::prelude::*;

use super::basket::Basket;
use super::draft::Draft;
use crate::ui::{Choice, SearchField, Select};
use crate::words::{Text, dotted};

#[component]
pub fn CostCenterStep(draft: Draft, form: Memo<OrderForm>, basket: Memo<Basket>) -> impl IntoView {
    // The chosen one stays among them, whatever the search finds.
    let centers = Memo::new(move |_| {
        let listed = form.get().cost_centers;
        let unlisted = basket.get().cost_center.filter(|chosen| listed.iter().all(|center| center.id != chosen.id));
        unlisted.into_iter().chain(listed).collect::<Vec<_>>()
    });
    let choice = |center: &CostCenter| Choice::new(&center.id, dotted(&[&center.id, &center.name]));
    let choose = move |id: String| {
        let chosen = centers.get().into_iter().find(|center| center.id == id);
        draft.edit(|basket| basket.cost_center = chosen);
    };
    let is_searched = Memo::new(move |was: Option<&bool>| {
        was == Some(&true) || form.read().more_cost_centers || draft.place.args.read().cost_center_search.is_some()
    });
    view! {
        <p class="name">{Text::ChooseCostCenter}</p>
        <Show when=move || is_searched.get()>
            <SearchField
                id="cost-center-search"
                label=Text::SearchCostCenters
                initial=draft.place.args.get_untracked().cost_center_search
                on_search=move |words| draft.search(|args| args.cost_center_search = words)
            />
        </Show>
        <Select
            id="cost-center"
            label=Text::CostCenter
            choices=Signal::derive(move || centers.read().iter().map(choice).collect())
            value=Signal::derive(move || basket.get().cost_center.map(|center| center.id).unwrap_or_default())
            on_change=choose
        />
    }
}
