//! The buttons that mark one thing, and their questions.

use flowdesk_shared::decisions::{MAX_NOTE_CHARS, Mark, MarkArgs};
use leptos::prelude::*;

use super::marker::use_marker;
use crate::chat::use_chat;
use crate::nav::MarkingState;
use crate::ui::{Button, Choice, Confirmation, Select, WriteFailure, use_questions};
use crate::words::{Text, format};

const MUTING_SPANS: [&str; 6] = ["1h", "4h", "24h", "3d", "7d", "30d"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Decision {
    Handle,
    Mute,
    Unmute,
    Reopen,
    /// All runs that were marked through a cause.
    ReopenAll,
}

impl Decision {
    fn mark(self) -> Mark {
        match self {
            Self::Handle => Mark::Handled,
            Self::Mute => Mark::Muted,
            Self::Unmute | Self::Reopen | Self::ReopenAll => Mark::Open,
        }
    }

    fn label(self) -> Text {
        match self {
            Self::Handle => Text::MarkHandled,
            Self::Mute => Text::Mute,
            Self::Unmute => Text::Unmute,
            Self::Reopen => Text::Reopen,
            Self::ReopenAll => Text::ReopenAll,
        }
    }

    fn question(self, runs: Option<u32>) -> String {
        match (self, runs) {
            (Self::Handle, Some(count)) => Text::AskHandleRuns.count(count),
            (Self::Handle, None) => Text::AskHandleFinding.into(),
            (Self::Mute, _) => Text::AskMute.into(),
            (Self::Unmute, _) | (Self::Reopen, None) => Text::AskUnmute.into(),
            (Self::Reopen, Some(_)) => Text::AskReopen.into(),
            (Self::ReopenAll, _) => Text::AskReopenAll.into(),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Controls {
    Buttons(&'static [Decision]),
    Question(Decision),
}

/// Belongs in a row of actions.
#[component]
pub fn Decide(
    /// Tells it from the screen's others.
    id: String,
    offered: Signal<&'static [Decision]>,
    /// How many runs it is about. A finding has none.
    #[prop(optional)]
    runs: Option<Signal<u32>>,
    /// The arguments that name what is marked.
    target: Callback<Mark, MarkArgs>,
) -> impl IntoView {
    let (chat, questions, marker, id) = (use_chat(), use_questions(), use_marker(), StoredValue::new(id));
    let question_id =
        move |decision: Decision| format!("{}-{}", format!("{decision:?}").to_lowercase(), id.read_value());
    let offered = Memo::new(move |_| if chat.can_write() { offered.get() } else { &[] });
    Effect::watch(move || offered.track(), move |_, _, _| marker.forget_failure_of(&id.read_value()), false);
    let controls = Memo::new(move |_| {
        let offered = offered.get();
        match offered.iter().find(|each| questions.is_open(&question_id(**each))) {
            Some(asked) => Controls::Question(*asked),
            None => Controls::Buttons(offered),
        }
    });

    let button = move |&decision: &Decision| {
        let ask = move || {
            marker.marks.update(|marks| marks.begin_draft(question_id(decision)));
            questions.ask(question_id(decision));
        };
        view! {
            <Button id=question_id(decision) inert=marker.is_busy() on_press=ask>
                {decision.label()}
            </Button>
        }
    };
    let question = move |decision: Decision| {
        let confirm = move || {
            let (mark, MarkingState { note, span, .. }) = (decision.mark(), marker.marks.get_untracked());
            let note = Some(note.trim().to_owned()).filter(|note| !note.is_empty());
            let target = target.run(mark);
            let until = if mark == Mark::Muted { Some(span) } else { target.until };
            marker.send(id.get_value(), MarkArgs { mark, note, until, ..target });
        };
        let lacks_span = move || decision == Decision::Mute && marker.marks.read().span.is_empty();
        view! {
            <Confirmation
                question=Signal::derive(move || decision.question(runs.map(|runs| runs.get())))
                inert=Signal::derive(move || lacks_span() || marker.is_busy().get())
                on_confirm=confirm
            >
                {(decision == Decision::Mute).then(|| view! { <SpanPicker marks=marker.marks /> })}
                {(decision.mark() != Mark::Open).then(|| view! { <NoteField marks=marker.marks /> })}
            </Confirmation>
        }
    };
    view! {
        {move || match controls.get() {
            Controls::Question(decision) => question(decision).into_any(),
            Controls::Buttons(offered) => offered.iter().map(button).collect_view().into_any(),
        }}
        <WriteFailure failure=Signal::derive(move || marker.failure_of(&id.read_value())) />
    }
}

#[component]
fn SpanPicker(marks: RwSignal<MarkingState>) -> impl IntoView {
    let spans = MUTING_SPANS.map(|span| Choice::new(span, format::span(span)));
    let choices: Vec<_> = [Choice::new("", Text::HowLong)].into_iter().chain(spans).collect();
    view! {
        <Select
            id="muting-span"
            label=Text::HowLong
            choices
            value=Signal::derive(move || marks.read().span.clone())
            on_change=move |span: String| marks.update(|marks| marks.span = span)
        />
    }
}

#[component]
fn NoteField(marks: RwSignal<MarkingState>) -> impl IntoView {
    let label = Text::Note.get();
    view! {
        <input
            id="note"
            type="text"
            maxlength=MAX_NOTE_CHARS.to_string()
            placeholder=label
            aria-label=label
            prop:value=move || marks.read().note.clone()
            on:input:target=move |event| marks.update(|marks| marks.note = event.target().value())
        />
    }
}
