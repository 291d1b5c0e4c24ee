//! Trouble that no failed run shows.

use serde::{Deserialize, Serialize};

use crate::problem::Code;
use crate::runs::Handled;
use crate::{Timestamp, is_default};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Finding {
    /// For `mark_failures`. It is the same whenever this flow has this kind of trouble.
    pub id: String,
    pub kind: FindingKind,
    /// Empty where it is about a whole source or environment, which `flow` then names.
    pub flow_id: String,
    pub flow: String,
    pub environment: String,
    /// When the missed run was due, the stuck one started, or the trouble began or was first seen.
    #[cfg_attr(feature = "schemars", schemars(with = "String"))]
    pub since: Timestamp,
    /// What is wrong and what to do, in English.
    pub text: String,
    /// The service's own words, or the connection's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    /// Why Flowdesk cannot read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<Code>,
    /// The oldest stuck or expiring run, or the failure that a broken connection is inferred from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run_id: Option<String>,
    /// How many runs are stuck, or expire.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<u32>,
    /// What a flow that is `runaway`, `slower` or `quiet` does, beside what it usually does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub figures: Option<Figures>,
    /// When the first of the approvals expires.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schemars", schemars(with = "Option<String>"))]
    pub expires: Option<Timestamp>,
    /// The flow is silent because it is switched off.
    #[serde(default, skip_serializing_if = "is_default")]
    pub flow_off: bool,
    /// Its source can neither switch the flow nor cancel its runs.
    #[serde(default, skip_serializing_if = "is_default")]
    pub only_recorded: bool,
    /// The silent flow has a schedule, so `run_flow` can make up for the missed run.
    #[serde(default, skip_serializing_if = "is_default")]
    pub can_run_now: bool,
    /// When the flow is expected to be suspended.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schemars", schemars(with = "Option<String>"))]
    pub suspends_at: Option<Timestamp>,
    /// Concluded from failed runs; the service has not said so.
    #[serde(default, skip_serializing_if = "is_default")]
    pub inferred: bool,
    /// The flow's page in the portal.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schemars", schemars(with = "Option<String>"))]
    pub muted_until: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub handled: Option<Handled>,
}

/// For `runaway`, the runs of the busiest hour. For `slower`, a run's milliseconds. For `quiet`, the runs since it began.
/// For `behind`, the `--read-rate`, and the one that would do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Figures {
    pub now: u32,
    pub usual: u32,
}

impl Finding {
    /// Nobody has muted it or marked it as handled.
    pub fn is_open(&self) -> bool {
        self.muted_until.is_none() && self.handled.is_none()
    }
}

/// The most urgent comes first.
// A schema lists none of these, so that a client that has cached it accepts the kinds of a later release.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema), schemars(with = "String"))]
#[serde(rename_all = "camelCase")]
pub enum FindingKind {
    /// Far more runs in an hour than the flow has ever had.
    Runaway,
    Suspended,
    TriggerFailing,
    ConnectionBroken,
    /// A run that the schedule or `expectEvery` promises has not come.
    Silent,
    /// An approval that nobody has answered is about to time out.
    ApprovalExpiring,
    /// A flow that events start has had far fewer runs than at these hours of other weeks.
    Quiet,
    /// A run has gone on far past its flow's usual time.
    Stuck,
    SuspensionNear,
    /// The latest runs have taken much longer than the flow's runs used to.
    Slower,
    /// The accounts of all its owners are disabled or deleted.
    Orphaned,
    /// Flowdesk itself cannot read the flow's runs.
    Unread,
    /// Flowdesk reads more slowly than runs come, so it notices failures late. It is about no one flow.
    Behind,
    #[default]
    #[serde(other)]
    Other,
}

impl FindingKind {
    /// In English and German. The widget shows these, and the server searches them.
    pub fn names(self) -> &'static [&'static str; 2] {
        match self {
            Self::Suspended => &["Suspended", "Gesperrt"],
            Self::TriggerFailing => &["Trigger fails", "Trigger schlägt fehl"],
            Self::ConnectionBroken => &["Connection broken", "Verbindung defekt"],
            Self::Silent => &["Run missing", "Ausführung fehlt"],
            Self::Runaway => &["Far too many runs", "Viel zu viele Ausführungen"],
            Self::ApprovalExpiring => &["Approval expiring", "Genehmigung läuft ab"],
            Self::Quiet => &["Unusually quiet", "Ungewöhnlich ruhig"],
            Self::Slower => &["Much slower", "Viel langsamer"],
            Self::Stuck => &["Run stuck", "Ausführung hängt"],
            Self::SuspensionNear => &["Suspension ahead", "Sperre droht"],
            Self::Orphaned => &["No owner left", "Ohne Besitzer"],
            Self::Unread => &["Cannot be read", "Nicht lesbar"],
            Self::Behind => &["Reading falls behind", "Lesen im Rückstand"],
            Self::Other => &["Needs a look", "Zu prüfen"],
        }
    }
}
