//! One field of the form, with what it was before.

use leptos::html;
use leptos::prelude::*;

use super::fields::{Field, Kind};
use crate::chat::Failure;
use crate::nav::Edit;
use crate::ui::{Button, WriteFailure, note};
use crate::words::Text;

#[component]
pub fn Input(
    field: Field,
    edits: RwSignal<Vec<Edit>>,
    /// The server's, if it is about this field.
    failure: Signal<Option<Failure>>,
    has_focus: bool,
) -> impl IntoView {
    let (name, kind, field) = (field.name(), field.kind, StoredValue::new(field));
    let (id, element) = (format!("field-{name}"), NodeRef::<html::Textarea>::new());
    let typed = Memo::new(move |_| {
        let edit = edits.read().iter().find(|edit| edit.path == field.read_value().path).cloned();
        edit.map_or_else(|| field.read_value().text(), |edit| edit.text)
    });
    let change = move |text: String| {
        let path = field.get_value().path;
        edits.update(|edits| match edits.iter_mut().find(|edit| edit.path == path) {
            Some(edit) => edit.text = text,
            None => edits.push(Edit { path, text }),
        });
    };
    if has_focus {
        Effect::new(move |_| element.get().map(|element| element.focus().ok()));
    }
    let is_unreadable = move || field.read_value().read(&typed.read(), Text::DecimalMark.get()).is_none();
    let control = match kind {
        Kind::Locked => view! { <span class="note">{typed}</span> }.into_any(),
        Kind::YesOrNo => view! {
            <input
                id=id
                type="checkbox"
                prop:checked=move || typed.read() == "true".to_owned()
                on:change:target=move |event| change(event.target().checked().to_string())
            />
        }
        .into_any(),
        // An input would drop a text's line breaks.
        _ => view! {
            <textarea
                id=id
                rows="1"
                spellcheck="false"
                node_ref=element
                aria-invalid=move || (is_unreadable() || failure.read().is_some()).then_some("true")
                prop:value=typed
                on:input:target=move |event| change(event.target().value())
            ></textarea>
        }
        .into_any(),
    };
    let before = move || {
        let before = Some(field.read_value().text()).filter(|before| *before != *typed.read())?;
        Some(note(format!(
            "{}: {}",
            Text::AsItWas.get(),
            if before.is_empty() { Text::NoValue.get() } else { &before }
        )))
    };
    let hint = if kind == Kind::Number { Text::NoNumber } else { Text::NoJson };
    view! {
        <div class="run-field">
            <label>
                <span>{name}</span>
                {control}
            </label>
            {before}
            {move || {
                is_unreadable()
                    .then(|| {
                        view! {
                            <p class="error" role="alert">
                                {hint}
                            </p>
                        }
                    })
            }}
            <WriteFailure failure />
        </div>
    }
}

/// For a field that neither the data nor the schema has.
#[component]
pub fn NewField(edits: RwSignal<Vec<Edit>>, is_taken: Callback<String, bool>) -> impl IntoView {
    let name = RwSignal::new(String::new());
    let is_unusable = move || name.with(|name| name.trim().is_empty() || is_taken.run(name.trim().into()));
    let add = move || {
        let path = vec![std::mem::take(&mut *name.write()).trim().into()];
        edits.update(|edits| edits.push(Edit { path, text: String::new() }));
    };
    view! {
        <details class="note">
            <summary>{Text::AddField}</summary>
            <div class="actions">
                <input
                    id="new-field"
                    type="text"
                    aria-label=Text::FieldName.get()
                    placeholder=Text::FieldName.get()
                    bind:value=name
                />
                <Button id="add-field" inert=Signal::derive(is_unusable) on_press=add>
                    {Text::AddField}
                </Button>
            </div>
        </details>
    }
}
