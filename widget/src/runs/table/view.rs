//! The table itself.

use gloo::render::request_animation_frame;
use gloo::timers::callback::Timeout;
use leptos::prelude::*;

use super::row::RunRow;
use super::rows::{Rows, Setting};
use crate::ui::{Headings, Show};
use crate::words::Text;

/// Only these are drawn until the first frame is out.
const ROWS_IN_SIGHT: usize = 12;
const COLUMNS: &[(Text, &str)] = &[
    (Text::Status, "state"),
    (Text::FlowRun, "main"),
    (Text::Started, "when"),
    (Text::Duration, "number"),
    (Text::Actions, "unnamed"),
];

#[component]
pub fn RunTable(rows: Rows) -> impl IntoView {
    let drawn = RwSignal::new(ROWS_IN_SIGHT);
    let draw_all = move |_| _ = Timeout::new(0, move || _ = drawn.try_set(usize::MAX)).forget();
    StoredValue::new_local(request_animation_frame(draw_all));
    let is_list = Memo::new(move |_| rows.setting == Setting::List && rows.all.read().len() > 1);
    let shown = move || rows.all.read().iter().take(drawn.get()).cloned().collect::<Vec<_>>();
    view! {
        <Show when=move || !rows.all.read().is_empty()>
            <table class="runs stacking">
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
