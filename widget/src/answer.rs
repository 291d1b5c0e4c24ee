//! Reading a tool's result.

use flowdesk_shared::answer::Envelope;
use mcp_app_bridge::{Json, ToolResult};
use serde::de::DeserializeOwned;

use crate::ui::Text;

/// The members that another server's data may lack, by the name of the object or list that
/// holds them: first those that are text, then those that are lists.
const OPTIONAL: [(&[&str], &[&str], &[&str]); 3] = [
    (&["run", "runs"], &["id", "environment", "flowId", "started"], &[]),
    (
        &["order", "orders"],
        &["currency", "costCenter", "costCenterName", "placedBy", "placedAt"],
        &["items", "approvals"],
    ),
    (&["items"], &["sku"], &[]),
];

/// The structured content, or else the text if that is JSON, as a Power Apps tool may send it.
pub fn data(result: ToolResult) -> Json {
    match result.structured {
        Json::Null => Json::parse(&result.text()).unwrap_or_default(),
        structured => structured,
    }
}

/// Is there in every answer of Flowdesk's, and in no other.
pub fn envelope(data: &Json) -> Option<Envelope> {
    let envelope: Envelope = data.decode().ok()?;
    (!envelope.refresh.is_empty()).then_some(envelope)
}

pub fn error_text(result: &ToolResult) -> String {
    match result.text() {
        text if text.is_empty() => Text::Unreadable.get().into(),
        text => text,
    }
}

pub fn decode<T: DeserializeOwned>(mut data: Json) -> Result<T, String> {
    complete("", &mut data);
    data.decode().map_err(|_| Text::Unreadable.get().into())
}

fn complete(name: &str, json: &mut Json) {
    match json {
        Json::Array(items) => items.iter_mut().for_each(|item| complete(name, item)),
        Json::Object(members) => {
            for (name, member) in members {
                complete(name, member);
            }
            for (_, texts, lists) in OPTIONAL.iter().filter(|(names, ..)| names.contains(&name)) {
                fill_in(json, texts, &"".into());
                fill_in(json, lists, &Json::Array(Vec::new()));
            }
        }
        _ => {}
    }
}

fn fill_in(object: &mut Json, keys: &[&str], default: &Json) {
    for key in keys {
        if object.get(key).is_null() {
            object.set(key, default.clone());
        }
    }
}

#[cfg(test)]
mod tests {
    use flowdesk_shared::orders::OrderAnswer;
    use flowdesk_shared::runs::RunList;

    use super::*;

    #[test]
    fn a_run_needs_only_its_flow_and_status() {
        let run = Json::object([("flow", "Invoices".into()), ("status", "Failed".into())]);
        let list: RunList = decode(Json::object([("runs", vec![run].into())])).unwrap();
        assert_eq!(list.runs[0].flow, "Invoices");
    }

    #[test]
    fn an_order_without_its_total_is_not_shown_as_free() {
        let mut order = Json::object([("number", "A-1".into()), ("status", "Approved".into())]);
        let read = |order: &Json| decode::<OrderAnswer>(Json::object([("order", order.clone())]));
        assert!(read(&order).is_err());
        order.set("totalCents", 5u32.into());
        assert_eq!(read(&order).unwrap().order.total_cents, 5);
    }
}
