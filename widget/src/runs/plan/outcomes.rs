//! What became of each run of a plan.

use flowdesk_shared::plans::{ItemState, PlanReport, PlanState, RunOutcome};
use flowdesk_shared::problem::Code;
use leptos::prelude::*;

use crate::runs::labels::StatusBadge;
use crate::ui::{Badge, Headings, Show, Tone, follow_item, note};
use crate::words::{Text, format, problems};

const COLUMNS: &[(Text, &str)] = &[(Text::Outcome, ""), (Text::FlowRun, "main"), (Text::Started, "")];

#[component]
pub fn Outcomes(report: Memo<PlanReport>) -> impl IntoView {
    let outcomes = Memo::new(move |_| report.read().outcomes.clone());
    let is_discarded = Memo::new(move |_| report.read().plan.state == PlanState::Discarded);
    let row = move |first: RunOutcome| {
        let started = format::time(first.started);
        let run = follow_item(outcomes, first, |run| &run.run_id);
        view! {
            <tr>
                <td class="state">{move || badge(run.get(), is_discarded.get())}</td>
                <td class="main">{move || describe(run.get())}</td>
                <td class="when">{started}</td>
            </tr>
        }
    };
    view! {
        <Show when=move || !outcomes.read().is_empty()>
            <table class="stacking">
                <Headings columns=COLUMNS />
                <tbody>
                    <For each=move || outcomes.get() key=|run| run.run_id.clone() children=row />
                </tbody>
            </table>
        </Show>
    }
}

fn describe(RunOutcome { flow, subject, code, .. }: RunOutcome) -> impl IntoView {
    let mut names = subject.into_iter().chain([flow]);
    view! {
        <p>{names.next()}</p>
        {names.next().map(note)}
        {code.filter(|code| *code != Code::Discarded).map(|code| note(problems::of_code(code).into()))}
    }
}

fn badge(run: RunOutcome, is_discarded: bool) -> AnyView {
    if let Some(status) = run.result {
        return view! { <StatusBadge status /> }.into_any();
    }
    let (tone, text) = match run.outcome {
        ItemState::Pending | ItemState::Held if is_discarded => (Tone::Off, Text::NotSent),
        ItemState::Pending => (Tone::Waiting, Text::Pending),
        ItemState::Held => (Tone::Warning, Text::Held),
        ItemState::Accepted => (Tone::Busy, Text::Accepted),
        ItemState::Refused if run.code == Some(Code::Discarded) => (Tone::Off, Text::Skipped),
        ItemState::Refused => (Tone::Off, Text::Refused),
        ItemState::Unknown => (Tone::Warning, Text::Unknown),
    };
    view! { <Badge tone text /> }.into_any()
}
