//! A run as a source gives it, and as the store keeps it.

mod content;

use flowdesk_shared::runs::{GENERIC_FAILURE, Phase, Status};
use jiff::Timestamp;

pub use content::{Content, Link, Output};

/// Microsoft documents both 28 and 30 days as the time that it keeps a run.
pub const SURELY_KEPT_MS: i64 = 28 * 24 * 3_600_000;
pub const SURELY_GONE_MS: i64 = 31 * 24 * 3_600_000;

#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    pub code: String,
    pub message: String,
}

impl Failure {
    /// False for the stock sentence of a run or container that failed because a step inside it did.
    pub fn is_specific(&self) -> bool {
        self.code != GENERIC_FAILURE && !self.message.is_empty()
    }

    pub fn line(&self) -> String {
        match (&*self.code, &*self.message) {
            (only, "") | ("", only) => only.into(),
            (code, message) => format!("{code}: {message}"),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct SourceRun {
    pub id: String,
    pub status: Status,
    pub started: Timestamp,
    pub ended: Option<Timestamp>,
    pub error: Option<Failure>,
    /// A Terminate step ended it, so `error` is what the flow's maker wrote.
    pub is_terminated: bool,
    pub trigger: Option<String>,
    pub resubmit_of: Option<String>,
    pub trigger_output: Option<Content>,
    /// Shared with the run's children. The flow's maker may set it to a business key.
    pub tracking_id: Option<String>,
}

impl SourceRun {
    pub fn phase(&self) -> Phase {
        self.status.phase()
    }

    pub fn has_ended(&self) -> bool {
        matches!(self.phase(), Phase::Succeeded | Phase::Failed | Phase::Cancelled)
    }

    /// A failure belongs to the period in which the run ended, which for an approval can be weeks after its start.
    pub fn failed_at(&self) -> Option<Timestamp> {
        (self.phase() == Phase::Failed).then(|| self.ended.map_or(self.started, |ended| ended.max(self.started)))
    }

    /// Orders runs by age, the same way every time.
    pub fn position(&self) -> (Timestamp, &str) {
        (self.started, &self.id)
    }
}
