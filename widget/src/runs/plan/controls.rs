//! The plan's footer: start, stop, resume, discard, or plan again.

use flowdesk_shared::answer::{Omission, Part};
use flowdesk_shared::health::HealthArgs;
use flowdesk_shared::plans::{Plan, PlanState};
use flowdesk_shared::problem::Code;
use leptos::prelude::*;

use super::steering::{Command, Steering};
use crate::chat::use_chat;
use crate::nav::{Screen, use_nav};
use crate::ui::{Button, Guarded, WriteFailure};
use crate::words::Text;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Stage {
    Loading,
    Proposed,
    Running,
    Stopped {
        has_pending: bool,
    },
    /// It has nothing more to send. A new plan may find something.
    Over {
        may_plan_again: bool,
    },
}

fn stage(plan: &Plan) -> Stage {
    match plan.state {
        PlanState::Planned if plan.expired || plan.count == 0 => Stage::Over { may_plan_again: true },
        PlanState::Planned => Stage::Proposed,
        PlanState::Running => Stage::Running,
        PlanState::Stopped if plan.expired => Stage::Over { may_plan_again: true },
        PlanState::Stopped if plan.pending + plan.held > 0 => Stage::Stopped { has_pending: plan.pending > 0 },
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
        let lacks_runs = |omission: &Omission| omission.loading && omission.part == Part::Runs;
        let is_collecting = steering.place.data.read().iter().flat_map(|report| &report.incomplete).any(lacks_runs);
        match plan.get() {
            _ if code == Some(Code::PlanNotFound) => {
                Stage::Over { may_plan_again: steering.place.state.read().is_some() }
            }
            None if code.is_some() => Stage::Over { may_plan_again: false },
            Some(plan) if !is_collecting => stage(&plan),
            _ => Stage::Loading,
        }
    });
    // An error is about the plan as it stood. Once that has moved on, the new state says more.
    Effect::watch(move || stage.get(), move |_, _, _| commands.failure.set(None), false);

    let (inert, start) =
        (commands.is_busy, move || commands.send(Command::Start(plan.get().map_or(0, |plan| plan.count))));
    let discard = move || {
        view! {
            <Guarded
                id="discard"
                label=Text::Discard
                question=Text::AskDiscard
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
            <Button id="start" class="primary" inert attr:aria-describedby="explanation" on_press=start>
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
                            question=Text::AskResume
                            inert
                            on_confirm=start
                        />
                    }
                })}
            {discard()}
        }
        .into_any(),
    };
    view! {
        <footer>
            <WriteFailure failure=commands.failure />
            {buttons}
        </footer>
    }
}
