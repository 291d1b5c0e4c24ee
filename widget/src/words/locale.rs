//! The host's language and time zone, and the browser's `Intl` for them.

use js_sys::{JSON, Reflect};
use leptos::prelude::*;
use wasm_bindgen::prelude::*;

// js-sys has these too, but its constructors cannot catch the error of an unknown locale.
#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = Intl)]
    type NumberFormat;
    #[wasm_bindgen(js_namespace = Intl)]
    type DateTimeFormat;
    type Formatter;

    #[wasm_bindgen(constructor, catch, js_namespace = Intl)]
    fn new(locale: Option<&str>, options: &JsValue) -> Result<NumberFormat, JsValue>;
    #[wasm_bindgen(constructor, catch, js_namespace = Intl)]
    fn new(locale: Option<&str>, options: &JsValue) -> Result<DateTimeFormat, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn format(this: &Formatter, value: f64) -> Result<String, JsValue>;
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Number,
    Time,
}

struct Intl {
    tag: Option<String>,
    time_zone: Option<String>,
    /// By their options. Making a formatter takes far longer than using it.
    formatters: Vec<(String, Option<Formatter>)>,
}

#[derive(Clone, Copy)]
pub struct Locale {
    is_german: bool,
    intl: StoredValue<Intl, LocalStorage>,
}

impl Locale {
    pub fn new(tag: Option<String>, time_zone: Option<String>) -> Self {
        let tag = tag.map(|tag| tag.replace('_', "-"));
        let language = tag.as_ref().and_then(|tag| tag.split('-').next());
        let is_german = language.is_some_and(|language| language.eq_ignore_ascii_case("de"));
        Self { is_german, intl: StoredValue::new_local(Intl { tag, time_zone, formatters: Vec::new() }) }
    }

    pub(super) fn current() -> Self {
        expect_context()
    }

    pub(super) fn choose(self, [english, german]: [&'static str; 2]) -> &'static str {
        if self.is_german { german } else { english }
    }

    /// `options` are `Intl`'s, as JSON. `None` if it refuses them or the value.
    pub(super) fn format(self, kind: Kind, options: &str, value: f64) -> Option<String> {
        let mut intl = self.intl.write_value();
        if !intl.formatters.iter().any(|(known, _)| known == options) {
            let made = intl.make(kind, options);
            intl.formatters.push((options.into(), made));
        }
        intl.formatters.iter().find(|(known, _)| known == options)?.1.as_ref()?.format(value).ok()
    }
}

impl Intl {
    fn make(&self, kind: Kind, options: &str) -> Option<Formatter> {
        let options = JSON::parse(options).ok()?;
        let make = |tag: Option<&str>, time_zone: Option<&str>| {
            Reflect::set(&options, &"timeZone".into(), &time_zone.into())?;
            match kind {
                Kind::Time => DateTimeFormat::new(tag, &options).map(JsCast::unchecked_into),
                Kind::Number => NumberFormat::new(tag, &options).map(JsCast::unchecked_into),
            }
        };
        // For a locale or time zone that Intl does not know, the browser's own stand in.
        make(self.tag.as_deref(), self.time_zone.as_deref()).or_else(|_| make(None, None)).ok()
    }
}
