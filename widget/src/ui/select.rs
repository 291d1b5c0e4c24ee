//! A choice among values.

use leptos::prelude::*;

use crate::words::Text;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Choice {
    pub value: String,
    label: String,
}

impl Choice {
    pub fn new(value: impl Into<String>, label: impl Into<String>) -> Self {
        Self { value: value.into(), label: label.into() }
    }
}

#[component]
pub fn Select(
    id: &'static str,
    label: Text,
    #[prop(into)] choices: Signal<Vec<Choice>>,
    #[prop(into)] value: Signal<String>,
    #[prop(into)] on_change: Callback<(String,)>,
) -> impl IntoView {
    let value = Memo::new(move |_| value.get());
    let option = move |choice: Choice| {
        let own = choice.value.clone();
        view! {
            <option value=choice.value prop:selected=move || *value.read() == own>
                {choice.label}
            </option>
        }
    };
    view! {
        <select id=id aria-label=label.get() on:change:target=move |event| on_change.run((event.target().value(),))>
            <For each=move || choices.get() key=Clone::clone children=option />
        </select>
    }
}
