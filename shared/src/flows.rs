//! Environments and their flows.

use mcp_app_tool::tool;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};

use crate::answer::Omission;
use crate::changes::{Changes, Version};
use crate::source::Source;
use crate::status::{FlowState, Status};
use crate::{Timestamp, is_default};

tool!(ListEnvironments = "list_environments", Reads, ListEnvironmentsArgs => EnvironmentList);
tool!(ListFlows = "list_flows", Reads, ListFlowsArgs => FlowList);
tool!(SetFlowState = "set_flow_state", Writes, SetFlowStateArgs => FlowChanged);
tool!(GetFlow = "get_flow", Reads, GetFlowArgs => FlowPage);
tool!(ConfigureFlow = "configure_flow", Writes, ConfigureFlowArgs => Configured);

/// The result of `list_environments`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct EnvironmentList {
    pub environments: Vec<Environment>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_cursor: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub incomplete: Vec<Omission>,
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
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Environment {
    pub id: String,
    pub name: String,
    pub is_default: bool,
    #[serde(default)]
    pub source: Source,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct SetFlowStateArgs {
    /// Flow id, or its name in any letter case.
    pub flow: String,
    /// True switches the flow on, false off.
    pub on: bool,
    /// Environment id or name, from list_environments. Default: all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub environment: Option<String>,
}

/// The result of `set_flow_state`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct FlowChanged {
    pub flow: Flow,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Flow {
    pub id: String,
    pub name: String,
    /// Its id. A source leaves it empty.
    #[serde(default, skip_serializing_if = "is_default")]
    pub environment: String,
    pub state: FlowState,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub suspension_reason: Option<String>,
    /// `set_flow_state` does not work for it, as for a Standard workflow of Logic Apps.
    #[serde(default, skip_serializing_if = "is_default")]
    pub cannot_switch: bool,
    /// It keeps no run history, so having no failures says nothing.
    #[serde(default, skip_serializing_if = "is_default")]
    pub stateless: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub team: Option<String>,
    /// An Entra object id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner_name: Option<String>,
    /// It runs on a PC.
    #[serde(default, skip_serializing_if = "is_default")]
    pub desktop: bool,
    /// In Dataverse. A solution's flow has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workflow_id: Option<String>,
    /// The host of its Dataverse organisation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub organisation: Option<String>,
    /// When it was last saved, where a list says so.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schemars", schemars(with = "Option<String>"))]
    pub modified: Option<Timestamp>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct ListFlowsArgs {
    /// Only this team's flows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub team: Option<String>,
    /// Only this person's flows, and their connections: a name, a mail address or an Entra id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
    /// Flows a page, 1 to 1000. Default: 25.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<u32>,
    /// nextCursor of the previous page.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cursor: Option<String>,
    /// Environment id or name, from list_environments. Default: all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub environment: Option<String>,
}

/// The result of `list_flows`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct FlowList {
    /// By name.
    pub flows: Vec<Flow>,
    /// With `owner`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub connections: Vec<OwnedConnection>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_cursor: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub incomplete: Vec<Omission>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct GetFlowArgs {
    /// Flow id, portal link, name or part of its name.
    pub flow: String,
    /// Start of the period for counts and durations, such as 2026-03-01T08:00:00Z, yesterday, or how long ago: 24h, 7d.
    /// Default: 30 days ago.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub since: Option<String>,
    /// The id of one of the flow's versions, to see what has changed since.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compare: Option<String>,
    /// True lists all fields, connections, versions and changes, however long the answer gets.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub full: Option<bool>,
    /// Environment id or name, from list_environments. Default: all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub environment: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct ConfigureFlowArgs {
    /// Flow id, or its name in any letter case. Leave it out to set an environment's team.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flow: Option<String>,
    /// The team that hears of it. An environment's is that of its flows without one. An empty text removes it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub team: Option<String>,
    /// The trigger's field that names a run in lists: one of get_flow's fields. An empty text returns to the
    /// automatic choice.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subject_field: Option<String>,
    /// The trigger's field that is equal only in runs about the same item, such as an invoice number. A later success
    /// with it supersedes a failure. An empty text returns to the trigger's own id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key_field: Option<String>,
    /// The longest that the flow may go without a run before it counts as silent, such as 4h, or in working
    /// time: 4h Mon-Fri 08:00-17:00 Europe/Berlin. It takes the place of the flow's schedule. An empty text removes it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expect_every: Option<String>,
    /// Environment id or name, from list_environments. Default: all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub environment: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct OwnedConnection {
    pub id: String,
    /// Such as `shared_sharepointonline`.
    pub connector: String,
    pub environment: String,
    /// The names of the flows that are known to use it, whoever owns them.
    pub flows: Vec<String>,
}

/// The result of `configure_flow`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Configured {
    /// There is none if an environment was configured.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flow: Option<FlowDetail>,
    /// The environment's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub team: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub incomplete: Vec<Omission>,
}

/// The result of `get_flow`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct FlowPage {
    pub flow: FlowDetail,
    #[serde(default, skip_serializing_if = "is_default")]
    pub incomplete: Vec<Omission>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct FlowDetail {
    pub id: String,
    pub name: String,
    #[serde(default)]
    pub source: Source,
    pub environment: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub environment_name: Option<String>,
    pub state: FlowState,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub suspension_reason: Option<String>,
    /// `set_flow_state` does not work for it, as for a Standard workflow of Logic Apps.
    #[serde(default, skip_serializing_if = "is_default")]
    pub cannot_switch: bool,
    /// It keeps no run history, so having no failures says nothing.
    #[serde(default, skip_serializing_if = "is_default")]
    pub stateless: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub suspension_warning: Option<SuspensionWarning>,
    /// The flow's page in the portal.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// An Entra object id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
    /// From Microsoft Graph, where the credential may ask it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner_name: Option<String>,
    /// Its own, or else its environment's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub team: Option<String>,
    /// Set by the operator: whose fields are stored, `failed` or `off`, and for how many days runs are.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run_data: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub keep_days: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trigger: Option<FlowTrigger>,
    /// Only a trigger of the kind `schedule` has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub schedule: Option<Schedule>,
    /// There is none if the flow is off, if a condition may silence its schedule, or if the time cannot be known.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schemars", schemars(with = "Option<String>"))]
    pub next_run: Option<Timestamp>,
    #[serde(default)]
    pub connections: Vec<Connection>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schemars", schemars(with = "Option<String>"))]
    pub last_modified: Option<Timestamp>,
    /// Those that Flowdesk has seen, newest first.
    #[serde(default, skip_serializing_if = "is_default")]
    pub versions: Vec<Version>,
    /// With `compare`: from that version to today's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changes: Option<Changes>,
    /// The field that gives each run its subject. Without one, Flowdesk chooses.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subject_field: Option<String>,
    /// The field that tells whether two runs are about the same item. Without one, the trigger's own id does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key_field: Option<String>,
    /// The longest that the flow may go without a run, as it was given to `configure_flow`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expect_every: Option<String>,
    /// The names of the stored trigger fields, from which `subjectField` and `keyField` can be chosen.
    #[serde(default, skip_serializing_if = "is_default")]
    pub fields: Vec<String>,
    /// The start of the period of `counts`, `durations` and `timeline`, which ends now.
    #[cfg_attr(feature = "schemars", schemars(with = "String"))]
    pub since: Timestamp,
    pub counts: RunCounts,
    /// Of the runs that succeeded or failed, if there are any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub durations: Option<Durations>,
    pub timeline: FlowTimeline,
    /// There is none if the flow's runs could not be read, and the counts then say nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub coverage: Option<FlowCoverage>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct SuspensionWarning {
    pub reason: String,
    /// When the service expects to suspend the flow.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schemars", schemars(with = "Option<String>"))]
    pub time: Option<Timestamp>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct FlowTrigger {
    pub name: String,
    pub kind: TriggerKind,
    /// Such as `shared_sharepointonline`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub connector: Option<String>,
    /// The expressions that must all hold for a run to start.
    #[serde(default)]
    pub conditions: Vec<String>,
    /// The latest, newest first.
    #[serde(default)]
    pub checks: Vec<TriggerCheck>,
}

/// One time that a trigger looked for work, or was called.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct TriggerCheck {
    #[cfg_attr(feature = "schemars", schemars(with = "String"))]
    pub at: Timestamp,
    pub status: Status,
    /// It started a run.
    pub fired: bool,
    /// Why it did not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

/// What starts a flow.
// A schema lists none of these, so that a client that has cached it accepts the kinds of a later release.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema), schemars(with = "String"))]
#[serde(rename_all = "camelCase")]
pub enum TriggerKind {
    Schedule,
    /// It looks for new data at intervals, and starts a run only if there is some.
    Polling,
    /// Another service reports an event.
    Webhook,
    Button,
    Http,
    /// A button flow that answers its caller, as a child flow must.
    Child,
    /// A Power App or an agent calls it.
    App,
    #[default]
    #[serde(other)]
    Other,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Schedule {
    pub frequency: Frequency,
    pub interval: u32,
    /// A Windows name, such as `W. Europe Standard Time`. Without one, the hours are in UTC.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time_zone: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub hours: Vec<i8>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub minutes: Vec<i8>,
    /// `Monday` to `Sunday`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub week_days: Vec<String>,
    /// -1 is a month's last day.
    #[serde(default, skip_serializing_if = "is_default")]
    pub month_days: Vec<i8>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub occurrences: Vec<Occurrence>,
    /// The trigger has a condition, so a scheduled time may pass without a run.
    #[serde(default, skip_serializing_if = "is_default")]
    pub conditional: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Occurrence {
    pub day: String,
    /// 1 is a month's first such day, and -1 its last.
    pub number: i8,
}

/// The unit of a schedule's interval, as the services spell it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[strum(ascii_case_insensitive)]
pub enum Frequency {
    Second,
    Minute,
    Hour,
    Day,
    Week,
    Month,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Connection {
    /// What the portal calls the connector, such as `SharePoint`, or else `connector`.
    pub name: String,
    /// Such as `shared_sharepointonline`.
    pub connector: String,
    /// The connection's own id, which a flow in a solution may lack.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// Each run uses the connection of whoever starts it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub of_invoker: bool,
}

/// The runs that started in a period. Unlike in `flow_health`, a resubmission counts as a run of its own.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct RunCounts {
    pub runs: u32,
    pub succeeded: u32,
    pub failed: u32,
    pub cancelled: u32,
    pub running: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Durations {
    pub median_ms: u64,
    pub p95_ms: u64,
    pub max_ms: u64,
}

/// The runs by their start, in equal slices of time from `since` to now, oldest first. From a week on, slices are days.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct FlowTimeline {
    pub succeeded: Vec<u32>,
    pub failed: Vec<u32>,
    /// 0 for a slice in which no run succeeded or failed.
    pub median_ms: Vec<u64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct FlowCoverage {
    /// Since when the flow's history is whole. If that is after `since`, the earlier runs are not all counted.
    #[cfg_attr(feature = "schemars", schemars(with = "String"))]
    pub from: Timestamp,
}
