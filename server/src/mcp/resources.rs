//! The widget, under one URI for each of the hosts' two dialects.

use std::sync::LazyLock;

use rmcp::model::{MetaObject, ReadResourceResult, Resource, ResourceContents};
use serde_json::json;
use uuid::Uuid;

use super::from_json;

/// Written by `trunk build`.
pub const WIDGET_HTML: &str = include_str!("../../assets/mcp-app.html");
/// What the HTTP layer replaces with the widget. It is random, so that no request can hold it.
pub static WIDGET_STAND_IN: LazyLock<String> = LazyLock::new(|| Uuid::new_v4().to_string());

pub const MCP_APP_URI: &str = "ui://flow-runs/mcp-app.html";
pub const MCP_APP_MIME: &str = "text/html;profile=mcp-app";
pub const SKYBRIDGE_URI: &str = "ui://widget/flowdesk.html";

const DIALECTS: [(&str, &str, &str); 2] =
    [(MCP_APP_URI, MCP_APP_MIME, "flowdesk"), (SKYBRIDGE_URI, "text/html+skybridge", "flowdesk-skybridge")];

/// The same on the list entry and on the contents, since hosts look in different places.
fn meta(uri: &str, public_url: Option<&str>) -> MetaObject {
    from_json(match uri {
        MCP_APP_URI => json!({"ui": {"csp": {"connectDomains": [], "resourceDomains": []}, "prefersBorder": false}}),
        _ => json!({
            "openai/widgetDomain": public_url.unwrap_or("http://localhost"),
            "openai/widgetCSP": {"connect_domains": [], "resource_domains": []},
        }),
    })
}

pub fn list(public_url: Option<&str>) -> Vec<Resource> {
    let entry = |(uri, mime_type, name)| {
        Resource::new(uri, name)
            .with_description("Flow runs, flow health, resubmission plans and office orders.")
            .with_mime_type(mime_type)
            .with_meta(meta(uri, public_url))
    };
    DIALECTS.map(entry).into()
}

pub fn read(uri: &str, html: &str, public_url: Option<&str>) -> Option<ReadResourceResult> {
    let (uri, mime_type, _) = DIALECTS.into_iter().find(|dialect| dialect.0 == uri)?;
    let contents = ResourceContents::text(html, uri).with_mime_type(mime_type).with_meta(meta(uri, public_url));
    Some(ReadResourceResult::new(vec![contents]))
}
