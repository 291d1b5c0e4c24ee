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
        (Text::Owner, flow.owner_name.or(flow.owner)),
        (Text::Team, flow.team.filter(|_| !use_chat().can_write())),
        (Text::FieldsKept, flow.run_data.and_then(|mode| fields_kept(&mode)).map(Into::into)),
        (Text::RunsKept, flow.keep_days.map(|days| format::span(&format!("{days}d")))),
    ];
    let facts = facts.into_iter().filter_map(|(name, value)| Some((name.into(), value?))).collect();
    view! { <Facts facts /> }
}

fn fields_kept(mode: &str) -> Option<Text> {
    match mode {
        "failed" => Some(Text::OfFailuresOnly),
        "off" => Some(Text::NoneStored),
        _ => None,
    }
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
