//! How a period went for each team, beside the period before.

use serde::{Deserialize, Serialize};

use crate::{Timestamp, is_default};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Report {
    /// The period before ends where the answer's begins. Before a calendar month, it is one too.
    #[cfg_attr(feature = "schemars", schemars(with = "String"))]
    pub before_since: Timestamp,
    /// By name, and last the flows of no team.
    pub teams: Vec<TeamReport>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct TeamReport {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub team: Option<String>,
    pub period: PeriodFigures,
    pub before: PeriodFigures,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct PeriodFigures {
    /// Those that succeeded or failed. A resubmission is a run of its own.
    pub runs: u32,
    pub failed: u32,
    /// In percent, rounded down to a tenth, so that 100 means no failure.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub success_rate: Option<f64>,
    /// Those that began in the period. One lasts from a cause's first failure until its flows have succeeded again.
    pub incidents: u32,
    /// How many of them are not over.
    #[serde(default, skip_serializing_if = "is_default")]
    pub ongoing: u32,
    /// The median length of the others.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recovery_ms: Option<u64>,
    /// The history lacks some of the period.
    #[serde(default, skip_serializing_if = "is_default")]
    pub partial: bool,
}
