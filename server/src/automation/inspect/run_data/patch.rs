//! Applies a JSON merge patch (RFC 7386) to a body of which its author has seen only the scrubbed form.
//!
//! What the patch does not name keeps its very text, so that no number loses a digit.

use std::collections::BTreeMap;

use flowdesk_shared::run_data::HIDDEN;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Value};

use super::scrub::BINARY;
use crate::support::error::{Result, refuse};
use crate::support::text::quoted;

pub struct Patched {
    pub body: Box<RawValue>,
    /// The fields whose values have changed, such as `vendor.name`.
    pub fields: Vec<String>,
}

pub fn apply(body: &RawValue, shown: &Value, patch: &Map<String, Value>) -> Result<Patched> {
    let mut fields = Vec::new();
    let body = merge(Some(body), shown, patch, "", &mut fields)?;
    Ok(Patched { body, fields })
}

fn merge(
    body: Option<&RawValue>,
    shown: &Value,
    patch: &Map<String, Value>,
    prefix: &str,
    fields: &mut Vec<String>,
) -> Result<Box<RawValue>> {
    let mut members: BTreeMap<String, Box<RawValue>> =
        body.and_then(|body| serde_json::from_str(body.get()).ok()).unwrap_or_default();
    for (name, new) in patch {
        let (field, raw) = (format!("{prefix}{name}"), members.remove(name));
        let old = raw.as_ref().and_then(|raw| serde_json::from_str::<Value>(raw.get()).ok());
        let merged = match new {
            Value::Object(inner) if old.as_ref().is_none_or(|old| !old.is_array()) => {
                Some(merge(raw.as_deref(), &shown[name], inner, &format!("{field}."), fields)?)
            }
            _ if old.as_ref() == Some(new) && !new.is_null() && shown[name] == *new => raw,
            Value::Null if raw.is_none() => None,
            _ => {
                check(&field, new, old.as_ref(), &shown[name])?;
                fields.push(field);
                (!new.is_null()).then(|| as_raw(new))
            }
        };
        members.extend(merged.map(|value| (name.clone(), value)));
    }
    Ok(as_raw(&members))
}

fn check(field: &str, new: &Value, old: Option<&Value>, shown: &Value) -> Result<()> {
    let name = quoted(field);
    if [HIDDEN, BINARY].iter().any(|stand_in| new.to_string().contains(stand_in)) {
        refuse!(
            InvalidField(field),
            "The patch gives {name} the text that stands for a hidden value. Leave the field out, and it keeps its real \
             value. Nothing was sent."
        );
    }
    if !new.is_null() && old.is_some_and(|old| old.is_array() && old != shown) {
        refuse!(
            InvalidField(field),
            "A patch replaces the whole list {name}, which has values that are not shown as they are. They would be lost, \
             so nothing was sent."
        );
    }
    Ok(())
}

fn as_raw(value: &impl serde::Serialize) -> Box<RawValue> {
    to_raw_value(value).expect("its keys are texts")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn patched(body: &str, shown: &Value, patch: &Value) -> Result<(String, Vec<String>)> {
        let Patched { body, fields } = apply(serde_json::from_str(body).unwrap(), shown, patch.as_object().unwrap())?;
        Ok((body.to_string(), fields))
    }

    #[test]
    fn only_what_is_named_changes() {
        let body = r#"{"a":{"id":12345678901234567890123,"x":1},"b":1.10,"c":2,"d":"same"}"#;
        let patch = json!({"a": {"x": 2, "y": {"z": true}}, "c": null, "d": "same", "e": null});
        let (text, fields) = patched(body, &json!({"d": "same"}), &patch).unwrap();
        assert_eq!(text, r#"{"a":{"id":12345678901234567890123,"x":2,"y":{"z":true}},"b":1.10,"d":"same"}"#);
        assert_eq!(fields, ["a.x", "a.y.z", "c"]);
    }

    #[test]
    fn a_right_guess_at_a_hidden_value_is_answered_like_a_wrong_one() {
        let fields = |guess| patched(r#"{"pin":"1"}"#, &json!({"pin": HIDDEN}), &json!({"pin": guess})).unwrap().1;
        assert_eq!(fields("1"), fields("2"));
    }

    #[test]
    fn a_hidden_value_is_never_overwritten_by_accident() {
        let (body, shown) = (r#"{"key":"k","rows":[{"pin":"1"}]}"#, json!({"key": HIDDEN, "rows": [{"pin": HIDDEN}]}));
        for (patch, field) in [(json!({"key": HIDDEN}), "key"), (json!({"rows": [{"n": 1}]}), "rows")] {
            assert_eq!(patched(body, &shown, &patch).unwrap_err().problem.detail.unwrap(), field);
        }
    }
}
