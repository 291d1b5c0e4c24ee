//! The plan's footer: start, stop, resume, discard, or plan again.

use flowdesk_shared::health::HealthArgs;
use flowdesk_shared::plans::{Plan, PlanReport, PlanState};
use flowdesk_shared::problem::Code;
use leptos::prelude::*;

use super::start::Start;
use super::steering::{Command, Steering, is_collecting};
use crate::chat::use_chat;
use crate::nav::{Screen, use_nav};
use crate::runs::stop::EmergencyStop;
use crate::ui::{Button, Guarded, Notice, ScreenLink, Show, Tone, WriteFailure, note};
use crate::words::{Text, format, problems};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Stage {
    Loading,
    Proposed,
    Running,
    Stopped {
        has_pending: bool,
    },
    /// An emergency stop that is over. Runs may have been left, or have started since.
    Cancelled,
    /// It has nothing more to send. A new plan may find something.
    Over {
        may_plan_again: bool,
    },
}

fn stage(plan: &Plan) -> Stage {
    match plan.state {
        // A plan that has just found nothing would find the same again.
        PlanState::Planned if plan.expired || plan.count == 0 => Stage::Over { may_plan_again: plan.expired },
        PlanState::Planned => Stage::Proposed,
        PlanState::Running => Stage::Running,
        PlanState::Stopped if plan.expired => Stage::Over { may_plan_again: true },
        PlanState::Stopped if plan.pending + plan.held > 0 => Stage::Stopped { has_pending: plan.pending > 0 },
        _ if plan.cancels => Stage::Cancelled,
        PlanState::Stopped | PlanState::Done | PlanState::Discarded => {
            Stage::Over { may_plan_again: plan.succeeded < plan.count && plan.accepted == plan.succeeded + plan.failed }
        }
    }
}

#[component]
pub fn Controls(steering: Steering, plan: Memo<Option<Plan>>) -> impl IntoView {
    let (chat, nav, commands) = (use_chat(), use_nav(), steering.use_commands());
    let stage = Memo::new(move |_| {
        let code = steering.reading.failure.read().as_ref().and_then(|failure| failure.code());
        let is_collecting = steering.place.data.read().as_ref().is_some_and(is_collecting);
        match plan.get() {
            _ if code == Some(Code::PlanNotFound) => {
                Stage::Over { may_plan_again: steering.place.state.read().selection.is_some() }
            }
            None if code.is_some() => Stage::Over { may_plan_again: false },
            Some(plan) if !is_collecting => stage(&plan),
            _ => Stage::Loading,
        }
    });
    // An error is about the plan as it stood. Once that has moved on, the new state says more.
    let start = Start::new(steering, commands);
    let failures = [commands.failure, start.failure()];
    Effect::watch(move || stage.get(), move |_, _, _| failures.iter().for_each(|failure| failure.set(None)), false);

    let (inert, resume) =
        (commands.is_busy, move || commands.send(Command::Start(plan.get().map_or(0, |plan| plan.count))));
    let cancels = move || plan.read_untracked().as_ref().is_some_and(|plan| plan.cancels);
    let discard = move || {
        view! {
            <Guarded
                id="discard"
                label=Text::Discard
                question=if cancels() { Text::AskDiscardStop } else { Text::AskDiscard }
                inert
                on_confirm=move || commands.send(Command::Discard)
            />
        }
    };
    let show_health = move || {
        let environment = plan.get().map(|plan| plan.environment).filter(|id| !id.is_empty());
        nav.open(Screen::health(HealthArgs { environment, ..HealthArgs::default() }));
    };
    let buttons = move || match stage.get() {
        Stage::Loading => ().into_any(),
        Stage::Cancelled => after_stop(steering.place.data.get_untracked()),
        Stage::Over { may_plan_again } => view! {
            <Show when=move || may_plan_again && chat.can_write()>
                <Button id="plan-again" class="primary" on_press=move || steering.plan_again()>
                    {Text::PlanAgain}
                </Button>
            </Show>
            <Show when=move || !nav.can_go_back() && chat.can_read()>
                <Button on_press=show_health>{Text::FlowHealth}</Button>
            </Show>
        }
        .into_any(),
        _ if !chat.can_write() => ().into_any(),
        Stage::Proposed => view! {
            <Button
                id="start"
                class="primary"
                inert=Signal::derive(move || steering.is_starting.get() || start.to_send() == 0)
                attr:aria-describedby="explanation"
                on_press=move || start.confirm()
            >
                {Text::Confirm}
            </Button>
            {nav
                .can_go_back()
                .then(|| {
                    view! {
                        <Button id="leave" on_press=move || nav.back()>
                            {Text::NotNow}
                        </Button>
                    }
                })}
        }
        .into_any(),
        Stage::Running => view! {
            <Button id="stop" inert on_press=move || commands.send(Command::Stop)>
                {Text::Stop}
            </Button>
            {discard()}
        }
        .into_any(),
        Stage::Stopped { has_pending } => view! {
            {has_pending
                .then(|| {
                    view! {
                        <Guarded
                            id="resume"
                            class="primary"
                            label=Text::Resume
                            question=if cancels() { Text::AskResumeStop } else { Text::AskResume }
                            inert
                            on_confirm=resume
                        />
                    }
                })}
            {discard()}
        }
        .into_any(),
    };
    let extent = move || {
        let (sent, planned) = (start.to_send(), plan.read().as_ref()?.count);
        if start.is_waiting() {
            return Some(Text::StartsWhenChecked.into());
        }
        let is_narrowed = stage.get() == Stage::Proposed && sent < planned;
        is_narrowed.then(|| Text::WillSend.with(&[&format::number(sent), &Text::RunCount.count(planned)]))
    };
    let has_count_changed = move || {
        steering.place.state.read().has_count_changed && plan.get().is_some_and(|plan| plan.state == PlanState::Planned)
    };
    view! {
        <footer>
            <WriteFailure failure=Signal::derive(move || failures.iter().find_map(|failure| failure.get())) />
            <Show when=has_count_changed>
                <Notice tone=Tone::Warning text=problems::of_code(Code::PlanChanged) />
            </Show>
            {move || extent().map(note)}
            {buttons}
        </footer>
    }
}

fn after_stop(report: Option<PlanReport>) -> AnyView {
    let buttons = report.and_then(|PlanReport { plan, flows, incomplete, .. }| {
        let (environment, flow_id) = (plan.environment, flows.into_iter().next()?.id);
        let has_rest =
            plan.accepted + plan.left_out < plan.count || plan.not_switched_off.is_some() || !incomplete.is_empty();
        Some(view! {
            <ScreenLink label=Text::ShowFlow screen=Screen::flow_in(environment.clone(), flow_id.clone()) />
            {has_rest.then(|| view! { <EmergencyStop environment flow_id /> })}
        })
    });
    buttons.into_any()
}
