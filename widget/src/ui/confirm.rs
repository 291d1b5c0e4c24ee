//! Confirming an action in place. One question is open at a time.

use leptos::prelude::*;

use super::node::Handler;
use super::parts::button;
use super::{Node, Text, el, focus};

/// The id of the open question's text, which describes the Confirm button.
pub const QUESTION: &str = "question";

thread_local! {
    /// The id of the button that asked; empty if none did.
    static ASKER: ArcRwSignal<String> = ArcRwSignal::default();
}

pub fn is_asking(id: &str) -> bool {
    ASKER.with(|asker| *asker.read() == id)
}

pub fn ask(id: &str) {
    focus::request("confirm");
    ASKER.with(|asker| *asker.write() = id.into());
}

/// Closes the question and gives the focus back to the button that asked.
pub fn dismiss() {
    let id = ASKER.with(|asker| std::mem::take(&mut *asker.write()));
    if !id.is_empty() {
        focus::request(&id);
    }
}

pub fn answers(action: Handler) -> Node {
    let confirm =
        button("confirm", Text::Confirm).class("primary").attr("aria-describedby", QUESTION).commits().on_click(
            move || {
                dismiss();
                action("");
            },
        );
    el("div actions").child(confirm).child(button("dismiss", Text::NotNow).on_click(dismiss))
}

pub fn asker(id: &str, label: Text) -> Node {
    let asker = id.to_owned();
    button(id, label).on_click(move || ask(&asker))
}

/// A button that gives way to its question, and acts once that is confirmed.
pub fn guarded(id: &str, label: Text, question: &str, action: Handler) -> Node {
    if !is_asking(id) {
        return asker(id, label);
    }
    el("div asking").child(el("p").id(QUESTION).text(question)).child(answers(action))
}
