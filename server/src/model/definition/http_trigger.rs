//! What an HTTP trigger asks of a request.

use flowdesk_shared::run_data::UnsetField;
use serde_json::Value;

use super::{items, lower_case, members};

/// How many objects deep a schema's fields are listed.
const MAX_DEPTH: usize = 4;

#[derive(Debug)]
pub struct HttpTrigger {
    /// In capitals, if it takes only one.
    pub method: Option<String>,
    /// Null if it has none.
    pub schema: Value,
    /// Why its signed address and a body are not enough to call it, as the end of a sentence.
    pub obstacle: Option<&'static str>,
}

impl HttpTrigger {
    pub(super) fn read(trigger: &Value) -> Self {
        let inputs = &trigger["inputs"];
        let is_open = matches!(&*lower_case(&inputs["triggerAuthenticationType"]), "" | "all");
        let obstacles = [
            (!is_open, "takes only signed-in callers, and Flowdesk hands its token to no flow"),
            (inputs["relativePath"].as_str().is_some_and(|path| path.contains('{')), "takes values in its path"),
        ];
        Self {
            method: inputs["method"].as_str().map(str::to_ascii_uppercase),
            schema: inputs["schema"].clone(),
            obstacle: obstacles.into_iter().find(|(holds, _)| *holds).map(|(_, why)| why),
        }
    }

    pub fn unset_in(&self, data: &Value) -> Vec<UnsetField> {
        unset(&self.schema, data, &[])
    }
}

fn unset(schema: &Value, data: &Value, path: &[String]) -> Vec<UnsetField> {
    let of_field = |(name, schema): (&String, &Value)| {
        let path = [path, std::slice::from_ref(name)].concat();
        let kind = items(&schema["type"]).iter().map(lower_case).find(|kind| kind != "null");
        match (&data[name], kind.as_deref().unwrap_or("string")) {
            (_, "object") if path.len() < MAX_DEPTH && schema["properties"].is_object() => {
                unset(schema, &data[name], &path)
            }
            (Value::Null, kind) => vec![UnsetField { path, kind: kind.into() }],
            _ => Vec::new(),
        }
    };
    members(&schema["properties"]).flat_map(of_field).collect()
}
