//! What the host says about itself and the view's surroundings.

use serde_json::{Map, Value};

use crate::method;

/// The host's colour scheme.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Theme {
    /// Dark text on a light ground.
    Light,
    /// Light text on a dark ground.
    Dark,
}

/// Where the host shows the view.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DisplayMode {
    /// In the conversation.
    #[default]
    Inline,
    /// Over or beside the conversation.
    Fullscreen,
    /// In a small floating window.
    Pip,
}

impl DisplayMode {
    pub(crate) fn name(self) -> &'static str {
        match self {
            DisplayMode::Inline => "inline",
            DisplayMode::Fullscreen => "fullscreen",
            DisplayMode::Pip => "pip",
        }
    }

    pub(crate) fn read(name: &Value) -> Option<DisplayMode> {
        [Self::Inline, Self::Fullscreen, Self::Pip].into_iter().find(|mode| name.as_str() == Some(mode.name()))
    }
}

/// The margins, in pixels, that the device or the host covers.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[expect(missing_docs, reason = "the four sides")]
pub struct Insets {
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
    pub left: f64,
}

/// The view's surroundings. A host may leave out any part.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct HostContext {
    host: KnownHost,
    /// Copies for [`raw`](Self::raw) and [`capabilities`](Self::capabilities) to lend.
    raw: Value,
    capabilities: Value,
}

/// What a session has learnt of its host.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct KnownHost {
    pub context: Map<String, Value>,
    pub capabilities: Value,
    pub info: Value,
    /// The methods that the host is known to lack.
    pub unsupported: Vec<&'static str>,
}

impl KnownHost {
    pub fn may_support(&self, method: &str) -> bool {
        !self.unsupported.contains(&method)
    }

    pub fn merge(&mut self, changes: Value) {
        if let Value::Object(changes) = changes {
            self.context.extend(changes);
        }
    }

    /// How many bytes of state the host keeps for the view, if it keeps any.
    pub fn room_for_state(&self) -> Option<u64> {
        let limits = &self.capabilities["viewState"];
        limits["maxBytes"].as_u64().filter(|_| limits["readOnly"] != true)
    }

    pub fn snapshot(&self) -> HostContext {
        let (raw, capabilities) = (Value::from(self.context.clone()), self.capabilities.clone());
        HostContext { host: self.clone(), raw, capabilities }
    }
}

impl HostContext {
    /// The colour scheme.
    pub fn theme(&self) -> Option<Theme> {
        match self.get("theme").as_str()? {
            "light" => Some(Theme::Light),
            "dark" => Some(Theme::Dark),
            _ => None,
        }
    }

    /// The user's language, such as `de-AT`.
    pub fn locale(&self) -> Option<&str> {
        self.get("locale").as_str()
    }

    /// The user's time zone, such as `Europe/Vienna`.
    pub fn time_zone(&self) -> Option<&str> {
        self.get("timeZone").as_str()
    }

    /// The tool whose call opened this view.
    pub fn tool_name(&self) -> Option<&str> {
        self.get("toolInfo")["tool"]["name"].as_str()
    }

    /// The host's own name.
    pub fn host_name(&self) -> Option<&str> {
        self.host.info["name"].as_str()
    }

    /// Where the view is shown now.
    pub fn display_mode(&self) -> DisplayMode {
        DisplayMode::read(self.get("displayMode")).unwrap_or_default()
    }

    /// Whether asking for this mode is worth a try.
    ///
    /// Microsoft 365 has full screen but lists no modes, so without a list every mode is.
    pub fn offers(&self, mode: DisplayMode) -> bool {
        let listed = self.get("availableDisplayModes");
        let is_listed = |name| DisplayMode::read(name) == Some(mode);
        self.host.may_support(method::REQUEST_DISPLAY_MODE)
            && (listed.is_null() || listed.as_array().into_iter().flatten().any(is_listed))
    }

    /// The height, in pixels, past which the host cuts off or scrolls the view.
    pub fn max_height(&self) -> Option<f64> {
        self.limit("height", "maxHeight")
    }

    /// The width, in pixels, that the view has or may take.
    pub fn max_width(&self) -> Option<f64> {
        self.limit("width", "maxWidth")
    }

    /// The margins to keep clear.
    pub fn safe_area(&self) -> Insets {
        let insets = self.get("safeAreaInsets");
        let side = |name: &str| insets[name].as_f64().unwrap_or_default();
        Insets { top: side("top"), right: side("right"), bottom: side("bottom"), left: side("left") }
    }

    /// False once the host is known not to pass tool calls on.
    pub fn can_call_tools(&self) -> bool {
        self.host.may_support(method::CALL_TOOL)
    }

    /// False once the host is known not to take chat messages.
    pub fn can_send_messages(&self) -> bool {
        self.host.may_support(method::MESSAGE)
    }

    /// Whether the host keeps what this view [saves](crate::Host::save), apart from what other views do.
    pub fn keeps_state(&self) -> bool {
        self.host.room_for_state().is_some()
    }

    /// `hostCapabilities` as sent. Hosts do more than they list there, so prefer trying.
    pub fn capabilities(&self) -> &Value {
        &self.capabilities
    }

    /// `hostContext` as sent, with every change since.
    pub fn raw(&self) -> &Value {
        &self.raw
    }

    pub(crate) fn get(&self, key: &str) -> &Value {
        self.host.context.get(key).unwrap_or(&Value::Null)
    }

    fn limit(&self, fixed: &str, most: &str) -> Option<f64> {
        let container = self.get("containerDimensions");
        (container[fixed].as_f64())
            .or(container[most].as_f64())
            // Microsoft 365's spelling.
            .or(self.get("viewport")[most].as_f64())
    }
}
