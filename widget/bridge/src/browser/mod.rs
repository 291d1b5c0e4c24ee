//! Runs the [`Session`] in a page: carries its messages, keeps its time and delivers its events.

mod dom;
mod openai;
mod page;
pub mod saved;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use crate::reply::Slot;
use crate::session::{HANDSHAKE_ID, Session, Step};
use crate::{App, Event, Json};

const HANDSHAKE_TIMEOUT_MS: u32 = 5_000;
const REQUEST_TIMEOUT_MS: u32 = 60_000;

type Handler = Box<dyn FnMut(Event)>;

thread_local! {
    static SESSION: RefCell<Session> = RefCell::default();
    static HANDLER: Cell<Option<Handler>> = const { Cell::new(None) };
}

pub fn connect(app: App, on_event: Handler) {
    saved::open(app.name);
    // VS Code gets `source` right only for listeners that are added this way.
    let on_message = dom::function(|event| {
        if *event.get("source") == *dom::window().get("parent") && !openai::is_active() {
            receive(Json::from_js(&event.get("data")));
        }
    });
    dom::window().listen("message", &on_message);
    openai::watch();
    page::report_height();
    expire_after(HANDSHAKE_ID, HANDSHAKE_TIMEOUT_MS);
    SESSION.with_borrow_mut(|session| session.start(app));
    HANDLER.set(Some(on_event));
    run_steps();
}

pub fn request(method: &'static str, params: Json) -> Rc<Slot> {
    let (id, slot) = SESSION.with_borrow_mut(|session| session.request(method, params));
    expire_after(id, REQUEST_TIMEOUT_MS);
    run_steps();
    slot
}

pub fn notify(method: &str, params: Json) {
    SESSION.with_borrow_mut(|session| session.notify(method, params));
    run_steps();
}

fn receive(message: Json) {
    SESSION.with_borrow_mut(|session| session.receive(message));
    run_steps();
}

fn expire_after(id: u32, milliseconds: u32) {
    let expire = dom::function(move |_| {
        SESSION.with_borrow_mut(|session| session.expire(id));
        run_steps();
    });
    dom::window().set_timeout(&expire, milliseconds);
}

fn run_steps() {
    // Without the handler, a call further up the stack is already in the loop below.
    let Some(mut on_event) = HANDLER.take() else {
        return;
    };
    while let Some(step) = SESSION.with_borrow_mut(Session::next_step) {
        match step {
            Step::Send(message) if openai::is_active() => openai::send(message),
            Step::Send(message) => dom::window().get("parent").post(&message.to_js(), "*"),
            Step::Settle(slot, answer) => slot.fill(answer),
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
