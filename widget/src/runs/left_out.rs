//! The failures that a plan leaves out, each kind with its way on.

use flowdesk_shared::plans::{PlannedFlow, SkipReason, Skipped};
use flowdesk_shared::runs::{ListRunsArgs, Status};
use leptos::prelude::*;

use super::switch::FlowSwitch;
use crate::chat::use_chat;
use crate::nav::{Screen, use_nav};
use crate::ui::{Button, Section};
use crate::words::{Text, format};

#[component]
pub fn LeftOut(
    skipped: Memo<Vec<Skipped>>,
    environment: String,
    /// Runs when a flow has been switched on, so that fewer runs would be left out.
    #[prop(into)]
    on_switched_on: Callback<()>,
) -> impl IntoView {
    let environment = StoredValue::new(environment);
    move || {
        let kind = move |Skipped { reason, count, flows }| {
            let way_on = move |flow| view! { <WayOn reason flow environment=environment.get_value() on_switched_on /> };
            view! {
                <div>
                    <CountLine label=reason_text(reason) count />
                    {flows.into_iter().map(way_on).collect_view()}
                </div>
            }
        };
        let kinds = Some(skipped.get()).filter(|kinds| !kinds.is_empty())?;
        Some(view! { <Section heading=Text::Skipped>{kinds.into_iter().map(kind).collect_view()}</Section> })
    }
}

#[component]
fn WayOn(reason: SkipReason, flow: PlannedFlow, environment: String, on_switched_on: Callback<()>) -> impl IntoView {
    let (chat, nav) = (use_chat(), use_nav());
    let status = match reason {
        SkipReason::OutcomeUnknown => Some(Status::Failed),
        SkipReason::StillRunning | SkipReason::AlreadyResubmitted | SkipReason::FlowOff => None,
        SkipReason::Recovered | SkipReason::NotFailed | SkipReason::NotFound => return None,
    };
    let control = if reason == SkipReason::FlowOff {
        let on_answer = move |is_on: bool| {
            if is_on {
                on_switched_on.run(());
            }
        };
        view! { <FlowSwitch id_prefix="left-out-" environment flow_id=flow.id is_on=false on_answer /> }.into_any()
    } else {
        let args = ListRunsArgs { flow: Some(flow.id), environment: Some(environment), status, ..Default::default() };
        let (show, inert) = (move || nav.open(Screen::runs(args.clone())), Signal::derive(move || !chat.can_read()));
        view! {
            <Button inert on_press=show>
                {Text::ShowRuns}
            </Button>
        }
        .into_any()
    };
    Some(view! {
        <div class="actions spread way-on" tabindex="-1">
            <span class="note">{flow.name}</span>
            {control}
        </div>
    })
}

#[component]
pub fn CountLine(#[prop(into)] label: String, count: u32) -> impl IntoView {
    view! {
        <p class="count">
            <span>{label}</span>
            <span class="number">{format::number(count)}</span>
        </p>
    }
}

fn reason_text(reason: SkipReason) -> Text {
    match reason {
        SkipReason::Recovered => Text::SkipRecovered,
        SkipReason::AlreadyResubmitted => Text::SkipResubmitted,
        SkipReason::StillRunning => Text::SkipRunning,
        SkipReason::OutcomeUnknown => Text::SkipUnknown,
        SkipReason::FlowOff => Text::SkipFlowOff,
        SkipReason::NotFailed => Text::SkipNotFailed,
        SkipReason::NotFound => Text::SkipNotFound,
    }
}
