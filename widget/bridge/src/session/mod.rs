//! The protocol, with no I/O: messages go in, and [`Step`]s to carry out come back.

use std::collections::VecDeque;
use std::rc::Rc;

use crate::error::METHOD_NOT_FOUND;
use crate::reply::Slot;
use crate::{DisplayMode, Error, HostContext, Json, ToolResult, method};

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
    ToolInputPartial(Json),
    /// The tool's complete arguments.
    ToolInput(Json),
    /// The result of the call that opened the view. After a reload, hosts send the old one again.
    ToolResult(ToolResult),
    /// That call ended without a result, perhaps with a reason.
    ToolCancelled(Option<String>),
    /// The view is about to be removed. What the handler sends still reaches the host.
    Teardown,
}

pub(crate) enum Step {
    Send(Json),
    Emit(Event),
    Settle(Rc<Slot>, Result<Json, Error>),
}

struct Pending {
    id: u32,
    method: &'static str,
    slot: Rc<Slot>,
}

#[derive(Default)]
pub(crate) struct Session {
    pub context: HostContext,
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
        let modes = app.display_modes.iter().map(|mode| mode.name().into());
        let capabilities = Json::object([("availableDisplayModes", Json::Array(modes.collect()))]);
        let info = Json::object([("name", app.name.into()), ("version", app.version.into())]);
        let params = Json::object([
            ("appInfo", info),
            ("appCapabilities", capabilities),
            ("protocolVersion", PROTOCOL_VERSION.into()),
        ]);
        let hello = call(HANDSHAKE_ID.into(), method::INITIALIZE, params);
        self.outbox.push_back(Step::Send(hello));
    }

    pub fn next_step(&mut self) -> Option<Step> {
        self.outbox.pop_front().or_else(|| self.steps.pop_front())
    }

    pub fn request(&mut self, method: &'static str, params: Json) -> (u32, Rc<Slot>) {
        let id = self.last_id.max(HANDSHAKE_ID) + 1;
        self.last_id = id;
        let slot = Rc::<Slot>::default();
        self.pending.push(Pending { id, method, slot: slot.clone() });
        self.when_ready(Step::Send(call(id.into(), method, params)));
        (id, slot)
    }

    pub fn notify(&mut self, method: &str, params: Json) {
        self.when_ready(Step::Send(call(Json::Null, method, params)));
    }

    pub fn receive(&mut self, mut message: Json) {
        if message.text("jsonrpc") != "2.0" {
            return;
        }
        let id = message.take("id");
        let params = message.take("params");
        match (message.get("method").as_str(), &id) {
            (Some(method), Json::Null) => self.on_notification(method, params),
            (Some(method), Json::Number(_) | Json::String(_)) => self.on_request(method, id),
            (None, Json::Number(id)) if f64::from(*id as u32) == *id => {
                let answer = match message.get("error") {
                    Json::Null => Ok(message.take("result")),
                    error => Err(Error::read(error)),
                };
                self.settle(*id as u32, answer);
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

    fn on_notification(&mut self, method: &str, mut params: Json) {
        let event = match method {
            method::TOOL_INPUT_PARTIAL => Event::ToolInputPartial(params.take("arguments")),
            method::TOOL_INPUT => Event::ToolInput(params.take("arguments")),
            method::TOOL_RESULT => Event::ToolResult(ToolResult::read(params)),
            method::TOOL_CANCELLED => Event::ToolCancelled(params.get("reason").as_str().map(str::to_owned)),
            method::CONTEXT_CHANGED => {
                self.context.merge(&params);
                return self.announce_context();
            }
            _ => return,
        };
        self.when_ready(Step::Emit(event));
    }

    fn on_request(&mut self, method: &str, id: Json) {
        if method == method::TEARDOWN {
            self.when_ready(Step::Emit(Event::Teardown));
        }
        let answer = match method {
            method::PING | method::TEARDOWN => Ok(Json::object([])),
            _ => Err((METHOD_NOT_FOUND, "Method not found")),
        };
        self.steps.push_back(Step::Send(response(id, answer)));
    }

    fn settle(&mut self, id: u32, answer: Result<Json, Error>) {
        if id == HANDSHAKE_ID {
            return self.on_handshake(answer);
        }
        let Some(index) = self.pending.iter().position(|pending| pending.id == id) else {
            return;
        };
        let Pending { method, slot, .. } = self.pending.swap_remove(index);
        match &answer {
            Err(Error::Unsupported) if self.context.may_support(method) => {
                self.context.unsupported.push(method);
                self.announce_context();
            }
            // Microsoft 365 announces no changes, so its answer is the only news of the mode.
            Ok(result) if method == method::REQUEST_DISPLAY_MODE => {
                if let Some(mode) = DisplayMode::read(result.get("mode")) {
                    self.context.context.set("displayMode", mode.name().into());
                    self.announce_context();
                }
            }
            _ => {}
        }
        self.steps.push_back(Step::Settle(slot, answer));
    }

    fn on_handshake(&mut self, answer: Result<Json, Error>) {
        if std::mem::replace(&mut self.handshake_answered, true) {
            return;
        }
        if let Ok(mut result) = answer {
            let overtaking = std::mem::replace(&mut self.context.context, result.take("hostContext"));
            self.context.merge(&overtaking);
            self.context.capabilities = result.take("hostCapabilities");
            self.context.host_info = result.take("hostInfo");
            let done = call(Json::Null, method::INITIALIZED, Json::object([]));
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
            self.when_ready(Step::Emit(Event::Context(self.context.clone())));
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

/// A request, or a notification if `id` is null.
pub(crate) fn call(id: Json, method: &str, params: Json) -> Json {
    Json::object([("jsonrpc", "2.0".into()), ("id", id), ("method", method.into()), ("params", params)])
}

pub(crate) fn response(id: Json, answer: Result<Json, (i32, &str)>) -> Json {
    let outcome = match answer {
        Ok(result) => ("result", result),
        Err((code, message)) => ("error", Json::object([("code", code.into()), ("message", message.into())])),
    };
    Json::object([("jsonrpc", "2.0".into()), ("id", id), outcome])
}
