//! A field that searches on the server.

use gloo::timers::callback::Timeout;
use leptos::prelude::*;

use super::scroll;
use super::show::Show;
use crate::chat::use_chat;
use crate::words::Text;

const TYPING_PAUSE_MS: u32 = 250;

/// Calls `on_search` once the person pauses, with `None` while the field has no letter or digit.
#[component]
pub fn SearchField(
    id: &'static str,
    label: Text,
    initial: Option<String>,
    #[prop(into)] on_search: Callback<(Option<String>,)>,
    /// At each key.
    #[prop(optional, into)]
    on_typing: Option<Callback<()>>,
    /// For a list that is only a part of its screen.
    #[prop(optional)]
    keeps_position: bool,
) -> impl IntoView {
    let (chat, pause) = (use_chat(), StoredValue::new_local(None));
    let search = move |words: String| {
        on_typing.inspect(|on_typing| on_typing.run(()));
        let ask = move || {
            on_search.run((Some(words).filter(|words| words.contains(char::is_alphanumeric)),));
            if !keeps_position {
                scroll::to_top();
            }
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
                value=initial.clone()
                on:input:target=move |event| search(event.target().value())
            />
        </Show>
    }
}
