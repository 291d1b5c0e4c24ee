//! Dresses the page as the host asks, and tells the host how tall it is.

use std::cell::{Cell, OnceCell};

use gloo::utils::{document, document_element, head};
use serde_json::{Value, json};
use wasm_bindgen::prelude::*;
use web_sys::{CssStyleDeclaration, Element, HtmlElement, ResizeObserver};

use crate::{HostContext, method};

thread_local! {
    static APPLIED_STYLES: Cell<Value> = const { Cell::new(Value::Null) };
    static FONTS: OnceCell<Option<Element>> = const { OnceCell::new() };
}

pub fn apply(context: &HostContext) {
    let root: HtmlElement = document_element().unchecked_into();
    if let Some(theme) = context.theme().and(context.get("theme").as_str()) {
        root.set_attribute("data-theme", theme).ok();
        root.style().set_property("color-scheme", theme).ok();
    }
    if let Some(locale) = context.locale() {
        root.set_lang(locale);
    }
    root.set_attribute("data-display-mode", context.display_mode().name()).ok();
    apply_styles(&root.style(), context.get("styles"));
}

fn apply_styles(root_style: &CssStyleDeclaration, styles: &Value) {
    let before = APPLIED_STYLES.replace(styles.clone());
    let variables = &styles["variables"];
    // An empty value removes a variable that the host has dropped.
    for (name, _) in [&before["variables"], variables].into_iter().filter_map(Value::as_object).flatten() {
        if name.starts_with("--") {
            root_style.set_property(name, variables[name].as_str().unwrap_or_default()).ok();
        }
    }
    let fonts = &styles["css"]["fonts"];
    if *fonts != before["css"]["fonts"]
        && let Some(element) = FONTS.with(|element| element.get_or_init(add_style_element).clone())
    {
        element.set_text_content(fonts.as_str());
    }
}

fn add_style_element() -> Option<Element> {
    let element = document().create_element("style").ok()?;
    head().append_child(&element).ok()?;
    Some(element)
}

/// The width is not reported: a host that took it up would keep the view from ever widening.
pub fn report_height() {
    let mut reported = 0;
    let on_resize = Closure::<dyn FnMut()>::new(move || {
        let height = document_element().get_bounding_client_rect().height().ceil() as u32;
        if height > 0 && std::mem::replace(&mut reported, height) != height {
            super::notify(method::SIZE_CHANGED, json!({"height": height}));
        }
    });
    if let Ok(observer) = ResizeObserver::new(on_resize.into_js_value().unchecked_ref()) {
        observer.observe(&document_element());
    }
}
