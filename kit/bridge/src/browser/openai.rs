//! Plays an MCP Apps host on top of `window.openai`, so that one session serves both dialects.

use std::cell::{Cell, RefCell};

use gloo::events::EventListener;
use gloo::utils::window;
use js_sys::{Function, Promise};
use serde_json::{Value, json};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::{JsFuture, spawn_local};

use super::{SESSION, js, receive};
use crate::error::{INTERNAL_ERROR, METHOD_NOT_FOUND};
use crate::message::{call, response, take, without_nulls};
use crate::session::HANDSHAKE_ID;
use crate::{ToolResult, method};

/// `window.openai` names no limit, so this is only a bound.
const MAX_STATE_BYTES: u32 = 65_536;

const FUNCTIONS: [(&str, &str); 7] = [
    (method::CALL_TOOL, "callTool"),
    (method::MESSAGE, "sendFollowUpMessage"),
    (method::OPEN_LINK, "openExternal"),
    (method::REQUEST_DISPLAY_MODE, "requestDisplayMode"),
    (method::SIZE_CHANGED, "notifyIntrinsicHeight"),
    (method::SET_VIEW_STATE, "setWidgetState"),
    (method::UPDATE_MODEL_CONTEXT, "setWidgetState"),
];

thread_local! {
    static ACTIVE: Cell<bool> = const { Cell::new(false) };
    /// The last message of each kind, since `openai:set_globals` also fires for other changes.
    static ANNOUNCED: RefCell<Value> = const { RefCell::new(Value::Null) };
    /// `modelContent` for the model and `privateContent` for the view, which share one setter.
    static WIDGET_STATE: RefCell<Value> = const { RefCell::new(Value::Null) };
}

fn api() -> JsValue {
    js::property(&window(), "openai")
}

fn global(name: &str) -> Value {
    js::read(&js::property(&api(), name))
}

fn function(name: &str) -> Option<Function> {
    js::property(&api(), name).dyn_into().ok()
}

pub fn is_active() -> bool {
    ACTIVE.get()
}

/// Takes over if `window.openai` is there now, or appears before an MCP Apps host has answered.
pub fn watch() {
    let on_globals = |_: &_| if is_active() { announce_changes() } else { activate() };
    EventListener::new(&window(), "openai:set_globals", on_globals).forget();
    activate();
}

fn activate() {
    if !api().is_object() || SESSION.with_borrow(|session| session.handshake_answered) {
        return;
    }
    ACTIVE.set(true);
    let lacking = FUNCTIONS.into_iter().filter(|(_, name)| function(name).is_none()).map(|(method, _)| method);
    SESSION.with_borrow_mut(|session| session.host.unsupported.extend(lacking));
    announce_changes();
    let state = global("widgetState");
    let result = json!({
        "hostCapabilities": {"viewState": {"maxBytes": MAX_STATE_BYTES}},
        "hostContext": {"viewState": state["privateContent"]},
    });
    if state.is_object() {
        WIDGET_STATE.set(state);
    }
    spawn_local(async { receive(response(HANDSHAKE_ID.into(), Ok(result))) });
}

fn announce_changes() {
    let context = json!({
        "theme": global("theme"),
        "locale": global("locale"),
        "displayMode": global("displayMode"),
        "containerDimensions": without_nulls(json!({"maxHeight": global("maxHeight")})),
        "safeAreaInsets": global("safeArea")["insets"],
    });
    announce(method::CONTEXT_CHANGED, context);
    announce(method::TOOL_INPUT, json!({"arguments": global("toolInput")}));
    let output = global("toolOutput");
    if !output.is_null() {
        announce(method::TOOL_RESULT, json!({"structuredContent": output, "_meta": global("toolResponseMetadata")}));
    }
}

fn announce(method: &str, params: Value) {
    let params = without_nulls(params);
    let is_news = ANNOUNCED.with_borrow(|announced| announced[method] != params);
    if is_news && params != json!({}) {
        ANNOUNCED.with_borrow_mut(|announced| announced[method] = params.clone());
        receive(call(Value::Null, method, params));
    }
}

pub fn send(mut message: Value) {
    let id = take(&mut message, "id");
    let params = take(&mut message, "params");
    let method = message["method"].as_str().unwrap_or_default();
    let Some(function) = FUNCTIONS.iter().find(|known| known.0 == method).and_then(|known| function(known.1)) else {
        return match method {
            method::INITIALIZE => {}
            method::PING => receive(response(id, Ok(json!({})))),
            _ => receive(response(id, Err((METHOD_NOT_FOUND, "")))),
        };
    };
    let is_tool_call = method == method::CALL_TOOL;
    let returned = function.apply(&api(), &arguments(method, params).iter().map(js::write).collect());
    spawn_local(async move {
        match async { JsFuture::from(Promise::resolve(&returned?)).await }.await {
            Ok(value) if is_tool_call => receive(response(id, Ok(tool_result(js::read(&value))))),
            Ok(value) => receive(response(id, Ok(js::read(&value)))),
            Err(thrown) => {
                let message = thrown.as_string().or_else(|| js::property(&thrown, "message").as_string());
                receive(response(id, Err((INTERNAL_ERROR, &message.unwrap_or_default()))));
            }
        }
    });
}

fn arguments(method: &str, mut params: Value) -> Vec<Value> {
    let only = match method {
        method::CALL_TOOL => {
            return vec![take(&mut params, "name"), params.get_mut("arguments").map_or(json!({}), Value::take)];
        }
        method::MESSAGE => json!({"prompt": ToolResult::read(params).text()}),
        method::OPEN_LINK => json!({"href": params["url"]}),
        method::SIZE_CHANGED => take(&mut params, "height"),
        method::SET_VIEW_STATE => widget_state("privateContent", take(&mut params, "state")),
        method::UPDATE_MODEL_CONTEXT => {
            let data = take(&mut params, "structuredContent");
            widget_state("modelContent", without_nulls(json!({"text": ToolResult::read(params).text(), "data": data})))
        }
        _ => params,
    };
    vec![only]
}

/// Some hosts give the text as `result`, in place of content blocks, and `_meta` as `meta`.
fn tool_result(mut result: Value) -> Value {
    if let (Value::Null, Some(text)) = (&result["content"], result["result"].as_str()) {
        result["content"] = json!([{"type": "text", "text": text}]);
    }
    if result["_meta"].is_null() && result["meta"].is_object() {
        result["_meta"] = result["meta"].take();
    }
    result
}

fn widget_state(part: &str, value: Value) -> Value {
    WIDGET_STATE.with_borrow_mut(|state| {
        state[part] = value;
        state.clone()
    })
}
