//! A field that searches on the server.

use flowdesk_shared::orders::OrderFormArgs;
use gloo::timers::callback::Timeout;
use leptos::prelude::*;

use super::draft::FormPlace;
use crate::chat::use_chat;
use crate::nav::Pages;
use crate::ui::scroll;
use crate::words::Text;

const TYPING_PAUSE_MS: u32 = 250;

/// Sets the `argument` once the person pauses.
#[component]
pub fn SearchField(
    place: FormPlace,
    id: &'static str,
    label: Text,
    argument: fn(&mut OrderFormArgs) -> &mut Option<String>,
) -> impl IntoView {
    let (chat, pause) = (use_chat(), StoredValue::new_local(None));
    let search = move |words: String| {
        let ask = move || {
            place.args.update(|args| *argument(args) = Some(words).filter(|words| !words.is_empty()));
            place.pages.set(Pages::default());
            scroll::to_top();
        };
        pause.set_value(Some(Timeout::new(TYPING_PAUSE_MS, ask)));
    };
    view! {
        <Show when=move || chat.can_read()>
            <input
                id=id
                type="search"
                placeholder=label.get()
                aria-label=label.get()
                value=argument(&mut place.args.get_untracked()).take()
                on:input:target=move |event| search(event.target().value())
            />
        </Show>
    }
}
