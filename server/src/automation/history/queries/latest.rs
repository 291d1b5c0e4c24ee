//! How each flow's latest runs stand, whatever the period.

use std::collections::HashMap;

use flowdesk_shared::runs::Phase;
use jiff::Timestamp;
use sea_query::Order;
use sqlx::Row;
use sqlx::any::AnyRow;

use super::HistoryStore;
use super::numbers::{
    FlowNumber, RunNumber,
    StoredPhase::{self, Failed, Running, Succeeded},
};
use super::{ReadableFlows, RunSelection};
use crate::platform::store::build::{Asc, Desc, Expr, ExprTrait, all, built, col, nested, select};
use crate::support::error::Result;

const RUNS_SAMPLED: u64 = 200;

/// A flow's runs that have not ended.
#[derive(Clone, Copy, Debug)]
pub struct UnderWay {
    pub oldest: RunNumber,
    pub count: i64,
}

/// A column of the first or last run `r` of the flow `f` that meets a condition.
pub(super) fn first_run(column: &'static str, condition: Expr, order: Order) -> Expr {
    let runs = &mut select(column, "history_runs r", col("r.flow").eq(col("f.number")).and(condition));
    nested(runs.order_by(("r", "number"), order).limit(1))
}

impl HistoryStore {
    /// By flow: the latest run of these phases that is no resubmission.
    pub async fn last_triggered(
        &self,
        flows: &ReadableFlows,
        phases: &[Phase],
    ) -> Result<HashMap<FlowNumber, RunNumber>> {
        let last = |&phase: &Phase| {
            first_run("r.number", col("r.phase").eq(StoredPhase::from(phase)).and(col("r.resubmit_of").is_null()), Desc)
        };
        let mut by_flow = select("f.number", "history_flows f", flows.have(col("f.number")));
        let rows = built(by_flow.exprs(phases.iter().map(last))).fetch_all(&self.store.pool).await?;
        let latest =
            |row: &AnyRow| Iterator::max((1..=phases.len()).filter_map(|column| row.get::<Option<_>, _>(column)));
        Ok(rows.iter().filter_map(|row| Some((row.get(0), latest(row)?))).collect())
    }

    /// By flow: the start of the latest run that succeeded.
    pub async fn last_successes(&self, flows: &ReadableFlows) -> Result<HashMap<FlowNumber, Timestamp>> {
        let mut by_flow = select("f.number", "history_flows f", flows.have(col("f.number")));
        by_flow.expr(first_run("started_ns", col("r.phase").eq(Succeeded), Desc));
        let rows = self.store.rows::<(_, Option<i64>)>(built(&by_flow)).await?.into_iter();
        Ok(rows.filter_map(|(flow, time)| Some((flow, Timestamp::from_nanosecond(time?.into()).ok()?))).collect())
    }

    /// By flow: the first and the last failure after which nothing has succeeded.
    pub async fn failing(&self, flows: &ReadableFlows) -> Result<HashMap<FlowNumber, (RunNumber, RunNumber)>> {
        let last = |phase: StoredPhase| first_run("r.number", col("r.phase").eq(phase), Desc);
        let is_since_success = col("r.phase").eq(Failed).and(col("r.number").gt(last(Succeeded).if_null(0)));
        let has_failed = flows.have(col("f.number")).and(last(Failed).is_not_null());
        let mut by_flow = select("f.number", "history_flows f", has_failed);
        by_flow.exprs([first_run("r.number", is_since_success, Asc), last(Failed)]);
        let rows = self.store.rows::<(_, Option<_>, _)>(built(&by_flow)).await?.into_iter();
        Ok(rows.filter_map(|(flow, first, last)| Some((flow, (first?, last)))).collect())
    }

    /// By flow, whenever they started.
    pub async fn under_way(&self, flows: &ReadableFlows) -> Result<HashMap<FlowNumber, UnderWay>> {
        let is_running = flows.have(col("flow")).and(col("phase").eq(Running));
        let mut by_flow = select("flow, MIN(number), COUNT(*)", "history_runs", is_running);
        let rows = self.store.rows(built(by_flow.group_by_col("flow"))).await?.into_iter();
        Ok(rows.map(|(flow, oldest, count)| (flow, UnderWay { oldest, count })).collect())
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
