//! What flows, runs and phases are in the history's tables.

use std::collections::HashSet;
use std::ops::Range;

use flowdesk_shared::runs::Phase;
use sea_query::Value;
use serde::{Deserialize, Serialize};

use crate::platform::store::build::{Expr, ExprTrait, all, col, select};

/// The low bits of a run's number, which keep runs of the same millisecond apart.
const SERIAL_BITS: u32 = 21;
/// The latest time that a run's number can hold, in the year 2109.
pub const END_OF_TIME: i64 = i64::MAX >> SERIAL_BITS;

/// PostgreSQL weighs each number of a list when it plans a query, which shows from this many on.
const LONG_LIST: usize = 1_000;

/// Unique over all sources.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, sqlx::Type)]
#[sqlx(transparent)]
pub struct FlowNumber(pub(super) i64);

/// Unique over all sources. Its high bits are the run's start, so one index gives order, periods and cursors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, sqlx::Type)]
#[sqlx(transparent)]
pub struct RunNumber(pub(super) i64);

impl RunNumber {
    /// Above that of every run.
    pub const TOP: Self = Self(i64::MAX);

    pub(super) fn new(started: i64, serial: i64) -> Self {
        Self((started.clamp(0, END_OF_TIME) << SERIAL_BITS) + serial % (1 << SERIAL_BITS))
    }

    /// The lowest that a run of this time can have.
    pub(super) fn at(time: i64) -> Self {
        Self::new(time, 0)
    }

    pub fn started(self) -> i64 {
        self.0 >> SERIAL_BITS
    }
}

/// For a column that holds runs' numbers.
pub(super) fn within(column: Expr, period: &Range<i64>) -> Expr {
    column.clone().gte(RunNumber::at(period.start)).and(column.lt(RunNumber::at(period.end)))
}

/// For a column that holds flows' numbers. A long list is written as a range with exceptions, if that is shorter.
pub(super) fn is_among(column: Expr, flows: &[FlowNumber]) -> Expr {
    let numbers = || flows.iter().map(|flow| flow.0);
    let (first, last) = (Iterator::min(numbers()).unwrap_or(0), Iterator::max(numbers()).unwrap_or(0));
    if flows.len() < LONG_LIST || last - first >= 2 * flows.len() as i64 {
        return column.is_in(numbers());
    }
    let wanted = HashSet::<i64>::from_iter(numbers());
    let others = (first..last).filter(|number| !wanted.contains(number));
    let is_wanted = all![col("number").between(first, last), col("number").is_not_in(others)];
    column.in_subquery(select("number", "history_flows", is_wanted))
}

/// The column `phase`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum StoredPhase {
    Running = 0,
    Succeeded = 1,
    Failed = 2,
    Cancelled = 3,
    Other = 4,
}

impl StoredPhase {
    pub const ALL: [Self; 5] = [Self::Running, Self::Succeeded, Self::Failed, Self::Cancelled, Self::Other];
}

impl From<Phase> for StoredPhase {
    fn from(phase: Phase) -> Self {
        match phase {
            Phase::Running => Self::Running,
            Phase::Succeeded => Self::Succeeded,
            Phase::Failed => Self::Failed,
            Phase::Cancelled => Self::Cancelled,
            Phase::Other => Self::Other,
        }
    }
}

impl From<StoredPhase> for Value {
    fn from(phase: StoredPhase) -> Self {
        (phase as i64).into()
    }
}

impl From<FlowNumber> for Value {
    fn from(flow: FlowNumber) -> Self {
        flow.0.into()
    }
}

impl From<RunNumber> for Value {
    fn from(run: RunNumber) -> Self {
        run.0.into()
    }
}
