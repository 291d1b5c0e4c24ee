//! Listening to the page as a whole: keys, visibility and the clock.

use std::cell::Cell;
use std::time::Duration;

use js_sys::Array;
use leptos::prelude::{document, set_interval};
use leptos::tachys::renderer::Rndr;
use wasm_bindgen::prelude::*;
use web_sys::{IntersectionObserver, IntersectionObserverEntry, KeyboardEvent};

use crate::host;
use crate::ui::{confirm, nav};

thread_local! {
    static IN_VIEWPORT: Cell<bool> = const { Cell::new(true) };
    static TORN_DOWN: Cell<bool> = const { Cell::new(false) };
}

pub fn keys() {
    let Some(body) = document().body() else { return };
    let listener = |event: JsValue| {
        let event: KeyboardEvent = event.unchecked_into();
        match event.key().as_str() {
            "Escape" => confirm::dismiss(),
            // A held key would press a button and then the Confirm that takes its place.
            "Enter" if event.repeat() => event.prevent_default(),
            _ => {}
        }
    };
    std::mem::forget(Rndr::add_event_listener(&body, "keydown", Box::new(listener)));
}

/// Gives the screen its tick each second, unless the tab is hidden or the chat has scrolled on.
pub fn tick_while_visible() {
    let on_change = Closure::<dyn FnMut(JsValue)>::new(|entries: JsValue| {
        let latest = entries.unchecked_into::<Array>().pop();
        IN_VIEWPORT.set(latest.unchecked_into::<IntersectionObserverEntry>().is_intersecting());
    });
    let observer = IntersectionObserver::new(on_change.into_js_value().unchecked_ref());
    if let (Ok(observer), Some(body)) = (observer, document().body()) {
        observer.observe(&body);
    }
    let tick = || {
        let is_visible = IN_VIEWPORT.get() && !document().hidden() && !TORN_DOWN.get();
        if let Some(screen) = nav::current().filter(|_| is_visible && host::can_read()) {
            screen.tick();
        }
    };
    set_interval(tick, Duration::from_secs(1));
}

pub fn stop() {
    TORN_DOWN.set(true);
}
