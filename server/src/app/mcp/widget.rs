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
    build: WIDGET_HTML.rsplit_once("Stamp: ").expect("the bundler stamps the page").1[..12].into(),
    display_modes: &["inline", "fullscreen"],
});

/// By a client's name. The widget needs no module there, and such a host reads it again at every mount.
pub fn forbids_webassembly(client: &str) -> bool {
    client.starts_with("Visual Studio Code")
}

/// What stands before and after the WebAssembly module, in the widget or in its JSON.
pub fn around_module(widget: &str) -> [&str; 2] {
    let (before, rest) = widget.split_once("<script type=text/plain id=packed-wasm").expect("the page has a module");
    [before, rest.split_once("</script>").expect("the module's element ends").1]
}
