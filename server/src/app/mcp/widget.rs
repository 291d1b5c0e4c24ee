//! The widget, as hosts get it.

use std::sync::LazyLock;

use mcp_app_server::View;
use uuid::Uuid;

/// Written by `trunk build`.
pub const WIDGET_HTML: &str = include_str!("../../../assets/mcp-app.html");
/// What the HTTP layer replaces with the widget. It is random, so that no request can hold it.
pub static WIDGET_STAND_IN: LazyLock<String> = LazyLock::new(|| Uuid::new_v4().to_string());

pub static VIEW: LazyLock<View> = LazyLock::new(|| View {
    name: "flowdesk".into(),
    description: "Flow runs, flow health, resubmission plans and office orders.".into(),
    uri: "ui://flow-runs/mcp-app.html".into(),
    skybridge_uri: "ui://widget/flowdesk.html".into(),
});
