//! The health of all flows: what is open, and how a period went.

use mcp_app_tool::tool;
use serde::{Deserialize, Serialize};

use crate::answer::Omission;
use crate::changes::AfterChange;
use crate::findings::{Finding, FindingKind};
use crate::plans::{Plan, Skipped};
use crate::report::Report;
use crate::runs::Advice;
use crate::source::Source;
use crate::status::FlowState;
use crate::{Timestamp, is_default};

tool!(GetHealth = "flow_health", Reads, HealthArgs => Health);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct HealthArgs {
    /// Start of the period, such as 2026-03-01T08:00:00Z, yesterday, or how long ago: 90m, 24h, 7d. Without
    /// it, causes cover all open failures of any age, and runs are counted for 24 hours.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub since: Option<String>,
    /// End of the period. Default: now.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub until: Option<String>,
    /// Flow id, portal link, name or part of its name. Default: all flows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flow: Option<String>,
    /// Only this team's flows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub team: Option<String>,
    /// Only the failures that are assigned to this person, or to "me".
    #[serde(skip_serializing_if = "Option::is_none")]
    pub assignee: Option<String>,
    /// nextCursor of the previous page of flows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cursor: Option<String>,
    /// True lists all causes, findings and mutings, however long the answer gets.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub full: Option<bool>,
    /// Environment id or name, from list_environments. Default: all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub environment: Option<String>,
}

/// The result of `flow_health`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Health {
    /// An id, or `all`.
    pub environment: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub environment_name: Option<String>,
    #[cfg_attr(feature = "schemars", schemars(with = "String"))]
    pub since: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schemars", schemars(with = "Option<String>"))]
    pub until: Option<Timestamp>,
    /// When the oldest data behind this answer was read.
    #[cfg_attr(feature = "schemars", schemars(with = "String"))]
    pub as_of: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub coverage: Option<HealthCoverage>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub team: Option<String>,
    /// Those that the caller's flows belong to, whatever `team` is.
    #[serde(default, skip_serializing_if = "is_default")]
    pub teams: Vec<String>,
    /// Only this person's failures count as open, and there are no findings.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub assignee: Option<String>,
    /// For a period with an end, or of a week or more.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub report: Option<Report>,
    pub totals: Totals,
    /// When the oldest open failure ended. A plan with this as `since` sees them all.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schemars", schemars(with = "Option<String>"))]
    pub open_since: Option<Timestamp>,
    /// No period was given, so `causes` and what can be resubmitted are about all open failures.
    #[serde(default, skip_serializing_if = "is_default")]
    pub backlog: bool,
    /// Where the answer is about all environments: those with the most open failures.
    #[serde(default, skip_serializing_if = "is_default")]
    pub environments: Vec<EnvironmentHealth>,
    pub timeline: Timeline,
    /// Worst first. A flow that could not be read is under `incomplete` instead.
    pub flows: Vec<FlowHealth>,
    /// The open failures, or a given period's unrecovered ones, by cause and most frequent first.
    pub causes: Vec<CauseGroup>,
    /// Trouble that no failed run shows, as it is now. Open ones come first, and the most urgent of them.
    #[serde(default)]
    pub findings: Vec<Finding>,
    /// Every muting in force or to come, also if its trouble is over. The first to end comes first.
    #[serde(default, skip_serializing_if = "is_default")]
    pub mutings: Vec<Muting>,
    /// Why some failures would be left out of a plan.
    #[serde(default, skip_serializing_if = "is_default")]
    pub left_out: Vec<Skipped>,
    /// The caller's plans that are running, or are stopped with runs left. Newest first.
    pub active_plans: Vec<Plan>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_cursor: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub incomplete: Vec<Omission>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct HealthCoverage {
    /// Since when the history of all these flows is whole. Before that, runs may be missing from the counts.
    #[cfg_attr(feature = "schemars", schemars(with = "String"))]
    pub from: Timestamp,
}

/// A run and its resubmissions count once in `open`, `failed` and `unrecovered`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Totals {
    /// The failures of any age that are not recovered, handled or superseded, and that the service still has.
    #[serde(default)]
    pub open: u32,
    /// How many of the open ones are assigned to the caller.
    #[serde(default, skip_serializing_if = "is_default")]
    pub mine: u32,
    /// The runs that are under way.
    #[serde(default)]
    pub running: u32,
    pub flows: u32,
    /// This and the next three are of the period.
    pub runs: u32,
    pub failed: u32,
    pub unrecovered: u32,
    /// Failures that somebody has marked as handled. They are not among the unrecovered ones.
    #[serde(default)]
    pub handled: u32,
    /// How many of the failures behind `causes` a plan would send.
    #[serde(default)]
    pub resubmittable: u32,
    /// How many of those have the advice `retry`.
    #[serde(default)]
    pub retryable: u32,
    /// How many of the resubmittable ones an active plan has yet to send.
    #[serde(default, skip_serializing_if = "is_default")]
    pub in_plans: u32,
    /// The same for the retryable ones.
    #[serde(default, skip_serializing_if = "is_default")]
    pub retryable_in_plans: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct EnvironmentHealth {
    pub id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    pub source: Source,
    /// As in [`Totals`].
    #[serde(default)]
    pub open: u32,
    pub resubmittable: u32,
    pub retryable: u32,
}

/// The runs in each slice of time, oldest first: failed ones by their end, the others by their start.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Timeline {
    /// Where the last slice ends.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schemars", schemars(with = "Option<String>"))]
    pub until: Option<Timestamp>,
    pub succeeded: Vec<u32>,
    pub failed: Vec<u32>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct FlowHealth {
    pub id: String,
    pub name: String,
    /// The environment's id, where the answer is about all of them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub environment: Option<String>,
    pub state: FlowState,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub suspension_reason: Option<String>,
    /// `set_flow_state` does not work for it, as for a Standard workflow of Logic Apps.
    #[serde(default, skip_serializing_if = "is_default")]
    pub cannot_switch: bool,
    /// It keeps no run history, so having no failures says nothing.
    #[serde(default, skip_serializing_if = "is_default")]
    pub stateless: bool,
    /// The counts are as in [`Totals`].
    #[serde(default)]
    pub open: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub running: u32,
    pub runs: u32,
    pub failed: u32,
    pub unrecovered: u32,
    #[serde(default)]
    pub resubmittable: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schemars", schemars(with = "Option<String>"))]
    pub last_success: Option<Timestamp>,
    /// Why the trigger's latest check failed. Such a failure makes no run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trigger_error: Option<String>,
    /// One character a slice: `.` no runs, `o` no failures, `m` some failed, `x` all failed.
    pub timeline: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct CauseGroup {
    /// For `plan_resubmission`.
    pub id: String,
    #[serde(default)]
    pub source: Source,
    pub action: String,
    pub code: String,
    /// The message of one of the failures.
    pub message: String,
    pub advice: Advice,
    /// The evidence is thin, so the step or the advice may be wrong.
    #[serde(default, skip_serializing_if = "is_default")]
    pub uncertain: bool,
    pub count: u32,
    /// How many of them a plan would send.
    #[serde(default)]
    pub resubmittable: u32,
    /// How many of those an active plan has yet to send.
    #[serde(default, skip_serializing_if = "is_default")]
    pub in_plans: u32,
    /// How many flows it hit.
    pub flows: u32,
    /// The first few of those flows, with the most failures first.
    #[serde(default, skip_serializing_if = "is_default")]
    pub flow_names: Vec<String>,
    /// When the first and the last of these failures ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schemars", schemars(with = "Option<String>"))]
    pub first_seen: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schemars", schemars(with = "Option<String>"))]
    pub last_seen: Option<Timestamp>,
    #[serde(default)]
    pub trend: Trend,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after_change: Option<AfterChange>,
    /// Until then it raises no alert, in any of its flows.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schemars", schemars(with = "Option<String>"))]
    pub muted_until: Option<Timestamp>,
    /// Whose turn it is. Several names have commas between them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub assignee: Option<String>,
    /// How many of the failures are assigned.
    #[serde(default, skip_serializing_if = "is_default")]
    pub assigned: u32,
}

/// How a cause stands to the time before the period.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub enum Trend {
    /// Its flows have no earlier failure with it.
    New,
    #[default]
    Ongoing,
    /// It is back after a day or more in which runs succeeded.
    Regressed,
}

/// A cause, a finding or whole flows, muted for a time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Muting {
    /// For `mark_failures`.
    pub decision: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub finding: Option<FindingKind>,
    /// Names its flows, in no particular language.
    pub flows: String,
    /// Of a maintenance window, which has neither a cause nor a finding. It may be yet to come.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schemars", schemars(with = "Option<String>"))]
    pub from: Option<Timestamp>,
    #[cfg_attr(feature = "schemars", schemars(with = "String"))]
    pub until: Timestamp,
    pub by: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}
