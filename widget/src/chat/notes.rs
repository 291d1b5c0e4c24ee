//! What the model is told of the person's actions.
//!
//! Each update of its context replaces the last, in VS Code also another widget's. So each repeats the recent notes,
//! and a server's widgets share theirs through `localStorage`.

use gloo::storage::{LocalStorage, Storage};
use gloo::utils::window;
use js_sys::Date;
use leptos::prelude::*;
use mcp_app_bridge::Host;
use serde::{Deserialize, Serialize};
use serde_json::Value;

const KEY: &str = "Flowdesk notes";
const MAX_NOTES: usize = 12;
const MAX_AGE_MS: f64 = 8.0 * 3_600_000.0;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Note {
    at_ms: f64,
    text: String,
}

#[derive(Clone, Copy, Default)]
pub struct Notes(StoredValue<Vec<Note>>);

impl Notes {
    pub fn send(self, news: Option<String>, host_keeps_state: bool) {
        let has_storage = matches!(window().local_storage(), Ok(Some(_)));
        let shared = has_storage.then(|| LocalStorage::get(KEY).ok()).flatten();
        let known = [Some(self.0.get_value()), serde_json::from_value(Host.saved_with_host(KEY)).ok(), shared];
        let new = news.map(|text| Note { at_ms: Date::now(), text });
        let notes = recent(known.into_iter().flatten().flatten().chain(new), Date::now());
        if notes.is_empty() {
            return;
        }
        if has_storage {
            LocalStorage::set(KEY, &notes).ok();
        }
        if host_keeps_state {
            Host.save(KEY, serde_json::to_value(&notes).unwrap_or_default());
        }
        let line = |note: &Note| format!("\n- {}: {}", Date::new(&note.at_ms.into()).to_iso_string(), note.text);
        let lines: String = notes.iter().map(line).collect();
        drop(
            Host.update_model_context(&format!("In Flowdesk's widgets, oldest first:{lines}"), serde_json::Value::Null),
        );
        self.0.set_value(notes);
    }
}

fn recent(all: impl Iterator<Item = Note>, now_ms: f64) -> Vec<Note> {
    let mut notes = Vec::<Note>::new();
    for note in all.filter(|note| now_ms - note.at_ms < MAX_AGE_MS) {
        if !notes.contains(&note) {
            notes.insert(notes.partition_point(|earlier| earlier.at_ms <= note.at_ms), note);
        }
    }
    notes.split_off(notes.len().saturating_sub(MAX_NOTES))
}

/// Puts a value in JSON's quotes, so that text from other systems cannot pass for ours.
pub fn quoted(value: impl AsRef<str>) -> String {
    Value::from(value.as_ref()).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn notes_of_several_widgets_are_told_once_each_and_in_order_until_they_are_old() {
        let note = |at_ms, text: &str| Note { at_ms, text: text.into() };
        let all = [note(30.0, "c"), note(0.0, "old"), note(20.0, "b"), note(30.0, "c")];
        assert_eq!(recent(all.into_iter(), MAX_AGE_MS + 10.0), [note(20.0, "b"), note(30.0, "c")]);
    }
}
