//! What a question about a mark asks for.

use flowdesk_shared::decisions::{MAX_ASSIGNEE_CHARS, MAX_NOTE_CHARS};
use leptos::prelude::*;

use crate::nav::MarkingState;
use crate::ui::{Choice, Select, Show};
use crate::words::{Text, format};

pub const ME: &str = "me";
const NOBODY: &str = "nobody";
const MUTING_SPANS: [&str; 6] = ["1h", "4h", "24h", "3d", "7d", "30d"];

#[component]
pub fn SpanPicker(marks: RwSignal<MarkingState>) -> impl IntoView {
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
pub fn NoteField(marks: RwSignal<MarkingState>) -> impl IntoView {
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

#[component]
pub fn StartField(marks: RwSignal<MarkingState>) -> impl IntoView {
    view! {
        <label>
            <span>{Text::StartOrNow}</span>
            <input
                id="muting-start"
                type="datetime-local"
                prop:value=move || marks.read().start.clone()
                on:change:target=move |event| marks.update(|marks| marks.start = event.target().value())
            />
        </label>
    }
}

#[component]
pub fn AssigneePicker(marks: RwSignal<MarkingState>) -> impl IntoView {
    // Not derived from the name, which may pass through "me" while it is typed.
    let is_typed = |name: &String| ![ME, NOBODY].contains(&name.as_str());
    let is_other = RwSignal::new(marks.read_untracked().assignee.as_ref().is_some_and(is_typed));
    let name = move || marks.read().assignee.clone().unwrap_or(ME.into());
    let choose = move |choice: String| {
        is_other.set(choice.is_empty());
        marks.update(|marks| marks.assignee = Some(choice));
    };
    let label = Text::TheirName.get();
    view! {
        <Select
            id="assignee"
            label=Text::AskAssign
            choices=vec![
                Choice::new(ME, Text::Me),
                Choice::new("", Text::SomebodyElse),
                Choice::new(NOBODY, Text::Nobody),
            ]
            value=Signal::derive(move || if is_other.get() { String::new() } else { name() })
            on_change=choose
        />
        <Show when=move || is_other.get()>
            <input
                id="assignee-name"
                type="text"
                maxlength=MAX_ASSIGNEE_CHARS.to_string()
                placeholder=label
                aria-label=label
                prop:value=name
                on:input:target=move |event| marks.update(|marks| marks.assignee = Some(event.target().value()))
            />
        </Show>
    }
}
