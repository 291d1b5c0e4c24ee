//! The services that runs come from, and how they differ.

use serde::{Deserialize, Serialize};
use strum::EnumString;

/// Where a run comes from: `power-automate`, `dataverse`, `logic-apps` or `demo`.
// A schema lists none of these, so that a client that has cached it accepts the sources of a later release.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, EnumString, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema), schemars(with = "String"))]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Source {
    /// Made up, and behaves as Power Automate does.
    Demo,
    PowerAutomate,
    /// Power Automate's solution flows and desktop flows.
    Dataverse,
    LogicApps,
    /// Of a later release, or of an answer from before there was more than one.
    #[default]
    #[serde(other)]
    Unknown,
}

impl Source {
    /// By its name on the command line and in JSON.
    pub fn named(name: &str) -> Self {
        name.parse().unwrap_or_default()
    }

    /// The service's name, which is the same in every language.
    pub fn service(self) -> &'static str {
        match self {
            Self::Dataverse => "Dataverse",
            Self::LogicApps => "Logic Apps",
            Self::Demo | Self::PowerAutomate | Self::Unknown => "Power Automate",
        }
    }

    /// Whether a resubmission may run the version of the flow that its run began with, so that no later edit helps it.
    /// Microsoft documents that for Logic Apps, but it has also been seen to run the newest.
    pub fn may_run_original_version(self) -> bool {
        self == Self::LogicApps
    }

    /// It has only runs' outcomes: no steps, no trigger data, and no way to start or cancel a run.
    pub fn only_records(self) -> bool {
        self == Self::Dataverse
    }

    /// How long the service keeps a run, unless the flow's owner has chosen otherwise.
    pub fn kept_days(self) -> u32 {
        if self == Self::LogicApps { 90 } else { 28 }
    }
}
