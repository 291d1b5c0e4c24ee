//! What Flowdesk keeps about a flow: its team, the fields that name its runs and tell its items apart, and how often it must run.

use flowdesk_shared::flows::{ConfigureFlow, ConfigureFlowArgs, FlowDetail};
use leptos::prelude::*;

use super::schedule::expectation;
use crate::chat::{Failure, quoted, use_chat};
use crate::requests::{use_refreshes, use_writing};
use crate::ui::{Button, Choice, Select, Show, WriteFailure};
use crate::words::Text;

const LONGEST_GAPS: [&str; 7] = ["1h", "4h", "12h", "24h", "3d", "7d", "31d"];

/// Each takes the person's time zone.
const WORKING_GAPS: [&str; 4] =
    ["1h Mon-Fri 08:00-17:00", "4h Mon-Fri 08:00-17:00", "9h Mon-Fri 08:00-17:00", "25h Mon-Fri"];

#[derive(Clone, Copy)]
enum Setting {
    Team,
    SubjectField,
    KeyField,
    ExpectEvery,
}

impl Setting {
    /// The id of its control, its label, and its name for the model.
    fn names(self) -> (&'static str, Text, &'static str) {
        match self {
            Self::Team => ("flow-team", Text::Team, "the team"),
            Self::SubjectField => ("subject-field", Text::SubjectField, "the subject field"),
            Self::KeyField => ("key-field", Text::KeyField, "the key field"),
            Self::ExpectEvery => ("expect-every", Text::ExpectEvery, "expectEvery"),
        }
    }

    fn stored(self, flow: &FlowDetail) -> Option<String> {
        match self {
            Self::Team => flow.team.clone(),
            Self::SubjectField => flow.subject_field.clone(),
            Self::KeyField => flow.key_field.clone(),
            Self::ExpectEvery => flow.expect_every.clone(),
        }
    }

    /// The first stands for no value. A team is typed.
    fn choices(self, flow: &FlowDetail, zone: &str) -> Vec<Choice> {
        let gaps = || {
            LONGEST_GAPS.map(String::from).into_iter().chain(WORKING_GAPS.map(|gap| format!("{gap} {zone}"))).collect()
        };
        let (unset, mut values, label): (_, _, fn(&str) -> String) = match self {
            Self::Team => return Vec::new(),
            Self::SubjectField => (Text::Automatic, flow.fields.clone(), str::to_owned),
            Self::KeyField => (Text::TriggersId, flow.fields.clone(), str::to_owned),
            Self::ExpectEvery if flow.schedule.is_some() => (Text::BySchedule, gaps(), expectation),
            Self::ExpectEvery => (Text::NotExpected, gaps(), expectation),
        };
        values.extend(self.stored(flow).filter(|value| !values.contains(value)));
        let named = values.iter().map(|value| Choice::new(value, label(value)));
        [Choice::new("", unset)].into_iter().chain(named).collect()
    }

    fn args(self, flow: FlowDetail, value: String) -> ConfigureFlowArgs {
        let args = ConfigureFlowArgs { flow: Some(flow.id), environment: Some(flow.environment), ..Default::default() };
        match self {
            Self::Team => ConfigureFlowArgs { team: Some(value), ..args },
            Self::SubjectField => ConfigureFlowArgs { subject_field: Some(value), ..args },
            Self::KeyField => ConfigureFlowArgs { key_field: Some(value), ..args },
            Self::ExpectEvery => ConfigureFlowArgs { expect_every: Some(value), ..args },
        }
    }
}

#[component]
pub fn Settings(flow: Memo<FlowDetail>) -> impl IntoView {
    [Setting::Team, Setting::SubjectField, Setting::KeyField, Setting::ExpectEvery]
        .map(|setting| view! { <Picker flow setting /> })
}

/// A choice takes effect with Save, since it holds for everybody.
#[component]
fn Picker(flow: Memo<FlowDetail>, setting: Setting) -> impl IntoView {
    let (chat, refreshes, picked) = (use_chat(), use_refreshes(), RwSignal::new(None::<String>));
    let (id, label, name) = setting.names();
    let stored = Memo::new(move |_| setting.stored(&flow.read()).unwrap_or_default());
    let value = Memo::new(move |_| picked.get().unwrap_or_else(|| stored.get()));
    let zone = chat.time_zone().unwrap_or_else(|| "UTC".into());
    let choices = Memo::new(move |_| setting.choices(&flow.read(), &zone));
    // Once it is stored, the control follows the flow again.
    Effect::watch(move || stored.get(), move |_, _, _| picked.set(None), false);
    let save = move |value: &String| {
        let flow = flow.get_untracked();
        let news = format!("The user set {name} of the flow {} to {}.", quoted(&flow.name), quoted(value));
        let answer = chat.call::<ConfigureFlow>(&setting.args(flow, value.clone()));
        async move {
            answer.await?;
            chat.tell_model(news);
            Ok::<_, Failure>(())
        }
    };
    let saving = use_writing(save, move |saved| saved.into_iter().for_each(|()| refreshes.refresh()));
    view! {
        <Show when=move || chat.can_write() && choices.read().len() != 1>
            <div class="actions" tabindex="-1">
                <label>
                    <span>{label}</span>
                    {match setting {
                        Setting::Team => {
                            view! {
                                <input
                                    id=id
                                    type="text"
                                    prop:value=value
                                    on:input:target=move |event| picked.set(Some(event.target().value()))
                                />
                            }
                                .into_any()
                        }
                        _ => {
                            view! {
                                <Select id label choices value on_change=move |value: String| picked.set(Some(value)) />
                            }
                                .into_any()
                        }
                    }}
                </label>
                <Show when=move || value.get() != stored.get()>
                    <Button id=format!("save-{id}") inert=saving.is_busy on_press=move || saving.send(value.get())>
                        {Text::Save}
                    </Button>
                </Show>
                <WriteFailure failure=saving.failure />
            </div>
        </Show>
    }
}
