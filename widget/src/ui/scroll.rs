//! A screen's one scrolling region. Nothing here scrolls the chat around it.

use gloo::render::request_animation_frame;
use gloo::timers::callback::Timeout;
use gloo::utils::document;
use leptos::html;
use leptos::prelude::{Effect, Get, GetUntracked, GetValue, NodeRef, Set, SetValue, StoredValue};
use web_sys::{Element, FocusOptions, HtmlElement};

use crate::nav::use_nav;
use crate::requests::Reading;

/// The height of a table's sticky headings.
const TOP_MARGIN: f64 = 32.0;
const SAVE_DELAY_MS: u32 = 150;

pub fn to_top() {
    if let Ok(Some(scroller)) = document().query_selector(".scroller") {
        scroller.set_scroll_top(0);
    }
}

/// Scrolls down until `bottom` can be seen, but no further than keeps `top` in sight.
pub fn reveal(top: &Element, bottom: &Element) {
    let Ok(Some(scroller)) = top.closest(".scroller") else { return };
    let [frame, top, bottom] = [&scroller, top, bottom].map(Element::get_bounding_client_rect);
    let needed = (bottom.bottom() - frame.bottom()).max(0.0);
    let possible = top.top() - frame.top() - TOP_MARGIN;
    scroller.set_scroll_top(scroller.scroll_top() + needed.min(possible).ceil() as i32);
}

pub fn focus_in_place(element: &HtmlElement) {
    let options = FocusOptions::new();
    options.set_prevent_scroll(true);
    element.focus_with_options(&options).ok();
}

/// Puts the scroller back where the person left it. Gives the handler of its `scroll` event.
pub(super) fn remember_position(scroller: NodeRef<html::Div>, reading: Reading) -> impl Fn() {
    let position = use_nav().scroll_top();
    let saved = position.get_untracked();
    let is_restoring = StoredValue::new(saved > 0);
    let (frame, timer) = (StoredValue::new_local(None), StoredValue::new_local(None));
    // The first result may be shorter than what had been shown, so this goes on until the screen has read.
    Effect::new(move || {
        let has_read = reading.has_data.get() && !reading.is_busy.get();
        if let Some(scroller) = scroller.get().filter(|_| is_restoring.get_value()) {
            frame.set_value(Some(request_animation_frame(move |_| {
                scroller.set_scroll_top(saved);
                is_restoring.set_value(!has_read && scroller.scroll_top() < saved);
            })));
        }
    });
    move || {
        if let Some(scroller) = scroller.get_untracked().filter(|_| !is_restoring.get_value()) {
            let position = position.clone();
            timer.set_value(Some(Timeout::new(SAVE_DELAY_MS, move || position.set(scroller.scroll_top()))));
        }
    }
}
