//! Resubmitting many runs by a plan.

use mcp_app_tool::tool;
use serde::{Deserialize, Serialize};

use crate::answer::Omission;
use crate::problem::Code;
use crate::runs::{Advice, Cause, Event, Status};
use crate::source::Source;
pub use crate::steps::Repeat;
use crate::{Timestamp, is_default};

tool!(PlanResubmission = "plan_resubmission", Reads, PlanArgs => PlanReport);
tool!(StartResubmission = "start_resubmission", Destroys, StartPlanArgs => PlanReport);
tool!(StopResubmission = "stop_resubmission", Writes, StopPlanArgs => PlanReport);
tool!(ReleaseResubmission = "release_resubmission", Destroys, ReleaseArgs => PlanReport);
tool!(ResubmissionStatus = "resubmission_status", Reads, PlanStatusArgs => PlanReport);

pub const MAX_PLAN_RUNS: usize = 10_000;

// A misspelt filter would widen the plan, so unknown arguments are refused.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[serde(deny_unknown_fields)]
pub struct PlanArgs {
    /// Only this flow: its id, or its name in any letter case.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flow: Option<String>,
    /// Only this team's flows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub team: Option<String>,
    /// Only failures that are assigned to this person, or to "me".
    #[serde(skip_serializing_if = "Option::is_none")]
    pub assignee: Option<String>,
    /// Only runs that failed from this time on, such as 2026-03-01T08:00:00Z, yesterday, or how long ago: 7d. Default: any time with cause, runIds or search, and otherwise 24 hours ago.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub since: Option<String>,
    /// Only runs that started before this time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub until: Option<String>,
    /// Only failures with this cause: an id from flow_health.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
    /// Only these runs: ids or portal links.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run_ids: Option<Vec<String>>,
    /// Only runs that list_flow_runs finds with these words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub search: Option<String>,
    /// Only failures with one of these pieces of advice. ["retry"] takes what a retry can mend.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub advice: Option<Vec<Advice>>,
    /// Not these runs: ids or portal links.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exclude: Option<Vec<String>>,
    /// True also takes failures whose item a later run has had. Those in runIds are always taken.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub include_superseded: Option<bool>,
    /// True repeats whole runs, also those that Logic Apps Standard could resubmit from their failed step.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from_start: Option<bool>,
    /// The id of an earlier plan, such as an expired one, to make afresh. With exclude, the new plan has no run that
    /// the earlier one lacks. It goes with no other filter but since, includeSuperseded and fromStart.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from_plan: Option<String>,
    /// Environment id or name, from list_environments. Default: all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub environment: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct StartPlanArgs {
    /// The id from plan_resubmission.
    pub plan_id: String,
    /// The plan's count, as shown to the user.
    pub expected_count: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct StopPlanArgs {
    /// The id from plan_resubmission.
    pub plan_id: String,
    /// True gives the plan up for good; what it has not sent is free again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub discard: Option<bool>,
    /// With discard: gives up only this one of the plan's heldGroups, and the plan goes on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct ReleaseArgs {
    /// The id from plan_resubmission.
    pub plan_id: String,
    /// The id of one of the plan's heldGroups. Default: all of them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct PlanStatusArgs {
    /// The id from plan_resubmission.
    pub plan_id: String,
    /// nextCursor of the previous page of outcomes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cursor: Option<String>,
    /// Only the outcomes of runs that list_flow_runs finds with these words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub search: Option<String>,
    /// True lists all held groups, however long the answer gets.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub full: Option<bool>,
}

/// The result of every tool that makes, changes or shows a plan.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct PlanReport {
    pub plan: Plan,
    /// What was asked for. A plan of the first release has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scope: Option<PlanScope>,
    /// The flows with the most runs in the plan.
    pub flows: Vec<PlannedFlow>,
    /// The most frequent causes of the plan's runs.
    #[serde(default, skip_serializing_if = "is_default")]
    pub causes: Vec<PlannedCause>,
    /// Why failed runs were left out.
    #[serde(default, skip_serializing_if = "is_default")]
    pub skipped_reasons: Vec<Skipped>,
    /// The open failures from before `since`, which the plan leaves.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub older: Option<Older>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub held_groups: Vec<HeldGroup>,
    /// Other active plans that have yet to send some of these runs. No run is sent by both.
    #[serde(default, skip_serializing_if = "is_default")]
    pub overlaps: Vec<Overlap>,
    /// One page, oldest run first.
    pub outcomes: Vec<RunOutcome>,
    pub history: Vec<Event>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_cursor: Option<String>,
    /// Flows whose runs are not in the plan because they could not be read.
    #[serde(default, skip_serializing_if = "is_default")]
    pub incomplete: Vec<Omission>,
}

/// `pending`, `held`, `accepted`, `refused` and `unknown` add up to `count`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Plan {
    pub id: String,
    /// Names its main flows, in no particular language.
    #[serde(default)]
    pub name: String,
    /// Of a plan with runs of several, Logic Apps.
    #[serde(default)]
    pub source: Source,
    /// An id, or `all`.
    #[serde(default)]
    pub environment: String,
    #[serde(default)]
    #[cfg_attr(feature = "schemars", schemars(with = "String"))]
    pub created_at: Timestamp,
    pub state: PlanState,
    /// It cancels its runs. `succeeded` then counts those that have ended as cancelled.
    #[serde(default, skip_serializing_if = "is_default")]
    pub cancels: bool,
    /// Why such a plan's flow could not be switched off.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub not_switched_off: Option<Code>,
    pub count: u32,
    pub flow_count: u32,
    pub skipped: u32,
    pub pending: u32,
    pub held: u32,
    pub accepted: u32,
    pub refused: u32,
    /// Refused runs that a person has given up, or whose work was done in another way.
    #[serde(default, skip_serializing_if = "is_default")]
    pub left_out: u32,
    pub unknown: u32,
    /// Accepted runs whose new run succeeded.
    pub succeeded: u32,
    /// Accepted runs whose new run ended otherwise.
    pub failed: u32,
    /// Until when a plan that has not started can be started.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schemars", schemars(with = "Option<String>"))]
    pub expires_at: Option<Timestamp>,
    /// It was not started in time; `fromPlan` makes it afresh.
    #[serde(default, skip_serializing_if = "is_default")]
    pub expired: bool,
    /// Why a running plan is not sending at the moment.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waiting: Option<String>,
    /// `waiting`, for programs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waiting_code: Option<Code>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub enum PlanState {
    Planned,
    Running,
    Stopped,
    Done,
    /// Given up. What it counts as `pending` or `held` is never sent by it.
    Discarded,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct FlowCount {
    pub id: String,
    pub name: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub environment: String,
    pub count: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Older {
    pub count: u32,
    /// As a plan's `since`, it takes them in.
    #[cfg_attr(feature = "schemars", schemars(with = "String"))]
    pub since: Timestamp,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct PlanScope {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub environment_name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schemars", schemars(with = "Option<String>"))]
    pub since: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schemars", schemars(with = "Option<String>"))]
    pub until: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub search: Option<String>,
}

/// A flow of a plan, and what running its failures again would do.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct PlannedFlow {
    pub id: String,
    pub name: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub source: Source,
    /// Where the plan spans environments.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub environment_name: Option<String>,
    pub count: u32,
    /// The steps with side effects that had succeeded and will happen again, most frequent first.
    #[serde(default)]
    pub repeats: Vec<Repeat>,
    /// How many of its runs are resubmitted from their failed step. `repeats` lacks their earlier steps.
    #[serde(default, skip_serializing_if = "is_default")]
    pub from_step: u32,
    /// How many more such steps there are.
    #[serde(default, skip_serializing_if = "is_default")]
    pub more_repeats: u32,
    /// Runs whose steps have not been read, so that `repeats` lacks theirs.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unexamined: u32,
    /// Whether the flow was saved after the first of these runs started. There is none if that is not known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub edited_since: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schemars", schemars(with = "Option<String>"))]
    pub last_modified: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct PlannedCause {
    pub action: String,
    pub code: String,
    pub message: String,
    pub advice: Advice,
    pub count: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Skipped {
    pub reason: SkipReason,
    pub count: u32,
    /// The few flows with the most such runs.
    #[serde(default, skip_serializing_if = "is_default")]
    pub flows: Vec<FlowCount>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Overlap {
    pub plan_id: String,
    pub name: String,
    pub count: u32,
    /// How many of them that plan holds back.
    pub held: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub enum SkipReason {
    /// A run of the same chain has succeeded.
    Recovered,
    /// A newer run of the same chain exists, or a request for one was accepted.
    AlreadyResubmitted,
    /// The run, or one of its chain, has not ended.
    StillRunning,
    /// An earlier resubmission had no clear answer.
    OutcomeUnknown,
    FlowOff,
    /// Its source cannot resubmit.
    OnlyRecorded,
    NotFailed,
    NotFound,
    /// Somebody has marked it as handled.
    Handled,
    /// A later run about the same item has succeeded.
    Superseded,
    /// Its resubmission was cancelled.
    Cancelled,
    /// Another run got the same message, and stands for this one.
    Redelivered,
    /// The run that called it failed with it, and repeats it when it is resubmitted.
    Child,
    /// Its advice is not among those asked for.
    OtherAdvice,
    /// It is in `exclude`.
    Excluded,
}

/// Runs of one flow and cause that wait for a person: their trial run did not succeed, or their work may be done.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct HeldGroup {
    pub id: String,
    pub flow: String,
    pub cause: String,
    pub count: u32,
    /// Why their work may be done already. Without it, they wait because of their trial run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub doubt: Option<Code>,
    /// True if the trial run failed; false if it had not ended in time, or there was none.
    pub trial_failed: bool,
    /// The trial's request got no clear answer, and its run has not been seen.
    #[serde(default, skip_serializing_if = "is_default")]
    pub trial_unclear: bool,
    /// Why the trial run failed, which need not be why the first runs did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trial_cause: Option<Cause>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct RunOutcome {
    pub run_id: String,
    pub flow: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subject: Option<String>,
    /// These two as in a list of runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub superseded_by: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub maybe_superseded_by: Option<String>,
    #[cfg_attr(feature = "schemars", schemars(with = "String"))]
    pub started: Timestamp,
    pub outcome: ItemState,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub new_run_id: Option<String>,
    /// The new run's status, once it has ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result: Option<Status>,
    /// Why the run was refused, or its outcome is unknown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    /// `detail`, for programs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<Code>,
    /// When it was sent or refused.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schemars", schemars(with = "Option<String>"))]
    pub at: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub enum ItemState {
    Pending,
    Held,
    Accepted,
    Refused,
    Unknown,
}
