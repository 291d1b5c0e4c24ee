//! Flow runs: listing, diagnosing, resubmitting and cancelling them.

use mcp_app_tool::tool;
use serde::{Deserialize, Serialize};

use crate::answer::Omission;
use crate::changes::{Changes, NotCompared};
pub use crate::flows::{Environment, EnvironmentList, Flow, FlowChanged, ListEnvironmentsArgs, SetFlowStateArgs};
pub use crate::run_data::{FailedChild, StepData, Trigger, Withheld};
use crate::source::Source;
pub use crate::status::{Phase, Status};
pub use crate::steps::Step;
use crate::steps::{Repeat, Waiting};
use crate::{Timestamp, is_default};

tool!(ListFlowRuns = "list_flow_runs", Reads, ListRunsArgs => RunList);
tool!(GetFlowRun = "get_flow_run", Reads, GetRunArgs => RunDetail);
tool!(ResubmitFlowRun = "resubmit_flow_run", Destroys, ResubmitArgs => Resubmitted);

/// As `environment`: every environment that the caller has.
pub const ALL_ENVIRONMENTS: &str = "all";

/// Whether an `environment` argument is [`ALL_ENVIRONMENTS`], in any letter case.
pub fn means_all_environments(given: Option<&str>) -> bool {
    given.is_some_and(|given| given.trim().eq_ignore_ascii_case(ALL_ENVIRONMENTS))
}

/// The code of a run or container that failed only because a step inside it did.
pub const GENERIC_FAILURE: &str = "ActionFailed";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Run {
    pub id: String,
    #[serde(default)]
    pub source: Source,
    pub environment: String,
    /// The flow's display name.
    pub flow: String,
    pub flow_id: String,
    /// A short name of the run's business item, from its trigger's data.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subject: Option<String>,
    /// With `search`: a stored field that matched, if the subject does not show the match.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub matched: Option<Field>,
    pub status: Status,
    #[cfg_attr(feature = "schemars", schemars(with = "String"))]
    pub started: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schemars", schemars(with = "Option<String>"))]
    pub ended: Option<Timestamp>,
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
    /// This run failed and its flow is off or suspended, so it cannot be resubmitted for now.
    #[serde(default, skip_serializing_if = "is_default")]
    pub flow_off: bool,
    /// Its flow has been deleted.
    #[serde(default, skip_serializing_if = "is_default")]
    pub flow_deleted: bool,
    /// The service no longer has this run, so it cannot be resubmitted.
    #[serde(default, skip_serializing_if = "is_default")]
    pub forgotten: bool,
    /// One of the caller's active plans has yet to send this run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub in_plan: Option<InPlan>,
    /// Whose turn it is, if the run itself was assigned.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub assignee: Option<String>,
    /// Somebody has dealt with this failure in another way, so it is never resubmitted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub handled: Option<Handled>,
    /// The id of a later run of the flow that was about the same item, and succeeded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub superseded_by: Option<String>,
    /// The id of a later success with an equal subject. Nothing tells whether it was the same item.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub maybe_superseded_by: Option<String>,
    /// The id of a later run that got the same message and has not succeeded. It stands for this one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub redelivered_as: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Handled {
    pub by: String,
    #[cfg_attr(feature = "schemars", schemars(with = "String"))]
    pub at: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

/// A short value from a trigger's data.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Field {
    pub name: String,
    pub value: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct InPlan {
    pub plan_id: String,
    /// The plan holds it back, since its group's trial run did not succeed.
    pub held: bool,
}

impl Run {
    pub fn phase(&self) -> Phase {
        self.status.phase()
    }

    /// Whether the run failed, the service still has it, and nothing says that it has been tried again or handled.
    pub fn can_run_again(&self) -> bool {
        let is_untried = !self.recovered && self.resubmitted_as.is_none() && self.resubmission.is_none();
        self.phase() == Phase::Failed
            && is_untried
            && !self.forgotten
            && self.handled.is_none()
            && !self.source.only_records()
    }

    /// Whether `get_flow_run` may know more than [`Run::error`] says.
    pub fn needs_diagnosis(&self) -> bool {
        let is_vague = self.error.as_ref().is_none_or(|error| error.starts_with(GENERIC_FAILURE));
        self.phase() == Phase::Failed && is_vague && !self.forgotten
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct ListRunsArgs {
    /// Words from the run's trigger data, such as an invoice number or a customer. All must match, whole or by their
    /// beginning. At most 200 characters. Without since, the whole history is searched.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub search: Option<String>,
    /// Flow id, portal link, name or part of its name. Default: all flows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flow: Option<String>,
    /// Only this team's flows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub team: Option<String>,
    /// Failed (also timed out), Succeeded, Running (also waiting) or Cancelled.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<Status>,
    /// Earliest start, such as 2026-03-01T08:00:00Z, yesterday, or how long ago: 90m, 24h, 7d.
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
    /// Environment id or name, from list_environments. Default: all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub environment: Option<String>,
}

/// The result of `list_flow_runs`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct RunList {
    /// Newest first. With `search`, exact matches come before the others.
    pub runs: Vec<Run>,
    /// Those that the caller's flows belong to.
    #[serde(default, skip_serializing_if = "is_default")]
    pub teams: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_cursor: Option<String>,
    /// When the oldest data behind this answer was read.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schemars", schemars(with = "Option<String>"))]
    pub as_of: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub coverage: Option<Coverage>,
    /// With `search`: the searched flows whose trigger carries only an id, so that nothing else finds their runs.
    #[serde(default, skip_serializing_if = "is_default")]
    pub id_only_flows: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub incomplete: Vec<Omission>,
}

/// How much of the history stands behind a list.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Coverage {
    /// Since when the history of all these flows is whole.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schemars", schemars(with = "Option<String>"))]
    pub from: Option<Timestamp>,
    /// How many stored runs the period holds, of any status.
    pub runs: u32,
    /// How many of them have had their trigger's fields read.
    pub searched: u32,
}

/// What all tools name a run by.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RunArgs {
    pub run_id: String,
    pub flow: Option<String>,
    pub environment: Option<String>,
}

impl RunArgs {
    /// Names the run in a way that every replica understands.
    pub fn of(run: &Run) -> Self {
        Self { run_id: run.id.clone(), flow: Some(run.flow_id.clone()), environment: Some(run.environment.clone()) }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct GetRunArgs {
    /// The run's id, from list_flow_runs, or its portal link.
    pub run_id: String,
    /// Flow id or name. Needed unless this server has listed the run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flow: Option<String>,
    /// Environment id or name, from list_environments. Default: all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub environment: Option<String>,
    /// A step's name, to see its inputs and outputs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub step: Option<String>,
    /// For a step in a loop: a number from 0, or as in cause.iteration. Default: the failed one, else the first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub iteration: Option<String>,
    /// True lists all steps and changes, however long the answer gets.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub full: Option<bool>,
}

impl GetRunArgs {
    /// Names the run in a way that every replica understands.
    pub fn of(run: &Run) -> Self {
        RunArgs::of(run).into()
    }
}

impl From<RunArgs> for GetRunArgs {
    fn from(RunArgs { run_id, flow, environment }: RunArgs) -> Self {
        Self { run_id, flow, environment, ..Self::default() }
    }
}

/// The result of `get_flow_run`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct RunDetail {
    pub run: Run,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
    /// Of a failure: how its flow differs from that of the last earlier success. Absent if it does not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changes: Option<Changes>,
    /// The id of that success, if it had the same version.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unchanged_since: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub not_compared: Option<NotCompared>,
    /// Of a run that is under way.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waiting: Option<Waiting>,
    /// In order, with those that were skipped.
    pub steps: Vec<Step>,
    /// The failed step, if the run can be resubmitted from there on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from_step: Option<String>,
    /// Of a run that has ended: every step with side effects that a resubmission does again. Absent if that is not known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repeats: Option<Vec<Repeat>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trigger: Option<Trigger>,
    /// Of the step that was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub step_data: Option<StepData>,
    /// `cause` is that of this child, and so names a step of another flow.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failed_child: Option<FailedChild>,
    /// The runs of child flows that this run started, oldest first.
    #[serde(default, skip_serializing_if = "is_default")]
    pub children: Vec<Run>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent: Option<Run>,
    /// The service no longer has the run, so this is what the history holds.
    #[serde(default, skip_serializing_if = "is_default")]
    pub forgotten: bool,
    /// Who resubmitted this run through Flowdesk, and when.
    #[serde(default, skip_serializing_if = "is_default")]
    pub history: Vec<Event>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub incomplete: Vec<Omission>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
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
    /// The evidence is thin, so the step or the advice may be wrong.
    #[serde(default, skip_serializing_if = "is_default")]
    pub uncertain: bool,
}

/// What is likely to mend a failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub enum Advice {
    Retry,
    /// A quota has to be refilled first.
    WaitThenRetry,
    FixFlow,
    FixConnection,
    /// Nothing: only a late answer or the settling of a message failed, so a resubmission repeats the work.
    WorkDone,
    /// The cause is in the runs of a child flow.
    CheckChildFlow,
    Unknown,
}

impl Advice {
    /// Every advice but `Retry`.
    pub const NOT_RETRY: [Self; 6] =
        [Self::WaitThenRetry, Self::FixFlow, Self::FixConnection, Self::WorkDone, Self::CheckChildFlow, Self::Unknown];
}

/// Who did what, and when.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Event {
    /// For a run, an [`Outcome`] or `refused`. For a plan: `planned`, `started`, `stopped`,
    /// `released`, `leftOut`, `discarded` or `done`.
    pub what: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
    #[cfg_attr(feature = "schemars", schemars(with = "String"))]
    pub at: Timestamp,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct ResubmitArgs {
    /// The failed run's id, from list_flow_runs, or its portal link.
    pub run_id: String,
    /// Flow id or name. Needed unless this server has listed the run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flow: Option<String>,
    /// Only after an outcome of "unknown", and only if the user accepts that the flow may run
    /// twice: the attempt number of that answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after_attempt: Option<u32>,
    /// Only after a refusal that asks for it, and only if the user has made sure that the work is still to be done.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checked: Option<bool>,
    /// A step that has canResubmit in get_flow_run. The steps before it are not repeated.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from_step: Option<String>,
    /// True repeats a run that succeeded. Only after the user has been told which steps repeat.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub again: Option<bool>,
    /// Environment id or name, from list_environments. Default: all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub environment: Option<String>,
}

/// The result of `resubmit_flow_run` and `run_flow`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Resubmitted {
    /// The new run if it was seen, then the old one if there is one.
    pub runs: Vec<Run>,
    pub resubmission: Resubmission,
    /// The workflow's version that the new run names.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// The one that the old run names.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub original_version: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Resubmission {
    /// Empty for a start that repeats no run.
    pub run_id: String,
    /// Counts from 1; 0 when the run was resubmitted elsewhere.
    pub attempt: u32,
    pub outcome: Outcome,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub new_run_id: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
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
