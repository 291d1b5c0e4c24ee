//! The health screen's frame: what it reads, and what stands where.

use flowdesk_shared::health::{GetHealth, Health, HealthArgs};
use flowdesk_shared::plans::{PlanState, SkipReason};
use flowdesk_shared::runs::ALL_ENVIRONMENTS;
use leptos::prelude::*;
use leptos::task::spawn_local;

use super::causes::Causes;
use super::findings::Findings;
use super::flows::FlowTable;
use super::footer::Footer;
use super::mutings::{Maintenance, Mutings};
use super::report::team_report;
use super::summary::{ActivePlans, Figures, HealthChart};
use super::verdict::Verdict;
use super::window::TimeWindow;
use crate::chat::use_chat;
use crate::nav::{HealthState, Pages, Place};
use crate::requests::{Reading, use_reading};
use crate::runs::filters::{EnvironmentPicker, FlowPicker, TeamPicker};
use crate::runs::left_out::LeftOut;
use crate::runs::marks::use_marker;
use crate::runs::period::{Bounds, PeriodPicker};

use crate::ui::{Body, Button, Card, Omissions, Paging, Section, Show, use_questions, when_some};
use crate::words::{Text, format};

pub type HealthPlace = Place<GetHealth, HealthState>;

#[component]
pub fn HealthScreen(place: HealthPlace) -> impl IntoView {
    let (chat, health) = (use_chat(), place.data);
    let query = move || {
        let args = place.args.get();
        HealthArgs { cursor: place.pages.read().cursor().or(args.cursor), full: Some(true), ..args }
    };
    let reading = use_reading(health, query, move |args| chat.call::<GetHealth>(&args));
    let news = move || health.read().as_ref().map(|health| (health.incomplete.clone(), health.active_plans.clone()));
    reading.poll_while(move || health.read().as_ref().is_some_and(is_changing), news);
    reading.outlast(Memo::new(move |_| health.read().iter().flat_map(|health| health.incomplete.clone()).collect()));
    use_marker().on_answer(move || reading.read_again());

    let is_detailed = Memo::new(move |_| place.state.read().is_expanded || chat.is_full_screen());
    // The compact card has no way to turn back.
    Effect::new(move || {
        if !is_detailed.get() && !place.pages.read().is_first() {
            place.pages.set(Pages::default());
        }
    });
    let on_details = Callback::new(move |()| {
        let state = place.state;
        if state.read().is_expanded || !chat.offers_full_screen() {
            return state.update(|state| state.is_expanded = !state.is_expanded);
        }
        spawn_local(async move {
            chat.set_full_screen(true).await;
            state.try_update(|state| state.is_expanded = !untrack(|| chat.is_full_screen()));
        });
    });
    let has_no_flows = move || health.read().as_ref().is_none_or(|health| health.totals.flows == 0);
    let subtitle = move || {
        let is_one_flow = place.args.read().flow.is_some();
        health.read().as_ref().map(|health| subtitle(health, is_one_flow)).unwrap_or_default()
    };
    view! {
        <Card title=Text::FlowHealth subtitle=Signal::derive(subtitle) reading>
            <Show when=move || chat.can_read()>
                <Filters place is_full=Signal::derive(move || is_detailed.get() || has_no_flows()) />
            </Show>
            <Body label=Text::FlowHealth reading>
                {when_some(health, move |health| view! { <Content place health reading is_detailed on_details /> })}
            </Body>
            {when_some(health, move |health| view! { <Footer place health on_details /> })}
        </Card>
    }
}

fn subtitle(health: &Health, is_one_flow: bool) -> String {
    let environment = if health.environment != ALL_ENVIRONMENTS {
        health.environment_name.clone()
    } else {
        Some(Text::AllEnvironments.into())
    };
    let flow = health.flows.first().filter(|_| is_one_flow).map(|flow| flow.name.clone());
    let times = [
        (Text::Since, Some(health.since).filter(|_| !health.backlog)),
        (Text::Before, health.until),
        (Text::AsOf, Some(health.as_of)),
    ];
    let times = times.map(|(text, time)| time.map(|time| text.with(&[&format::time(time)])));
    let assignee = health.assignee.as_ref().map(|name| Text::AssignedTo.with(&[name]));
    [environment, health.team.clone(), flow, assignee]
        .into_iter()
        .chain(times)
        .flatten()
        .collect::<Vec<_>>()
        .join(" · ")
}

fn is_changing(health: &Health) -> bool {
    health.active_plans.iter().any(|plan| plan.state == PlanState::Running)
        || health.incomplete.iter().any(|omission| omission.loading)
        || health
            .left_out
            .iter()
            .any(|each| matches!(each.reason, SkipReason::StillRunning | SkipReason::AlreadyResubmitted))
}

/// The compact card has only those that say whose work it shows.
#[component]
fn Filters(place: HealthPlace, is_full: Signal<bool>) -> impl IntoView {
    let questions = use_questions();
    let change = move |change: &dyn Fn(&mut HealthArgs)| {
        questions.close();
        place.state.update(|state| (state.from_slice, state.until_slice) = (None, None));
        place.change_args(|args| {
            args.cursor = None;
            change(args);
        });
    };
    let choose_period = move |bounds: Bounds| change(&|args| (args.since, args.until) = bounds.clone());
    let choose_flow = move |flow: Option<String>| change(&|args| (args.flow, args.team) = (flow.clone(), None));
    let choose_team = move |team: Option<String>| change(&|args| (args.team, args.flow) = (team.clone(), None));
    let environment = Memo::new(move |_| place.args.get().environment);
    let mine = move || place.data.read().as_ref().map_or(0, |health| health.totals.mine);
    let is_assigned = move || place.args.read().assignee.is_some();
    let toggle = move || change(&|args| args.assignee = args.assignee.is_none().then(|| "me".into()));
    view! {
        <div class="filters">
            <TeamPicker
                teams=Signal::derive(move || place.data.read().as_ref().map(|health| health.teams.clone()))
                chosen=Signal::derive(move || place.args.get().team)
                on_change=choose_team
            />
            <Show when=move || is_assigned() || mine() != 0>
                <Button id="mine" on_press=toggle>
                    {move || if is_assigned() { Text::Everybodys.into() } else { Text::Mine.count(mine()) }}
                </Button>
            </Show>
            <Show when=move || is_full.get()>
                <PeriodPicker
                    bounds=Signal::derive(move || place.args.with(|args| (args.since.clone(), args.until.clone())))
                    unset=Text::AllOpen
                    on_change=choose_period
                />
                <FlowPicker environment chosen=Signal::derive(move || place.args.get().flow) on_change=choose_flow />
                <EnvironmentPicker
                    chosen=environment
                    on_change=move |id: String| change(&|args| (args.environment, args.flow) = (Some(id.clone()), None))
                />
            </Show>
        </div>
    }
}

#[component]
fn Content(
    place: HealthPlace,
    health: Memo<Health>,
    reading: Reading,
    is_detailed: Memo<bool>,
    on_details: Callback<()>,
) -> impl IntoView {
    let is_empty = move || health.with(|health| health.totals.flows == 0 && health.incomplete.is_empty());
    let environment = Signal::derive(move || health.read().environment.clone());
    let period = Signal::derive(move || place.args.with(|args| (args.since.clone(), args.until.clone())));
    // With nothing to press, the card says why.
    let is_stuck = move || health.with(|health| health.totals.open > 0 && health.totals.resubmittable == 0);
    let left_out = Memo::new(move |_| health.read().left_out.clone());
    view! {
        <Show when=move || !is_empty() fallback=|| view! { <p class="empty">{Text::NoFlows}</p> }>
            <div class="columns" class:brief=move || !is_detailed.get()>
                <div class="standing">
                    <Verdict health reading />
                    <Figures health />
                </div>
                <div class="history-chart">
                    <HealthChart health />
                </div>
            </div>
            <Omissions omissions=Signal::derive(move || health.read().incomplete.clone()) />
            {move || health.get().report.map(team_report)}
            <ActivePlans health />
            <div class="columns" class:brief=move || !is_detailed.get()>
                <Causes health is_detailed on_details />
                <Findings health state=place.state is_detailed reading on_details />
            </div>
            <Show when=move || is_detailed.get() || is_stuck()>
                <LeftOut skipped=left_out environment period on_switched_on=move || reading.read_again() />
            </Show>
            <Show when=move || is_detailed.get()>
                <Mutings health />
                <Maintenance health />
                <TimeWindow health state=place.state />
                <Section heading=Text::Flows>
                    <FlowTable health reading />
                    <Paging
                        pages=place.pages
                        next=Signal::derive(move || health.read().next_cursor.clone())
                        keeps_position=true
                    />
                </Section>
            </Show>
        </Show>
    }
}
