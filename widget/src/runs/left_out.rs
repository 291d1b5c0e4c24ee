//! The failures that a plan leaves out, each kind with its way on.

use flowdesk_shared::plans::{FlowCount, SkipReason, Skipped};
use flowdesk_shared::runs::{ListRunsArgs, Status};
use leptos::prelude::*;

use super::period::Bounds;
use super::switch::FlowSwitch;
use crate::chat::use_chat;
use crate::nav::Screen;
use crate::ui::{Button, ScreenLink, Section};
use crate::words::{Text, format};

#[component]
pub fn LeftOut(
    skipped: Memo<Vec<Skipped>>,
    /// For a stored plan whose flows name none.
    #[prop(into)]
    environment: Signal<String>,
    /// Of the runs that Show runs leads to.
    #[prop(into)]
    period: Signal<Bounds>,
    /// Runs when a flow has been switched on, so that fewer runs would be left out.
    #[prop(into)]
    on_switched_on: Callback<()>,
    /// The plan was asked to take only what a retry can mend.
    #[prop(optional)]
    is_retry_only: Signal<bool>,
    /// Widens the plan by the runs that were left out for this reason.
    #[prop(optional)]
    on_include: Option<Callback<SkipReason>>,
) -> impl IntoView {
    let chat = use_chat();
    move || {
        let kind = move |Skipped { reason, count, flows }| {
            let way_on = move |flow: FlowCount| {
                let environment =
                    Some(flow.environment.clone()).filter(|id| !id.is_empty()).unwrap_or(environment.get());
                view! { <WayOn reason flow environment period=period.get() on_switched_on /> }
            };
            let needs_more_than_retry = reason == SkipReason::OtherAdvice && is_retry_only.get();
            let label = if needs_more_than_retry { Text::SkipNotRetry } else { reason_text(reason) };
            let can_include = (needs_more_than_retry || reason == SkipReason::Superseded) && chat.can_write();
            let include = on_include.filter(|_| can_include).map(|include| {
                view! {
                    <div class="way-on">
                        <Button on_press=move || include.run(reason)>{Text::Include}</Button>
                    </div>
                }
            });
            let unnamed = count.saturating_sub(flows.iter().map(|flow| flow.count).sum());
            let rest = (unnamed > 0 && !flows.is_empty()).then(|| {
                let (since, until) = period.get();
                let (environment, status) = (Some(environment.get()), Some(Status::Failed));
                let screen = Screen::runs(ListRunsArgs { since, until, environment, status, ..Default::default() });
                view! {
                    <div class="way-on">
                        <ScreenLink class="link later" label=Text::AndMore.count(unnamed) screen />
                    </div>
                }
            });
            view! {
                <div>
                    <CountLine label count />
                    {include}
                    {flows.into_iter().map(way_on).collect_view()}
                    {rest}
                </div>
            }
        };
        let kinds = Some(skipped.get()).filter(|kinds| !kinds.is_empty())?;
        let kinds = kinds.into_iter().map(kind).collect_view();
        Some(view! { <Section heading=Text::Skipped>{kinds}</Section> })
    }
}

#[component]
fn WayOn(
    reason: SkipReason,
    flow: FlowCount,
    environment: String,
    period: Bounds,
    on_switched_on: Callback<()>,
) -> impl IntoView {
    let status = match reason {
        SkipReason::OutcomeUnknown | SkipReason::Handled | SkipReason::Superseded => Some(Status::Failed),
        SkipReason::Redelivered | SkipReason::Child | SkipReason::OnlyRecorded => Some(Status::Failed),
        SkipReason::Cancelled => Some(Status::Cancelled),
        SkipReason::StillRunning | SkipReason::AlreadyResubmitted | SkipReason::FlowOff => None,
        SkipReason::Recovered | SkipReason::NotFailed | SkipReason::NotFound => return None,
        SkipReason::OtherAdvice | SkipReason::Excluded => return None,
    };
    let control = if reason == SkipReason::FlowOff {
        let on_answer = move |is_on: bool| {
            if is_on {
                on_switched_on.run(());
            }
        };
        view! { <FlowSwitch id_prefix="left-out-" environment flow_id=flow.id is_on=false on_answer /> }.into_any()
    } else {
        let (since, until) = period;
        let args = ListRunsArgs {
            since,
            until,
            flow: Some(flow.id),
            environment: Some(environment),
            status,
            ..Default::default()
        };
        view! { <ScreenLink label=Text::ShowRuns screen=Screen::runs(args) /> }.into_any()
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
        SkipReason::Cancelled => Text::SkipCancelled,
        SkipReason::StillRunning => Text::SkipRunning,
        SkipReason::OutcomeUnknown => Text::SkipUnknown,
        SkipReason::FlowOff => Text::SkipFlowOff,
        SkipReason::NotFailed => Text::SkipNotFailed,
        SkipReason::NotFound => Text::SkipNotFound,
        SkipReason::Handled => Text::SkipHandled,
        SkipReason::Superseded => Text::Superseded,
        SkipReason::Redelivered => Text::Redelivered,
        SkipReason::Child => Text::SkipChild,
        SkipReason::OnlyRecorded => Text::SkipOnlyRecorded,
        SkipReason::OtherAdvice => Text::SkipOtherAdvice,
        SkipReason::Excluded => Text::SkipExcluded,
    }
}
