//! Conversion to and from JavaScript's values and JSON text. Only works in a browser.

use js_sys::{Array, JSON, Object};
use wasm_bindgen::{JsCast, JsValue};

use super::Json;

/// Deeper values read as null, so that no message can overflow the stack.
const MAX_DEPTH: u32 = 64;

impl Json {
    /// Parses JSON text with the browser's parser. Returns `None` if it is not JSON.
    pub fn parse(text: &str) -> Option<Json> {
        JSON::parse(text).ok().map(|value| read(&value, MAX_DEPTH))
    }

    /// Prints JSON text with the browser's printer.
    pub fn stringify(&self) -> String {
        print(&self.to_js()).unwrap_or_default()
    }

    /// Goes through text, which turns away cycles and everything else that JSON cannot hold.
    pub(crate) fn from_js(value: &JsValue) -> Json {
        print(value).and_then(|text| Json::parse(&text)).unwrap_or_default()
    }

    pub(crate) fn to_js(&self) -> JsValue {
        match self {
            Json::Null => JsValue::NULL,
            Json::Bool(value) => JsValue::from_bool(*value),
            Json::Number(value) => JsValue::from_f64(*value),
            Json::String(value) => JsValue::from_str(value),
            Json::Array(items) => items.iter().map(Json::to_js).collect::<Array>().into(),
            Json::Object(members) => {
                let entries = members.iter().map(|(key, value)| Array::of2(&JsValue::from_str(key), &value.to_js()));
                Object::from_entries(&entries.collect::<Array>()).map_or(JsValue::NULL, Into::into)
            }
        }
    }
}

fn print(value: &JsValue) -> Option<String> {
    JSON::stringify(value).ok()?.as_string()
}

fn read(value: &JsValue, depth_left: u32) -> Json {
    if let Some(text) = value.as_string() {
        Json::String(text)
    } else if let Some(number) = value.as_f64() {
        Json::Number(number)
    } else if let Some(flag) = value.as_bool() {
        Json::Bool(flag)
    } else if depth_left == 0 || !value.is_object() {
        Json::Null
    } else if Array::is_array(value) {
        let mut items = Vec::new();
        for item in value.unchecked_ref::<Array>().iter() {
            items.push(read(&item, depth_left - 1));
        }
        Json::Array(items)
    } else {
        let mut members = Vec::new();
        for entry in Object::entries(value.unchecked_ref::<Object>()).iter() {
            let entry: Array = entry.unchecked_into();
            let key = entry.get(0).as_string().unwrap_or_default();
            members.push((key, read(&entry.get(1), depth_left - 1)));
        }
        Json::Object(members)
    }
}
