//! The page's frame. The run's row stands at its top, and keeps it up to date.

use flowdesk_shared::runs::{GetFlowRun, GetRunArgs, RunDetail, Trigger};
use leptos::prelude::*;

use super::data::Data;
use super::edits::Edits;
use super::relatives::Relatives;
use super::timeline::StepTimeline;
use crate::chat::use_chat;
use crate::nav::{Place, RunState, Screen, use_nav};
use crate::requests::use_reading;
use crate::runs::marks::{LastDecision, use_marker};
use crate::runs::table::{Rows, RunTable, Setting};
use crate::ui::{Body, Button, Card, Section, Show, note, when_some};
use crate::words::Text;

#[component]
pub fn RunScreen(place: Place<GetFlowRun, RunState>) -> impl IntoView {
    let (chat, rows) = (use_chat(), Rows::new(Setting::RunPage, RwSignal::default()));
    // An open step reads its own data, so that a step that is not found leaves the page whole.
    let query = move || GetRunArgs { step: None, iteration: None, full: Some(true), ..place.args.get() };
    let reading = use_reading(place.data, query, move |args| chat.call::<GetFlowRun>(&args));
    Effect::watch(move || place.data.get(), move |detail, _, _| detail.iter().for_each(|one| rows.show_one(one)), true);
    use_marker().on_answer(move || reading.read_again());
    let detail = Signal::derive(move || rows.first_detail());
    view! {
        <Card title=Text::FlowRun reading class:run-page=true>
            <Body label=Text::FlowRun reading>
                <RunTable rows />
                {when_some(detail, move |detail| view! { <Sections detail state=place.state /> })}
            </Body>
            {when_some(detail, |detail| view! { <Footer detail /> })}
        </Card>
    }
}

#[component]
fn Sections(detail: Memo<RunDetail>, state: RwSignal<RunState>) -> impl IntoView {
    let trigger = Memo::new(move |_| detail.read().trigger.clone());
    let trigger = move || {
        let Trigger { data, withheld, id_only, .. } = trigger.get()?;
        Some(view! {
            <Section heading=Text::TriggerData>
                <Data data withheld />
                {id_only.then(|| note(Text::OnlyAnId.into()))}
            </Section>
        })
    };
    view! {
        <Edits detail />
        <StepTimeline detail state />
        <Relatives detail />
        {trigger}
    }
}

#[component]
fn Footer(detail: Memo<RunDetail>) -> impl IntoView {
    let (chat, nav) = (use_chat(), use_nav());
    let open_flow = move || {
        let run = detail.get().run;
        nav.open(Screen::flow_in(run.environment, run.flow_id));
    };
    view! {
        <footer>
            <LastDecision />
            <Show when=move || chat.can_read()>
                <Button id="flow-page" on_press=open_flow>
                    {Text::ShowFlow}
                </Button>
            </Show>
        </footer>
    }
}
