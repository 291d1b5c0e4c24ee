//! What an item comes in: JSON, XML, HTML, a form, a table or base64, and any of these inside another.
//!
//! All of it is untrusted. No entity, schema or link is ever resolved.

pub mod encoded;
pub mod forms;
pub mod html;
pub mod json;
pub mod table;
mod xml;

use serde_json::{Map, Value};

use self::json::Numbers;

/// Of objects, lists and elements in one document.
const MAX_DEPTH: usize = 24;
/// Of documents inside each other.
pub const MAX_LAYERS: usize = 6;
pub const TOO_DEEP: &str = "[nested too deeply]";

/// The JSON or XML document that a text is.
pub fn document(text: &str, numbers: Numbers) -> Option<Value> {
    json::held_in(text, numbers).or_else(|| is_xml(text).then(|| xml::read(text))?)
}

/// Whether it begins as XML does. It may be damaged further on.
pub fn is_xml(text: &str) -> bool {
    text.trim_start_matches('\u{FEFF}').trim_start().starts_with('<')
        && (text.contains("</") || text.contains("/>"))
        && !html::begins(text)
}

/// A name that comes several times gets a list.
fn by_name(parts: impl IntoIterator<Item = (String, Value)>) -> Map<String, Value> {
    let mut members = Map::new();
    for (name, value) in parts {
        match members.get_mut(&name) {
            Some(Value::Array(values)) => values.push(value),
            Some(first) => *first = vec![first.take(), value].into(),
            None => _ = members.insert(name, value),
        }
    }
    members
}
