//! What tools, resources and messages carry.

use crate::Json;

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
        Content::Other(Json::object([("type", "image".into()), ("data", data.into()), ("mimeType", mime_type.into())]))
    }

    fn read(block: &Json) -> Content {
        match block.text("type") {
            "text" => Content::Text(block.text("text").to_owned()),
            _ => Content::Other(block.clone()),
        }
    }

    pub(crate) fn write(blocks: &[Content]) -> Json {
        let blocks = blocks.iter().map(|block| match block {
            Content::Text(text) => Json::object([("type", "text".into()), ("text", text.as_str().into())]),
            Content::Other(block) => block.clone(),
        });
        Json::Array(blocks.collect())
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
        let mut joined = String::new();
        for block in &self.content {
            if let Content::Text(text) = block {
                if !joined.is_empty() {
                    joined.push('\n');
                }
                joined.push_str(text);
            }
        }
        joined
    }

    pub(crate) fn read(mut result: Json) -> ToolResult {
        ToolResult {
            content: result.get("content").items().iter().map(Content::read).collect(),
            is_error: result.get("isError").is_true(),
            structured: result.take("structuredContent"),
            meta: result.take("_meta"),
        }
    }
}

/// One item of a resource that was read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Resource {
    /// Its address.
    pub uri: String,
    /// Its media type, if the server gave one.
    pub mime_type: Option<String>,
    /// Its contents, if they are text.
    pub text: Option<String>,
    /// Its contents in base64, if they are binary.
    pub blob: Option<String>,
}

impl Resource {
    pub(crate) fn read(item: &Json) -> Resource {
        let optional = |key| item.get(key).as_str().map(str::to_owned);
        Resource {
            uri: item.text("uri").to_owned(),
            mime_type: optional("mimeType"),
            text: optional("text"),
            blob: optional("blob"),
        }
    }
}
