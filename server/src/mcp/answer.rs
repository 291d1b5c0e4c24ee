//! A tool's answer in both channels, each of which stands alone.

use flowdesk_shared::answer::{Envelope, REFRESH_PREFIX};
use rmcp::model::{CallToolResult, ContentBlock};
use serde::Serialize;
use serde_json::Value;

use super::text::Lines;

pub struct Answer {
    data: Value,
    text: Lines,
    refresh: String,
}

/// The read-only call with which a widget gets the current state of what an answer shows.
pub fn refresh(tool: &str, arguments: &impl Serialize) -> String {
    format!("{tool} {}", serde_json::to_string(arguments).expect("arguments have only string keys"))
}

impl Answer {
    pub fn new(data: &impl Serialize, text: Lines, refresh: String) -> Self {
        Self { data: serde_json::to_value(data).expect("results have only string keys"), text, refresh }
    }

    pub fn into_result(mut self, read_only: bool) -> CallToolResult {
        let text = self.text.ending_with(&[REFRESH_PREFIX, &self.refresh].concat());
        let envelope = serde_json::to_value(Envelope { refresh: self.refresh, read_only, ..Envelope::default() });
        if let (Value::Object(data), Ok(Value::Object(envelope))) = (&mut self.data, envelope) {
            data.extend(envelope);
        }
        let mut result = CallToolResult::success(vec![ContentBlock::text(text)]);
        result.structured_content = Some(self.data);
        result
    }
}
