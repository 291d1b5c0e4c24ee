//! The way to the items that the compact card leaves out.

use leptos::prelude::*;

use crate::ui::{Button, Show};
use crate::words::Text;

#[component]
pub fn More(count: Signal<usize>, on_details: Callback<()>) -> impl IntoView {
    view! {
        <Show when=move || count.get() != 0>
            <Button class="link later more" on_press=on_details>
                {move || Text::AndMore.count(count.get() as u32)}
            </Button>
        </Show>
    }
}
