//! Leptos's `<Show>`, compiled once. It is generic, so each of its many uses would bring a copy of it.

use leptos::control_flow::Show as GenericShow;
use leptos::prelude::*;

#[component(transparent)]
pub fn Show(
    when: impl Fn() -> bool + Send + Sync + 'static,
    #[prop(optional, into)] fallback: ViewFn,
    children: ChildrenFn,
) -> AnyView {
    boxed(Box::new(when), fallback, children)
}

fn boxed(when: Box<dyn Fn() -> bool + Send + Sync>, fallback: ViewFn, children: ChildrenFn) -> AnyView {
    view! {
        <GenericShow when fallback>
            {children()}
        </GenericShow>
    }
    .into_any()
}
