//! The widget, under one URI for each of the hosts' two dialects.

use rmcp::model::{MetaObject, ReadResourceResult, Resource, ResourceContents};
use serde_json::json;

use super::from_json;

/// Written by `trunk build`.
pub const WIDGET_HTML: &str = include_str!("../../assets/mcp-app.html");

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

pub fn read(uri: &str, public_url: Option<&str>) -> Option<ReadResourceResult> {
    let (uri, mime_type, _) = DIALECTS.into_iter().find(|dialect| dialect.0 == uri)?;
    let contents = ResourceContents::text(WIDGET_HTML, uri).with_mime_type(mime_type).with_meta(meta(uri, public_url));
    Some(ReadResourceResult::new(vec![contents]))
}
