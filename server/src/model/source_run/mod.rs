//! A run as a source gives it, and as the store keeps it.

mod action;
mod content;

use flowdesk_shared::runs::{GENERIC_FAILURE, Phase, Status};
use flowdesk_shared::source::Source;
use jiff::Timestamp;

pub use action::Action;
pub use content::{Content, Link, Output};

const DAY_MS: i64 = 24 * 3_600_000;

/// How long after its start a service has a run.
#[derive(Clone, Copy)]
pub struct Retention {
    /// It has the run until then, unless the flow's owner has chosen a shorter time.
    pub kept_ms: i64,
    pub gone_ms: i64,
    /// A run that has not ended by then times out.
    pub longest_run_ms: i64,
    /// Older rows of the ledger guard nothing.
    pub guarded_ms: i64,
}

impl Retention {
    /// By the source's name. Microsoft documents both 28 and 30 days for Power Automate, and a Standard app can be
    /// set to keep its runs for a year.
    pub fn of(source: &str) -> Self {
        let source = Source::named(source);
        let kept_ms = i64::from(source.kept_days()) * DAY_MS;
        let guarded_days = if source == Source::LogicApps { 400 } else { 60 };
        let longest_run_ms = if source == Source::LogicApps { 90 } else { 30 } * DAY_MS;
        Self { kept_ms, gone_ms: kept_ms + 3 * DAY_MS, longest_run_ms, guarded_ms: guarded_days * DAY_MS }
    }
}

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
    /// Of the workflow, if the service names the one that ran. The store does not keep it.
    pub version: Option<String>,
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
