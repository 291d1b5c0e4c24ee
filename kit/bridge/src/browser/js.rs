//! JavaScript's values as JSON. They go through text, which turns away cycles and makes plain objects.

use js_sys::{JSON, Reflect};
use serde_json::Value;
use wasm_bindgen::JsValue;

/// Null for what JSON cannot hold.
pub fn read(value: &JsValue) -> Value {
    let text = JSON::stringify(value).ok().and_then(|text| text.as_string());
    text.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default()
}

pub fn write(value: &Value) -> JsValue {
    JSON::parse(&value.to_string()).unwrap_or_default()
}

/// Undefined if reading throws, as it does on undefined.
pub fn property(object: &JsValue, name: &str) -> JsValue {
    Reflect::get(object, &name.into()).unwrap_or_default()
}
