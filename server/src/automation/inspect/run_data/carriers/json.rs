//! Reads content of any shape as JSON, without changing a number's digits.

use std::collections::BTreeMap;

use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::{MAX_DEPTH, TOO_DEEP};
use crate::automation::sources::without_half_pairs;

/// A JavaScript client would round a longer whole number.
const EXACT_DIGITS: usize = 15;

#[derive(Clone, Copy, PartialEq)]
pub enum Numbers {
    /// As text, so that `1249.50` keeps its last digit.
    AsWritten,
    /// As numbers, unless digits would be lost.
    AsNumbers,
}

/// Text that is not JSON counts as a string.
pub fn read(text: &str, numbers: Numbers) -> Value {
    let text = text.trim_start_matches('\u{FEFF}');
    serde_json::from_str(&without_half_pairs(text))
        .and_then(|raw| convert(raw, numbers, 0))
        .unwrap_or_else(|_| text.into())
}

/// The object or list that a string holds.
pub fn held_in(text: &str, numbers: Numbers) -> Option<Value> {
    text.trim_start_matches('\u{FEFF}')
        .trim_start()
        .starts_with(['{', '['])
        .then(|| read(text, numbers))
        .filter(|held| !held.is_string())
}

fn convert(raw: &RawValue, numbers: Numbers, depth: usize) -> serde_json::Result<Value> {
    let text = raw.get();
    let inner = |raw| convert(raw, numbers, depth + 1);
    match text.as_bytes()[0] {
        b'{' | b'[' if depth == MAX_DEPTH => Ok(TOO_DEEP.into()),
        b'{' => {
            let members: BTreeMap<String, &RawValue> = serde_json::from_str(text)?;
            members
                .into_iter()
                .map(|(name, raw)| Ok((name, inner(raw)?)))
                .collect::<Result<Map<_, _>, _>>()
                .map(Value::Object)
        }
        b'[' => serde_json::from_str::<Vec<&RawValue>>(text)?.into_iter().map(inner).collect(),
        b'-' | b'0'..=b'9' if numbers == Numbers::AsWritten || text.len() > EXACT_DIGITS && !text.contains('.') => {
            Ok(text.into())
        }
        // A number beyond all range spoils only itself.
        _ => Ok(serde_json::from_str(text).unwrap_or_else(|_| text.trim_matches('"').into())),
    }
}

/// A member, whatever its letter case.
pub fn member<'a>(members: &'a Map<String, Value>, name: &str) -> Option<&'a Value> {
    members.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value)
}

/// A header of an envelope or of a form's part.
pub fn header<'a>(envelope: &'a Value, name: &str) -> Option<&'a str> {
    member(member(envelope.as_object()?, "headers")?.as_object()?, name)?.as_str()
}

/// What an object such as `{"name": "Region", "value": "North"}` calls its value.
pub fn pair_name(members: &Map<String, Value>) -> Option<&str> {
    ["name", "key", "field", "label", "question"].iter().find_map(|name| member(members, name)?.as_str())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn numbers_keep_their_digits() {
        let text = "\u{FEFF} [1249.50, 4711, 12345678901234567890123]";
        assert_eq!(read(text, Numbers::AsWritten), json!(["1249.50", "4711", "12345678901234567890123"]));
        assert_eq!(read(text, Numbers::AsNumbers), json!([1249.5, 4711, "12345678901234567890123"]));
    }

    #[test]
    fn anything_can_be_read() {
        assert_eq!(read("{\"cut", Numbers::AsNumbers), json!("{\"cut"));
        let deep = read(&["[".repeat(50_000), "]".repeat(50_000)].concat(), Numbers::AsNumbers);
        assert!(deep.to_string().len() < 100);
    }
}
