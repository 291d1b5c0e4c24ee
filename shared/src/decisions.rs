//! What people have decided about failures, and the list of who did what.

use mcp_app_tool::tool;
use serde::{Deserialize, Serialize};

use crate::answer::Omission;
use crate::findings::FindingKind;
use crate::problem::Code;
use crate::runs::Outcome;
use crate::{Timestamp, is_default};

tool!(MarkFailures = "mark_failures", Writes, MarkArgs => Marked);
tool!(ListActivity = "list_activity", Reads, ActivityArgs => ActivityList);

pub const MAX_NOTE_CHARS: usize = 500;
pub const MAX_ASSIGNEE_CHARS: usize = 100;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct MarkArgs {
    /// handled: dealt with in another way, so never resubmitted. muted: no alerts until a time. assigned: somebody's turn. open: undoes these.
    pub mark: Mark,
    /// Failed runs: ids or portal links. Give one of runIds, cause, finding and decision, or none to mute a whole flow, team or environment.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run_ids: Option<Vec<String>>,
    /// A cause's id from flow_health.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
    /// A finding's id from flow_health.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub finding: Option<String>,
    /// With open: the decision in an earlier answer, to undo exactly that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decision: Option<String>,
    /// With assigned: a person's name, "me", or "nobody". With handled and cause: only that person's runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub assignee: Option<String>,
    /// Why, or what was done. At most 500 characters.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// The start of a later muting of whole flows. Default: now.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    /// The end of a muting; it selects no runs. With muted: a time such as 2026-03-01T08:00:00Z, or a length: 4h, 7d.
    /// With open and cause or decision: its mutedUntil, to end only the muting and open no run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub until: Option<String>,
    /// With cause: only runs that failed from this time on. Default: all its open failures.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub since: Option<String>,
    /// With cause: only runs that started before this time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<String>,
    /// Only in this flow: its id, or its name in any letter case.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flow: Option<String>,
    /// Only in this team's flows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub team: Option<String>,
    /// Environment id or name, from list_environments. Default: all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub environment: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub enum Mark {
    Handled,
    Muted,
    Assigned,
    #[default]
    Open,
}

/// The result of `mark_failures`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Marked {
    /// How many runs have changed; a finding, a muting, or a cause's assignment counts as one.
    pub marked: u32,
    pub mark: Mark,
    /// With `open`: only mutings have ended.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unmuted: bool,
    /// For undoing it. There is none after `open`, or if nothing has changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decision: Option<String>,
    /// After `open`: the end of an earlier muting that holds again.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schemars", schemars(with = "Option<String>"))]
    pub muted_until: Option<Timestamp>,
    /// The start of a maintenance window.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schemars", schemars(with = "Option<String>"))]
    pub muted_from: Option<Timestamp>,
    /// How many flows it holds for.
    #[serde(default, skip_serializing_if = "is_default")]
    pub flows: u32,
    /// Only assignments have changed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub reassigned: bool,
    /// Whose turn it is now.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub assignee: Option<String>,
    /// An id, or `all`.
    pub environment: String,
    /// With a cause: failures that may have it too, and were not marked.
    #[serde(default, skip_serializing_if = "is_default")]
    pub incomplete: Vec<Omission>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct ActivityArgs {
    /// Earliest time, such as 2026-03-01T08:00:00Z, yesterday, or how long ago: 24h, 7d. Default: all that is kept.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub since: Option<String>,
    /// Only what was done before this time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub until: Option<String>,
    /// Flow id, portal link, name or part of its name. Default: all flows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flow: Option<String>,
    /// Words from a run's trigger data, a note, a person's name or what was done. All must match.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub search: Option<String>,
    /// nextCursor of the previous page, with the other arguments unchanged.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cursor: Option<String>,
    /// Environment id or name, from list_environments. Default: all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub environment: Option<String>,
}

/// The result of `list_activity`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct ActivityList {
    /// Newest first. A search's page can be empty though there is a next one.
    pub activity: Vec<Activity>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_cursor: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub incomplete: Vec<Omission>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Activity {
    #[cfg_attr(feature = "schemars", schemars(with = "String"))]
    pub at: Timestamp,
    /// A person's name, or `Flowdesk`.
    pub by: String,
    pub what: ActivityKind,
    pub environment: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flow: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flow_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subject: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// The finding that was marked or alerted. Without one, it was failures.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub finding: Option<FindingKind>,
    /// The start of a maintenance window.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schemars", schemars(with = "Option<String>"))]
    pub from: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub assignee: Option<String>,
    /// The end of a muting.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schemars", schemars(with = "Option<String>"))]
    pub until: Option<Timestamp>,
    /// Of a resubmission.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<Outcome>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan_id: Option<String>,
    /// Of a plan: how many runs it has, or the group that was released or left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<u32>,
    /// The cause that was muted or marked, or that of a plan's group.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
    /// Of a run that is still marked through its cause: what `mark_failures` takes to open all those runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decision: Option<String>,
    /// Why a resubmission was not accepted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<Code>,
}

// A schema lists none of these, so that a client that has cached it accepts those of a later release.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema), schemars(with = "String"))]
#[serde(rename_all = "camelCase")]
pub enum ActivityKind {
    Resubmitted,
    /// The note names the step.
    ResubmittedFromStep,
    /// A run that had succeeded was resubmitted.
    Repeated,
    /// The note names the fields.
    Corrected,
    /// By `run_flow`, with no earlier run.
    Started,
    /// The service turned a resubmission down.
    Refused,
    /// The service asked for a pause, which the plan waits out.
    Postponed,
    Cancelled,
    SwitchedOn,
    SwitchedOff,
    /// The service took the request, but the flow stayed as it was.
    NotSwitched,
    /// The service took the request, but has not said whether the flow is still suspended.
    MaybeSwitched,
    /// The note says what was set.
    Configured,
    Handled,
    Muted,
    Unmuted,
    /// All of a flow's alerts were muted for a window.
    Maintenance,
    Assigned,
    Unassigned,
    /// By `flowdesk erase`. The entry names no run.
    Erased,
    Reopened,
    PlanStarted,
    /// A plan was started that cancels a flow's running runs.
    EmergencyStop,
    PlanStopped,
    PlanReleased,
    /// One held group was given up.
    PlanLeftOut,
    PlanDiscarded,
    PlanDone,
    IncidentOpened,
    IncidentResolved,
    #[default]
    #[serde(other)]
    Other,
}

impl ActivityKind {
    /// In English and German. The widget shows these, and the server searches them.
    pub fn names(self) -> &'static [&'static str; 2] {
        match self {
            Self::Resubmitted => &["Resubmitted", "Neu gestartet"],
            Self::ResubmittedFromStep => &["Resubmitted from a step", "Ab einem Schritt neu gestartet"],
            Self::Repeated => &["Repeated after success", "Nach Erfolg wiederholt"],
            Self::Corrected => &["Corrected and sent", "Korrigiert gesendet"],
            Self::Started => &["Started by hand", "Von Hand gestartet"],
            Self::EmergencyStop => &["Emergency stop", "Notstopp"],
            Self::Refused => &["Resubmission refused", "Neustart abgelehnt"],
            Self::Postponed => &["Resubmission postponed", "Neustart verschoben"],
            Self::Cancelled => &["Cancelled", "Abgebrochen"],
            Self::SwitchedOn => &["Switched on", "Eingeschaltet"],
            Self::SwitchedOff => &["Switched off", "Ausgeschaltet"],
            Self::NotSwitched => &["Switching had no effect", "Umschalten ohne Wirkung"],
            Self::MaybeSwitched => &["Perhaps switched", "Vielleicht umgeschaltet"],
            Self::Configured => &["Configured", "Eingestellt"],
            Self::Handled => &["Handled", "Erledigt"],
            Self::Muted => &["Muted", "Stummgeschaltet"],
            Self::Unmuted => &["Unmuted", "Nicht mehr stumm"],
            Self::Maintenance => &["Maintenance set", "Wartung eingetragen"],
            Self::Assigned => &["Assigned", "Zugewiesen"],
            Self::Unassigned => &["No longer assigned", "Nicht mehr zugewiesen"],
            Self::Erased => &["Data erased", "Daten gelöscht"],
            Self::Reopened => &["Reopened", "Wieder geöffnet"],
            Self::PlanStarted => &["Plan started", "Plan gestartet"],
            Self::PlanStopped => &["Plan stopped", "Plan angehalten"],
            Self::PlanReleased => &["Held runs released", "Im Plan freigegeben"],
            Self::PlanLeftOut => &["Left out", "Weggelassen"],
            Self::PlanDiscarded => &["Plan discarded", "Plan verworfen"],
            Self::PlanDone => &["Plan done", "Plan fertig"],
            Self::IncidentOpened => &["Incident began", "Störung begonnen"],
            Self::IncidentResolved => &["Incident over", "Störung vorbei"],
            Self::Other => &["Other", "Sonstiges"],
        }
    }
}
