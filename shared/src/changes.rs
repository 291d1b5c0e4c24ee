//! What has changed between two versions of a flow.

use serde::{Deserialize, Serialize};

use crate::{Timestamp, is_default};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Changes {
    /// Of a failure: the flow's last earlier success, whose version is the old one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_good_run: Option<String>,
    /// When the new version was saved, if the service says.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schemars", schemars(with = "Option<String>"))]
    pub saved: Option<Timestamp>,
    /// The suspects come first.
    pub items: Vec<Change>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Change {
    /// The step or the trigger, by its new name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub step: Option<String>,
    /// The setting, such as `inputs.uri` or `trigger.splitOn`. Empty for a whole step.
    pub path: String,
    pub kind: ChangeKind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<String>,
    /// It is in the failing step, or in something that this reads from.
    #[serde(default)]
    pub suspect: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub enum ChangeKind {
    Added,
    Removed,
    #[default]
    Changed,
    Renamed,
}

/// Why a failure's version was not compared with one that worked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub enum NotCompared {
    NoEarlierSuccess,
    VersionNeverSeen,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Version {
    pub id: String,
    #[cfg_attr(feature = "schemars", schemars(with = "String"))]
    pub saved: Timestamp,
    /// The service does not say when it was saved, so `saved` is when it is first known to have been there.
    #[serde(default, skip_serializing_if = "is_default")]
    pub first_seen: bool,
}

/// An edit after which a cause began, and under which no run has succeeded.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct AfterChange {
    pub flow_id: String,
    pub environment: String,
    #[cfg_attr(feature = "schemars", schemars(with = "String"))]
    pub saved: Timestamp,
    /// The likeliest of the steps or settings that it changed.
    pub step: String,
    /// The first failure after it, of which `get_flow_run` shows the changes.
    pub run_id: String,
}
