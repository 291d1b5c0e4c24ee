//! Follows the tool call that opened the widget.
//!
//! Hosts replay old results, strip them or lose them. So the first result is drawn as a hint, and its screen then
//! reads the current state.

use flowdesk_shared::answer::{ID_META_KEY, refresh_in_text};
use gloo::events::EventListener;
use gloo::timers::callback::Timeout;
use gloo::utils::document;
use leptos::prelude::*;
use mcp_app_bridge::{Event, ToolResult};
use serde_json::{Value, json};

use super::memory::{Memory, fingerprint};
use super::route::Route;
use crate::chat::{Chat, Failure, answer};
use crate::nav::{Nav, Screen};

/// How long to wait for a result before looking for another way.
const PATIENCE_MS: u32 = 4_000;

#[derive(Clone, PartialEq)]
pub enum Outcome {
    Awaited,
    Shown,
    Lost,
    Cancelled,
    Failed(Failure),
    /// Another server's answer, which no screen fits.
    Text(String),
}

#[derive(Clone, Copy)]
pub struct Launch {
    chat: Chat,
    nav: Nav,
    memory: Memory,
    input: RwSignal<Value>,
    pub(super) outcome: RwSignal<Outcome>,
    /// The person has used a screen, which no late or replayed result may then take away.
    is_in_use: StoredValue<bool>,
}

impl Launch {
    pub fn new(chat: Chat, nav: Nav) -> Self {
        let (input, outcome) = (RwSignal::new(json!({})), RwSignal::new(Outcome::Awaited));
        let is_in_use = StoredValue::new(false);
        let launch = Self { chat, nav, memory: Memory::new(chat, nav), input, outcome, is_in_use };
        for kind in ["click", "input"] {
            let note_use = move |_: &_| *is_in_use.write_value() |= !matches!(nav.current(), Screen::Start);
            EventListener::new(&document(), kind, note_use).forget();
        }
        let give_up = move || {
            if outcome.get_untracked() == Outcome::Awaited {
                launch.go_on_without_result(Outcome::Lost, None);
            }
        };
        Timeout::new(PATIENCE_MS, give_up).forget();
        launch
    }

    pub fn handle(self, event: Event) {
        let is_shown = self.outcome.get_untracked() == Outcome::Shown;
        match event {
            Event::ToolInput(input) => self.input.set(Some(input).filter(Value::is_object).unwrap_or(json!({}))),
            Event::ToolResult(result) if !is_shown => untrack(|| self.take_result(result)),
            Event::ToolCancelled(_) if !is_shown && !self.is_in_use() => {
                self.outcome.set(Outcome::Cancelled);
                self.nav.begin(vec![Screen::Start.into()]);
            }
            _ => {}
        }
    }

    fn is_in_use(self) -> bool {
        self.is_in_use.get_value() || self.nav.has_moved()
    }

    fn take_result(self, result: ToolResult) {
        let (text, id) = (result.text(), result.meta[ID_META_KEY].as_str().map(String::from));
        let data = answer::data(result);
        // Where the host has dropped the id, the rest of the answer nearly always tells it from others.
        let key = id.clone().unwrap_or_else(|| fingerprint(&json!([self.input.get(), text, data.as_ref().ok()])));
        self.chat.set_answer_id(&key);
        if self.is_in_use() {
            return self.memory.adopt(&key);
        }
        let mut data = match data {
            Ok(data) => data,
            // The screen reads again by itself, until the service is back.
            Err(failure) if failure.is_outage() && Route::of_read_tool(&self.chat.tool_name()).is_some() => {
                return self.go_on_without_result(Outcome::Failed(failure), Some(&key));
            }
            Err(failure) => {
                self.outcome.set(Outcome::Failed(failure));
                return self.memory.begin(Some(&key), Screen::Start, &Value::Null);
            }
        };
        let named = data["refresh"].as_str().or_else(|| refresh_in_text(&text)).and_then(Route::of_refresh);
        if named.is_some() {
            self.chat.recognize_flowdesk(&data);
        }
        let Some((route, mut args)) = named.or_else(|| Some((Route::of_shape(&data)?, self.input.get()))) else {
            let outcome = if text.is_empty() { Outcome::Lost } else { Outcome::Text(text) };
            return self.go_on_without_result(outcome, id.as_deref());
        };
        route.adapt(&self.input.get(), &mut args, &mut data);
        self.outcome.set(Outcome::Shown);
        self.memory.begin(Some(&key), route.screen(&args), &data);
    }

    fn go_on_without_result(self, outcome: Outcome, answer_id: Option<&str>) {
        self.outcome.set(outcome);
        let screen = untrack(|| self.likely_screen()).unwrap_or(Screen::Start);
        self.memory.begin(answer_id, screen, &Value::Null);
    }

    /// The screen that shows what the call was about, as far as its name and arguments tell.
    pub(super) fn likely_screen(self) -> Option<Screen> {
        let input = self.input.get();
        let route = Route::of_call(&self.chat.tool_name(), &input).filter(|_| self.chat.may_have_tools())?;
        Some(route.screen(&input))
    }
}
