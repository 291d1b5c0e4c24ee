//! The form, and its footer, which says what Confirm will do.

use flowdesk_shared::mend::{RunFlow, RunFlowArgs};
use flowdesk_shared::problem::{Code, Problem};
use flowdesk_shared::runs::{GetFlowRun, Outcome, Run, RunDetail};
use leptos::prelude::*;
use serde_json::Value;

use super::fields::{Field, Form, Kind};
use super::input::{Input, NewField};
use crate::chat::{Failure, quoted, use_chat};
use crate::nav::{Edit, Place, use_nav};
use crate::requests::{Reading, Writing, use_reading, use_writing};
use crate::runs::repeats;
use crate::ui::{Body, Button, Card, Notice, Omissions, Show, Tone, WriteFailure, note, when_some};
use crate::words::{Text, dotted, joined, problems};

type Changes = Vec<(Field, Value)>;

#[component]
pub fn CorrectionScreen(place: Place<GetFlowRun, Vec<Edit>>) -> impl IntoView {
    let (chat, detail, edits) = (use_chat(), place.data, place.state);
    let reading = use_reading(detail, move || place.args.get(), move |args| chat.call::<GetFlowRun>(&args));
    let form = Memo::new(move |_| detail.read().as_ref().map(|it| Form::new(it, &edits.read())).unwrap_or_default());
    let sending = use_sending(reading);
    let subtitle =
        move || detail.get().map(|RunDetail { run, .. }| dotted(&[&run.subject.unwrap_or_default(), &run.flow]));
    view! {
        <Card title=Text::Correction subtitle=Signal::derive(move || subtitle().unwrap_or_default()) reading>
            <Body label=Text::Correction reading>
                {when_some(detail, move |detail| view! { <Fields detail form edits sending /> })}
            </Body>
            {when_some(detail, move |detail| view! { <Footer detail form edits sending /> })}
        </Card>
    }
}

/// Once the correction has gone, the screen beneath shows its run.
fn use_sending(reading: Reading) -> Writing<RunFlowArgs> {
    let (chat, nav) = (use_chat(), use_nav());
    let send = move |args: &RunFlowArgs| {
        let (answer, id) = (chat.call::<RunFlow>(args), quoted(args.corrects.clone().unwrap_or_default()));
        async move {
            let sent = answer.await?.resubmission;
            let (outcome, new_run) = (serde_json::json!(sent.outcome), quoted(sent.new_run_id.unwrap_or_default()));
            chat.tell_model(format!(
                "The user corrected the data of run {id}. Outcome: {outcome}. New run: {new_run}."
            ));
            Ok::<_, Failure>(sent.outcome)
        }
    };
    use_writing(send, move |outcome| match outcome {
        Some(Outcome::Started | Outcome::Accepted) => nav.back(),
        _ => reading.read_again(),
    })
}

/// The name of the field that a refusal is about.
fn refused_field(failure: &Failure) -> Option<&str> {
    match failure {
        Failure::Refused { problem: Problem { code: Code::InvalidField, detail }, .. } => detail.as_deref(),
        _ => None,
    }
}

#[component]
fn Fields(
    detail: Memo<RunDetail>,
    form: Memo<Form>,
    edits: RwSignal<Vec<Edit>>,
    sending: Writing<RunFlowArgs>,
) -> impl IntoView {
    let first = form.read_untracked().fields.first().map(|field| field.path.clone());
    Effect::watch(move || edits.track(), move |_, _, _| sending.failure.set(None), false);
    let input = move |field: Field| {
        let name = field.name();
        let failure = Signal::derive(move || sending.failure.get().filter(|it| refused_field(it) == Some(&name)));
        let has_focus =
            first.as_ref() == Some(&field.path) || edits.read_untracked().iter().any(|it| it.path == field.path);
        view! { <Input field edits failure has_focus /> }
    };
    let is_taken = Callback::new(move |name: String| form.read().fields.iter().any(|field| field.path[0] == name));
    let cause = move || detail.read().cause.as_ref().map(|cause| joined(": ", &[&cause.code, &cause.message]));
    view! {
        <p class="message">{cause}</p>
        <Omissions omissions=Signal::derive(move || detail.read().incomplete.clone()) />
        <For each=move || form.get().fields key=|field| field.path.clone() children=input />
        <Show when=move || {
            form.read().fields.iter().any(|field| field.kind == Kind::Locked)
        }>{note(Text::LockedStay.into())}</Show>
        <NewField edits is_taken />
    }
}

#[component]
fn Footer(
    detail: Memo<RunDetail>,
    form: Memo<Form>,
    edits: RwSignal<Vec<Edit>>,
    sending: Writing<RunFlowArgs>,
) -> impl IntoView {
    let (chat, nav) = (use_chat(), use_nav());
    let changes = Memo::new(move |_| changes(&form.read(), &edits.read()));
    let is_unclear =
        move || detail.read().run.resubmission.as_ref().is_some_and(|open| open.outcome == Outcome::Unknown);
    let can_send = move || chat.can_write() && (detail.read().run.can_run_again() || is_unclear());
    let doubt = move || {
        let refusal = sending.failure.get().and_then(|it| it.code()).filter(|code| code.asks_for_check());
        refusal.or(detail.read().run.superseded_by.as_ref().map(|_| Code::Superseded))
    };
    let confirm = move || {
        let Run { id, flow_id, environment, resubmission, .. } = detail.get().run;
        let after_attempt = resubmission.map(|open| open.attempt);
        sending.send(RunFlowArgs {
            flow: flow_id,
            request_id: format!("correct-{id}-{}", after_attempt.unwrap_or(0)),
            corrects: Some(id),
            patch: Some(form.read().patch(&changes.get().unwrap_or_default())),
            after_attempt,
            checked: doubt().map(|_| true),
            environment: Some(environment),
            body: None,
        });
    };
    let question = move || {
        let names: Vec<_> = changes.get().unwrap_or_default().iter().map(|(field, _)| field.name()).collect();
        if names.is_empty() {
            return Text::ChangeAField.into();
        }
        let warning = doubt().map(|doubt| joined(" ", &[problems::of_code(doubt), Text::MayRunTwice.get()]));
        let ask = if is_unclear() { Text::AskSendAnyway.into() } else { Text::AskCorrect.with(&[&names.join(", ")]) };
        joined(" ", &[&warning.unwrap_or_default(), &ask, &repeats::sentence(Some(&detail.read()), false)])
    };
    let has_field = move |name: &str| form.read().fields.iter().any(|field| field.name() == name);
    let failure = move || sending.failure.get().filter(|failure| !refused_field(failure).is_some_and(has_field));
    let is_inert = move || sending.is_busy.get() || changes.read().as_ref().is_none_or(Vec::is_empty);
    let too_late = move || {
        let code = if detail.read().run.handled.is_some() { Code::Handled } else { Code::AlreadyResubmitted };
        view! { <Notice tone=Tone::Info text=problems::of_code(code) /> }
    };
    view! {
        <footer>
            <WriteFailure failure=Signal::derive(failure) />
            <Show when=can_send fallback=too_late>
                <p id="question" class="note">
                    {question}
                </p>
                <Button
                    id="confirm"
                    class="primary"
                    inert=Signal::derive(is_inert)
                    attr:aria-describedby="question"
                    on_press=confirm
                >
                    {move || if is_unclear() { Text::SendAnyway } else { Text::Confirm }.get()}
                </Button>
            </Show>
            <Button id="leave" on_press=move || nav.back()>
                {Text::NotNow}
            </Button>
        </footer>
    }
}

/// `None` while a field's text cannot be read.
fn changes(form: &Form, edits: &[Edit]) -> Option<Changes> {
    let edited = |edit: &Edit| {
        Some((form.fields.iter().find(|it| it.path == edit.path && it.kind != Kind::Locked)?, edit.text.clone()))
    };
    let read = |(field, text): (&Field, String)| Some((field.clone(), field.read(&text, Text::DecimalMark.get())?));
    let mut changes: Changes = edits.iter().filter_map(edited).map(read).collect::<Option<_>>()?;
    changes.retain(|(field, value)| field.before != *value);
    Some(changes)
}
