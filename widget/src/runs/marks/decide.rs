//! The buttons that mark one thing, and their questions.

use flowdesk_shared::decisions::{Mark, MarkArgs};
use leptos::prelude::*;

use super::fields::{AssigneePicker, ME, NoteField, SpanPicker, StartField};
use super::marker::use_marker;
use crate::chat::use_chat;
use crate::nav::MarkingState;
use crate::ui::{Button, Confirmation, WriteFailure, use_questions};
use crate::words::Text;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Decision {
    Handle,
    Mute,
    /// Mutes whole flows.
    Maintain,
    Assign,
    Unmute,
    Reopen,
    /// All runs that were marked through a cause.
    ReopenAll,
}

impl Decision {
    fn mark(self) -> Mark {
        match self {
            Self::Handle => Mark::Handled,
            Self::Mute | Self::Maintain => Mark::Muted,
            Self::Assign => Mark::Assigned,
            Self::Unmute | Self::Reopen | Self::ReopenAll => Mark::Open,
        }
    }

    fn label(self) -> Text {
        match self {
            Self::Handle => Text::MarkHandled,
            Self::Mute => Text::Mute,
            Self::Maintain => Text::Maintain,
            Self::Assign => Text::Assign,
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
            (Self::Maintain, flows) => Text::AskMaintain.count(flows.unwrap_or(1)),
            (Self::Assign, _) => Text::AskAssign.into(),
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
    /// How many runs it is about, or for maintenance how many flows. A finding has none.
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
            let (mark, MarkingState { note, span, start, assignee, .. }) =
                (decision.mark(), marker.marks.get_untracked());
            let note = Some(note.trim().to_owned()).filter(|note| !note.is_empty());
            let target = target.run(mark);
            let until = if mark == Mark::Muted { Some(span) } else { target.until };
            let from = Some(start).filter(|start| !start.is_empty());
            let assignee = if mark == Mark::Assigned { assignee.or(Some(ME.into())) } else { target.assignee };
            marker.send(id.get_value(), MarkArgs { mark, note, from, until, assignee, ..target });
        };
        let is_unanswered = move || match decision.mark() {
            Mark::Muted => marker.marks.read().span.is_empty(),
            _ => marker.marks.read().assignee.as_ref().is_some_and(|name| name.trim().is_empty()),
        };
        view! {
            <Confirmation
                question=Signal::derive(move || decision.question(runs.map(|runs| runs.get())))
                inert=Signal::derive(move || is_unanswered() || marker.is_busy().get())
                on_confirm=confirm
            >
                {(decision == Decision::Maintain).then(|| view! { <StartField marks=marker.marks /> })}
                {(decision == Decision::Assign).then(|| view! { <AssigneePicker marks=marker.marks /> })}
                {(decision.mark() == Mark::Muted).then(|| view! { <SpanPicker marks=marker.marks /> })}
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
