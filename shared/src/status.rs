//! The states of runs, steps and flows, as the services name them.

use serde::{Deserialize, Serialize};
use strum::{AsRefStr, Display, EnumString};

/// The status of a run or a step. It is read in any letter case, and in the services' other spellings.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, AsRefStr, Display, EnumString, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema), schemars(with = "String"))]
#[serde(from = "String", into = "String")]
#[strum(ascii_case_insensitive)]
pub enum Status {
    Failed,
    Faulted,
    TimedOut,
    #[strum(to_string = "Succeeded", serialize = "Success")]
    Succeeded,
    Running,
    Waiting,
    Paused,
    Suspended,
    #[strum(to_string = "Cancelling", serialize = "Canceling")]
    Cancelling,
    #[strum(to_string = "Cancelled", serialize = "Canceled")]
    Cancelled,
    Aborted,
    Skipped,
    Ignored,
    #[default]
    NotSpecified,
    /// Whatever else the service said.
    #[strum(default, transparent)]
    Other(String),
}

/// What the status of a run or step means for the work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Phase {
    Running,
    Succeeded,
    Failed,
    Cancelled,
    Other,
}

/// Whether a flow starts runs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, AsRefStr, Display, EnumString, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema), schemars(with = "String"))]
#[serde(from = "String", into = "String")]
#[strum(ascii_case_insensitive)]
pub enum FlowState {
    #[default]
    Started,
    Stopped,
    Suspended,
    /// Whatever else the service said.
    #[strum(default, transparent)]
    Other(String),
}

impl Status {
    pub fn phase(&self) -> Phase {
        match self {
            Self::Succeeded => Phase::Succeeded,
            Self::Failed | Self::Faulted | Self::TimedOut => Phase::Failed,
            Self::Running | Self::Waiting | Self::Paused | Self::Suspended | Self::Cancelling => Phase::Running,
            Self::Cancelled | Self::Aborted => Phase::Cancelled,
            Self::Skipped | Self::Ignored | Self::NotSpecified | Self::Other(_) => Phase::Other,
        }
    }

    /// Whether a filter for this status lets `other` through. `Failed`, `Running` and `Cancelled` stand for their
    /// whole phase, so that a timed-out run is among the failed ones.
    pub fn includes(&self, other: &Self) -> bool {
        match self {
            Self::Failed | Self::Running | Self::Cancelled => self.phase() == other.phase(),
            _ => self == other,
        }
    }
}

impl Phase {
    pub fn of(status: impl AsRef<str>) -> Self {
        Status::from(status.as_ref()).phase()
    }
}

impl From<String> for Status {
    fn from(text: String) -> Self {
        text.trim().into()
    }
}

impl From<Status> for String {
    fn from(status: Status) -> Self {
        status.as_ref().into()
    }
}

impl From<String> for FlowState {
    fn from(text: String) -> Self {
        text.trim().into()
    }
}

impl From<FlowState> for String {
    fn from(state: FlowState) -> Self {
        state.as_ref().into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_status_has_one_spelling_and_an_unknown_one_keeps_its_own() {
        for (given, written) in [("canceled", "Cancelled"), ("SUCCESS", "Succeeded"), ("Dozing", "Dozing")] {
            let status: Status = serde_json::from_value(given.into()).unwrap();
            assert_eq!(serde_json::to_value(status).unwrap(), written);
        }
    }

    #[test]
    fn a_filter_for_a_phase_includes_its_rarer_statuses_but_not_the_other_way() {
        assert!(Status::Failed.includes(&Status::TimedOut));
        assert!(Status::Running.includes(&Status::Waiting));
        assert!(!Status::TimedOut.includes(&Status::Failed));
        assert!(!Status::Failed.includes(&Status::Cancelled));
    }
}
