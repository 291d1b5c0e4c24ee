//! Puts exact times in the place of those that depend on a time zone, so that no tool has to know of zones.

use rmcp::model::JsonObject;
use serde_json::{Value, json};

use crate::support::error::{Result, refuse};
use crate::support::time;

const ZONE: &str = "timeZone";
const TIMES: [&str; 4] = ["since", "from", "until", "before"];

/// Gives every tool that takes a time the argument `timeZone`.
pub fn offer_zone(schema: &mut JsonObject) {
    let properties = schema.get_mut("properties").and_then(Value::as_object_mut);
    if let Some(properties) = properties.filter(|properties| TIMES.iter().any(|name| properties.contains_key(*name))) {
        let description = "The user's IANA zone, such as Europe/Berlin, for today, yesterday and dates. Default: UTC.";
        properties.insert(ZONE.into(), json!({"type": "string", "description": description}));
    }
}

/// Gives the zone's name if any time has depended on it.
pub fn resolve(arguments: &mut JsonObject) -> Result<Option<String>> {
    let zone = match arguments.remove(ZONE) {
        None => time::zone("UTC")?,
        Some(Value::String(name)) => time::zone(&name)?,
        Some(_) => refuse!("{ZONE} must be an IANA name such as Europe/Berlin."),
    };
    let mut is_used = false;
    for name in TIMES {
        if let Some(time) = arguments.get(name).and_then(Value::as_str).and_then(|text| time::local(text, &zone)) {
            arguments.insert(name.into(), time.to_string().into());
            is_used = true;
        }
    }
    Ok(zone.iana_name().filter(|_| is_used).map(Into::into))
}
