//! Flow runs: listing, diagnosing, resubmitting and cancelling them.

use serde::{Deserialize, Serialize};

use crate::answer::Gap;
use crate::is_default;

/// The code of a run or container that failed only because a step inside it did.
pub const GENERIC_FAILURE: &str = "ActionFailed";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Run {
    pub id: String,
    pub environment: String,
    /// The flow's display name.
    pub flow: String,
    pub flow_id: String,
    /// `Failed`, `Succeeded`, `Running`, `Cancelled` or whatever else the service said.
    pub status: String,
    pub started: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ended: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resubmit_of: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resubmitted_as: Option<String>,
    /// This run did not succeed, but another of its chain did.
    #[serde(default, skip_serializing_if = "is_default")]
    pub recovered: bool,
    /// A resubmission, `accepted` or `unknown`, whose new run has not been seen.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resubmission: Option<Resubmission>,
}

impl Run {
    pub fn phase(&self) -> Phase {
        Phase::of(&self.status)
    }

    /// Whether the run failed and nothing says that it has been tried again.
    pub fn can_run_again(&self) -> bool {
        self.phase() == Phase::Failed && !self.recovered && self.resubmitted_as.is_none() && self.resubmission.is_none()
    }

    /// Whether `get_flow_run` may know more than [`Run::error`] says.
    pub fn needs_diagnosis(&self) -> bool {
        self.phase() == Phase::Failed && self.error.as_ref().is_none_or(|error| error.starts_with(GENERIC_FAILURE))
    }
}

/// What the status of a run or step means for the work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Running,
    Succeeded,
    Failed,
    Cancelled,
    Other,
}

impl Phase {
    pub fn of(status: &str) -> Self {
        match status {
            "Succeeded" => Self::Succeeded,
            "Failed" | "Faulted" | "TimedOut" => Self::Failed,
            "Running" | "Waiting" | "Paused" | "Suspended" | "Cancelling" => Self::Running,
            "Cancelled" | "Aborted" => Self::Cancelled,
            _ => Self::Other,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct ListRunsArgs {
    /// Flow id, or its name in any letter case. Default: all flows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flow: Option<String>,
    /// Failed, Succeeded, Running or Cancelled.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<String>,
    /// Earliest start, such as 2026-03-01T08:00:00Z.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub since: Option<String>,
    /// Only runs that started before this time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub until: Option<String>,
    /// Runs a page, 1 to 250. Default: 20.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<u32>,
    /// nextCursor of the previous page, with the other arguments unchanged.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cursor: Option<String>,
    /// Environment id or name, from list_environments. Default: the user's default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub environment: Option<String>,
}

/// The result of `list_flow_runs` and `cancel_flow_run`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RunList {
    /// Newest first.
    pub runs: Vec<Run>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_cursor: Option<String>,
    /// When the oldest data behind this answer was read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub as_of: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub incomplete: Vec<Gap>,
}

/// The arguments of `get_flow_run` and `cancel_flow_run`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct RunArgs {
    /// The run's id, from list_flow_runs.
    pub run_id: String,
    /// Flow id or name. Needed unless this server has listed the run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flow: Option<String>,
    /// Environment id or name, from list_environments. Default: the user's default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub environment: Option<String>,
}

impl RunArgs {
    /// Names the run in a way that every replica understands.
    pub fn of(run: &Run) -> Self {
        Self { run_id: run.id.clone(), flow: Some(run.flow_id.clone()), environment: Some(run.environment.clone()) }
    }
}

/// The result of `get_flow_run`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RunDetail {
    pub run: Run,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
    /// The steps that ran, in order. A resubmission repeats those that succeeded.
    pub steps: Vec<Step>,
    /// Who resubmitted this run through Flowdesk, and when.
    #[serde(default, skip_serializing_if = "is_default")]
    pub history: Vec<Event>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub incomplete: Vec<Gap>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Cause {
    /// The failing step; empty when only the run itself names an error.
    pub action: String,
    pub code: String,
    pub message: String,
    pub advice: Advice,
    /// The failing loop iteration, such as `Apply_to_each[3]`, counted from 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub iteration: Option<String>,
}

/// What is likely to mend a failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Advice {
    Retry,
    FixFlow,
    FixConnection,
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Step {
    pub name: String,
    pub status: String,
}

/// Who did what, and when.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Event {
    /// For a run, an [`Outcome`] or `refused`. For a plan: `planned`, `started`, `stopped`,
    /// `released` or `done`.
    pub what: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
    pub at: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct ResubmitArgs {
    /// The failed run's id, from list_flow_runs.
    pub run_id: String,
    /// Flow id or name. Needed unless this server has listed the run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flow: Option<String>,
    /// Only after an outcome of "unknown", and only if the user accepts that the flow may run
    /// twice: the attempt number of that answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after_attempt: Option<u32>,
    /// Environment id or name, from list_environments. Default: the user's default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub environment: Option<String>,
}

/// The result of `resubmit_flow_run`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Resubmitted {
    /// The new run if it was seen, then the old one.
    pub runs: Vec<Run>,
    pub resubmission: Resubmission,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Resubmission {
    pub run_id: String,
    /// Counts from 1; 0 when the run was resubmitted elsewhere.
    pub attempt: u32,
    pub outcome: Outcome,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub new_run_id: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Outcome {
    /// The new run was seen.
    Started,
    /// The service took the request, but the new run has not been seen.
    Accepted,
    /// Already resubmitted; nothing was sent.
    Duplicate,
    /// No clear answer: the run may or may not have started.
    Unknown,
}

/// The result of `list_environments`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct EnvironmentList {
    pub environments: Vec<Environment>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_cursor: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct ListEnvironmentsArgs {
    /// nextCursor of the previous page.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cursor: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Environment {
    pub id: String,
    pub name: String,
    pub is_default: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct SetFlowStateArgs {
    /// Flow id, or its name in any letter case.
    pub flow: String,
    /// True switches the flow on, false off.
    pub on: bool,
    /// Environment id or name, from list_environments. Default: the user's default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub environment: Option<String>,
}

/// The result of `set_flow_state`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FlowChanged {
    pub flow: Flow,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Flow {
    pub id: String,
    pub name: String,
    /// `Started`, `Stopped`, `Suspended` or whatever else the service said.
    pub state: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub suspension_reason: Option<String>,
}
