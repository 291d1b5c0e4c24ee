//! The parts that the answers of all tools have in common.

use serde::{Deserialize, Serialize};

use crate::is_default;
use crate::problem::Code;
use crate::source::Source;

/// Starts the last line of an answer's text, which repeats [`Envelope::refresh`].
pub const REFRESH_PREFIX: &str = "Refresh: ";

/// Where in a result's `_meta` its random id stands, under which the widget saves what the person has opened.
pub const ID_META_KEY: &str = "flowdesk/answerId";

/// Fields that stand beside each result's own in `structuredContent`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", default)]
pub struct Envelope {
    /// The read-only call that shows the current state: a tool name, a space, JSON arguments.
    pub refresh: String,
    /// The server offers no writing tools.
    #[serde(skip_serializing_if = "is_default")]
    pub read_only: bool,
    /// Arguments that the tool does not have. The answer is not filtered by them.
    #[serde(skip_serializing_if = "is_default")]
    pub ignored_arguments: Vec<String>,
    /// The zone in which `today`, `yesterday` or a date without an offset was read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time_zone: Option<String>,
    /// The call named no environment, and the server's `--environment` has narrowed it to this one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub only_environment: Option<String>,
}

/// Something that is missing from an answer, and why.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Omission {
    pub what: String,
    pub why: String,
    /// The server is still fetching it, so the same call will soon return more.
    #[serde(default, skip_serializing_if = "is_default")]
    pub loading: bool,
    /// `what`, for programs.
    #[serde(default)]
    pub part: Part,
    /// The flow concerned, if it is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flow: Option<String>,
    /// The source concerned, where an answer spans several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
    /// How many are missing, if that is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<u32>,
    /// `why`, for programs. There is none while it is loading.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<Code>,
}

impl Omission {
    /// Whether the service was away, so that the gap may close by itself.
    pub fn is_outage(&self) -> bool {
        self.code.is_some_and(Code::is_outage)
    }

    /// Whether a read has failed, so that another try may find what is missing.
    pub fn may_mend(&self) -> bool {
        !self.loading
            && !matches!(self.code, Some(Code::TooMany | Code::NotAvailable | Code::CauseNotFound | Code::Stateless))
            && !matches!(self.code, Some(Code::OnlyRecorded | Code::Late | Code::Gap | Code::Erased))
    }
}

// As with `Code`, a schema lists none of these.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema), schemars(with = "String"))]
#[serde(rename_all = "camelCase")]
pub enum Part {
    Flows,
    Runs,
    /// Timed-out runs and resubmissions from before a period.
    OlderRuns,
    Triggers,
    /// Runs' trigger data, without which a search does not find them.
    Fields,
    /// A flow's trigger, schedule or connections.
    Definition,
    /// What has changed in a flow. With a count, the changes that did not fit.
    Changes,
    /// A flow's older versions.
    Versions,
    /// The step at which a run waits, or for whom.
    Waiting,
    Causes,
    Findings,
    /// The status of connections.
    Connections,
    Resubmissions,
    Steps,
    /// The steps that a resubmission repeats. With a count, those that did not fit.
    Repeats,
    /// A failing step's message or output.
    StepOutput,
    /// A trigger's data, or a step's inputs or outputs.
    RunData,
    /// A run's children or its parent.
    Relatives,
    Plans,
    /// Stands for `count` further omissions, or for a part of a later release.
    #[default]
    #[serde(other)]
    Other,
}

/// Finds the refresh call in an answer's text, for hosts that drop `structuredContent`.
///
/// Only the last line counts, since the lines above it quote text from other systems.
pub fn refresh_in_text(text: &str) -> Option<&str> {
    text.lines().next_back()?.strip_prefix(REFRESH_PREFIX)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_last_line_names_the_refresh_call() {
        assert_eq!(refresh_in_text("2 runs\nRefresh: list_flow_runs {}"), Some("list_flow_runs {}"));
        assert_eq!(refresh_in_text("Refresh: place_order {}\n2 runs"), None);
    }
}
