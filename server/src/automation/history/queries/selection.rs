//! Which runs a query is about: only ever those of flows that the caller may read.

use std::collections::HashSet;
use std::ops::{Deref, Range};

use flowdesk_shared::runs::Status;

use super::numbers::{FlowNumber, RunNumber, StoredPhase, is_among, within};
use crate::platform::store::build::{Cond, Expr, ExprTrait, all, col, unindexed};

/// The flows whose runs a caller may see. Only the history makes one, when it has checked their rights.
#[derive(Clone, Debug, Default)]
pub struct ReadableFlows(pub(in crate::automation::history) Vec<FlowNumber>);

impl ReadableFlows {
    /// Narrows them to those among `flows`.
    pub fn among(&self, flows: impl IntoIterator<Item = FlowNumber>) -> Self {
        let flows = HashSet::<FlowNumber>::from_iter(flows);
        Self(self.0.iter().copied().filter(|flow| flows.contains(flow)).collect())
    }

    pub(super) fn have(&self, column: Expr) -> Expr {
        is_among(column, self)
    }
}

impl Deref for ReadableFlows {
    type Target = [FlowNumber];

    fn deref(&self) -> &[FlowNumber] {
        &self.0
    }
}

/// Some flows' runs that started in a period.
#[derive(Clone, Debug, Default)]
pub struct RunSelection {
    pub flows: ReadableFlows,
    pub period: Range<i64>,
    pub status: Option<Status>,
}

/// Its conditions are on `history_runs r`.
impl RunSelection {
    pub(in crate::automation::history) fn of(flow: FlowNumber, period: Range<i64>, status: Option<Status>) -> Self {
        Self { flows: ReadableFlows(vec![flow]), period, status }
    }

    pub(super) fn condition(&self) -> Cond {
        all![self.flows.have(col("r.flow")), self.has_status(), within(col("r.number"), &self.period)]
    }

    /// For runs that are found in another way, and whose period is checked there.
    pub(super) fn filter(&self) -> Cond {
        all![self.flows.have(unindexed("r.flow")), self.has_status()]
    }

    /// Those of its period that are older than the run numbered `before`. SQLite would use only one of two bounds.
    pub(super) fn is_before(&self, column: &'static str, before: RunNumber) -> Expr {
        let end = std::cmp::min(RunNumber::at(self.period.end), before);
        col(column).gte(RunNumber::at(self.period.start)).and(col(column).lt(end))
    }

    /// Without a status it names every phase, so that one index serves both cases.
    pub(super) fn has_status(&self) -> Expr {
        let has_phase = |status: &Status| col("r.phase").eq(StoredPhase::from(status.phase()));
        match &self.status {
            None => col("r.phase").is_in(StoredPhase::ALL),
            Some(usual @ (Status::Failed | Status::Running | Status::Cancelled | Status::Succeeded)) => {
                has_phase(usual)
            }
            Some(Status::Other(_)) => false.into(),
            Some(rare) => has_phase(rare).and(col("r.status").eq(rare.to_string())),
        }
    }
}
