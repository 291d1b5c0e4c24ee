//! The engine's JSON, read leniently: only a name and a run's start are required.

use flowdesk_shared::runs::{Phase, Status};
use jiff::Timestamp;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::Listed;
use crate::secrets;
use crate::sources::{Action, Content, Failure, Link, Page, SourceRun};
use crate::text::tidy;

pub const NAME_CHARS: usize = 120;
/// Enough for several nested loops with the longest names.
const ITERATION_CHARS: usize = 400;
const TRACKING_ID_CHARS: usize = 255;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct List<T> {
    pub value: Vec<T>,
    pub next_link: Option<String>,
}

impl<T> From<List<T>> for Page<T> {
    fn from(list: List<T>) -> Self {
        Self { items: list.value, next: list.next_link.filter(|link| !link.is_empty()) }
    }
}

#[derive(Deserialize)]
pub struct Item<P> {
    pub name: String,
    pub properties: P,
}

impl<P: DeserializeOwned> Listed for Item<P> {
    fn key(&self) -> &str {
        &self.name
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RunProperties {
    start_time: Timestamp,
    end_time: Option<String>,
    status: Option<String>,
    code: Option<serde_json::Value>,
    error: Option<Problem>,
    trigger: Option<Trigger>,
    correlation: Option<Correlation>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Correlation {
    client_tracking_id: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Trigger {
    name: Option<String>,
    source_history_name: Option<String>,
    outputs_link: Option<ContentLink>,
}

impl Item<RunProperties> {
    pub fn into_run(self) -> SourceRun {
        let RunProperties { start_time, end_time, status, code, error, trigger, correlation } = self.properties;
        let (status, trigger) = (read_status(status), trigger.unwrap_or_default());
        SourceRun {
            started: start_time,
            ended: read_time(end_time),
            error: error.filter(|_| status.phase() != Phase::Succeeded).map(Problem::into_failure),
            is_terminated: code.is_some_and(|code| code == "Terminated"),
            trigger: trigger.name,
            resubmit_of: trigger
                .source_history_name
                .filter(|source| !source.is_empty() && !source.eq_ignore_ascii_case(&self.name)),
            trigger_output: trigger.outputs_link.and_then(ContentLink::into_content),
            tracking_id: correlation
                .and_then(|it| it.client_tracking_id)
                .map(|id| tidy(&secrets::hide_in_data(&id), TRACKING_ID_CHARS))
                .filter(|id| !id.is_empty()),
            status,
            id: self.name,
        }
    }
}

/// An action, one of its repetitions, or a trigger's check.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StepProperties {
    start_time: Option<String>,
    end_time: Option<String>,
    status: Option<String>,
    code: Option<String>,
    error: Option<Problem>,
    inputs_link: Option<ContentLink>,
    outputs_link: Option<ContentLink>,
    repetition_count: Option<u32>,
    repetition_indexes: Option<Vec<Repetition>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ContentLink {
    uri: Option<String>,
    content_size: Option<u64>,
    secure_data: Option<IgnoredAny>,
}

impl ContentLink {
    fn into_content(self) -> Option<Content> {
        match self.secure_data {
            Some(_) => Some(Content::Secured),
            None => Some(Content::Link(Link { uri: self.uri?, size: self.content_size })),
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
            status: read_status(step.status),
            code: tidy(&step.code.unwrap_or_default(), 80),
            started: read_time(step.start_time),
            ended: read_time(step.end_time),
            error: step.error.map(Problem::into_failure),
            input: step.inputs_link.and_then(ContentLink::into_content),
            output: step.outputs_link.and_then(ContentLink::into_content),
            iterations: step.repetition_count,
            iteration: step.repetition_indexes.map(place),
        }
    }
}

#[derive(Deserialize)]
pub struct Problem {
    /// A Terminate action may give a number.
    code: Option<serde_json::Value>,
    message: Option<String>,
}

impl Problem {
    fn into_failure(self) -> Failure {
        let code = self.code.map(|code| code.as_str().map_or_else(|| code.to_string(), str::to_owned));
        Failure {
            code: tidy(&code.unwrap_or_default(), 80),
            message: secrets::showable(&self.message.unwrap_or_default()),
        }
    }
}

fn read_status(status: Option<String>) -> Status {
    status.map_or(Status::NotSpecified, |status| tidy(&status, 40).into())
}

pub fn read_text(value: &serde_json::Value) -> Option<String> {
    value.as_str().map(|text| tidy(text, NAME_CHARS)).filter(|text| !text.is_empty())
}

pub fn read_time(text: Option<String>) -> Option<Timestamp> {
    text?.parse().ok()
}
