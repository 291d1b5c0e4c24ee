//! Choosing the field that names a flow's runs.

use flowdesk_shared::flows::{ConfigureFlow, ConfigureFlowArgs, FlowDetail};
use leptos::prelude::*;

use crate::chat::{Failure, quoted, use_chat};
use crate::requests::{use_refreshes, use_writing};
use crate::ui::{Button, Choice, Select, WriteFailure};
use crate::words::Text;

/// A choice takes effect with Save, since it changes the flow's subjects for everybody.
#[component]
pub fn SubjectPicker(flow: Memo<FlowDetail>) -> impl IntoView {
    let (chat, refreshes, picked) = (use_chat(), use_refreshes(), RwSignal::new(None::<String>));
    let stored = Memo::new(move |_| flow.read().subject_field.clone().unwrap_or_default());
    let value = Memo::new(move |_| picked.get().unwrap_or_else(|| stored.get()));
    let choices = move || {
        let FlowDetail { mut fields, subject_field, .. } = flow.get();
        fields.extend(subject_field.filter(|field| !fields.contains(field)));
        let named = fields.into_iter().map(|field| Choice::new(field.clone(), field));
        [Choice::new("", Text::Automatic)].into_iter().chain(named).collect()
    };
    let save = move |field: &String| {
        let FlowDetail { id, name, environment, .. } = flow.get_untracked();
        let news = format!("The user set the subject field of the flow {} to {}.", quoted(name), quoted(field));
        let args = ConfigureFlowArgs { flow: id, subject_field: Some(field.clone()), environment: Some(environment) };
        let answer = chat.call::<ConfigureFlow>(&args);
        async move {
            answer.await?;
            chat.tell_model(news);
            Ok::<_, Failure>(())
        }
    };
    let saving = use_writing(save, move |saved| saved.into_iter().for_each(|()| refreshes.refresh()));
    view! {
        <Show when=move || chat.can_write() && !(flow.read().fields.is_empty() && stored.read().is_empty())>
            <div class="actions" tabindex="-1">
                <label>
                    <span>{Text::SubjectField}</span>
                    <Select
                        id="subject-field"
                        label=Text::SubjectField
                        choices=Signal::derive(choices)
                        value
                        on_change=move |field: String| picked.set(Some(field))
                    />
                </label>
                <Show when=move || value.get() != stored.get()>
                    <Button id="save-subject" inert=saving.is_busy on_press=move || saving.send(value.get())>
                        {Text::Save}
                    </Button>
                </Show>
                <WriteFailure failure=saving.failure />
            </div>
        </Show>
    }
}
