//! An opened row: the real cause, and the steps that led to it.

use flowdesk_shared::runs::{Cause, GetRunArgs, RunDetail, Step};
use flowdesk_shared::source::Source;
use gloo::render::request_animation_frame;
use leptos::html;
use leptos::prelude::*;

use super::marking::MarkRun;
use super::mending::Mending;
use super::rows::{Rows, Setting};
use super::state::Row;
use super::waiting::waiting;
use crate::chat::{quoted, use_chat};
use crate::nav::{Screen, use_nav};
use crate::runs::labels::{self, CauseLines, History};
use crate::ui::{Badge, Button, FailureNotice, Notice, Omissions, Show, Skeleton, Tone, note, scroll, when_some};
use crate::words::{Text, joined};

/// `reveal_below` is the run's own row, if the person has just opened it.
#[component]
pub fn DetailRow(rows: Rows, row: RwSignal<Row>, reveal_below: Option<NodeRef<html::Tr>>) -> impl IntoView {
    let (detail, element) = (Memo::new(move |_| row.read().detail.clone()), NodeRef::<html::Tr>::new());
    let has_failed = Memo::new(move |_| row.read().reading.failure.is_some());
    let is_waiting = Memo::new(move |_| detail.read().is_none() && !has_failed.get());
    if let Some(above) = reveal_below {
        let frame = StoredValue::new_local(None);
        // Once for the placeholder, and once for what takes its place.
        Effect::new(move || {
            is_waiting.track();
            if let Some((above, element)) = above.get().zip(element.get()) {
                frame.set_value(Some(request_animation_frame(move |_| scroll::reveal(&above, &element))));
            }
        });
    }
    view! {
        <tr class="detail" tabindex="-1" node_ref=element>
            <td colspan="5">
                <MarkRun row />
                <RowReadFailure rows row />
                <Show when=move || is_waiting.get()>
                    <Skeleton />
                </Show>
                {when_some(detail, move |detail| view! { <Diagnosis rows row detail /> })}
            </td>
        </tr>
    }
}

#[component]
pub fn RowReadFailure(rows: Rows, row: RwSignal<Row>) -> impl IntoView {
    let failure = Memo::new(move |_| row.read().reading.failure.clone());
    let is_busy = Signal::derive(move || row.read().reading.is_busy);
    move || {
        let failure = failure.get()?;
        Some(view! {
            <FailureNotice failure>
                {note(Text::NotUpToDate.into())} <Button inert=is_busy on_press=move || rows.retry(&row.into())>
                    {Text::TryAgain}
                </Button>
            </FailureNotice>
        })
    }
}

/// The run's page shows the steps itself.
#[component]
fn Diagnosis(rows: Rows, row: RwSignal<Row>, detail: Memo<RunDetail>) -> impl IntoView {
    let (chat, nav, is_page) = (use_chat(), use_nav(), rows.setting == Setting::RunPage);
    let cause = Memo::new(move |_| {
        let RunDetail { run, cause, failed_child, .. } = &*detail.read();
        let child = failed_child.as_ref().map(|child| child.flow.clone());
        Some((cause.clone()?, run.source, child, run.id.clone(), run.flow.clone()))
    });
    let cause = move || {
        let (cause, source, child, id, flow) = cause.get()?;
        let question = question(&id, &flow, source, &cause);
        Some(view! {
            {child.map(|flow| note(Text::InChildFlow.with(&[&flow])))}
            <CauseLines cause source />
            <AskCopilot question />
        })
    };
    let step = |step: &Step| {
        view! {
            <li>
                <Badge tone=labels::tone(&step.status) text=labels::step_name(&step.name) small=true />
                <span class="hidden">{labels::status_name(&step.status)}</span>
            </li>
        }
    };
    let open_flow = move || {
        let run = detail.get().run;
        nav.open(Screen::flow_in(run.environment, run.flow_id));
    };
    let open_page = move || nav.open(Screen::run(GetRunArgs::of(&detail.read().run)));
    let waits = Memo::new(move |_| detail.read().waiting.clone());
    view! {
        <div class="diagnosis">
            {cause} <Mending rows row detail /> {move || waits.get().map(waiting)}
            <Show when=move || !is_page && detail.read().changes.is_some()>
                <Button class="link later" on_press=open_page>
                    {Text::ShowEdit}
                </Button>
            </Show> <Show when=move || !is_page && !detail.read().steps.is_empty()>
                <ol class="steps" aria-label=Text::Steps.get()>
                    {move || detail.read().steps.iter().map(step).collect_view()}
                </ol>
            </Show> <Show when=move || !is_page && chat.can_read()>
                <div class="actions">
                    <Show when=move || !detail.read().run.source.only_records()>
                        <Button on_press=open_page>{Text::ShowData}</Button>
                    </Show>
                    <Button class="quiet" on_press=open_flow>
                        {Text::ShowFlow}
                    </Button>
                </div>
            </Show> <Omissions omissions=Signal::derive(move || detail.read().incomplete.clone()) />
            {move || view! { <History events=detail.read().history.clone() /> }}
            {move || note(detail.read().run.id.clone())}
        </div>
    }
}

fn question(id: &str, flow: &str, source: Source, cause: &Cause) -> String {
    let [id, flow, step, error] = [id, flow, &cause.action, &joined(": ", &[&cause.code, &cause.message])].map(quoted);
    Text::Question.with(&[&id, &flow, source.service(), &step, &error])
}

#[component]
fn AskCopilot(question: String) -> impl IntoView {
    let chat = use_chat();
    let ask = Action::new_local(move |()| {
        let question = question.clone();
        async move { chat.send_message(&question).await }
    });
    view! {
        <Show when=move || chat.can_send_messages() && chat.can_read()>
            <div class="actions">
                <Button inert=ask.pending() on_press=move || _ = ask.dispatch_local(())>
                    {Text::AskCopilot}
                </Button>
            </div>
        </Show>
        <Show when=move || ask.value().get() == Some(false)>
            <Notice tone=Tone::Warning text=Text::MessageRefused />
        </Show>
    }
}
