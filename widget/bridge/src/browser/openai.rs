//! Plays an MCP Apps host on top of `window.openai`, so that one session serves both dialects.

use std::cell::{Cell, RefCell};

use js_sys::Function;
use wasm_bindgen::{JsCast, JsValue};

use super::dom::{self, Object};
use super::{SESSION, receive};
use crate::error::{INTERNAL_ERROR, METHOD_NOT_FOUND};
use crate::session::{HANDSHAKE_ID, call, response};
use crate::{Json, ToolResult, method};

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
    static ANNOUNCED: RefCell<Json> = const { RefCell::new(Json::Null) };
    /// `modelContent` for the model and `privateContent` for the view, which share one setter.
    static WIDGET_STATE: RefCell<Json> = const { RefCell::new(Json::Null) };
}

fn api() -> Object {
    dom::window().get("openai")
}

fn global(name: &str) -> Json {
    Json::from_js(&api().get(name))
}

pub fn is_active() -> bool {
    ACTIVE.get()
}

/// Takes over if `window.openai` is there now, or appears before an MCP Apps host has answered.
pub fn watch() {
    let on_globals = dom::function(|_| {
        if is_active() {
            announce_changes();
        } else {
            activate();
        }
    });
    dom::window().listen("openai:set_globals", &on_globals);
    activate();
}

fn activate() {
    if !api().is_object() || SESSION.with_borrow(|session| session.handshake_answered) {
        return;
    }
    ACTIVE.set(true);
    for (method, function) in FUNCTIONS {
        if !api().get(function).is_function() {
            SESSION.with_borrow_mut(|session| session.context.unsupported.push(method));
        }
    }
    announce_changes();
    let state = global("widgetState");
    let limits = Json::object([("maxBytes", MAX_STATE_BYTES.into())]);
    let saved = state.get("privateContent").clone();
    let result = Json::object([
        ("hostCapabilities", Json::object([("viewState", limits)])),
        ("hostContext", Json::object([("viewState", saved)])),
    ]);
    WIDGET_STATE.set(state);
    answer_when(dom::resolved(&result.to_js()), HANDSHAKE_ID.into(), |result| result);
}

fn announce_changes() {
    let size = Json::object([("maxHeight", global("maxHeight"))]);
    let context = Json::object([
        ("theme", global("theme")),
        ("locale", global("locale")),
        ("displayMode", global("displayMode")),
        ("containerDimensions", size),
        ("safeAreaInsets", global("safeArea").take("insets")),
    ]);
    announce(method::CONTEXT_CHANGED, context);
    announce(method::TOOL_INPUT, Json::object([("arguments", global("toolInput"))]));
    let output = global("toolOutput");
    if !output.is_null() {
        let meta = global("toolResponseMetadata");
        let result = Json::object([("structuredContent", output), ("_meta", meta)]);
        announce(method::TOOL_RESULT, result);
    }
}

fn announce(method: &str, params: Json) {
    let is_news = ANNOUNCED.with_borrow(|announced| *announced.get(method) != params);
    if is_news && !params.entries().is_empty() {
        ANNOUNCED.with_borrow_mut(|announced| announced.set(method, params.clone()));
        receive(call(Json::Null, method, params));
    }
}

pub fn send(mut message: Json) {
    let id = message.take("id");
    let mut params = message.take("params");
    let method = message.text("method");
    let function = FUNCTIONS.iter().find(|(name, _)| *name == method);
    let function = function.map(|(_, function)| api().get(function));
    let Some(function) = function.filter(|function| function.is_function()) else {
        return match method {
            method::INITIALIZE => {}
            method::PING => receive(response(id, Ok(Json::object([])))),
            _ => receive(response(id, Err((METHOD_NOT_FOUND, "")))),
        };
    };
    let function: Function = function.unchecked_into();
    let call_with = |argument: Json| function.call1(&api(), &argument.to_js());
    let mut read: fn(Json) -> Json = |result| result;
    let outcome = match method {
        method::CALL_TOOL => {
            read = tool_result;
            let arguments = match params.take("arguments") {
                Json::Null => Json::object([]),
                arguments => arguments,
            };
            function.call2(&api(), &params.get("name").to_js(), &arguments.to_js())
        }
        method::MESSAGE => call_with(Json::object([("prompt", text_of(params))])),
        method::OPEN_LINK => call_with(Json::object([("href", params.take("url"))])),
        method::SIZE_CHANGED => call_with(params.take("height")),
        method::SET_VIEW_STATE => call_with(widget_state("privateContent", params.take("state"))),
        method::UPDATE_MODEL_CONTEXT => {
            let data = params.take("structuredContent");
            let content = Json::object([("text", text_of(params)), ("data", data)]);
            call_with(widget_state("modelContent", content))
        }
        _ => call_with(params),
    };
    let promise = match outcome {
        Ok(value) => dom::resolved(&value),
        Err(thrown) => dom::rejected(&thrown),
    };
    answer_when(promise, id, read);
}

fn answer_when(promise: Object, id: Json, read: fn(Json) -> Json) {
    let failed_id = id.clone();
    let on_value = dom::function(move |value| {
        receive(response(id.clone(), Ok(read(Json::from_js(&value)))));
    });
    let on_error = dom::function(move |error| {
        let message = JsValue::as_string(&error).or_else(|| error.get("message").as_string());
        let error = (INTERNAL_ERROR, message.as_deref().unwrap_or_default());
        receive(response(failed_id.clone(), Err(error)));
    });
    promise.then(&on_value, &on_error);
}

/// Some hosts give the text as `result`, in place of content blocks.
fn tool_result(mut result: Json) -> Json {
    if let (Json::Null, Some(text)) = (result.get("content"), result.get("result").as_str()) {
        let block = Json::object([("type", "text".into()), ("text", text.into())]);
        result.set("content", vec![block].into());
    }
    result
}

fn text_of(params: Json) -> Json {
    ToolResult::read(params).text().into()
}

fn widget_state(part: &str, value: Json) -> Json {
    WIDGET_STATE.with_borrow_mut(|state| {
        state.set(part, value);
        state.clone()
    })
}
