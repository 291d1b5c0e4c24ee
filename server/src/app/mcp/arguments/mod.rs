//! Reads a tool's arguments as they were meant, with errors that name the argument.

mod assumed;
mod coerce;
mod links;
mod times;
mod unknown;

use flowdesk_shared::Effect;
use rmcp::model::JsonObject;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::support::error::{Kind, Result, refuse};
use crate::support::text::tidy;

use assumed::Assumed;
pub use times::offer_zone;
use unknown::Ignored;

/// The arguments that count, in the shapes that `schema` asks for. `only_environment` is the server's.
pub fn prepare(
    mut arguments: JsonObject,
    schema: &JsonObject,
    effect: Effect,
    only_environment: Option<&str>,
) -> Result<(JsonObject, Assumed)> {
    let known = schema.get("properties").unwrap_or(&Value::Null);
    coerce::members(&mut arguments, known);
    let sets_flow = known.get("expectEvery").is_some();
    arguments.retain(|name, value| !name.starts_with('_') && !is_left_out(name, value, sets_flow));
    let ignored = Ignored::take_from(&mut arguments, known);
    // Without its misspelt guard or filter, a write or a plan would do more than was asked.
    if effect != Effect::Reads || schema.get("additionalProperties") == Some(&Value::Bool(false)) {
        ignored.refuse_any(known)?;
    }
    if let Some((name, _)) = arguments.iter().find(|(_, value)| has_nul(value)) {
        refuse!("{name} holds a NUL character, which cannot be stored.");
    }
    links::expand(&mut arguments, known)?;
    let time_zone = times::resolve(&mut arguments)?;
    let only_environment = only_environment.filter(|_| assumed::is_narrowed(&arguments, known)).map(Into::into);
    Ok((arguments, Assumed { ignored, time_zone, only_environment }))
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

/// Models and proxies often fill in what they mean to leave out. But an empty setting of `configure_flow` undoes it.
fn is_left_out(name: &str, value: &Value, sets_flow: bool) -> bool {
    let is_empty = value.as_str().is_some_and(|text| text.trim().is_empty());
    value.is_null()
        || is_empty && !(sets_flow && matches!(name, "team" | "subjectField" | "keyField" | "expectEvery"))
        || name == "limit" && *value == 0
}

fn has_nul(value: &Value) -> bool {
    match value {
        Value::String(text) => text.contains('\0'),
        Value::Array(items) => items.iter().any(has_nul),
        Value::Object(members) => members.values().any(has_nul),
        _ => false,
    }
}
