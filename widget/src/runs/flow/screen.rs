//! The page's frame.

use flowdesk_shared::flows::{FlowDetail, GetFlow, GetFlowArgs};
use flowdesk_shared::problem::Code;
use flowdesk_shared::runs::{ListFlowRuns, ListRunsArgs, RunList};
use flowdesk_shared::status::FlowState;
use leptos::prelude::*;

use super::about::About;
use super::activity::Activity;
use super::checks::checks;
use super::settings::Settings;
use super::versions::Versions;
use crate::chat::use_chat;
use crate::nav::{Place, Screen, TableState, use_nav};
use crate::requests::{Reading, use_reading};
use crate::runs::marks::{LastDecision, use_marker};
use crate::runs::period::{Bounds, PeriodPicker};
use crate::runs::stop::EmergencyStop;
use crate::runs::switch::FlowSwitch;
use crate::runs::table::{Rows, RunTable, Setting};
use crate::ui::{Body, Button, Card, Omissions, PortalLink, ReadFailure, Section, Show, UnopenedLink, note, when_some};
use crate::words::{Text, dotted, problems};

const LATEST_RUNS: u32 = 5;
const DEFAULT_PERIOD: &str = "30d";

#[component]
pub fn FlowScreen(place: Place<GetFlow, TableState>) -> impl IntoView {
    let (chat, page) = (use_chat(), place.data);
    let query = move || GetFlowArgs { full: Some(true), ..place.args.get() };
    let reading = use_reading(page, query, move |args| chat.call::<GetFlow>(&args));
    let flow = Memo::new(move |_| page.get().map(|page| page.flow));
    let omissions = Memo::new(move |_| page.get().map(|page| page.incomplete).unwrap_or_default());
    reading.fill_in(omissions);
    let since = Signal::derive(move || place.args.get().since);

    let subtitle = move || {
        let names = |flow: FlowDetail| dotted(&[&flow.name, &flow.environment_name.unwrap_or_default()]);
        flow.get().map(names).unwrap_or_default()
    };
    let choose_period = move |(since, _): Bounds| place.change_args(|args| args.since = since);
    let content = move |flow: Memo<FlowDetail>| {
        view! {
            {move || view! { <Activity flow=flow.get() /> }}
            {move || flow.get().trigger.and_then(checks)}
            <Versions flow args=place.args is_busy=reading.is_busy />
            <Section heading=Text::AboutFlow>{move || view! { <About flow=flow.get() /> }} <Settings flow /></Section>
            <LatestRuns flow state=place.state page=reading />
        }
    };
    view! {
        <Card title=Text::Flow subtitle=Signal::derive(subtitle) reading>
            <Show when=move || chat.can_read()>
                <div class="filters">
                    <PeriodPicker
                        bounds=Signal::derive(move || (since.get(), None))
                        default=DEFAULT_PERIOD
                        on_change=choose_period
                    />
                </div>
            </Show>
            <Body label=Text::Flow reading>
                <Omissions omissions />
                {when_some(flow, content)}
            </Body>
            {when_some(flow, move |flow| view! { <Footer flow reading since /> })}
        </Card>
    }
}

fn runs_of(flow: &FlowDetail) -> ListRunsArgs {
    ListRunsArgs { flow: Some(flow.id.clone()), environment: Some(flow.environment.clone()), ..ListRunsArgs::default() }
}

#[component]
fn LatestRuns(flow: Memo<FlowDetail>, state: RwSignal<TableState>, page: Reading) -> impl IntoView {
    let (chat, rows, list) = (use_chat(), Rows::new(Setting::Excerpt, state), RwSignal::new(None::<RunList>));
    let query = move || ListRunsArgs { limit: Some(LATEST_RUNS), ..runs_of(&flow.read()) };
    let reading = use_reading(list, query, move |args| chat.call::<ListFlowRuns>(&args));
    Effect::watch(move || list.get(), move |list, _, _| list.iter().for_each(|list| rows.show(&list.runs)), false);
    use_marker().on_answer(move || reading.read_again());
    let new_runs = Memo::new(move |_| rows.new_runs());
    Effect::watch(move || new_runs.get(), move |_, _, _| page.read_again(), false);
    let has_runs = move || list.read().as_ref().is_some_and(|list| !list.runs.is_empty());
    view! {
        <Show when=move || chat.can_read() && (has_runs() || reading.failure.read().is_some())>
            <Section heading=Text::LatestRuns>
                <ReadFailure failure=reading.failure />
                <RunTable rows />
            </Section>
        </Show>
    }
}

#[component]
fn Footer(flow: Memo<FlowDetail>, reading: Reading, since: Signal<Option<String>>) -> impl IntoView {
    let (chat, nav, unopened) = (use_chat(), use_nav(), RwSignal::new(None));
    let FlowDetail { id, environment, url, cannot_switch, .. } = flow.get_untracked();
    let show_runs = move || {
        let since = since.get().or(Some(DEFAULT_PERIOD.into()));
        let args = ListRunsArgs { since, ..runs_of(&flow.read()) };
        nav.open(Screen::runs(args));
    };
    let stop = StoredValue::new((environment.clone(), id.clone()));
    let switch = (!cannot_switch).then(|| {
        view! {
            <FlowSwitch
                environment
                flow_id=id
                is_on=Signal::derive(move || flow.read().state == FlowState::Started)
                on_answer=move |_: bool| reading.read_again()
            />
        }
    });
    view! {
        <footer>
            <LastDecision />
            <Show when=move || chat.can_read()>
                <Button id="show-runs" on_press=show_runs>
                    {Text::ShowRuns}
                </Button>
            </Show>
            {switch}
            <Show when=move || flow.with(|flow| flow.counts.running != 0 && !flow.source.only_records())>
                <EmergencyStop environment=stop.get_value().0 flow_id=stop.get_value().1 />
            </Show>
            {url.map(|url| view! { <PortalLink url unopened /> })}
            {(cannot_switch && chat.can_write()).then(|| note(problems::of_code(Code::CannotSwitch).into()))}
            {move || unopened.get().map(|url| view! { <UnopenedLink url /> })}
        </footer>
    }
}
