//! The protocol, with no I/O: messages go in, and [`Step`]s to carry out come back.

use std::collections::VecDeque;
use std::rc::Rc;

use serde_json::{Value, json};

use crate::context::KnownHost;
use crate::error::METHOD_NOT_FOUND;
use crate::message::{call, response, take};
use crate::reply::Slot;
use crate::{DisplayMode, Error, HostContext, ToolResult, method};

#[cfg(test)]
mod tests;

const PROTOCOL_VERSION: &str = "2026-01-26";
pub(crate) const HANDSHAKE_ID: u32 = 1;

/// How the view introduces itself.
#[derive(Clone, Copy, Debug)]
pub struct App {
    /// Also keeps this app's saved state apart from other apps'.
    pub name: &'static str,
    /// The app's version.
    pub version: &'static str,
    /// The modes that the view can be shown in.
    pub display_modes: &'static [DisplayMode],
}

/// Something that the host tells the view.
#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    /// The whole context: always the first event, and sent again after each change.
    ///
    /// It is empty if the host refuses the handshake or leaves it unanswered for five seconds.
    Context(HostContext),
    /// The tool's arguments while the model is still writing them. Show them; never act on them.
    ToolInputPartial(Value),
    /// The tool's complete arguments.
    ToolInput(Value),
    /// The result of the call that opened the view. After a reload, hosts send the old one again.
    ToolResult(ToolResult),
    /// That call ended without a result, perhaps with a reason.
    ToolCancelled(Option<String>),
    /// The view is about to be removed. What the handler sends still reaches the host. If requests are open, the host
    /// is kept waiting for up to three seconds, so that their answers can still be acted on.
    Teardown,
}

pub(crate) enum Step {
    Send(Value),
    Emit(Event),
    Settle(Rc<Slot>, Result<Value, Error>),
    /// A teardown waits for open requests. [`Session::leave`] answers it.
    Linger(Value),
}

struct Pending {
    id: u32,
    method: &'static str,
    slot: Rc<Slot>,
}

#[derive(Default)]
pub(crate) struct Session {
    pub host: KnownHost,
    pub handshake_answered: bool,
    ready: bool,
    last_id: u32,
    pending: Vec<Pending>,
    /// The view's own messages. They overtake `steps`, and so the answer to a teardown.
    outbox: VecDeque<Step>,
    steps: VecDeque<Step>,
    /// What waits for the handshake.
    held: Vec<Step>,
}

impl Session {
    pub fn start(&mut self, app: App) {
        let modes: Vec<_> = app.display_modes.iter().map(|mode| mode.name()).collect();
        let params = json!({
            "appInfo": {"name": app.name, "version": app.version},
            "appCapabilities": {"availableDisplayModes": modes},
            "protocolVersion": PROTOCOL_VERSION,
        });
        let hello = call(HANDSHAKE_ID.into(), method::INITIALIZE, params);
        self.outbox.push_back(Step::Send(hello));
    }

    pub fn next_step(&mut self) -> Option<Step> {
        self.outbox.pop_front().or_else(|| self.steps.pop_front())
    }

    pub fn request(&mut self, method: &'static str, params: Value) -> (u32, Rc<Slot>) {
        let id = self.last_id.max(HANDSHAKE_ID) + 1;
        self.last_id = id;
        let slot = Rc::<Slot>::default();
        self.pending.push(Pending { id, method, slot: slot.clone() });
        self.when_ready(Step::Send(call(id.into(), method, params)));
        (id, slot)
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.when_ready(Step::Send(call(Value::Null, method, params)));
    }

    pub fn receive(&mut self, mut message: Value) {
        if message["jsonrpc"] != "2.0" {
            return;
        }
        let id = take(&mut message, "id");
        let params = take(&mut message, "params");
        match (message["method"].as_str(), &id) {
            (Some(method), Value::Null) => self.on_notification(method, params),
            (Some(method), Value::Number(_) | Value::String(_)) => self.on_request(method, id),
            (None, _) => {
                let Some(id) = id.as_u64().and_then(|id| id.try_into().ok()) else { return };
                let answer = match &message["error"] {
                    Value::Null => Ok(take(&mut message, "result")),
                    error => Err(Error::read(error)),
                };
                self.settle(id, answer);
            }
            _ => {}
        }
    }

    /// Gives up on a request, unless it was answered. A late handshake still counts.
    pub fn expire(&mut self, id: u32) {
        if id != HANDSHAKE_ID {
            self.settle(id, Err(Error::Timeout));
        } else if !self.ready {
            self.release();
        }
    }

    pub fn is_busy(&self) -> bool {
        !self.pending.is_empty()
    }

    /// Answers a teardown, after which the host removes the view.
    pub fn leave(&mut self, id: Value) {
        self.steps.push_back(Step::Send(response(id, Ok(json!({})))));
    }

    fn on_notification(&mut self, method: &str, mut params: Value) {
        let event = match method {
            method::TOOL_INPUT_PARTIAL => Event::ToolInputPartial(take(&mut params, "arguments")),
            method::TOOL_INPUT => Event::ToolInput(take(&mut params, "arguments")),
            method::TOOL_RESULT => Event::ToolResult(ToolResult::read(params)),
            method::TOOL_CANCELLED => Event::ToolCancelled(params["reason"].as_str().map(str::to_owned)),
            method::CONTEXT_CHANGED => {
                self.host.merge(params);
                return self.announce_context();
            }
            _ => return,
        };
        self.when_ready(Step::Emit(event));
    }

    fn on_request(&mut self, method: &str, id: Value) {
        if method == method::TEARDOWN {
            self.when_ready(Step::Emit(Event::Teardown));
            if self.ready && self.is_busy() {
                return self.steps.push_back(Step::Linger(id));
            }
        }
        let answer = match method {
            method::PING | method::TEARDOWN => Ok(json!({})),
            _ => Err((METHOD_NOT_FOUND, "Method not found")),
        };
        self.steps.push_back(Step::Send(response(id, answer)));
    }

    fn settle(&mut self, id: u32, answer: Result<Value, Error>) {
        if id == HANDSHAKE_ID {
            return self.on_handshake(answer);
        }
        let Some(index) = self.pending.iter().position(|pending| pending.id == id) else {
            return;
        };
        let Pending { method, slot, .. } = self.pending.swap_remove(index);
        match &answer {
            Err(Error::Unsupported) if self.host.may_support(method) => {
                self.host.unsupported.push(method);
                self.announce_context();
            }
            // Microsoft 365 announces no changes, so its answer is the only news of the mode.
            Ok(result) if method == method::REQUEST_DISPLAY_MODE => {
                if let Some(mode) = DisplayMode::read(&result["mode"]) {
                    self.host.merge(json!({"displayMode": mode.name()}));
                    self.announce_context();
                }
            }
            _ => {}
        }
        self.steps.push_back(Step::Settle(slot, answer));
    }

    fn on_handshake(&mut self, answer: Result<Value, Error>) {
        if std::mem::replace(&mut self.handshake_answered, true) {
            return;
        }
        if let Ok(mut result) = answer {
            let overtaking = std::mem::take(&mut self.host.context);
            self.host.merge(take(&mut result, "hostContext"));
            self.host.merge(overtaking.into());
            self.host.capabilities = take(&mut result, "hostCapabilities");
            self.host.info = take(&mut result, "hostInfo");
            let done = call(Value::Null, method::INITIALIZED, json!({}));
            self.outbox.push_back(Step::Send(done));
        }
        self.release();
    }

    fn release(&mut self) {
        self.ready = true;
        self.announce_context();
        for step in std::mem::take(&mut self.held) {
            self.when_ready(step);
        }
    }

    fn announce_context(&mut self) {
        if self.ready {
            self.when_ready(Step::Emit(Event::Context(self.host.snapshot())));
        }
    }

    fn when_ready(&mut self, step: Step) {
        match step {
            _ if !self.ready => self.held.push(step),
            Step::Send(_) => self.outbox.push_back(step),
            _ => self.steps.push_back(step),
        }
    }
}
