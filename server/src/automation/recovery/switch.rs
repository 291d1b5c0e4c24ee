//! Switching a flow on or off.

use std::time::Duration;

use flowdesk_shared::decisions::ActivityKind;
use flowdesk_shared::flows::Flow;
use flowdesk_shared::problem::Code;
use flowdesk_shared::status::FlowState;
use tokio::time::timeout_at;

use crate::automation::Context;
use crate::automation::records::activity::NewActivity;
use crate::automation::sources::{Access, FlowRef};
use crate::support::error::{Kind, Result};

/// Gives the flow as it is afterwards.
pub async fn switch(context: &Context, access: &Access, flow: Flow, on: bool) -> Result<Flow> {
    let environment = flow.environment.clone();
    let target = FlowRef::new(&environment, &flow.id, &flow.name);
    let written = access.write(context.source.switch(access, &target, on)).await;
    context.directory.forget_flows(access, &environment).await;
    context.history.note_write(&target).await;
    written?;
    // A suspended flow may stay so, whatever the service answered.
    let after = match timeout_at(access.deadline(), context.source.flow(access, &environment, &flow.id)).await {
        Ok(Ok(after)) => Some(Flow { environment, ..after }),
        _ if flow.state == FlowState::Suspended => None,
        _ => Some(Flow { state: if on { FlowState::Started } else { FlowState::Stopped }, ..flow }),
    };
    let what = match &after {
        None => ActivityKind::MaybeSwitched,
        Some(flow) if (flow.state == FlowState::Started) != on => ActivityKind::NotSwitched,
        Some(_) if on => ActivityKind::SwitchedOn,
        Some(_) => ActivityKind::SwitchedOff,
    };
    // The flow is switched all the same if this fails.
    let activity = NewActivity::new(context.source.key_of(&target), what, &access.caller.name);
    drop(timeout_at(access.deadline() + Duration::from_millis(500), context.store.add_activity(activity)).await);
    let why = "The service took the request, but has not said whether the flow is still suspended. \
               list_flows shows its state.";
    after.ok_or_else(|| Kind::Unclear.because(why).coded(Code::OutcomeUnclear))
}
