//! Finding a run in a plan of several pages.

use flowdesk_shared::plans::PlanReport;
use leptos::prelude::*;

use super::steering::PlanPlace;
use crate::nav::Pages;
use crate::ui::{SearchField, Show, note};
use crate::words::Text;

/// A plan of up to so many runs is read at a glance.
const FEW_RUNS: u32 = 10;

#[component]
pub fn RunSearch(place: PlanPlace, report: Memo<PlanReport>) -> impl IntoView {
    let on_search = move |words: Option<String>| {
        place.pages.set(Pages::default());
        place.args.update(|args| args.search = words);
    };
    view! {
        <Show when=move || { report.read().plan.count > FEW_RUNS || place.args.read().search.is_some() }>
            <SearchField
                id="search"
                label=Text::SearchRuns
                initial=place.args.get_untracked().search
                on_search
                keeps_position=true
            />
            {move || report.read().outcomes.is_empty().then(|| note(Text::NoRuns.into()))}
        </Show>
    }
}
