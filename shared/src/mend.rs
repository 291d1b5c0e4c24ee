//! Starting a flow with new or corrected data, and cancelling its runs.

use mcp_app_tool::tool;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::answer::Omission;
use crate::is_default;
use crate::plans::Plan;
use crate::runs::{Resubmitted, Run, RunArgs};

tool!(RunFlow = "run_flow", Destroys, RunFlowArgs => Resubmitted);
tool!(CancelFlowRun = "cancel_flow_run", Destroys, CancelArgs => Cancellation);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct RunFlowArgs {
    /// Flow id, or its name in any letter case.
    pub flow: String,
    /// A new random id for each thing that the user asks for. Keep it when you repeat the call: it is sent only once.
    pub request_id: String,
    /// For an HTTP trigger: the JSON to send.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schemars", schemars(with = "Option<Map<String, Value>>"))]
    pub body: Option<Value>,
    /// The id of a failed run, whose own body is sent with patch applied.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub corrects: Option<String>,
    /// With corrects: a JSON merge patch that has only the fields to change. null removes a field.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub patch: Option<Map<String, Value>>,
    /// With corrects: as in resubmit_flow_run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after_attempt: Option<u32>,
    /// With corrects: as in resubmit_flow_run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checked: Option<bool>,
    /// Environment id or name, from list_environments. Default: all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub environment: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct CancelArgs {
    /// The run's id, from list_flow_runs, or its portal link.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run_id: Option<String>,
    /// Flow id or name. Needed with allRunning, and unless this server has listed the run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flow: Option<String>,
    /// In place of runId. Alone, it only counts the flow's running runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub all_running: Option<bool>,
    /// With allRunning: the count that the user has confirmed. Switches the flow off and cancels those runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected_count: Option<u32>,
    /// With expectedCount: true if the user wants all cancelled, though their number keeps changing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub any_count: Option<bool>,
    /// With expectedCount: true leaves the flow switched on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub keep_on: Option<bool>,
    /// Environment id or name, from list_environments. Default: all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub environment: Option<String>,
}

impl From<RunArgs> for CancelArgs {
    fn from(RunArgs { run_id, flow, environment }: RunArgs) -> Self {
        Self { run_id: Some(run_id), flow, environment, ..Self::default() }
    }
}

/// The result of `cancel_flow_run`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Cancellation {
    /// With `runId`: that run.
    pub runs: Vec<Run>,
    /// With `allRunning`: how many there are.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub running: Option<u32>,
    /// With `expectedCount`: the plan that cancels them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan: Option<Plan>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub incomplete: Vec<Omission>,
}
