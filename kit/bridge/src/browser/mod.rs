//! Runs the [`Session`] in a page: carries its messages, keeps its time and delivers its events.

mod js;
mod openai;
mod page;
pub mod saved;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use gloo::events::EventListener;
use gloo::timers::callback::Timeout;
use gloo::utils::window;
use serde_json::Value;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::MessageEvent;

use crate::reply::Slot;
use crate::session::{HANDSHAKE_ID, Session, Step};
use crate::{App, Event};

const HANDSHAKE_TIMEOUT_MS: u32 = 5_000;
const REQUEST_TIMEOUT_MS: u32 = 60_000;
const LINGER_MS: u32 = 3_000;
const LINGER_STEP_MS: u32 = 50;

type Handler = Box<dyn FnMut(Event)>;

thread_local! {
    static SESSION: RefCell<Session> = RefCell::default();
    static HANDLER: Cell<Option<Handler>> = const { Cell::new(None) };
}

pub fn connect(app: App, on_event: Handler) {
    saved::open(app.name);
    // VS Code gets `source` right only for listeners that are added this way. Its events are proxies, so no cast checks.
    let listener = EventListener::new(&window(), "message", |event| {
        let event: &MessageEvent = event.unchecked_ref();
        let is_from_host = event.source().map(JsValue::from) == window().parent().ok().flatten().map(JsValue::from);
        if is_from_host && !openai::is_active() {
            receive(js::read(&event.data()));
        }
    });
    listener.forget();
    openai::watch();
    page::report_height();
    expire_after(HANDSHAKE_ID, HANDSHAKE_TIMEOUT_MS);
    SESSION.with_borrow_mut(|session| session.start(app));
    HANDLER.set(Some(on_event));
    run_steps();
}

pub fn request(method: &'static str, params: Value) -> Rc<Slot> {
    let (id, slot) = SESSION.with_borrow_mut(|session| session.request(method, params));
    expire_after(id, REQUEST_TIMEOUT_MS);
    run_steps();
    slot
}

pub fn notify(method: &str, params: Value) {
    SESSION.with_borrow_mut(|session| session.notify(method, params));
    run_steps();
}

fn receive(message: Value) {
    SESSION.with_borrow_mut(|session| session.receive(message));
    run_steps();
}

fn expire_after(id: u32, milliseconds: u32) {
    let timeout = Timeout::new(milliseconds, move || {
        SESSION.with_borrow_mut(|session| session.expire(id));
        run_steps();
    });
    timeout.forget();
}

/// Looks by a timer, since an answer may lead to one more request, such as a note to the model.
fn linger(id: Value, left_ms: u32) {
    let timeout = Timeout::new(LINGER_STEP_MS, move || {
        if left_ms > LINGER_STEP_MS && SESSION.with_borrow(Session::is_busy) {
            return linger(id, left_ms - LINGER_STEP_MS);
        }
        SESSION.with_borrow_mut(|session| session.leave(id));
        run_steps();
    });
    timeout.forget();
}

fn post(message: &Value) {
    if let Ok(Some(host)) = window().parent() {
        host.post_message(&js::write(message), "*").ok();
    }
}

fn run_steps() {
    // Without the handler, a call further up the stack is already in the loop below.
    let Some(mut on_event) = HANDLER.take() else {
        return;
    };
    while let Some(step) = SESSION.with_borrow_mut(Session::next_step) {
        match step {
            Step::Send(message) if openai::is_active() => openai::send(message),
            Step::Send(message) => post(&message),
            Step::Settle(slot, answer) => slot.fill(answer),
            Step::Linger(id) => linger(id, LINGER_MS),
            Step::Emit(event) => {
                if let Event::Context(context) = &event {
                    page::apply(context);
                }
                on_event(event);
            }
        }
    }
    HANDLER.set(Some(on_event));
}
