//! The screen of the latest runs.

use flowdesk_shared::flows::GetFlowArgs;
use flowdesk_shared::plans::PlanArgs;
use flowdesk_shared::runs::{ListFlowRuns, ListRunsArgs, RunList, Status};
use leptos::prelude::*;

use super::coverage::ListCoverage;
use super::marking::MarkTicked;
use super::marking::shared_environment;
use super::pages::{self, ROWS_A_STEP};
use super::rows::{Rows, Setting};
use super::view::RunTable;
use crate::chat::use_chat;
use crate::nav::{Place, Screen, TableState, use_nav};
use crate::requests::use_reading;
use crate::runs::filters::{EnvironmentPicker, FlowPicker, TeamPicker};
use crate::runs::labels;
use crate::runs::marks::{LastDecision, use_marker};
use crate::runs::period::{Bounds, PeriodPicker};
use crate::ui::{Body, Button, Card, Choice, Omissions, SearchField, Select, Show, note, use_questions};
use crate::words::{Text, dotted, format};

type RunsPlace = Place<ListFlowRuns, TableState>;

const STATUSES: [Status; 4] = [Status::Failed, Status::Succeeded, Status::Running, Status::Cancelled];

#[component]
pub fn RunsScreen(place: RunsPlace) -> impl IntoView {
    let (chat, rows) = (use_chat(), Rows::new(Setting::List, place.state));
    let Place { args, state, data: list, .. } = place;
    let shown = move || list.with_untracked(|list| list.as_ref().map(|list| list.runs.clone()).unwrap_or_default());
    let reading = use_reading(
        list,
        move || (args.get(), state.read().depth),
        move |(args, _)| pages::read(chat, args, state.get(), shown()),
    );
    Effect::watch(move || list.track(), move |_, _, _| rows.show(&shown()), true);
    use_marker().on_answer(move || reading.read_again());

    let omissions = Memo::new(move |_| list.read().iter().flat_map(|list| list.incomplete.clone()).collect::<Vec<_>>());
    reading.fill_in(omissions);
    // After a reload, the list must reach the row that was in sight, however many new runs have come.
    let (nav, top_row) = (use_nav(), use_nav().top_row());
    let reach = move || {
        state.update(|state| state.oldest_marked = shown().last().map(|run| run.started).or(state.oldest_marked))
    };
    Effect::watch(move || top_row.track(), move |_, _, _| reach(), false);
    let open_flow = move |flow: Option<String>| {
        let environment = args.get().environment;
        flow.into_iter().for_each(|flow| {
            nav.open(Screen::flow(GetFlowArgs { flow, environment: environment.clone(), ..GetFlowArgs::default() }))
        });
    };
    let show_flow = move || open_flow(args.get().flow);
    let has_found_nothing =
        move || args.read().search.is_some() && list.read().as_ref().is_some_and(|list| list.runs.is_empty());
    let why_no_run = move || match args.read().flow {
        Some(_) => view! {
            <Button id="why-no-run" on_press=show_flow>
                {Text::WhyNoRun}
            </Button>
        }
        .into_any(),
        None => view! {
            <FlowPicker
                id="why-no-run"
                label=Text::WhyNoRun
                unchosen=Text::ChooseFlow
                environment=Memo::new(move |_| args.get().environment)
                chosen=Signal::stored(None::<String>)
                on_change=open_flow
            />
        }
        .into_any(),
    };

    let subtitle = move || {
        let as_of = list.read().as_ref().and_then(|list| list.as_of).map(|at| Text::AsOf.with(&[&format::time(at)]));
        let ListRunsArgs { since, until, .. } = args.get();
        dotted(&[&format::period(since, until), &as_of.unwrap_or_default()])
    };
    let is_empty = |list: &RunList| list.runs.is_empty() && list.incomplete.is_empty();
    let show_more = move || {
        let depth = rows.all.read().len() as u32 + ROWS_A_STEP;
        state.update(|state| state.depth = Some(depth));
        // After a failure, the depth is the same as at the last try.
        reading.read_again();
    };

    view! {
        <Card title=Text::FlowRuns subtitle=Signal::derive(subtitle) reading>
            <Show when=move || chat.can_read()>
                <Filters place />
            </Show>
            <Body label=Text::FlowRuns reading>
                <Omissions omissions />
                <Show when=move || list.read().as_ref().is_some_and(is_empty)>
                    <p class="empty">{Text::NoRuns}</p>
                </Show>
                <RunTable rows />
                <ListCoverage list is_search=Signal::derive(move || args.read().search.is_some()) />
                <Show when=move || {
                    has_found_nothing() && chat.can_read()
                }>{note(Text::NoRunStarted.into())} <div class="actions">{why_no_run}</div></Show>
            </Body>
            <footer>
                <LastDecision />
                <TickedActions rows />
                <Show when=move || {
                    list.read().as_ref().is_some_and(|list| list.next_cursor.is_some()) && chat.can_read()
                }>
                    <Button id="more" class="quiet" on_press=show_more>
                        {Text::ShowMore}
                    </Button>
                </Show>
                <Show when=move || args.read().flow.is_some() && chat.can_read()>
                    <Button id="flow-page" class="quiet" on_press=show_flow>
                        {Text::ShowFlow}
                    </Button>
                </Show>
            </footer>
        </Card>
    }
}

#[component]
fn Filters(place: RunsPlace) -> impl IntoView {
    let (args, questions) = (place.args, use_questions());
    let filter = move |change: &dyn Fn(&mut ListRunsArgs)| {
        questions.close();
        place.state.update(|state| (state.depth, state.oldest_marked) = (None, None));
        place.change_args(|args| {
            args.cursor = None;
            change(args);
        });
    };
    let statuses = move || {
        let given = args.get().status.filter(|status| !STATUSES.contains(status));
        let named =
            STATUSES.into_iter().chain(given).map(|status| Choice::new(status.as_ref(), labels::status_name(&status)));
        [Choice::new("", Text::AllStatuses)].into_iter().chain(named).collect()
    };
    let choose_status = move |status: String| {
        filter(&|args| args.status = (!status.is_empty()).then(|| status.as_str().into()));
    };
    let choose_period = move |bounds: Bounds| filter(&|args| (args.since, args.until) = bounds.clone());
    let on_search = move |words: Option<String>| filter(&|args| args.search.clone_from(&words));
    let choose_flow = move |flow: Option<String>| filter(&|args| (args.flow, args.team) = (flow.clone(), None));
    let choose_team = move |team: Option<String>| filter(&|args| (args.team, args.flow) = (team.clone(), None));
    let environment = Memo::new(move |_| args.get().environment);
    view! {
        <div class="filters">
            <SearchField id="search" label=Text::SearchRuns initial=args.get_untracked().search on_search />
            <Select
                id="status"
                label=Text::Status
                choices=Signal::derive(statuses)
                value=Signal::derive(move || args.get().status.map(String::from).unwrap_or_default())
                on_change=choose_status
            />
            <PeriodPicker
                bounds=Signal::derive(move || args.with(|args| (args.since.clone(), args.until.clone())))
                on_change=choose_period
            />
            <TeamPicker
                teams=Signal::derive(move || place.data.read().as_ref().map(|list| list.teams.clone()))
                chosen=Signal::derive(move || args.get().team)
                on_change=choose_team
            />
            <FlowPicker environment chosen=Signal::derive(move || args.get().flow) on_change=choose_flow />
            <EnvironmentPicker
                chosen=environment
                on_change=move |id: String| filter(&|args| (args.environment, args.flow) = (Some(id.clone()), None))
            />
        </div>
    }
}

#[component]
fn TickedActions(rows: Rows) -> impl IntoView {
    let (chat, nav) = (use_chat(), use_nav());
    let sendable = move || rows.ticked().into_iter().filter(|run| !run.flow_off).collect::<Vec<_>>();
    let count = Memo::new(move |_| sendable().len() as u32);
    let plan = move || {
        let runs = sendable();
        nav.open(Screen::new_plan(PlanArgs {
            environment: shared_environment(&runs),
            run_ids: Some(runs.into_iter().map(|run| run.id).collect()),
            ..PlanArgs::default()
        }));
    };
    view! {
        <Show when=move || !rows.ticked().is_empty() && chat.can_write()>
            <Show when=move || count.get() != 0>
                <Button id="resubmit-selected" class="primary" on_press=plan>
                    {move || Text::ResubmitSelected.count(count.get())}
                </Button>
            </Show>
            <MarkTicked rows />
        </Show>
    }
}
