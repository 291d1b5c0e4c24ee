//! Reads a tool's arguments, with errors that name the argument.

use rmcp::model::JsonObject;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::error::{Kind, Result, refuse};
use crate::text::{quoted, tidy};

/// The arguments that count, checked for what their types cannot refuse.
pub fn given(mut arguments: JsonObject, schema: &JsonObject) -> Result<JsonObject> {
    // Models often fill in what they mean to leave out.
    arguments.retain(|_, value| !value.is_null() && value.as_str().is_none_or(|text| !text.trim().is_empty()));
    if let Some((name, _)) = arguments.iter().find(|(_, value)| has_nul(value)) {
        refuse!("{} holds a NUL character, which cannot be stored.", tidy(name, 60));
    }
    // Ignoring a misspelt filter or guard would give a wrong answer that looks right.
    let known = || schema.get("properties").and_then(Value::as_object).into_iter().flat_map(JsonObject::keys);
    for unknown in arguments.keys().filter(|name| !known().any(|known| known == *name)) {
        if let Some(meant) = known().find(|known| !arguments.contains_key(*known) && are_alike(known, unknown)) {
            refuse!("There is no argument {}, so nothing was done. Did you mean {meant}?", quoted(unknown));
        }
    }
    Ok(arguments)
}

/// One begins with the other, apart from letter case and punctuation.
fn are_alike(a: &str, b: &str) -> bool {
    let [a, b] = [a, b].map(|name| name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), ""));
    !b.is_empty() && (a.starts_with(&b) || b.starts_with(&a))
}

pub fn read<T: DeserializeOwned>(arguments: JsonObject) -> Result<T> {
    serde_path_to_error::deserialize(Value::Object(arguments)).map_err(|error| {
        let (path, problem) = (error.path().to_string(), error.inner().to_string());
        let problem = problem
            .replace("expected u32", "expected a whole, positive number")
            .replace("expected i64", "expected a whole number");
        let subject =
            if path == "." { "The arguments are".into() } else { format!("The argument {} is", tidy(&path, 60)) };
        let hint = if path.ends_with(".qty") { " A quantity is from 1 to 10,000." } else { "" };
        Kind::Refused.because(format!("{subject} not valid: {}.{hint}", tidy(&problem, 300)))
    })
}

fn has_nul(value: &Value) -> bool {
    match value {
        Value::String(text) => text.contains('\0'),
        Value::Array(items) => items.iter().any(has_nul),
        Value::Object(members) => members.values().any(has_nul),
        _ => false,
    }
}
