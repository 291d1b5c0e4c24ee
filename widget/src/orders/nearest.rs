//! Says so when a search has left words out to find anything.

use leptos::prelude::*;

use crate::ui::{Notice, Tone};
use crate::words::Text;

#[component]
pub fn Nearest(words: Signal<Option<String>>) -> impl IntoView {
    let words = Memo::new(move |_| words.get());
    move || words.get().map(|words| view! { <Notice tone=Tone::Info text=Text::Nearest.with(&[&words]) /> })
}
