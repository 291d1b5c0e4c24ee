//! What starts a flow, what it connects to, and whose it is.

use flowdesk_shared::flows::{FlowDetail, FlowTrigger, TriggerKind};
use leptos::prelude::*;

use super::schedule;
use crate::chat::use_chat;
use crate::runs::labels;
use crate::ui::Facts;
use crate::words::{Text, dotted, format};

#[component]
pub fn About(flow: FlowDetail) -> impl IntoView {
    let mut connections: Vec<_> = flow.connections.into_iter().map(|connection| connection.name).collect();
    connections.dedup();
    let facts = [
        (Text::StartedBy, flow.trigger.map(trigger_name)),
        (Text::Schedule, flow.schedule.as_ref().map(schedule::describe)),
        (Text::NextRun, flow.next_run.map(format::time)),
        // Whoever may change it sees it among the settings, where working time may be cut off.
        (
            Text::ExpectEvery,
            flow.expect_every
                .as_deref()
                .filter(|given| given.contains(' ') || !use_chat().can_write())
                .map(schedule::expectation),
        ),
        (Text::Connections, (!connections.is_empty()).then(|| connections.join(", "))),
        (Text::LastChange, flow.last_modified.map(format::time)),
        (Text::Owner, flow.owner),
    ];
    let facts = facts.into_iter().filter_map(|(name, value)| Some((name.into(), value?))).collect();
    view! { <Facts facts /> }
}

fn trigger_name(FlowTrigger { name, kind, .. }: FlowTrigger) -> String {
    let kind = match kind {
        TriggerKind::Schedule => return Text::Schedule.into(),
        TriggerKind::Button => return Text::ByButton.into(),
        TriggerKind::Http => return Text::ByHttp.into(),
        TriggerKind::Child => return Text::ByParent.into(),
        TriggerKind::App => return Text::ByApp.into(),
        TriggerKind::Polling => Text::ByPolling.get(),
        TriggerKind::Webhook | TriggerKind::Other => "",
    };
    dotted(&[&labels::step_name(&name), kind])
}
