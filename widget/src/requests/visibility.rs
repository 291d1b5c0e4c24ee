//! Whether anybody can see the widget.

use gloo::utils::{body, document};
use js_sys::Array;
use leptos::prelude::*;
use wasm_bindgen::prelude::*;
use web_sys::{IntersectionObserver, IntersectionObserverEntry};

#[derive(Clone, Copy)]
pub struct Visibility {
    is_in_viewport: StoredValue<bool>,
    has_ended: StoredValue<bool>,
}

impl Visibility {
    pub fn watch() -> Self {
        let is_in_viewport = StoredValue::new(true);
        let on_change = Closure::<dyn FnMut(Array)>::new(move |entries: Array| {
            is_in_viewport.set_value(entries.pop().unchecked_into::<IntersectionObserverEntry>().is_intersecting());
        });
        if let Ok(observer) = IntersectionObserver::new(on_change.into_js_value().unchecked_ref()) {
            observer.observe(&body());
        }
        Self { is_in_viewport, has_ended: StoredValue::new(false) }
    }

    /// The host is about to remove the widget.
    pub fn end(self) {
        self.has_ended.set_value(true);
    }

    /// False if the tab is hidden or the chat has scrolled on.
    pub fn is_visible(self) -> bool {
        self.is_in_viewport.get_value() && !self.has_ended.get_value() && !document().hidden()
    }
}
