//! What an opened step received and gave. It is read from the service each time, since it is never stored.

use flowdesk_shared::problem::Code;
use flowdesk_shared::runs::{self, GetFlowRun, GetRunArgs, RunDetail, Step};
use leptos::prelude::*;

use super::data::Data;
use crate::chat::use_chat;
use crate::nav::RunState;
use crate::requests::use_reading;
use crate::ui::{Button, FailureNotice, Omissions, Show, Skeleton, note};
use crate::ui::{Notice, Tone};
use crate::words::{Text, dotted};

#[component]
pub fn StepData(detail: Memo<RunDetail>, step: Memo<Step>, state: RwSignal<RunState>) -> impl IntoView {
    let (chat, answer) = (use_chat(), RwSignal::new(None::<RunDetail>));
    // With the status in the query, a step that ends is read again.
    let query = move || {
        let (Step { name, status, .. }, iteration) = (step.get(), state.get().iteration);
        (GetRunArgs { step: Some(name), iteration, ..GetRunArgs::of(&detail.read().run) }, status)
    };
    let reading = use_reading(answer, query, move |(args, _)| chat.call::<GetFlowRun>(&args));
    let data = Memo::new(move |_| answer.read().as_ref()?.step_data.clone());
    let omissions = move || {
        let mut omissions = answer.get().map(|answer| answer.incomplete).unwrap_or_default();
        omissions
            .retain(|omission| omission.code != Some(Code::TooMany) && !detail.read().incomplete.contains(omission));
        omissions
    };
    let failure = move || {
        let failure = reading.failure.get()?;
        Some(view! {
            <FailureNotice failure>
                <Button inert=reading.is_busy on_press=move || reading.read_again()>
                    {Text::TryAgain}
                </Button>
            </FailureNotice>
        })
    };
    let sides = move || {
        let runs::StepData { inputs, outputs, inputs_withheld, outputs_withheld, skipped, skip_reason, .. } =
            data.get()?;
        if skipped {
            return Some(
                view! {
                    <Notice tone=Tone::Info text=Text::StepSkipped>
                        {skip_reason.map(note)}
                    </Notice>
                }
                .into_any(),
            );
        }
        Some(
            view! {
                <h3>{Text::Inputs}</h3>
                <Data data=inputs withheld=inputs_withheld />
                <h3>{Text::Outputs}</h3>
                <Data data=outputs withheld=outputs_withheld />
            }
            .into_any(),
        )
    };
    view! {
        <div class="step-data" aria-busy=move || reading.is_busy.get().to_string()>
            <Iterations data state />
            {failure}
            <Show when=move || !reading.has_data.get() && reading.is_busy.get()>
                <Skeleton />
            </Show>
            <Omissions omissions=Signal::derive(omissions) on_retry=move || reading.read_again() />
            {sides}
        </div>
    }
}

/// For a step in a loop: which iteration is shown, and the way to its neighbours.
#[component]
fn Iterations(data: Memo<Option<runs::StepData>>, state: RwSignal<RunState>) -> impl IntoView {
    let shown = Memo::new(move |_| data.read().as_ref()?.iteration.clone());
    let count = move || data.read().as_ref()?.iterations;
    let turn = move |id, label: Text, neighbour: fn(&runs::StepData) -> Option<String>| {
        let target = Memo::new(move |_| neighbour(data.read().as_ref()?));
        let inert = Signal::derive(move || target.read().is_none());
        view! {
            <Button id class="quiet" inert on_press=move || state.update(|state| state.iteration = target.get())>
                {label}
            </Button>
        }
    };
    let position = move || {
        let of = count().map(|count| Text::Iterations.count(count)).unwrap_or_default();
        note(dotted(&[&shown.get().unwrap_or_default(), &of]))
    };
    view! {
        <Show when=move || shown.read().is_some()>
            <div class="actions tight">
                <div class="grow" role="status">
                    {position}
                </div>
                {turn("earlier-iteration", Text::Previous, |data| data.previous.clone())}
                {turn("later-iteration", Text::NextOne, |data| data.next.clone())}
            </div>
        </Show>
    }
}
