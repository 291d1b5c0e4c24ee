//! The protocol's method names.

pub const INITIALIZE: &str = "ui/initialize";
pub const INITIALIZED: &str = "ui/notifications/initialized";
pub const PING: &str = "ping";

pub const CALL_TOOL: &str = "tools/call";
pub const READ_RESOURCE: &str = "resources/read";
pub const MESSAGE: &str = "ui/message";
pub const UPDATE_MODEL_CONTEXT: &str = "ui/update-model-context";
pub const OPEN_LINK: &str = "ui/open-link";
pub const REQUEST_DISPLAY_MODE: &str = "ui/request-display-mode";
pub const SET_VIEW_STATE: &str = "ui/set-view-state";
pub const SIZE_CHANGED: &str = "ui/notifications/size-changed";
pub const LOG: &str = "notifications/message";

pub const TOOL_INPUT_PARTIAL: &str = "ui/notifications/tool-input-partial";
pub const TOOL_INPUT: &str = "ui/notifications/tool-input";
pub const TOOL_RESULT: &str = "ui/notifications/tool-result";
pub const TOOL_CANCELLED: &str = "ui/notifications/tool-cancelled";
pub const CONTEXT_CHANGED: &str = "ui/notifications/host-context-changed";
pub const TEARDOWN: &str = "ui/resource-teardown";
