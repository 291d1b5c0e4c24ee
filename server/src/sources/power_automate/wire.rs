//! The service's JSON, read leniently: only a name and a run's start are required.

use flowdesk_shared::runs::{Environment, Flow, Phase, Status};
use jiff::Timestamp;
use serde::Deserialize;

use crate::secrets;
use crate::sources::{Action, Failure, SourceRun};
use crate::text::tidy;

const NAME_CHARS: usize = 120;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct List<P> {
    pub value: Vec<Item<P>>,
    pub next_link: Option<String>,
}

#[derive(Deserialize)]
pub struct Item<P> {
    pub name: String,
    pub properties: P,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Named {
    display_name: Option<String>,
    is_default: Option<bool>,
    state: Option<String>,
    flow_suspension_reason: Option<String>,
}

impl Item<Named> {
    fn shown_name(&self) -> String {
        tidy(self.properties.display_name.as_ref().unwrap_or(&self.name), NAME_CHARS)
    }

    pub fn into_environment(self) -> Environment {
        Environment { name: self.shown_name(), is_default: self.properties.is_default == Some(true), id: self.name }
    }

    pub fn into_flow(self) -> Flow {
        let state = self.properties.state.as_deref().unwrap_or("Started");
        let reason = self.properties.flow_suspension_reason.as_ref().filter(|reason| *reason != "None");
        Flow {
            name: self.shown_name(),
            state: tidy(state, 40).into(),
            suspension_reason: reason.map(|reason| tidy(reason, NAME_CHARS)),
            id: self.name,
        }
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
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Trigger {
    name: Option<String>,
    source_history_name: Option<String>,
}

impl Item<RunProperties> {
    pub fn into_run(self) -> SourceRun {
        let RunProperties { start_time, end_time, status, code, error, trigger } = self.properties;
        let (status, trigger) = (read_status(status), trigger.unwrap_or_default());
        SourceRun {
            started: start_time,
            ended: read_time(end_time),
            error: error.filter(|_| status.phase() != Phase::Succeeded).map(Problem::into_failure),
            is_terminated: code.is_some_and(|code| code == "Terminated"),
            trigger: trigger.name,
            resubmit_of: trigger.source_history_name.filter(|source| !source.is_empty() && *source != self.name),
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
    outputs_link: Option<Link>,
    repetition_indexes: Option<Vec<Repetition>>,
}

#[derive(Deserialize)]
struct Link {
    uri: Option<String>,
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
            tidy(&parts.join(" "), NAME_CHARS)
        };
        Action {
            name: self.name,
            status: read_status(step.status),
            code: tidy(&step.code.unwrap_or_default(), 80),
            started: read_time(step.start_time),
            ended: read_time(step.end_time),
            error: step.error.map(Problem::into_failure),
            output_link: step.outputs_link.and_then(|link| link.uri),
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

fn read_time(text: Option<String>) -> Option<Timestamp> {
    text?.parse().ok()
}
