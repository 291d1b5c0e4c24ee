//! The plan screen's frame: it makes the plan, or reads how it stands.

use flowdesk_shared::answer::Part;
use flowdesk_shared::plans::{
    Plan, PlanArgs, PlanReport, PlanResubmission, PlanState, PlanStatusArgs, ResubmissionStatus,
};
use leptos::prelude::*;

use super::controls::Controls;
use super::held::HeldGroups;
use super::outcomes::Outcomes;
use super::proposal::Proposal;
use super::search::RunSearch;
use super::steering::{PlanPlace, Steering};
use crate::chat::{Chat, quoted, use_chat};
use crate::nav::{Screen, use_nav};
use crate::requests::use_reading;
use crate::runs::labels::History;
use crate::runs::progress::PlanProgress;
use crate::ui::{Body, Card, Omissions, Paging, Show, when_some};
use crate::words::{Text, joined};

#[component]
pub fn PlanScreen(place: PlanPlace) -> impl IntoView {
    let (chat, report) = (use_chat(), place.data);
    let query = move || PlanStatusArgs { cursor: place.pages.read().cursor(), full: Some(true), ..place.args.get() };
    let read = move |args: PlanStatusArgs| {
        let selection = place.state.get().selection.filter(|_| args.plan_id.is_empty());
        async move {
            match selection {
                Some(selection) => chat.call::<PlanResubmission>(&selection).await,
                None => chat.call::<ResubmissionStatus>(&args).await,
            }
        }
    };
    let reading = use_reading(report, query, read);
    let steering = Steering { place, reading, is_starting: RwSignal::new(false) };

    let plan = Memo::new(move |_| report.read().as_ref().map(|report| report.plan.clone()));
    let follow = move |plan: &Option<Plan>, before: Option<&Option<Plan>>, _| {
        let Some(plan) = plan else { return };
        place.args.maybe_update(|args| std::mem::replace(&mut args.plan_id, plan.id.clone()) != plan.id);
        if plan.state == PlanState::Done
            && before.into_iter().flatten().any(|before| before.state == PlanState::Running)
        {
            tell_of_end(chat, plan);
        }
    };
    Effect::watch(move || plan.get(), follow, true);
    reading.poll_while(move || report.read().as_ref().is_some_and(is_changing), move || plan.get());

    let subtitle = move || {
        let extent =
            |plan: &Plan| joined(" ", &[&Text::RunCount.count(plan.count), &Text::InFlows.count(plan.flow_count)]);
        plan.get().filter(|plan| plan.count > 0).as_ref().map(extent).unwrap_or_default()
    };
    let title =
        move || if plan.get().is_some_and(|plan| plan.cancels) { Text::EmergencyStop } else { Text::Resubmission };
    view! {
        <Card title=Signal::derive(title) subtitle=Signal::derive(subtitle) reading>
            <Body label=Text::Resubmission reading>
                {when_some(report, move |report| view! { <Content steering report /> })}
            </Body>
            <Controls steering plan />
        </Card>
    }
}

#[component]
fn Content(steering: Steering, report: Memo<PlanReport>) -> impl IntoView {
    let (nav, plan) = (use_nav(), Memo::new(move |_| report.read().plan.clone()));
    let retry = move || {
        let lacks_runs =
            report.read().incomplete.iter().any(|omission| matches!(omission.part, Part::Runs | Part::Flows));
        match plan.get() {
            Plan { state: PlanState::Planned, .. } => steering.plan_again(),
            Plan { cancels: true, .. } => steering.reading.read_again(),
            // A started plan takes no more runs, and stays beneath the one that does.
            Plan { id, .. } if lacks_runs => {
                nav.open(Screen::new_plan(PlanArgs { from_plan: Some(id), ..PlanArgs::default() }));
            }
            _ => steering.reading.read_again(),
        }
    };
    view! {
        <Omissions omissions=Signal::derive(move || report.read().incomplete.clone()) on_retry=retry />
        <Show
            when=move || plan.read().state != PlanState::Planned
            fallback=move || view! { <Proposal steering report /> }
        >
            <p class="name">{move || plan.get().name}</p>
            <PlanProgress plan />
            <HeldGroups steering report />
            <Show when=move || !plan.read().cancels>
                <RunSearch place=steering.place report />
            </Show>
            <Outcomes report />
            <Paging
                pages=steering.place.pages
                next=Signal::derive(move || report.read().next_cursor.clone())
                keeps_position=true
            />
            {move || view! { <History events=report.read().history.clone() /> }}
        </Show>
    }
}

fn is_changing(PlanReport { plan, incomplete, .. }: &PlanReport) -> bool {
    plan.state == PlanState::Running
        || plan.accepted + plan.unknown > plan.succeeded + plan.failed
        || incomplete.iter().any(|omission| omission.loading)
}

fn tell_of_end(chat: Chat, Plan { id, cancels, accepted, succeeded, refused, unknown, .. }: &Plan) {
    let ended = if *cancels { "are cancelled" } else { "succeeded" };
    chat.tell_model(format!(
        "The plan {} is done: {accepted} accepted, of which {succeeded} {ended}; {refused} refused; {unknown} unknown.",
        quoted(id)
    ));
}
