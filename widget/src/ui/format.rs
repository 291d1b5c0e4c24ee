//! Times, numbers and money in the host's locale and time zone, by the browser's `Intl`.

use std::cell::{Cell, RefCell};

use js_sys::Date;
use mcp_app_bridge::Json;
use wasm_bindgen::prelude::*;

use super::fill;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = Intl)]
    type NumberFormat;
    #[wasm_bindgen(js_namespace = Intl)]
    type DateTimeFormat;
    #[derive(Clone)]
    type Formatter;

    #[wasm_bindgen(constructor, catch, js_namespace = Intl)]
    fn new(locale: Option<&str>, options: &JsValue) -> Result<NumberFormat, JsValue>;
    #[wasm_bindgen(constructor, catch, js_namespace = Intl)]
    fn new(locale: Option<&str>, options: &JsValue) -> Result<DateTimeFormat, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn format(this: &Formatter, value: f64) -> Result<String, JsValue>;
}

pub const HOUR_MS: f64 = 3_600_000.0;
const NUMBER: &str = "{}";
const DECIMAL: &str = r#"{"minimumFractionDigits":2}"#;
const MONEY: &str = r#"{"style":"currency","currency":{},"minimumFractionDigits":2}"#;
const TIME: &str = r#"{"month":"short","day":"numeric","hour":"numeric","minute":"2-digit"}"#;

#[derive(Default)]
struct Settings {
    locale: Option<String>,
    time_zone: Option<String>,
    /// By their options. Making a formatter takes far longer than using it.
    formatters: Vec<(String, Option<Formatter>)>,
}

thread_local! {
    static SETTINGS: RefCell<Settings> = RefCell::default();
    static GERMAN: Cell<bool> = const { Cell::new(false) };
}

pub fn set_locale(locale: Option<&str>, time_zone: Option<&str>) {
    let language = locale.and_then(|locale| locale.split(['-', '_']).next());
    GERMAN.set(language.is_some_and(|language| language.eq_ignore_ascii_case("de")));
    SETTINGS.set(Settings {
        locale: locale.map(|locale| locale.replace('_', "-")),
        time_zone: time_zone.map(Into::into),
        formatters: Vec::new(),
    });
}

pub fn is_german() -> bool {
    GERMAN.get()
}

impl Settings {
    fn make(&self, options: &str) -> Option<Formatter> {
        let object = js_sys::JSON::parse(options).ok()?;
        let make = |locale| match options {
            TIME => DateTimeFormat::new(locale, &object).map(JsCast::unchecked_into),
            _ => NumberFormat::new(locale, &object).map(JsCast::unchecked_into),
        };
        // Intl throws at a locale or time zone that it does not know; the browser's own stand in.
        let set_zone = |zone: JsValue| js_sys::Reflect::set(&object, &"timeZone".into(), &zone);
        set_zone(self.time_zone.as_deref().into()).ok()?;
        make(self.locale.as_deref()).ok().or_else(|| {
            set_zone(JsValue::UNDEFINED).ok()?;
            make(None).ok()
        })
    }
}

fn format(options: &str, value: f64) -> Option<String> {
    let formatter = SETTINGS.with_borrow_mut(|settings| {
        if let Some((_, known)) = settings.formatters.iter().find(|(key, _)| key == options) {
            return known.clone();
        }
        let made = settings.make(options);
        settings.formatters.push((options.into(), made.clone()));
        made
    });
    formatter?.format(value).ok()
}

pub fn number(value: u32) -> String {
    format(NUMBER, value.into()).unwrap_or_default()
}

pub fn money(cents: i64, currency: &str) -> String {
    let amount = cents as f64 / 100.0;
    format(&fill(MONEY, &[&Json::from(currency).stringify()]), amount)
        .or_else(|| Some(fill("{} {}", &[&format(DECIMAL, amount)?, currency])))
        .unwrap_or_default()
}

pub fn instant(epoch_ms: f64) -> String {
    format(TIME, epoch_ms).unwrap_or_default()
}

pub fn rfc3339(epoch_ms: f64) -> String {
    Date::new(&epoch_ms.into()).to_json().as_string().unwrap_or_default()
}

/// Shows an RFC 3339 time; any other text is shown as it is.
pub fn time(text: &str) -> String {
    format(TIME, Date::parse(text)).unwrap_or_else(|| text.into())
}

pub fn duration(started: &str, ended: &str) -> String {
    let elapsed_ms = Date::parse(ended) - Date::parse(started);
    if elapsed_ms >= 0.0 { span((elapsed_ms / 1000.0) as u32) } else { String::new() }
}

fn span(seconds: u32) -> String {
    let (template, large, small) = match seconds {
        0 => ("< 1 s", 0, 0),
        1..60 => ("{} s", seconds, 0),
        60..3600 => ("{} min {} s", seconds / 60, seconds % 60),
        _ => ("{} h {} min", seconds / 3600, seconds / 60 % 60),
    };
    fill(template, &[&large.to_string(), &small.to_string()])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_span_shows_its_two_largest_units() {
        assert_eq!([0, 59, 60, 3599, 90_061].map(span), ["< 1 s", "59 s", "1 min 0 s", "59 min 59 s", "25 h 1 min"]);
    }
}
