//! The engine's JSON for lists and steps. Only a name is required.

use flowdesk_shared::runs::Status;
use jiff::Timestamp;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::Listed;
use super::lenient::{Lenient, or_default};
use crate::automation::sources::{Action, Content, Failure, Link, Page};
use crate::support::secrets;
use crate::support::text::tidy;

pub const NAME_CHARS: usize = 120;
/// Enough for several nested loops with the longest names.
const ITERATION_CHARS: usize = 400;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct List<T> {
    value: Vec<Lenient<T>>,
    #[serde(alias = "@odata.nextLink")]
    next_link: Option<String>,
}

/// An item that cannot be read is `None`.
impl<T> From<List<T>> for Page<Option<T>> {
    fn from(list: List<T>) -> Self {
        Page { items: list.value, next: list.next_link.filter(|link| !link.is_empty()) }.map(|item| item.0)
    }
}

#[derive(Default, Deserialize)]
#[serde(bound = "P: Default + DeserializeOwned")]
pub struct Item<P> {
    pub name: String,
    #[serde(default, deserialize_with = "or_default")]
    pub properties: P,
}

impl<P: Default + DeserializeOwned> Listed for Item<P> {
    fn key(&self) -> &str {
        &self.name
    }
}

/// An action, one of its repetitions, or a trigger's check.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StepProperties {
    start_time: Lenient<String>,
    end_time: Lenient<String>,
    status: Lenient<String>,
    code: Lenient<serde_json::Value>,
    error: Lenient<Problem>,
    inputs_link: Lenient<ContentLink>,
    outputs_link: Lenient<ContentLink>,
    repetition_count: Lenient<u32>,
    repetition_indexes: Lenient<Vec<Repetition>>,
    retry_history: Lenient<Vec<IgnoredAny>>,
    fired: Lenient<bool>,
    can_resubmit: Lenient<bool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ContentLink {
    uri: Lenient<String>,
    content_size: Lenient<u64>,
    secure_data: Option<IgnoredAny>,
}

impl ContentLink {
    pub fn into_content(self) -> Option<Content> {
        match self.secure_data {
            Some(_) => Some(Content::Secured),
            None => Some(Content::Link(Link { uri: self.uri.0?, size: self.content_size.0 })),
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Repetition {
    scope_name: String,
    item_index: u64,
}

impl Item<StepProperties> {
    pub fn into_action(self) -> Action {
        let step = self.properties;
        let place = |loops: Vec<Repetition>| {
            let parts: Vec<_> = loops.iter().map(|each| format!("{}[{}]", each.scope_name, each.item_index)).collect();
            tidy(&parts.join(" "), ITERATION_CHARS)
        };
        Action {
            name: self.name,
            status: read_status(step.status.0),
            code: tidy(&as_text(step.code), 80),
            started: read_time(step.start_time.0),
            ended: read_time(step.end_time.0),
            error: step.error.0.map(Problem::into_failure),
            input: step.inputs_link.0.and_then(ContentLink::into_content),
            output: step.outputs_link.0.and_then(ContentLink::into_content),
            iterations: step.repetition_count.0,
            iteration: step.repetition_indexes.0.map(place),
            retries: step.retry_history.0.map_or(0, |retries| retries.len()),
            can_resubmit: step.can_resubmit.0 == Some(true),
            has_fired: step.fired.0 == Some(true),
        }
    }
}

/// A Terminate action may give any value for either.
#[derive(Deserialize)]
pub(super) struct Problem {
    code: Lenient<serde_json::Value>,
    message: Lenient<serde_json::Value>,
}

impl Problem {
    pub fn into_failure(self) -> Failure {
        Failure { code: tidy(&as_text(self.code), 80), message: secrets::showable(&as_text(self.message)) }
    }
}

fn as_text(value: Lenient<serde_json::Value>) -> String {
    value.0.map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned)).unwrap_or_default()
}

pub(super) fn read_status(status: Option<String>) -> Status {
    status.map_or(Status::NotSpecified, |status| tidy(&status, 40).into())
}

pub fn read_text(value: &serde_json::Value) -> Option<String> {
    value.as_str().map(|text| tidy(text, NAME_CHARS)).filter(|text| !text.is_empty())
}

pub fn read_time(text: Option<String>) -> Option<Timestamp> {
    text?.parse().ok()
}
