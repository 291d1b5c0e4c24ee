//! State that outlives a reload: with the host where it keeps any, and in `localStorage`.

use std::cell::Cell;

use super::{SESSION, dom};
use crate::{Json, method};

const MAX_LOCAL_KEYS: usize = 50;

thread_local! {
    static ITEM_NAME: Cell<&'static str> = const { Cell::new("") };
}

pub fn open(app_name: &'static str) {
    ITEM_NAME.set(app_name);
}

pub fn load(key: &str) -> Json {
    match SESSION.with_borrow(|session| session.context.raw().get("viewState").get(key).clone()) {
        Json::Null => load_local().take(key),
        kept => kept,
    }
}

pub fn store(key: &str, value: Json) {
    store_local(key, value.clone());
    let state = SESSION.with_borrow_mut(|session| {
        let host = &mut session.context;
        let limits = host.capabilities.get("viewState");
        let mut state = host.context.take("viewState");
        state.set(key, value);
        let room = limits.get("maxBytes").as_f64();
        if room.is_some_and(|room| state.stringify().len() as f64 > room) {
            // Otherwise the host's older value would hide the newer local one.
            state.take(key);
        }
        let writable = room.is_some() && !limits.get("readOnly").is_true();
        host.context.set("viewState", state.clone());
        writable.then_some(state)
    });
    if let Some(state) = state {
        super::request(method::SET_VIEW_STATE, Json::object([("state", state)]));
    }
}

fn load_local() -> Json {
    let text = dom::window().get("localStorage").get_item(ITEM_NAME.get());
    let all = text.ok().flatten().and_then(|text| Json::parse(&text));
    all.unwrap_or_default()
}

fn store_local(key: &str, value: Json) {
    let mut all = load_local();
    all.set(key, value);
    if let Json::Object(members) = &mut all
        && members.len() > MAX_LOCAL_KEYS
    {
        members.remove(0);
    }
    // A sandbox may forbid storage, or it may be full; the view works without.
    let storage = dom::window().get("localStorage");
    storage.set_item(ITEM_NAME.get(), &all.stringify()).ok();
}
