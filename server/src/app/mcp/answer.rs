//! A tool's answer in both channels, each of which stands alone.

use std::sync::Arc;

use flowdesk_shared::Effect;
use flowdesk_shared::Tool;
use flowdesk_shared::answer::{Envelope, REFRESH_PREFIX};
use flowdesk_shared::problem::META_KEY;
use rmcp::ErrorData;
use rmcp::handler::server::tool::IntoCallToolResult;
use rmcp::model::{CallToolResponse, CallToolResult, ContentBlock, MetaObject};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::arguments::Assumed;
use super::text::Lines;
use crate::support::error::Error;

pub struct Answer<T> {
    output: Arc<T>,
    text: Lines,
    refresh: Refresh,
}

/// An answer's `structuredContent`, and so the tool's output schema.
#[derive(Serialize, JsonSchema)]
pub struct Structured<T> {
    #[serde(flatten)]
    output: T,
    #[serde(flatten)]
    envelope: Envelope,
}

/// The read-only call with which a widget gets the current state of what an answer shows.
pub struct Refresh(String);

impl Refresh {
    pub fn with<T: Tool>(args: &T::Args) -> Self {
        const { assert!(matches!(T::EFFECT, Effect::Reads), "a widget refreshes without asking") };
        Self(format!("{} {}", T::NAME, serde_json::to_string(args).expect("arguments have only string keys")))
    }
}

impl<T: Serialize> Answer<T> {
    pub fn new(refresh: Refresh, output: impl Into<Arc<T>>, as_text: impl FnOnce(&T) -> Lines) -> Self {
        let output = output.into();
        Self { text: as_text(&output), output, refresh }
    }

    pub fn into_result(self, read_only: bool, assumed: Assumed) -> CallToolResult {
        let Self { output, text, refresh: Refresh(refresh) } = self;
        let text = assumed.noted_above(text.ending_with(&[REFRESH_PREFIX, &refresh].concat()));
        let envelope = Envelope { refresh, read_only, ..assumed.into_envelope() };
        let mut result = CallToolResult::success(vec![ContentBlock::text(text)]);
        result.structured_content = Some(json!(Structured { output, envelope }));
        result
    }
}

/// The text is for the model, and the problem for the widget, which words it itself.
impl IntoCallToolResult for Error {
    fn into_call_tool_result(self) -> Result<CallToolResponse, ErrorData> {
        let meta = MetaObject([(META_KEY.into(), json!(self.problem))].into_iter().collect());
        Ok(CallToolResult::error(vec![ContentBlock::text(self.message)]).with_meta(Some(meta)).into())
    }
}
