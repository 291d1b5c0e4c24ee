//! The server's words for statuses, advice and events, in the person's.

use flowdesk_shared::Timestamp;
use flowdesk_shared::findings::FindingKind;
use flowdesk_shared::plans::Repeat;
use flowdesk_shared::runs::{Advice, Cause, Event, Handled, Phase, Status};
use flowdesk_shared::source::Source;
use flowdesk_shared::status::FlowState;
use leptos::prelude::*;

use crate::ui::{Badge, Notice, Tone, note};
use crate::words::{Text, dotted, format, joined};

pub fn tone(status: &Status) -> Tone {
    match status.phase() {
        Phase::Succeeded => Tone::Good,
        Phase::Failed => Tone::Bad,
        Phase::Running => Tone::Busy,
        Phase::Cancelled => Tone::Off,
        Phase::Other if *status == Status::Skipped => Tone::Off,
        Phase::Other => Tone::Info,
    }
}

/// A status that has no text is shown as the service spells it.
pub fn status_name(status: &Status) -> String {
    let text = match status {
        Status::Failed | Status::Faulted => Text::Failed,
        Status::TimedOut => Text::TimedOut,
        Status::Succeeded => Text::Succeeded,
        Status::Running => Text::Running,
        Status::Waiting | Status::Paused | Status::Suspended => Text::Waiting,
        Status::Skipped => Text::WasSkipped,
        Status::Cancelling => Text::Cancelling,
        Status::Cancelled | Status::Aborted => Text::Cancelled,
        other => return other.as_ref().into(),
    };
    text.into()
}

/// The designer shows a step's name with spaces.
pub fn step_name(name: &str) -> String {
    name.replace('_', " ")
}

pub fn times(Repeat { count, estimate, .. }: &Repeat) -> String {
    if *estimate { Text::TimesPerhaps } else { Text::Times }.count(*count)
}

/// Nothing for a flow that is on.
pub fn flow_state(state: &FlowState) -> Option<impl IntoView + use<>> {
    let (tone, text) = match state {
        FlowState::Started => return None,
        FlowState::Suspended => (Tone::Warning, Text::Suspended.into()),
        FlowState::Stopped => (Tone::Off, Text::Off.into()),
        FlowState::Other(state) if state == "Unhealthy" => (Tone::Bad, Text::Unhealthy.into()),
        FlowState::Other(state) if state == "Deleted" => (Tone::Off, Text::Deleted.into()),
        FlowState::Other(state) => (Tone::Info, state.clone()),
    };
    Some(view! { <Badge tone text small=true /> })
}

pub fn stateless(is_stateless: bool) -> impl IntoView {
    is_stateless.then(|| view! { <Badge tone=Tone::Info text=Text::NoRunHistory small=true /> })
}

pub fn finding_kind(kind: FindingKind) -> (Tone, Text) {
    let tone = match kind {
        FindingKind::Suspended | FindingKind::TriggerFailing | FindingKind::ConnectionBroken | FindingKind::Runaway => {
            Tone::Bad
        }
        FindingKind::Other => Tone::Info,
        _ => Tone::Warning,
    };
    (tone, Text(kind.names()))
}

pub fn handled(Handled { by, at, note }: &Handled) -> AnyView {
    let text = dotted(&[&Text::HandledBy.with(&[by]), &format::time(*at)]);
    view! {
        <div>
            <Badge tone=Tone::Good text small=true />
            {note.clone().map(remark)}
        </div>
    }
    .into_any()
}

pub fn muted(until: Timestamp) -> impl IntoView {
    view! { <Badge tone=Tone::Off text=Text::MutedUntil.with(&[&format::time(until)]) small=true /> }
}

/// A note that somebody has written.
pub fn remark(text: String) -> impl IntoView {
    view! { <p class="remark">{text}</p> }
}

/// Says so if the history begins after the period that is shown.
pub fn late_history(since: Timestamp, whole_from: Option<Timestamp>) -> impl IntoView {
    let from = whole_from.filter(|from| *from > since)?;
    Some(view! { <Notice tone=Tone::Info text=Text::HistorySince.with(&[&format::time(from)]) /> })
}

#[component]
pub fn StatusBadge(status: Status) -> impl IntoView {
    view! { <Badge tone=tone(&status) text=status_name(&status) /> }
}

#[component]
pub fn AdviceBadge(advice: Advice, source: Source, uncertain: bool) -> impl IntoView {
    let (tone, text) = match advice {
        Advice::Retry => (Tone::Info, Text::AdviceRetry),
        Advice::WaitThenRetry => (Tone::Waiting, Text::AdviceWait),
        Advice::FixFlow if source.may_run_original_version() => (Tone::Warning, Text::AdviceWorkflow),
        Advice::FixFlow => (Tone::Warning, Text::AdviceFlow),
        Advice::FixConnection => (Tone::Warning, Text::AdviceConnection),
        Advice::WorkDone => (Tone::Warning, Text::AdviceWorkDone),
        Advice::CheckChildFlow => (Tone::Warning, Text::AdviceChild),
        Advice::Unknown => (Tone::Info, Text::AdviceUnknown),
    };
    view! {
        <Badge tone text small=true />
        {uncertain.then(|| note(Text::Uncertain.into()))}
    }
}

#[component]
pub fn CauseLines(cause: Cause, source: Source) -> impl IntoView {
    let step = dotted(&[&step_name(&cause.action), cause.iteration.as_deref().unwrap_or_default()]);
    view! {
        <div class="cause">
            {(!step.is_empty()).then(|| view! { <p class="name">{Text::FailingStep.with(&[&step])}</p> })}
            <p class="message">{joined(": ", &[&cause.code, &cause.message])}</p>
            <AdviceBadge advice=cause.advice source uncertain=cause.uncertain />
        </div>
    }
}

#[component]
pub fn History(events: Vec<Event>) -> impl IntoView {
    let line = |event: &Event| {
        let what = match event.what.as_str() {
            "planned" => Text::Created.get(),
            "started" => Text::Started.get(),
            "stopped" => Text::Stopped.get(),
            "released" => Text::Released.get(),
            "leftOut" => Text::Skipped.get(),
            "discarded" => Text::Discarded.get(),
            "done" => Text::Done.get(),
            "accepted" => Text::Accepted.get(),
            "refused" => Text::Refused.get(),
            "unknown" => Text::Unknown.get(),
            other => other,
        };
        note(dotted(&[what, event.by.as_deref().unwrap_or_default(), &format::time(event.at)]))
    };
    (!events.is_empty()).then(|| view! { <div class="history">{events.iter().map(line).collect_view()}</div> })
}
