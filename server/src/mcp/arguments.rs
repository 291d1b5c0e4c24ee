//! Reads a tool's arguments, with errors that name the argument.

use rmcp::model::JsonObject;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::error::{Kind, Result, refuse};
use crate::text::tidy;

pub fn read<T: DeserializeOwned>(mut arguments: JsonObject) -> Result<T> {
    // Models often fill in what they mean to leave out.
    arguments.retain(|_, value| !value.is_null() && value.as_str().is_none_or(|text| !text.trim().is_empty()));
    if let Some((name, _)) = arguments.iter().find(|(_, value)| has_nul(value)) {
        refuse!("{} holds a NUL character, which cannot be stored.", tidy(name, 60));
    }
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
