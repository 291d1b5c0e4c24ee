//! Reading a tool's result, which may also be another server's.

use flowdesk_shared::Timestamp;
use flowdesk_shared::answer::Envelope;
use mcp_app_bridge::ToolResult;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::failure::Failure;

const TIMES: [&str; 4] = ["started", "ended", "placedAt", "at"];

/// The structured content, or else the text if that is JSON, as a Power Apps tool may send it.
pub fn data(result: ToolResult) -> Result<Value, Failure> {
    if result.is_error {
        return Err(Failure::of_result(result));
    }
    let text = result.text();
    let mut data = match result.structured {
        Value::Null => serde_json::from_str(&text).unwrap_or_default(),
        structured => structured,
    };
    if envelope(&data).is_none() {
        complete("", &mut data);
    }
    Ok(data)
}

/// Is there in every answer of Flowdesk's, and in no other.
pub fn envelope(data: &Value) -> Option<Envelope> {
    Envelope::deserialize(data).ok().filter(|envelope| !envelope.refresh.is_empty())
}

pub fn read<T: DeserializeOwned>(data: Value) -> Result<T, Failure> {
    T::deserialize(&data).map_err(|_| Failure::Unreadable)
}

/// Gives another server's data what it may lack. `name` is that of the member that holds `value`.
fn complete(name: &str, value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| complete(name, item)),
        Value::Object(members) => {
            for (name, member) in members.iter_mut() {
                complete(name, member);
            }
            members.retain(|_, member| !member.is_null());
            for (name, default) in defaults(name) {
                members.entry(name).or_insert(default);
            }
        }
        Value::String(text) if TIMES.contains(&name) && text.parse::<Timestamp>().is_err() => {
            *value = js_sys::Date::new(&text.as_str().into()).to_json().as_string().into();
        }
        _ => {}
    }
}

/// The default time is never shown.
fn defaults(name: &str) -> Map<String, Value> {
    let defaults = match name {
        "run" | "runs" => json!({"id": "", "environment": "", "flowId": "", "started": Timestamp::default()}),
        "order" | "orders" => json!({
            "currency": "", "costCenter": "", "costCenterName": "", "placedBy": "", "placedAt": Timestamp::default(),
            "items": [], "approvals": [],
        }),
        "items" => json!({"sku": ""}),
        _ => return Map::new(),
    };
    defaults.as_object().cloned().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use flowdesk_shared::orders::OrderAnswer;
    use flowdesk_shared::runs::RunList;

    use super::*;

    fn foreign<T: DeserializeOwned>(structured: Value) -> Result<T, Failure> {
        read(data(ToolResult { structured, ..ToolResult::default() })?)
    }

    #[test]
    fn a_run_needs_only_its_flow_and_status() {
        let list: RunList = foreign(json!({"runs": [{"flow": "Invoices", "status": "Failed", "id": null}]})).unwrap();
        assert_eq!(list.runs[0].flow, "Invoices");
    }

    #[test]
    fn an_order_without_its_total_is_not_shown_as_free() {
        let mut answer = json!({"order": {"number": "A-1", "status": "Approved"}});
        assert_eq!(foreign::<OrderAnswer>(answer.clone()), Err(Failure::Unreadable));
        answer["order"]["totalCents"] = 5.into();
        assert_eq!(foreign::<OrderAnswer>(answer).unwrap().order.total_cents, 5);
    }
}
