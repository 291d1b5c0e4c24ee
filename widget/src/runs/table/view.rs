//! The table itself.

use gloo::render::request_animation_frame;
use gloo::timers::callback::Timeout;
use leptos::prelude::*;

use super::row::RunRow;
use super::rows::{Rows, Setting};
use crate::nav::use_nav;
use crate::ui::{Headings, Show};
use crate::words::Text;

/// At first only so many are drawn in a frame, so that the first come soon and a click need not wait for the rest.
const ROWS_A_FRAME: usize = 4;
const COLUMNS: &[(Text, &str)] = &[
    (Text::Status, "state"),
    (Text::FlowRun, "main"),
    (Text::Started, "when"),
    (Text::Duration, "number"),
    (Text::Actions, "unnamed"),
];

#[component]
pub fn RunTable(rows: Rows) -> impl IntoView {
    // The place at which the person left the table can be found only among all its rows.
    let is_scrolled = use_nav().scroll_top().get_untracked() > 0;
    let drawn = RwSignal::new(if is_scrolled { usize::MAX } else { ROWS_A_FRAME });
    Effect::new(move |_| {
        let (count, all) = (drawn.get(), rows.all.read().len());
        let next = if count < all.saturating_sub(ROWS_A_FRAME) { count + ROWS_A_FRAME } else { usize::MAX };
        let draw_more = move |_| _ = Timeout::new(0, move || _ = drawn.try_set(next)).forget();
        (all > 0 && count < next).then(|| request_animation_frame(draw_more))
    });
    let is_list = Memo::new(move |_| rows.setting == Setting::List && rows.all.read().len() > 1);
    let shown = move || rows.all.read().iter().take(drawn.get()).cloned().collect::<Vec<_>>();
    view! {
        <Show when=move || !rows.all.read().is_empty()>
            <table class="runs stacking" aria-busy=move || (drawn.get() < rows.all.read().len()).then_some("true")>
                <Headings columns=COLUMNS />
                <tbody>
                    <For each=shown key=|(id, _)| id.clone() let((id, row))>
                        <RunRow rows id row=row.into() is_list />
                    </For>
                </tbody>
            </table>
        </Show>
    }
}
