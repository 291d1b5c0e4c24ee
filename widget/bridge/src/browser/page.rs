//! Dresses the page as the host asks, and tells the host how tall it is.

use std::cell::{Cell, OnceCell};

use super::dom::{self, Object, ResizeObserver};
use crate::{HostContext, Json, method};

thread_local! {
    static APPLIED_STYLES: Cell<Json> = const { Cell::new(Json::Null) };
    static FONTS: OnceCell<Object> = const { OnceCell::new() };
}

fn document() -> Object {
    dom::window().get("document")
}

pub fn apply(context: &HostContext) {
    let root = document().get("documentElement");
    if context.theme().is_some() {
        let theme = context.raw().text("theme");
        root.set_attribute("data-theme", theme);
        root.get("style").set_property("color-scheme", theme);
    }
    if let Some(locale) = context.locale() {
        root.set_attribute("lang", locale);
    }
    root.set_attribute("data-display-mode", context.display_mode().name());
    apply_styles(&root.get("style"), context.raw().get("styles"));
}

fn apply_styles(root_style: &Object, styles: &Json) {
    let before = APPLIED_STYLES.replace(styles.clone());
    let variables = styles.get("variables");
    // An empty value removes a variable that the host has dropped.
    for source in [before.get("variables"), variables] {
        for (name, _) in source.entries() {
            if name.starts_with("--") {
                root_style.set_property(name, variables.text(name));
            }
        }
    }
    let fonts = styles.get("css").text("fonts");
    if fonts != before.get("css").text("fonts") {
        FONTS.with(|element| element.get_or_init(add_style_element).set_text(fonts));
    }
}

fn add_style_element() -> Object {
    let element = document().create_element("style");
    document().get("head").append(&element);
    element
}

/// The width is not reported: a host that took it up would keep the view from ever widening.
pub fn report_height() {
    let reported = Cell::new(0.0);
    let on_resize = dom::function(move |_| {
        let height = document().get("documentElement").bounds().get("height");
        let height = height.as_f64().unwrap_or_default().ceil();
        if height > 0.0 && reported.replace(height) != height {
            super::notify(method::SIZE_CHANGED, Json::object([("height", height.into())]));
        }
    });
    ResizeObserver::new(&on_resize).observe(&document().get("documentElement"));
}
