//! The history's tables. A query that gives runs to a feature takes [`ReadableFlows`].

mod activity;
mod causes;
mod checks;
mod counts;
mod decisions;
mod fields;
mod flows;
mod incidents;
mod items;
mod latest;
mod prune;
mod read_periods;
mod relatives;
mod rights;
mod runs;
mod save;
mod search;
mod statistics;
#[cfg(test)]
pub mod tests;
mod visits;

use std::collections::HashSet;
use std::ops::{Deref, Range};
use std::sync::Arc;

use flowdesk_shared::runs::{Phase, Status};
use sqlx::any::AnyRow;
use sqlx::{AssertSqlSafe, FromRow, query, query_scalar};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::model::source_run::Retention;
use crate::platform::store::{Statement, Store, Write};
use crate::support::error::{Kind, Result};

pub use activity::{ActivityPosition, StoredActivity};
pub use causes::{Child, Explanation, FailureGroup, Identified, ReadableChildren};
pub use checks::{Setup, TriggerCheck, UsedConnection, Warning};
pub use counts::{FlowCounts, Slices};
pub use fields::{FieldsState, ReadFields};
pub use flows::{KnownFlow, Setback};
pub use incidents::{Incident, NewFailures};
pub use items::{ItemKeys, LaterRuns};
pub use latest::LatestRuns;
pub use read_periods::ReadPeriods;
pub use relatives::{FailedRelatives, HASHED, MAX_GENERATIONS};
pub use rights::Listing;
pub use runs::StoredRun;
pub use save::ReadPage;
pub use search::{Match, Position};
pub use statistics::Statistics;
pub use visits::VisitKind;

/// The low bits of a run's number, which keep runs of the same millisecond apart.
const SERIAL_BITS: u32 = 21;
/// The latest time that a run's number can hold, in the year 2109.
pub const END_OF_TIME: i64 = i64::MAX >> SERIAL_BITS;
/// Hundreds of flows may be read at once. They queue here, so that an order never waits behind all of them.
const WRITERS: usize = 2;
/// The number of the flow whose ledger key is bound as `$1` to `$3`.
const BY_KEY: &str = "(SELECT number FROM history_flows WHERE source = $1 AND environment_key = $2 AND flow_key = $3)";

/// The history of one source.
#[derive(Clone)]
pub struct HistoryStore {
    store: Store,
    source: &'static str,
    writers: Arc<Semaphore>,
}

/// The numbers of the flows whose runs a caller may see. Only the history makes one, when it has checked their rights.
#[derive(Clone, Debug, Default)]
pub struct ReadableFlows(pub(in crate::automation::history) Vec<i64>);

impl ReadableFlows {
    /// Narrows them to those among `flows`.
    pub fn among(&self, flows: impl IntoIterator<Item = i64>) -> Self {
        let flows = HashSet::<i64>::from_iter(flows);
        Self(self.0.iter().copied().filter(|flow| flows.contains(flow)).collect())
    }
}

impl Deref for ReadableFlows {
    type Target = [i64];

    fn deref(&self) -> &[i64] {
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

impl HistoryStore {
    pub fn new(store: &Store, source: &'static str) -> Self {
        Self { store: store.clone(), source, writers: Arc::new(Semaphore::new(WRITERS)) }
    }

    pub fn retention(&self) -> Retention {
        Retention::of(self.source)
    }

    async fn write(&self) -> Result<(Write, OwnedSemaphorePermit)> {
        let turn = self.writers.clone().acquire_owned().await.expect("it is never closed");
        Ok((self.store.write().await?, turn))
    }

    /// Commits one statement, and says whether it changed a row.
    async fn change(&self, statement: Statement<'_>) -> Result<bool> {
        let _turn = self.writers.acquire().await;
        self.store.change(statement).await
    }

    /// Commits `assignments` to some of a flow's runs, if there are any.
    async fn change_runs(&self, flow: i64, runs: &[i64], assignments: &'static str) -> Result<()> {
        if runs.is_empty() {
            return Ok(());
        }
        let (mut write, _turn) = self.write().await?;
        write.lock_flow(flow).await?;
        write.change(built(format!("UPDATE history_runs SET {assignments} WHERE number IN ({})", list(runs)))).await?;
        write.commit().await
    }

    /// `texts` are bound from `$1` on.
    async fn rows<T: for<'r> FromRow<'r, AnyRow>>(&self, sql: String, texts: &[&str]) -> Result<Vec<T>> {
        let select = texts.iter().fold(built(sql), |select, text| select.bind(*text));
        let rows = select.fetch_all(&self.store.pool).await?;
        Ok(rows.iter().map(T::from_row).collect::<Result<_, _>>()?)
    }

    /// The rows of a query with one column.
    async fn numbers(&self, sql: String, texts: &[&str]) -> Result<Vec<i64>> {
        Ok(self.rows::<(i64,)>(sql, texts).await?.into_iter().map(|(number,)| number).collect())
    }
}

impl Write {
    /// Gives the first of `count` new numbers. Other writers of that counter wait until the commit.
    async fn take_numbers(&mut self, counter: &str, count: usize) -> Result<i64> {
        let update = query_scalar::<_, i64>("UPDATE counters SET value = value + $2 WHERE name = $1 RETURNING value");
        let last = update.bind(counter).bind(count as i64).fetch_one(self.connection()).await?;
        Ok(last - count as i64 + 1)
    }

    /// Begins every change to a flow's runs, so that replicas take turns. Gives the flow's marks.
    async fn lock_flow(&mut self, flow: i64) -> Result<ReadPeriods> {
        let lock =
            query_scalar::<_, String>("UPDATE history_flows SET runs = runs WHERE number = $1 RETURNING marks_json");
        let marks = lock.bind(flow).fetch_optional(self.connection()).await?;
        crate::platform::store::from_json(
            &marks.ok_or_else(|| Kind::Slow.because("The flow's history was begun afresh. Try again."))?,
        )
    }
}

/// Conditions on `history_runs r`.
impl RunSelection {
    fn condition(&self) -> String {
        self.condition_below(i64::MAX)
    }

    /// Only for the runs that are older than the one numbered `before`.
    fn condition_below(&self, before: i64) -> String {
        let (flows, status) = (list(&self.flows), self.status_condition());
        format!("r.flow IN ({flows}) AND {status} AND {}", self.numbers_below("r.number", before))
    }

    /// For runs that are found in another way: `+ 0` keeps a column's index from being used.
    fn filter(&self) -> String {
        format!("r.flow + 0 IN ({}) AND {}", list(&self.flows), self.status_condition())
    }

    /// Without a status it names every phase, so that one index serves both cases.
    fn status_condition(&self) -> String {
        let phase = |status: &Status| format!("r.phase = {}", phase_code(status.phase()));
        match &self.status {
            None => "r.phase IN (0, 1, 2, 3, 4)".into(),
            Some(status @ (Status::Failed | Status::Running | Status::Cancelled | Status::Succeeded)) => phase(status),
            Some(Status::Other(_)) => "1 = 0".into(),
            Some(rare) => format!("{} AND r.status = '{rare}'", phase(rare)),
        }
    }

    fn numbers_below(&self, column: &str, before: i64) -> String {
        format!(
            "{column} >= {} AND {column} < {}",
            number_at(self.period.start),
            number_at(self.period.end).min(before)
        )
    }
}

fn phase_code(phase: Phase) -> i64 {
    match phase {
        Phase::Running => 0,
        Phase::Succeeded => 1,
        Phase::Failed => 2,
        Phase::Cancelled => 3,
        Phase::Other => 4,
    }
}

/// The lowest number that a run of this time can have.
fn number_at(time: i64) -> i64 {
    time.clamp(0, END_OF_TIME) << SERIAL_BITS
}

/// The start of the run with this number.
pub fn time_of(number: i64) -> i64 {
    number >> SERIAL_BITS
}

/// For a column that holds runs' numbers.
fn within(column: &str, period: &Range<i64>) -> String {
    format!("{column} >= {} AND {column} < {}", number_at(period.start), number_at(period.end))
}

/// Joins `history_flows f` to a table that has the ledger's keys.
fn of_flow(table: &str) -> String {
    format!("f.source = {table}.source AND f.environment_key = {table}.environment AND f.flow_key = {table}.flow_id")
}

/// For `IN (…)`. No row has a negative number.
fn list(numbers: &[i64]) -> String {
    match numbers {
        [] => "-1".into(),
        _ => numbers.iter().map(i64::to_string).collect::<Vec<_>>().join(","),
    }
}

/// A statement with numbers in its text, and so of no use a second time. Texts are always bound.
fn built<'q>(sql: String) -> Statement<'q> {
    query(AssertSqlSafe(sql)).persistent(false)
}
