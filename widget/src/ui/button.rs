//! Buttons.

use gloo::utils::document;
use leptos::prelude::*;
use leptos::{ev, html};
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement};

use crate::words::Text;

#[component]
pub fn Button(
    #[prop(into)] on_press: Callback<()>,
    #[prop(optional, into)] id: Option<String>,
    #[prop(optional)] class: Option<&'static str>,
    /// Unlike `disabled`, this keeps the focus.
    #[prop(optional, into)]
    inert: Option<Signal<bool>>,
    #[prop(optional)] node_ref: NodeRef<html::Button>,
    children: Children,
) -> impl IntoView {
    on_cleanup(move || {
        if let Some(button) = node_ref.try_get_untracked().flatten() {
            pass_focus_on(&button);
        }
    });
    let press = move |event: ev::MouseEvent| {
        // The second click of a double click would land on whatever the first has put here.
        if event.detail() < 2 && !inert.is_some_and(|inert| inert.get_untracked()) {
            on_press.run(());
        }
    };
    let is_disabled = inert.map(|inert| move || inert.get().then_some("true"));
    view! {
        <button id=id class=class aria-disabled=is_disabled node_ref=node_ref on:click=press>
            {children()}
        </button>
    }
}

/// `icon` is a class in `icons.css`.
#[component]
pub fn IconButton(icon: &'static str, label: Text) -> impl IntoView {
    view! { <button class=format!("icon {icon}") aria-label=label.get() title=label.get()></button> }
}

/// Gives the focus of an element that is about to go to the row or card around it.
pub(super) fn pass_focus_on(element: &Element) {
    if document().has_focus() == Ok(true)
        && element.contains(document().active_element().as_deref())
        && let Ok(Some(heir)) = element.closest("[tabindex]")
    {
        super::scroll::focus_in_place(heir.unchecked_ref::<HtmlElement>());
    }
}
