//! Undoes what hosts and proxies do to types: lists and numbers sent as text, and ids sent as numbers.

use rmcp::model::JsonObject;
use serde_json::{Number, Value};

/// Beyond this, a floating-point number has lost digits.
const LARGEST_EXACT: f64 = (1u64 << 53) as f64;

/// What cannot be read as `properties` asks stays as it is, for the parser to refuse.
pub fn members(object: &mut JsonObject, properties: &Value) {
    for (name, member) in object {
        coerce(member, &properties[name]);
    }
}

fn coerce(value: &mut Value, schema: &Value) {
    let Some(wanted) = schema["type"].as_str() else { return };
    match value {
        Value::String(text) if wanted != "string" => {
            let json = if wanted == "boolean" { &text.to_lowercase() } else { &*text };
            if let Ok(held) = serde_json::from_str(json) {
                *value = held;
                coerce(value, schema);
            } else if schema["items"]["enum"].is_array() {
                // One of a list's choices. A lone id is not taken so, since it may be several with commas.
                *value = vec![value.take()].into();
            }
        }
        Value::Number(number) => match (wanted, whole(number)) {
            ("string", Some(whole)) => *value = whole.to_string().into(),
            ("integer", Some(whole)) => *number = whole,
            _ => {}
        },
        Value::Array(items) => items.iter_mut().for_each(|item| coerce(item, &schema["items"])),
        Value::Object(object) => members(object, &schema["properties"]),
        _ => {}
    }
}

/// `4711.10` has none: it arrives as `4711.1`, which may be another id.
fn whole(number: &Number) -> Option<Number> {
    match number.as_f64().filter(|_| number.is_f64()) {
        Some(float) => (float.fract() == 0.0 && float.abs() < LARGEST_EXACT).then(|| (float as i64).into()),
        None => Some(number.clone()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_value_takes_the_wanted_type_only_if_nothing_is_lost() {
        for (wanted, given, read) in [
            ("integer", json!(" 5 "), json!(5)),
            ("integer", json!("5.0"), json!(5)),
            ("integer", json!("\"5\""), json!(5)),
            ("integer", json!(5.5), json!(5.5)),
            ("integer", json!("1,000"), json!("1,000")),
            ("boolean", json!("False"), json!(false)),
            ("boolean", json!("no"), json!("no")),
            ("string", json!(2000.0), json!("2000")),
            ("string", json!(u64::MAX), json!("18446744073709551615")),
            ("string", json!(4711.1), json!(4711.1)),
            ("string", json!(1e28), json!(1e28)),
            ("string", json!("[1]"), json!("[1]")),
            ("string", json!("007"), json!("007")),
        ] {
            let mut value = given.clone();
            coerce(&mut value, &json!({"type": wanted}));
            assert_eq!(value, read, "{given} as {wanted}");
        }
    }
}
