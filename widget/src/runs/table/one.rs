//! The screen of one run.

use flowdesk_shared::runs::GetFlowRun;
use leptos::prelude::*;

use super::rows::Rows;
use super::view::RunTable;
use crate::chat::use_chat;
use crate::nav::{Place, TableState};
use crate::requests::use_reading;
use crate::ui::{Body, Card};
use crate::words::Text;

#[component]
pub fn RunScreen(place: Place<GetFlowRun, TableState>) -> impl IntoView {
    let (chat, rows) = (use_chat(), Rows::new(place.state));
    let reading = use_reading(place.data, move || place.args.get(), move |args| chat.call::<GetFlowRun>(&args));
    Effect::watch(move || place.data.get(), move |detail, _, _| detail.iter().for_each(|one| rows.show_one(one)), true);
    view! {
        <Card title=Text::FlowRun reading>
            <Body label=Text::FlowRun reading>
                <RunTable rows />
            </Body>
        </Card>
    }
}
