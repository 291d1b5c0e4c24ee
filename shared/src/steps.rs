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
}
