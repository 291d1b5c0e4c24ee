//! What the widget may do in its host, and doing it.

pub mod answer;
mod failure;
mod notes;

use flowdesk_shared::Tool;
use leptos::prelude::*;
use leptos::task::spawn_local;
use mcp_app_bridge::{DisplayMode, Error, Host, HostContext};
use serde_json::Value;

pub use self::failure::Failure;
use self::notes::Notes;
pub use self::notes::quoted;

/// Which of Flowdesk's tools are known to be behind the widget.
#[derive(Clone, Copy, PartialEq)]
enum Access {
    None,
    Read,
    Write,
}

#[derive(Clone, Copy)]
pub struct Chat {
    context: RwSignal<HostContext>,
    /// The first result came from Flowdesk, so its tools are worth a try in any host.
    is_flowdesk: RwSignal<bool>,
    access: RwSignal<Access>,
    /// What the server narrows a call to if it names no environment.
    only_environment: RwSignal<Option<String>>,
    is_full_screen_refused: RwSignal<bool>,
    answer_id: StoredValue<String>,
    notes: Notes,
}

pub fn use_chat() -> Chat {
    expect_context()
}

impl Chat {
    pub fn new() -> Self {
        Self {
            context: RwSignal::default(),
            is_flowdesk: RwSignal::new(false),
            access: RwSignal::new(Access::None),
            only_environment: RwSignal::default(),
            is_full_screen_refused: RwSignal::new(false),
            answer_id: StoredValue::default(),
            notes: Notes::default(),
        }
    }

    pub fn set_context(self, context: HostContext) {
        self.context.set(context);
    }

    /// Notes that the first result is Flowdesk's, and what it says of writing, if anything.
    pub fn recognize_flowdesk(self, data: &Value) {
        self.is_flowdesk.set(true);
        if self.context.read_untracked().can_call_tools() {
            self.learn_access(data);
        }
    }

    fn learn_access(self, data: &Value) {
        if let Some(envelope) = answer::envelope(data) {
            let access = if envelope.read_only { Access::Read } else { Access::Write };
            self.access.maybe_update(|known| std::mem::replace(known, access) != access);
            if envelope.only_environment.is_some() && self.only_environment.read_untracked().is_none() {
                self.only_environment.set(envelope.only_environment);
            }
        }
    }

    /// Tells this widget from others of the chat. Empty until its first result has come.
    pub fn answer_id(self) -> String {
        self.answer_id.get_value()
    }

    pub fn set_answer_id(self, id: &str) {
        self.answer_id.set_value(id.into());
    }

    pub fn may_have_tools(self) -> bool {
        self.is_flowdesk.get() || self.context.read().can_call_tools()
    }

    pub fn can_read(self) -> bool {
        self.access.get() != Access::None
    }

    pub fn can_write(self) -> bool {
        self.access.get() == Access::Write
    }

    pub fn only_environment(self) -> Option<String> {
        self.only_environment.get()
    }

    pub fn can_send_messages(self) -> bool {
        self.context.read().can_send_messages()
    }

    pub fn keeps_state(self) -> bool {
        self.context.read_untracked().keeps_state()
    }

    /// The tool whose call opened the widget, if the host says.
    pub fn tool_name(self) -> String {
        self.context.read().tool_name().unwrap_or_default().into()
    }

    /// The language tag and the time zone.
    pub fn locale(self) -> (Option<String>, Option<String>) {
        let context = self.context.read();
        (context.locale().map(Into::into), context.time_zone().map(Into::into))
    }

    /// The person's, as an IANA name.
    pub fn time_zone(self) -> Option<String> {
        untrack(|| self.locale().1).or_else(browser_time_zone)
    }

    pub fn max_height(self) -> Option<f64> {
        self.context.read().max_height()
    }

    pub fn is_full_screen(self) -> bool {
        self.context.read().display_mode() == DisplayMode::Fullscreen
    }

    pub fn offers_full_screen(self) -> bool {
        self.context.read().offers(DisplayMode::Fullscreen) && !self.is_full_screen_refused.get()
    }

    /// Calls a tool once. The call leaves now, whether or not its answer is awaited.
    pub fn call<T: Tool>(self, args: &T::Args) -> impl Future<Output = Result<T::Output, Failure>> + use<T> {
        let data = self.call_named(T::NAME, serde_json::to_value(args).unwrap_or_default());
        async move { answer::read(data.await?) }
    }

    fn call_named(self, tool: &str, mut args: Value) -> impl Future<Output = Result<Value, Failure>> + use<> {
        if ["since", "until"].iter().any(|name| args[name].as_str().is_some_and(is_day)) {
            args["timeZone"] = self.time_zone().into();
        }
        let reply = untrack(|| self.may_have_tools()).then(|| Host.call_tool(tool, args));
        async move {
            let data = answer::data(reply.ok_or(Failure::NoTools)?.await?)?;
            self.learn_access(&data);
            Ok(data)
        }
    }

    pub async fn set_full_screen(self, on: bool) {
        let mode = if on { DisplayMode::Fullscreen } else { DisplayMode::Inline };
        let is_granted = Host.request_display_mode(mode).await == Ok(mode);
        self.is_full_screen_refused.set(on && !is_granted);
    }

    /// `unopened` gets the address if the host cannot. A person who cancels its dialog has got what they wanted.
    pub fn open_link(self, url: String, unopened: RwSignal<Option<String>>) {
        spawn_local(async move {
            let is_done = matches!(Host.open_link(&url).await, Ok(()) | Err(Error::Declined));
            unopened.try_set((!is_done).then_some(url));
        });
    }

    /// False if the host has not taken the message.
    pub async fn send_message(self, text: &str) -> bool {
        let is_taken = Host.send_message(text).await.is_ok();
        // VS Code clears the chat's attachments with its input, and the notes are one.
        self.notes.send(None, self.keeps_state());
        is_taken
    }

    /// Tells the model, which does not see the widget's calls, what has happened here. Values go in [`quoted`].
    pub fn tell_model(self, news: String) {
        self.notes.send(Some(news), self.keeps_state());
    }
}

/// Whether a time depends on a zone, as `yesterday` and `2026-03-01` do.
fn is_day(time: &str) -> bool {
    time.ends_with("day") || time.contains('-') && !time.contains(['Z', '+'])
}

fn browser_time_zone() -> Option<String> {
    let options = js_sys::Intl::DateTimeFormat::default().resolved_options();
    js_sys::Reflect::get(&options, &"timeZone".into()).ok()?.as_string()
}
