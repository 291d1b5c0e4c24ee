//! The history's tables. A query that gives runs to a feature takes [`ReadableFlows`].

mod activity;
mod causes;
mod checks;
mod counts;
mod decisions;
mod erase;
mod fields;
mod flows;
mod incidents;
mod items;
mod lags;
mod latest;
mod numbers;
mod prune;
mod read_periods;
mod relatives;
mod report;
mod rights;
mod runs;
mod save;
mod search;
mod selection;
mod settings;
mod statistics;
mod sweeps;
mod terms;
#[cfg(test)]
pub mod tests;
mod timelines;
mod twins;
mod usual;
mod versions;
mod visits;

use std::sync::Arc;

use sqlx::query_scalar;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::model::flow_key::FlowKey;
use crate::model::source_run::Retention;
use crate::platform::store::build::{Cond, Expr, ExprTrait, all, built, col, update};
use crate::platform::store::{Statement, Store, Write, from_json};
use crate::support::error::{Kind, Result};

pub use activity::{ActivityPosition, StoredActivity};
pub use causes::{Child, Explanation, FailureGroup, Identified, ReadableChildren};
pub use checks::{Orphaned, Setup, TriggerCheck, UsedConnection, Warning};
pub use erase::{Erasure, without_words};
pub use fields::{FieldsState, ReadFields};
pub use flows::{KnownFlow, Setback};
pub use incidents::{Incident, IncidentFailures, NewFailures};
pub use items::{ItemKeys, LaterRuns};
pub use lags::Lag;
pub use latest::UnderWay;
pub use numbers::{END_OF_TIME, FlowNumber, RunNumber};
pub use read_periods::ReadPeriods;
pub use relatives::{FailedRelatives, HASHED, MAX_GENERATIONS};
pub use report::Outage;
pub use rights::Listing;
pub use runs::StoredRun;
pub use save::ReadPage;
pub use search::{Match, Position};
pub use selection::{ReadableFlows, RunSelection};
pub use settings::{FlowSettings, Setting};
pub use statistics::Statistics;
pub use sweeps::Sweep;
pub use terms::stored_words;
pub use timelines::{Counts, Slices};
pub use usual::DayDurations;
pub use versions::VersionPeriod;
pub use visits::{NextVisit, VisitKind};

/// Hundreds of flows may be read at once. They queue here, so that an order never waits behind all of them.
const WRITERS: usize = 2;

/// The history of one source.
#[derive(Clone)]
pub struct HistoryStore {
    store: Store,
    source: &'static str,
    writers: Arc<Semaphore>,
}

impl HistoryStore {
    pub fn new(store: &Store, source: &'static str) -> Self {
        Self { store: store.clone(), source, writers: Arc::new(Semaphore::new(WRITERS)) }
    }

    pub fn of_all_sources(store: &Store) -> [Self; 4] {
        ["power-automate", "dataverse", "logic-apps", "demo"].map(|source| Self::new(store, source))
    }

    pub fn source_name(&self) -> &'static str {
        self.source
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

    /// Commits `values` to some of a flow's runs, if there are any.
    async fn change_runs(&self, flow: FlowNumber, runs: &[RunNumber], values: Vec<(&'static str, Expr)>) -> Result<()> {
        if runs.is_empty() {
            return Ok(());
        }
        let (mut write, _turn) = self.write().await?;
        write.lock_flow(flow).await?;
        write.change(built(update("history_runs", col("number").is_in(runs.to_vec())).values(values))).await?;
        write.commit().await
    }
}

impl Write {
    /// Gives the first of `count` new numbers. Other writers of that counter wait until the commit.
    async fn take_numbers(&mut self, counter: &str, count: usize) -> Result<i64> {
        let update = query_scalar::<_, i64>("UPDATE counters SET value = value + $2 WHERE name = $1 RETURNING value");
        let last = update.bind(counter).bind(count as i64).fetch_one(self.connection()).await?;
        Ok(last - count as i64 + 1)
    }

    /// Begins every change to a flow's runs, so that replicas take turns. Gives the flow's periods.
    async fn lock_flow(&mut self, flow: FlowNumber) -> Result<ReadPeriods> {
        let lock =
            query_scalar::<_, String>("UPDATE history_flows SET runs = runs WHERE number = $1 RETURNING marks_json");
        let periods = lock.bind(flow).fetch_optional(self.connection()).await?;
        from_json(&periods.ok_or_else(|| Kind::Slow.because("The flow's history was begun afresh. Try again."))?)
    }
}

/// Finds a flow in `history_flows f` by its key in the ledger.
fn has_key(flow: &FlowKey) -> Cond {
    all![
        col("f.source").eq(flow.source),
        col("f.environment_key").eq(&flow.environment),
        col("f.flow_key").eq(&flow.flow_id)
    ]
}

/// Joins `history_flows f` to a table `a` that has the ledger's keys.
fn of_flow() -> Expr {
    Expr::cust("f.source = a.source AND f.environment_key = a.environment AND f.flow_key = a.flow_id")
}
