//! Brings the screens back after a reload. VS Code reloads a widget whenever it scrolls back into view.

use std::hash::{DefaultHasher, Hash, Hasher};

use flowdesk_shared::decisions::Marked;
use leptos::prelude::*;
use mcp_app_bridge::Host;
use serde::Deserialize;
use serde_json::Value;

use crate::chat::Chat;
use crate::nav::{Entry, Nav, Screen};

/// A host that keeps state keeps each widget's apart, even if it replays no result.
const KEY_WITH_HOST: &str = "screens";

#[derive(Clone, Copy)]
pub struct Memory {
    chat: Chat,
    nav: Nav,
    key: RwSignal<Option<String>>,
}

impl Memory {
    pub fn new(chat: Chat, nav: Nav) -> Self {
        let key = RwSignal::new(None::<String>);
        Effect::watch(
            move || (key.get(), serde_json::to_value(nav.stack()).unwrap_or_default()),
            |(key, stack), before, _| {
                // A widget that nobody has touched takes no room.
                let has_changed = before.is_some_and(|before| before.0 == *key && before.1 != *stack);
                if let Some(key) = key.as_ref().filter(|_| has_changed) {
                    Host.save(key, stack.clone());
                }
            },
            false,
        );
        Self { chat, nav, key }
    }

    /// Shows the screens that were saved for this answer, or else `first`. `hint` is the result of `first`'s call.
    pub fn begin(self, answer_id: Option<&str>, first: Screen, hint: &Value) {
        let key = self.key_for(answer_id);
        let saved = match &key {
            Some(key) if self.chat.keeps_state() => Host.saved_with_host(key),
            Some(key) => Host.saved(key),
            None => Value::Null,
        };
        let call = first.visit().map(|visit| visit.call());
        let saved = Vec::<Entry>::deserialize(&saved).ok().filter(|stack| !stack.is_empty());
        let first = if self.chat.can_read() { first.for_last_team() } else { first };
        let stack = saved.unwrap_or_else(|| vec![Entry::new(first, Marked::deserialize(hint).ok())]);
        if let Some(visit) = stack[0].screen.visit().filter(|visit| Some(visit.call()) == call) {
            visit.show(hint);
        }
        self.nav.begin(stack);
        self.key.set(key);
    }

    /// Keeps the screens as they are, and saves them for an answer that has come late.
    pub fn adopt(self, answer_id: &str) {
        let key = self.key_for(Some(answer_id));
        key.iter().for_each(|key| Host.save(key, serde_json::to_value(self.nav.stack()).unwrap_or_default()));
        self.key.set(key);
    }

    /// Without an answer, nothing tells this widget's screens from another's in the browser's storage.
    fn key_for(self, answer_id: Option<&str>) -> Option<String> {
        if self.chat.keeps_state() { Some(KEY_WITH_HOST.into()) } else { answer_id.map(|id| format!("screens {id}")) }
    }
}

pub fn fingerprint(value: &Value) -> String {
    let mut hasher = DefaultHasher::new();
    value.to_string().hash(&mut hasher);
    hasher.finish().to_string()
}
