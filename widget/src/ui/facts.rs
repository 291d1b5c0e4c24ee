//! Named values: a few large numbers, or a list of facts.

use leptos::prelude::*;

use crate::words::Text;

/// Belongs in a `<dl class="figures">`.
pub fn figure(label: Text, value: String, is_bad: bool) -> impl IntoView {
    view! {
        <div class:bad=is_bad>
            <dt>{label}</dt>
            <dd>{value}</dd>
        </div>
    }
}

#[component]
pub fn Facts(facts: Vec<(String, String)>) -> impl IntoView {
    let fact = |(name, value)| {
        view! {
            <div>
                <dt>{name}</dt>
                <dd>{value}</dd>
            </div>
        }
    };
    (!facts.is_empty()).then(|| view! { <dl class="facts">{facts.into_iter().map(fact).collect_view()}</dl> })
}
