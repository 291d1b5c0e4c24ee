//! State that outlives a reload: with the host where it keeps any, and in `localStorage`.

use std::cell::Cell;

use gloo::storage::{LocalStorage, Storage};
use gloo::utils::window;
use indexmap::IndexMap;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Value, json};

use super::SESSION;
use crate::method;

const MAX_LOCAL_KEYS: usize = 100;

thread_local! {
    static ITEM_NAME: Cell<&'static str> = const { Cell::new("") };
}

pub fn open(app_name: &'static str) {
    ITEM_NAME.set(app_name);
}

pub fn with_host(key: &str) -> Option<Value> {
    SESSION.with_borrow(|session| session.host.context.get("viewState")?.get(key).cloned())
}

pub fn locally(key: &str) -> Option<Value> {
    serde_json::from_str(all_local()?.get(key)?.get()).ok()
}

pub fn store(key: &str, value: Value) {
    store_locally(key, &value);
    let state = SESSION.with_borrow_mut(|session| {
        let host = &mut session.host;
        let mut state = match host.context.remove("viewState") {
            Some(Value::Object(state)) => state,
            _ => Map::new(),
        };
        let is_forgotten = value.is_null();
        state.insert(key.into(), value);
        let room = host.room_for_state();
        // The host's older value must not hide the newer local one.
        if is_forgotten || room.is_some_and(|room| json!(state).to_string().len() as u64 > room) {
            state.remove(key);
        }
        host.context.insert("viewState".into(), state.clone().into());
        room.map(|_| state)
    });
    if let Some(state) = state {
        super::request(method::SET_VIEW_STATE, json!({"state": state}));
    }
}

/// Oldest first. `None` where a sandbox forbids storage.
fn all_local() -> Option<IndexMap<String, Box<RawValue>>> {
    window().local_storage().ok()??;
    Some(LocalStorage::get(ITEM_NAME.get()).unwrap_or_default())
}

fn store_locally(key: &str, value: &Value) {
    let Some(mut all) = all_local() else { return };
    all.shift_remove(key);
    all.extend(to_raw_value(value).ok().filter(|_| !value.is_null()).map(|value| (key.to_owned(), value)));
    all.drain(..all.len().saturating_sub(MAX_LOCAL_KEYS));
    // The storage may be full; the view works without.
    LocalStorage::set(ITEM_NAME.get(), all).ok();
}
