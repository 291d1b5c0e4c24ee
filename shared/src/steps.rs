//! The steps of a run, and which of them a resubmission repeats.

use serde::{Deserialize, Serialize};

use crate::status::Status;
use crate::{Timestamp, is_default};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Step {
    pub name: String,
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schemars", schemars(with = "Option<String>"))]
    pub started: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schemars", schemars(with = "Option<String>"))]
    pub ended: Option<Timestamp>,
    /// How often a step in a loop ran, if the service says.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub iterations: Option<u32>,
    /// The service can resubmit the run from this step on.
    #[serde(default, skip_serializing_if = "is_default")]
    pub can_resubmit: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Repeat {
    pub step: String,
    /// Over all runs, their children, and all iterations of a loop.
    pub count: u32,
    /// The step may have run more or less often, or not at all.
    #[serde(default, skip_serializing_if = "is_default")]
    pub estimate: bool,
    /// It ended before the failed step, so a resubmission from there on leaves it out.
    #[serde(default, skip_serializing_if = "is_default")]
    pub spared: bool,
}

/// The step at which a run stands.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Waiting {
    pub step: String,
    #[cfg_attr(feature = "schemars", schemars(with = "String"))]
    pub since: Timestamp,
    /// Who was asked. Some may have answered already, or have passed it on.
    #[serde(rename = "for", default)]
    pub people: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// When the step or the run times out.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schemars", schemars(with = "Option<String>"))]
    pub expires: Option<Timestamp>,
    /// It waits for a person's answer, which a resubmission would ask for again.
    #[serde(default, skip_serializing_if = "is_default")]
    pub approval: bool,
}
