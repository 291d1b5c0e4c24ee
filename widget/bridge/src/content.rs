//! What tools, resources and messages carry.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::Json;
use crate::message::take;

/// One content block.
#[derive(Clone, Debug, PartialEq)]
pub enum Content {
    /// Plain text.
    Text(String),
    /// An image, audio, a resource or a link to one, as MCP spells it.
    Other(Json),
}

impl Content {
    /// An image block, from base64 data.
    pub fn image(data: &str, mime_type: &str) -> Content {
        Content::Other(json!({"type": "image", "data": data, "mimeType": mime_type}).into())
    }

    fn read(block: &Value) -> Content {
        match block["text"].as_str() {
            Some(text) if block["type"] == "text" => Content::Text(text.to_owned()),
            _ => Content::Other(block.clone().into()),
        }
    }

    pub(crate) fn write(blocks: &[Content]) -> Value {
        let blocks = blocks.iter().map(|block| match block {
            Content::Text(text) => json!({"type": "text", "text": text}),
            Content::Other(block) => block.clone().into(),
        });
        blocks.collect()
    }
}

/// A tool's answer.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ToolResult {
    /// The blocks meant for the model.
    pub content: Vec<Content>,
    /// `structuredContent`. Null if there is none, or if the host dropped it, as some do.
    pub structured: Json,
    /// `_meta`, or null.
    pub meta: Json,
    /// The tool failed, and [`text`](Self::text) says why.
    pub is_error: bool,
}

impl ToolResult {
    /// The text blocks, joined by line breaks.
    pub fn text(&self) -> String {
        let texts = self.content.iter().filter_map(|block| match block {
            Content::Text(text) => Some(text.as_str()),
            Content::Other(_) => None,
        });
        texts.collect::<Vec<_>>().join("\n")
    }

    pub(crate) fn read(mut result: Value) -> ToolResult {
        ToolResult {
            content: result["content"].as_array().into_iter().flatten().map(Content::read).collect(),
            is_error: result["isError"] == true,
            structured: take(&mut result, "structuredContent").into(),
            meta: take(&mut result, "_meta").into(),
        }
    }
}

/// One item of a resource that was read.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Resource {
    /// Its address.
    #[serde(default)]
    pub uri: String,
    /// Its media type, if the server gave one.
    pub mime_type: Option<String>,
    /// Its contents, if they are text.
    pub text: Option<String>,
    /// Its contents in base64, if they are binary.
    pub blob: Option<String>,
}
