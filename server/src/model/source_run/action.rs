//! A run's steps.

use flowdesk_shared::runs::{Phase, Status};
use jiff::Timestamp;

use super::{Content, Failure};

/// A step of a run, one iteration of a step in a loop, or a trigger's check.
#[derive(Clone, Debug, Default)]
pub struct Action {
    pub name: String,
    pub status: Status,
    pub code: String,
    pub started: Option<Timestamp>,
    pub ended: Option<Timestamp>,
    pub error: Option<Failure>,
    pub input: Option<Content>,
    pub output: Option<Content>,
    /// Such as `Each_order[2] Each_line[0]`, outermost loop first.
    pub iteration: Option<String>,
    /// How often a step in a loop ran, if the service says.
    pub iterations: Option<u32>,
    /// How often the engine has tried it again.
    pub retries: usize,
    /// Of a trigger's check: it started a run.
    pub has_fired: bool,
    /// The service can resubmit the run from this step on.
    pub can_resubmit: bool,
}

impl Action {
    pub fn has_failed(&self) -> bool {
        self.status.phase() == Phase::Failed
    }

    pub fn was_skipped(&self) -> bool {
        self.status == Status::Skipped
    }
}
