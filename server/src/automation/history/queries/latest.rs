//! How each flow's latest runs stand, whatever the period.

use std::collections::HashMap;

use sea_query::Order;
use sqlx::Row;

use super::HistoryStore;
use super::numbers::{
    FlowNumber, RunNumber,
    StoredPhase::{self, Failed, Running, Succeeded},
};
use super::{ReadableFlows, RunSelection};
use crate::platform::store::build::{Asc, Desc, Expr, ExprTrait, Select, all, built, col, nested, select};
use crate::support::error::Result;

const RUNS_SAMPLED: u64 = 200;

#[derive(Clone, Copy, Debug, Default)]
pub struct LatestRuns {
    /// The latest that is no resubmission, and the latest of those that succeeded.
    pub last_triggered: Option<RunNumber>,
    pub last_triggered_success: Option<RunNumber>,
    pub oldest_running: Option<RunNumber>,
    pub running: i64,
    /// The first and the last failure after which nothing has succeeded.
    pub failing: Option<(RunNumber, RunNumber)>,
}

/// A column of the first or last run `r` of the flow `f` that meets a condition.
pub(super) fn first_run(column: &'static str, condition: Expr, order: Order) -> Expr {
    let runs = &mut select(column, "history_runs r", col("r.flow").eq(col("f.number")).and(condition));
    nested(runs.order_by(("r", "number"), order).limit(1))
}

impl HistoryStore {
    /// By flow.
    pub async fn latest_runs(&self, flows: &ReadableFlows) -> Result<HashMap<FlowNumber, LatestRuns>> {
        let first = |condition, order| first_run("r.number", condition, order);
        let last_success = first(col("r.phase").eq(Succeeded), Desc).if_null(0);
        let is_failing = col("r.phase").eq(Failed).and(col("r.number").gt(last_success));
        let triggered =
            StoredPhase::ALL.map(|phase| first(col("r.phase").eq(phase).and(col("r.resubmit_of").is_null()), Desc));
        let mut by_flow = Select::new();
        by_flow
            .exprs(triggered)
            .exprs([first(col("r.phase").eq(Running), Asc), first(is_failing.clone(), Asc), first(is_failing, Desc)])
            .column("number")
            .expr(nested(&select(
                "COUNT(*)",
                "history_runs r",
                col("r.flow").eq(col("f.number")).and(col("r.phase").eq(Running)),
            )))
            .from_as("history_flows", "f")
            .and_where(flows.have(col("f.number")));
        let rows = built(&by_flow).fetch_all(&self.store.pool).await?;
        let latest_by_flow = rows.iter().map(|row| {
            let number = |column: usize| row.get::<Option<RunNumber>, _>(column);
            let latest_runs = LatestRuns {
                last_triggered: Iterator::max((0..5).filter_map(number)),
                last_triggered_success: number(1),
                oldest_running: number(5),
                running: row.get(9),
                failing: number(6).zip(number(7)),
            };
            (row.get(8), latest_runs)
        });
        Ok(latest_by_flow.collect())
    }

    /// The numbers of a selection's first runs, oldest first.
    pub async fn oldest(&self, selection: &RunSelection, most: u64) -> Result<Vec<RunNumber>> {
        let mut runs = select("r.number", "history_runs r", selection.condition());
        self.store.values(built(runs.order_by("number", Asc).limit(most))).await
    }

    /// When the last of the latest runs ended. Where several run at once, that need not be the last to start.
    pub async fn last_end(&self, flows: &ReadableFlows) -> Result<Option<i64>> {
        let mut ends = Vec::new();
        for phase in [Succeeded, Failed, StoredPhase::Cancelled] {
            let condition = all![flows.have(col("flow")), col("phase").eq(phase), col("ended_ns").is_not_null()];
            let mut latest = select("ended_ns / 1000000", "history_runs", condition);
            ends.extend(self.store.values::<i64>(built(latest.order_by("number", Desc).limit(RUNS_SAMPLED))).await?);
        }
        Ok(Iterator::max(ends.into_iter()))
    }

    /// Of the latest runs that succeeded, in milliseconds and shortest first.
    pub async fn recent_durations(&self, flows: &ReadableFlows) -> Result<Vec<i64>> {
        let condition = all![flows.have(col("flow")), col("phase").eq(Succeeded), col("ended_ns").is_not_null()];
        let mut latest = select("(ended_ns - started_ns) / 1000000", "history_runs", condition);
        let mut durations = self.store.values(built(latest.order_by("number", Desc).limit(RUNS_SAMPLED))).await?;
        durations.sort_unstable();
        Ok(durations)
    }

    /// The first failure, from the one numbered `from` on, that has the cause of the one numbered `like`.
    pub async fn first_failure_like(
        &self,
        flows: &ReadableFlows,
        from: RunNumber,
        like: RunNumber,
    ) -> Result<RunNumber> {
        let has_cause = col("cause_id").eq(nested(&select("cause_id", "history_runs", col("number").eq(like))));
        let condition = all![flows.have(col("flow")), col("phase").eq(Failed), col("number").gte(from), has_cause];
        let first = built(select("number", "history_runs", condition).order_by("number", Asc).limit(1));
        Ok(self.store.values(first).await?.pop().unwrap_or(like))
    }
}
