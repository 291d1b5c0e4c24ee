//! What tools, resources and messages carry.

use mcp_app_tool::Tool;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::Error;
use crate::message::take;

/// One content block.
#[derive(Clone, Debug, PartialEq)]
pub enum Content {
    /// Plain text.
    Text(String),
    /// An image, audio, a resource or a link to one, as MCP spells it.
    Other(Value),
}

impl Content {
    /// An image block, from base64 data.
    pub fn image(data: &str, mime_type: &str) -> Content {
        Content::Other(json!({"type": "image", "data": data, "mimeType": mime_type}))
    }

    fn read(block: &Value) -> Content {
        match block["text"].as_str() {
            Some(text) if block["type"] == "text" => Content::Text(text.to_owned()),
            _ => Content::Other(block.clone()),
        }
    }

    pub(crate) fn write(blocks: &[Content]) -> Value {
        let blocks = blocks.iter().map(|block| match block {
            Content::Text(text) => json!({"type": "text", "text": text}),
            Content::Other(block) => block.clone(),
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
    pub structured: Value,
    /// `_meta`, or null.
    pub meta: Value,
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

    /// What the tool `T` has answered. Where the host has dropped `structuredContent`, it is read from the text.
    ///
    /// # Errors
    ///
    /// [`Error::Tool`], if the tool has failed or its answer has another shape.
    pub fn output<T: Tool>(&self) -> Result<T::Output, Error> {
        let output = match &self.structured {
            _ if self.is_error => return Err(Error::Tool(self.text())),
            Value::Null => serde_json::from_str(&self.text()),
            structured => T::Output::deserialize(structured),
        };
        output.map_err(|error| Error::Tool(error.to_string()))
    }

    pub(crate) fn read(mut result: Value) -> ToolResult {
        ToolResult {
            content: result["content"].as_array().into_iter().flatten().map(Content::read).collect(),
            is_error: result["isError"] == true,
            structured: take(&mut result, "structuredContent"),
            meta: take(&mut result, "_meta"),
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
