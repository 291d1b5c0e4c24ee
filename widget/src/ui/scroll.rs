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
    let nav = use_nav();
    let (position, top_row) = (nav.scroll_top(), nav.top_row());
    let (saved, saved_row) = (position.get_untracked(), top_row.get_untracked());
    // After a reload, the read may put new rows above the saved one.
    let awaits_rows = saved_row.is_some() && !nav.has_moved();
    let is_restoring = StoredValue::new(saved > 0);
    let (frame, timer) = (StoredValue::new_local(None), StoredValue::new_local(None));
    // The first result may be shorter than what had been shown, so this goes on until the screen has read.
    Effect::new(move || {
        let has_read = reading.has_data.get() && !reading.is_busy.get();
        if let Some(scroller) = scroller.get().filter(|_| is_restoring.get_value()) {
            let saved_row = saved_row.clone();
            frame.set_value(Some(request_animation_frame(move |_| {
                let row = saved_row.and_then(|(id, offset)| Some((document().get_element_by_id(&id)?, offset)));
                let wanted =
                    row.map_or(saved, |(row, offset)| scroller.scroll_top() + offset_in(&scroller, &row) - offset);
                scroller.set_scroll_top(wanted);
                is_restoring.set_value(!has_read && (awaits_rows || scroller.scroll_top() < wanted));
            })));
        }
    });
    move || {
        if let Some(scroller) = scroller.get_untracked().filter(|_| !is_restoring.get_value()) {
            let (position, top_row) = (position.clone(), top_row.clone());
            let save = move || {
                position.set(scroller.scroll_top());
                top_row.set(first_row_in_sight(&scroller));
            };
            timer.set_value(Some(Timeout::new(SAVE_DELAY_MS, save)));
        }
    }
}

fn first_row_in_sight(scroller: &Element) -> Option<(String, i32)> {
    let rows = std::iter::successors(scroller.query_selector("tr[id]").ok()?, Element::next_element_sibling);
    let mut rows = rows.map(|row| (row.id(), offset_in(scroller, &row)));
    rows.find(|(id, offset)| !id.is_empty() && *offset >= 0).filter(|(_, offset)| *offset < scroller.client_height())
}

fn offset_in(scroller: &Element, row: &Element) -> i32 {
    (row.get_bounding_client_rect().top() - scroller.get_bounding_client_rect().top()).round() as i32
}
