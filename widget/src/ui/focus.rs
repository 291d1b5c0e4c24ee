//! Keeps the keyboard focus in a sensible place while the view changes.

use std::cell::RefCell;

use leptos::prelude::document;
use leptos::task::spawn_local;
use wasm_bindgen::JsCast;
use web_sys::HtmlElement;

/// The id of each view's heading.
pub const TITLE: &str = "title";

thread_local! {
    static REQUESTED: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Focuses the element with this id after the next redraw.
pub fn request(id: &str) {
    REQUESTED.set(Some(id.into()));
}

/// Call before a redraw. If that removes the focused element, its nearest remaining ancestor
/// takes over. While the user is elsewhere, such as in the chat's input, nothing is focused.
pub fn preserve() {
    let requested = REQUESTED.take();
    if document().has_focus() != Ok(true) {
        return;
    }
    let focused = document().active_element();
    let is_requested = requested.is_some();
    let mut candidates = Vec::from_iter(requested);
    let mut ancestor = focused.clone();
    while let Some(element) = ancestor {
        candidates.push(element.id());
        ancestor = element.parent_element();
    }
    candidates.push(TITLE.into());

    spawn_local(async move {
        if !is_requested && document().active_element() == focused {
            return;
        }
        let heir = candidates.iter().find_map(|id| document().get_element_by_id(id));
        if let Some(heir) = heir {
            let heir: HtmlElement = heir.unchecked_into();
            if heir.tab_index() < 0 {
                heir.set_tab_index(-1);
            }
            _ = heir.focus();
        }
    });
}
