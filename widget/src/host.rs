//! What the widget may do in its host, and doing it.

use std::cell::RefCell;

use leptos::prelude::*;
use leptos::task::spawn_local;
use mcp_app_bridge::{DisplayMode, Error, Host, HostContext, Json, Reply};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::answer;
use crate::ui::{Text, fill, format};

/// Each update of the model's context replaces the last, so it repeats this many actions.
const ACTIONS_TOLD: usize = 10;

#[derive(Default)]
struct Abilities {
    context: HostContext,
    /// The first result came from Flowdesk, so its tools are worth a try in any host.
    is_flowdesk: bool,
    can_read: bool,
    can_write: bool,
    full_screen_refused: bool,
    refusal: Option<Text>,
}

thread_local! {
    static ABILITIES: ArcRwSignal<Abilities> = ArcRwSignal::default();
    static ACTIONS: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

fn abilities() -> ArcRwSignal<Abilities> {
    ABILITIES.with(Clone::clone)
}

pub fn set_context(context: HostContext) {
    format::set_locale(context.locale(), context.time_zone());
    abilities().write().context = context;
}

/// Notes that the first result is Flowdesk's, and what it says of writing, if anything.
pub fn recognize_flowdesk(structured: &Json) {
    let abilities = abilities();
    let mut abilities = abilities.write();
    abilities.is_flowdesk = true;
    if abilities.context.can_call_tools() {
        abilities.learn(structured);
    }
}

impl Abilities {
    fn learn(&mut self, structured: &Json) {
        if let Some(envelope) = answer::envelope(structured) {
            self.can_read = true;
            self.can_write = !envelope.read_only;
        }
    }
}

pub fn may_have_tools() -> bool {
    let abilities = abilities().read();
    abilities.is_flowdesk || abilities.context.can_call_tools()
}

/// Whether Flowdesk's tools are known to be behind the widget.
pub fn can_read() -> bool {
    abilities().read().can_read
}

pub fn can_write() -> bool {
    abilities().read().can_write
}

pub fn can_send_messages() -> bool {
    abilities().read().context.can_send_messages()
}

pub fn is_full_screen() -> bool {
    abilities().read().context.display_mode() == DisplayMode::Fullscreen
}

pub fn offers_full_screen() -> bool {
    let abilities = abilities().read();
    abilities.context.offers(DisplayMode::Fullscreen) && !abilities.full_screen_refused
}

/// The host's greatest height, as a declaration for the styles.
pub fn height_limit() -> String {
    let limit = abilities().read().context.max_height();
    limit.map_or_else(String::new, |px| fill("--limit:{}px", &[&(px as u32).to_string()]))
}

/// What the host last refused to do for the user.
pub fn refusal() -> Option<Text> {
    abilities().read().refusal
}

/// Calls a tool once. `done` runs later, with the result or a text for the user.
pub fn call<T: DeserializeOwned>(
    tool: &'static str,
    arguments: &impl Serialize,
    done: impl FnOnce(Result<T, String>) + 'static,
) {
    let done = move |answer: Result<Json, String>| done(answer.and_then(answer::decode));
    call_with_json(tool, Json::encode(arguments).unwrap_or_default(), Box::new(done));
}

fn call_with_json(tool: &str, arguments: Json, done: Box<dyn FnOnce(Result<Json, String>)>) {
    let reply = may_have_tools().then(|| Host.call_tool(tool, arguments));
    spawn_local(async move {
        let result = match reply {
            Some(reply) => reply.await,
            None => Err(Error::Unsupported),
        };
        done(match result {
            Ok(result) if result.is_error => Err(answer::error_text(&result)),
            Ok(result) => {
                let data = answer::data(result);
                abilities().write().learn(&data);
                Ok(data)
            }
            Err(Error::Unsupported) => Err(Text::NoTools.get().into()),
            Err(error) => Err(Text::NoAnswer.with(&[error.message()])),
        });
    });
}

pub fn set_full_screen(on: bool, done: Box<dyn FnOnce()>) {
    let mode = if on { DisplayMode::Fullscreen } else { DisplayMode::Inline };
    let reply = Host.request_display_mode(mode);
    spawn_local(async move {
        let is_granted = reply.await.is_ok_and(|granted| granted == mode);
        abilities().write().full_screen_refused = on && !is_granted;
        done();
    });
}

pub fn open_link(url: &str) {
    report_refusal(Host.open_link(url), Text::LinkRefused);
}

pub fn send_message(text: &str) {
    report_refusal(Host.send_message(text), Text::MessageRefused);
}

fn report_refusal(reply: Reply<()>, refusal: Text) {
    spawn_local(async move {
        let is_refused = reply.await.is_err();
        abilities().write().refusal = is_refused.then_some(refusal);
    });
}

/// Puts each value in JSON's quotes, so that text from other systems cannot pass for ours.
pub fn fill_quoted(template: &str, values: &[&str]) -> String {
    let quoted: Vec<String> = values.iter().map(|value| Json::from(*value).stringify()).collect();
    fill(template, &quoted.iter().map(String::as_str).collect::<Vec<_>>())
}

/// Tells the model, which does not see the widget's calls, what has happened here.
pub fn tell_model(template: &str, values: &[&str]) {
    let mut text = String::from("In the Flowdesk widget, oldest first:");
    ACTIONS.with_borrow_mut(|actions| {
        if actions.len() == ACTIONS_TOLD {
            actions.remove(0);
        }
        actions.push(fill_quoted(template, values));
        for action in actions {
            text.extend(["\n- ", action]);
        }
    });
    drop(Host.update_model_context(&text, Json::Null));
}
