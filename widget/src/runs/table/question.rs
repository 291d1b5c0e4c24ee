//! What a row asks before it writes.

use flowdesk_shared::problem::Code;
use leptos::prelude::*;

use super::rows::Rows;
use super::state::{Offer, Row};
use crate::runs::{labels, repeats};
use crate::ui::{Confirmation, Show};
use crate::words::{Text, joined, problems};

/// The button's label, and its question.
pub fn offer_texts(offer: Offer) -> (Text, Text) {
    match offer {
        Offer::RunAgain => (Text::RunAgain, Text::AskRunAgain),
        Offer::Repeat => (Text::RepeatRun, Text::AskRepeatRun),
        Offer::SendAnyway => (Text::SendAnyway, Text::AskSendAnyway),
        Offer::Cancel => (Text::CancelRun, Text::AskCancelRun),
    }
}

#[component]
pub fn Question(rows: Rows, row: RwSignal<Row>, offer: Offer) -> impl IntoView {
    let is_whole = RwSignal::new(false);
    let offered_step =
        Memo::new(move |_| row.read().target_detail()?.from_step.clone().filter(|_| offer != Offer::Cancel));
    let step = move || offered_step.get().filter(|_| !is_whole.get());
    // Only the detail says whether the run can go on from its failed step.
    let is_undecided = move || row.with(|row| row.may_have_step() && row.detail.is_none() && row.reading.is_busy);
    view! {
        <Confirmation
            question=Signal::derive(move || text(offer, &row.read(), step()))
            inert=Signal::derive(is_undecided)
            on_confirm=move || rows.write(&row.into(), offer, step())
        >
            <Show when=move || offered_step.read().is_some()>
                <label class="tick">
                    <input type="checkbox" id="whole-run" bind:checked=is_whole />
                    {Text::WholeRun}
                </label>
            </Show>
        </Confirmation>
    }
}

fn text(offer: Offer, row: &Row, from_step: Option<String>) -> String {
    let question = offer_texts(offer).1.get();
    if offer == Offer::Cancel {
        return question.into();
    }
    let maybe = row.target().maybe_superseded_by.as_ref().map(|_| Code::MaybeSuperseded);
    let warning = row.doubt().or(maybe).map(|doubt| joined(" ", &[problems::of_code(doubt), Text::MayRunTwice.get()]));
    let repeats = repeats::sentence(row.target_detail(), from_step.is_some());
    let (step, version) = match from_step {
        Some(step) => (Text::FromStep.with(&[&labels::step_name(&step)]), ""),
        None if row.run.source.may_run_original_version() => (String::new(), Text::OriginalVersion.get()),
        None => Default::default(),
    };
    joined(" ", &[&warning.unwrap_or_default(), question, &step, &repeats, version])
}
