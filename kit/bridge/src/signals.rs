//! What the host says, as Leptos signals.

use reactive_graph::signal::{ReadSignal, signal};
use reactive_graph::traits::Set;
use serde_json::Value;

use crate::{App, Event, Host, HostContext, ToolResult};

/// How far the call that opened the view has come.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Call {
    /// It has not ended yet.
    #[default]
    Running,
    /// It ended with this result.
    Done(ToolResult),
    /// It ended without a result, perhaps with a reason.
    Cancelled(Option<String>),
}

/// A connection, and the latest of what came over it.
#[derive(Clone, Copy, Debug)]
pub struct HostSignals {
    /// For requests.
    pub host: Host,
    /// Empty until the handshake is done.
    pub context: ReadSignal<HostContext>,
    /// The call's arguments; null until they are complete.
    pub input: ReadSignal<Value>,
    /// The call that opened the view.
    pub call: ReadSignal<Call>,
}

/// Like [`Host::connect`], with signals in place of events.
///
/// ```no_run
/// use mcp_app_bridge::{App, signals};
/// use reactive_graph::traits::Get;
///
/// let chat = signals::connect(App { name: "dice", version: "1.0.0", display_modes: &[] });
/// let waiting = move || chat.call.get() == signals::Call::Running;
/// ```
pub fn connect(app: App) -> HostSignals {
    let (context, set_context) = signal(HostContext::default());
    let (input, set_input) = signal(Value::Null);
    let (call, set_call) = signal(Call::Running);
    let host = Host::connect(app, move |event| match event {
        Event::Context(context) => set_context.set(context),
        Event::ToolInput(arguments) => set_input.set(arguments),
        Event::ToolResult(result) => set_call.set(Call::Done(result)),
        Event::ToolCancelled(reason) => set_call.set(Call::Cancelled(reason)),
        Event::ToolInputPartial(_) | Event::Teardown => {}
    });
    HostSignals { host, context, input, call }
}
