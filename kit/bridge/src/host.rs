use mcp_app_tool::Tool;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::browser::{self, saved};
use crate::message::without_nulls;
use crate::{App, Content, DisplayMode, Error, Event, Reply, Resource, ToolResult, method};

/// How much a log entry matters, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[expect(missing_docs, reason = "syslog's levels")]
pub enum LogLevel {
    Debug,
    Info,
    Notice,
    Warning,
    Error,
    Critical,
    Alert,
    Emergency,
}

/// The page's one connection to its host.
///
/// Requests go out at once, or right after the handshake. [`Reply`] lists how they can fail.
#[derive(Clone, Copy, Debug)]
pub struct Host;

impl Host {
    /// Starts the handshake, and from then on hands each [`Event`] to `on_event`.
    ///
    /// Call it once. The first event comes after it has returned.
    pub fn connect(app: App, on_event: impl FnMut(Event) + 'static) -> Host {
        browser::connect(app, Box::new(on_event));
        Host
    }

    /// Calls a tool of the view's own server. One that fails gives [`Error::Tool`].
    pub fn call<T: Tool>(self, arguments: &T::Args) -> Reply<T::Output> {
        let params = json!({"name": T::NAME, "arguments": arguments});
        request(method::CALL_TOOL, params, |result| ToolResult::read(result).output::<T>())
    }

    /// Like [`call`](Self::call) by name, with an object or null as the arguments.
    ///
    /// A tool that fails still gives `Ok`, with [`ToolResult::is_error`] set.
    pub fn call_tool(self, name: &str, arguments: Value) -> Reply<ToolResult> {
        let params = without_nulls(json!({"name": name, "arguments": arguments}));
        request(method::CALL_TOOL, params, |result| Ok(ToolResult::read(result)))
    }

    /// Reads a resource of the view's own server. `window.openai` does not support it.
    pub fn read_resource(self, uri: &str) -> Reply<Vec<Resource>> {
        request(method::READ_RESOURCE, json!({"uri": uri}), |result| {
            Ok(Vec::deserialize(&result["contents"]).unwrap_or_default())
        })
    }

    /// Says `text` in the chat as the user, which starts a turn of the model.
    ///
    /// Ends in [`Error::Declined`] if the host will not, as VS Code does while the user is typing.
    pub fn send_message(self, text: &str) -> Reply<()> {
        self.send_content(&[Content::Text(text.to_owned())])
    }

    /// Like [`send_message`](Self::send_message), with any blocks. `window.openai` takes only text.
    pub fn send_content(self, content: &[Content]) -> Reply<()> {
        let params = json!({"role": "user", "content": Content::write(content)});
        request(method::MESSAGE, params, done)
    }

    /// Tells the model, for its next turn, what the view shows. Replaces what it was told before.
    ///
    /// `structured` is an object or null.
    pub fn update_model_context(self, text: &str, structured: Value) -> Reply<()> {
        self.update_model_content(&[Content::Text(text.to_owned())], structured)
    }

    /// Like [`update_model_context`](Self::update_model_context), with any blocks.
    pub fn update_model_content(self, content: &[Content], structured: Value) -> Reply<()> {
        let params = json!({"content": Content::write(content), "structuredContent": structured});
        request(method::UPDATE_MODEL_CONTEXT, without_nulls(params), done)
    }

    /// Opens a web page; a plain `<a>` does nothing in most hosts.
    ///
    /// Ends in [`Error::Declined`] if the host or the user will not.
    pub fn open_link(self, url: &str) -> Reply<()> {
        request(method::OPEN_LINK, json!({"url": url}), done)
    }

    /// Asks for a mode and gives the one that the host chose, also as an [`Event::Context`].
    ///
    /// Ends in [`Error::Declined`] if the answer names no mode.
    pub fn request_display_mode(self, mode: DisplayMode) -> Reply<DisplayMode> {
        let params = json!({"mode": mode.name()});
        request(method::REQUEST_DISPLAY_MODE, params, |result| {
            DisplayMode::read(&result["mode"]).ok_or(Error::Declined)
        })
    }

    /// Checks that the host still answers.
    pub fn ping(self) -> Reply<()> {
        request(method::PING, Value::Null, done)
    }

    /// Writes to the host's log, if it keeps one.
    pub fn log(self, level: LogLevel, data: Value) {
        let level = match level {
            LogLevel::Debug => "debug",
            LogLevel::Info => "info",
            LogLevel::Notice => "notice",
            LogLevel::Warning => "warning",
            LogLevel::Error => "error",
            LogLevel::Critical => "critical",
            LogLevel::Alert => "alert",
            LogLevel::Emergency => "emergency",
        };
        browser::notify(method::LOG, json!({"level": level, "data": data}));
    }

    /// What was last [saved](Self::save) under `key`, or null. Valid from the first event on.
    pub fn saved(self, key: &str) -> Value {
        saved::with_host(key).or_else(|| saved::locally(key)).unwrap_or_default()
    }

    /// Like [`saved`](Self::saved), but never from `localStorage`, so never what another view has saved.
    pub fn saved_with_host(self, key: &str) -> Value {
        saved::with_host(key).unwrap_or_default()
    }

    /// Keeps `value` across reloads of the view. Null forgets it.
    ///
    /// It goes to the host's view state or widget state, where there is one with room, and to
    /// `localStorage`, where that is allowed. All views of a server may share `localStorage`,
    /// which keeps the 100 latest keys, so use an id that the server made as the key.
    ///
    /// ```no_run
    /// # use mcp_app_bridge::Host;
    /// # let (host, draft_id) = (Host, "d-17");
    /// host.save(draft_id, 3.into());
    /// assert_eq!(host.saved(draft_id), 3);
    /// ```
    pub fn save(self, key: &str, value: Value) {
        saved::store(key, value);
    }
}

fn request<T>(method: &'static str, params: Value, read: fn(Value) -> Result<T, Error>) -> Reply<T> {
    let slot = browser::request(method, params);
    Reply { slot, read }
}

fn done(result: Value) -> Result<(), Error> {
    if result["isError"] == true {
        return Err(Error::Declined);
    }
    Ok(())
}
