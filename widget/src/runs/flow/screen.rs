//! The page's frame.

use flowdesk_shared::flows::{FlowDetail, GetFlow};
use flowdesk_shared::problem::Code;
use flowdesk_shared::runs::{ListFlowRuns, ListRunsArgs, RunList};
use flowdesk_shared::status::FlowState;
use leptos::prelude::*;

use super::about::About;
use super::activity::Activity;
use super::settings::Settings;
use crate::chat::use_chat;
use crate::nav::{Place, Screen, TableState, use_nav};
use crate::requests::{Reading, use_reading};
use crate::runs::filters::PeriodPicker;
use crate::runs::marks::{LastDecision, use_marker};
use crate::runs::switch::FlowSwitch;
use crate::runs::table::{Rows, RunTable, Setting};
use crate::ui::{Body, Button, Card, Omissions, PortalLink, ReadFailure, Section, Show, UnopenedLink, note, when_some};
use crate::words::{Text, dotted, problems};

const LATEST_RUNS: u32 = 5;

#[component]
pub fn FlowScreen(place: Place<GetFlow, TableState>) -> impl IntoView {
    let (chat, page) = (use_chat(), place.data);
    let reading = use_reading(page, move || place.args.get(), move |args| chat.call::<GetFlow>(&args));
    let flow = Memo::new(move |_| page.get().map(|page| page.flow));
    let omissions = Memo::new(move |_| page.get().map(|page| page.incomplete).unwrap_or_default());
    reading.poll_while(move || omissions.read().iter().any(|omission| omission.loading), move || omissions.get());

    let subtitle = move || {
        let names = |flow: FlowDetail| dotted(&[&flow.name, &flow.environment_name.unwrap_or_default()]);
        flow.get().map(names).unwrap_or_default()
    };
    let choose_period = move |since: Option<String>| place.change_args(|args| args.since = since);
    let content = move |flow: Memo<FlowDetail>| {
        view! {
            {move || view! { <Activity flow=flow.get() /> }}
            <Section heading=Text::AboutFlow>{move || view! { <About flow=flow.get() /> }} <Settings flow /></Section>
            <LatestRuns flow state=place.state />
        }
    };
    view! {
        <Card title=Text::Flow subtitle=Signal::derive(subtitle) reading>
            <Show when=move || chat.can_read()>
                <div class="filters">
                    <PeriodPicker
                        since=Signal::derive(move || place.args.get().since)
                        default="30d"
                        on_change=choose_period
                    />
                </div>
            </Show>
            <Body label=Text::Flow reading>
                <Omissions omissions />
                {when_some(flow, content)}
            </Body>
            {when_some(flow, move |flow| view! { <Footer flow reading /> })}
        </Card>
    }
}

fn runs_of(flow: &FlowDetail) -> ListRunsArgs {
    ListRunsArgs { flow: Some(flow.id.clone()), environment: Some(flow.environment.clone()), ..ListRunsArgs::default() }
}

#[component]
fn LatestRuns(flow: Memo<FlowDetail>, state: RwSignal<TableState>) -> impl IntoView {
    let (chat, rows, list) = (use_chat(), Rows::new(Setting::Excerpt, state), RwSignal::new(None::<RunList>));
    let query = move || ListRunsArgs { limit: Some(LATEST_RUNS), ..runs_of(&flow.read()) };
    let reading = use_reading(list, query, move |args| chat.call::<ListFlowRuns>(&args));
    Effect::watch(move || list.get(), move |list, _, _| list.iter().for_each(|list| rows.show(&list.runs)), false);
    use_marker().on_answer(move || reading.read_again());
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
fn Footer(flow: Memo<FlowDetail>, reading: Reading) -> impl IntoView {
    let (chat, nav, unopened) = (use_chat(), use_nav(), RwSignal::new(None));
    let FlowDetail { id, environment, url, cannot_switch, .. } = flow.get_untracked();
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
                <Button id="show-runs" on_press=move || nav.open(Screen::runs(runs_of(&flow.read())))>
                    {Text::ShowRuns}
                </Button>
            </Show>
            {switch}
            {url.map(|url| view! { <PortalLink url unopened /> })}
            {(cannot_switch && chat.can_write()).then(|| note(problems::of_code(Code::CannotSwitch).into()))}
            {move || unopened.get().map(|url| view! { <UnopenedLink url /> })}
        </footer>
    }
}
