//! What became of each run of a plan.

use flowdesk_shared::plans::{ItemState, PlanReport, PlanState, RunOutcome};
use flowdesk_shared::problem::Code;
use flowdesk_shared::runs::GetRunArgs;
use leptos::prelude::*;

use crate::nav::Screen;
use crate::runs::labels::StatusBadge;
use crate::ui::{Badge, Headings, ScreenLink, Show, Tone, follow_item, note};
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
                <td class="main">{describe(run)}</td>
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

fn describe(run: Memo<RunOutcome>) -> impl IntoView {
    let names = Memo::new(move |_| run.with(|run| (run.subject.clone(), run.flow.clone(), run.run_id.clone())));
    let link = move || {
        let (subject, flow, run_id) = names.get();
        let mut names = subject.into_iter().chain([flow]);
        let screen = Screen::run(GetRunArgs { run_id, ..GetRunArgs::default() });
        view! {
            <ScreenLink class="link later" label=names.next().unwrap_or_default() screen />
            {names.next().map(note)}
        }
    };
    let why = move || run.read().code.filter(|code| *code != Code::Discarded);
    (link, move || why().map(|code| note(problems::of_code(code).into())))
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
        ItemState::Refused if run.code.is_some_and(Code::is_left_out) => (Tone::Off, Text::Skipped),
        ItemState::Refused => (Tone::Off, Text::Refused),
        ItemState::Unknown => (Tone::Warning, Text::Unknown),
    };
    view! { <Badge tone text /> }.into_any()
}
