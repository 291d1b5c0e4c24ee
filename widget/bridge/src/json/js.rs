//! Conversion to and from JavaScript's values and JSON text. Only works in a browser.

use js_sys::{Array, JSON, Object};
use wasm_bindgen::prelude::*;

use super::Json;

/// Deeper values read as null, so that no message can overflow the stack.
const MAX_DEPTH: u32 = 64;

#[wasm_bindgen]
extern "C" {
    /// Unlike `JSON::parse`, this does not copy the text into the module and back.
    #[wasm_bindgen(catch, js_namespace = JSON, js_name = parse)]
    fn parse_in_place(text: &JsValue) -> Result<JsValue, JsValue>;
}

impl Json {
    /// Parses JSON text with the browser's parser. Returns `None` if it is not JSON.
    pub fn parse(text: &str) -> Option<Json> {
        JSON::parse(text).ok().map(|value| read(&value, MAX_DEPTH))
    }

    /// Prints JSON text with the browser's printer.
    pub fn stringify(&self) -> String {
        JSON::stringify(&self.to_js()).ok().and_then(|text| text.as_string()).unwrap_or_default()
    }

    /// Goes through text, which turns away cycles and everything else that JSON cannot hold.
    pub(crate) fn from_js(value: &JsValue) -> Json {
        let copy = JSON::stringify(value).and_then(|text| parse_in_place(&text));
        copy.map(|copy| read(&copy, MAX_DEPTH)).unwrap_or_default()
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
        let object = value.unchecked_ref::<Object>();
        for (key, member) in Object::keys(object).iter().zip(Object::values(object).iter()) {
            members.push((key.as_string().unwrap_or_default(), read(&member, depth_left - 1)));
        }
        Json::Object(members)
    }
}
