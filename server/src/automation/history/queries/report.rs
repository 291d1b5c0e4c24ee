//! What a report of a period needs: counts, and for how long flows kept failing.

use std::ops::Range;

use super::numbers::{FlowNumber, RunNumber, StoredPhase::Succeeded, within};
use super::{HistoryStore, ReadableFlows};
use crate::platform::store::build::{ExprTrait, all, built, col, filled, nested, select};
use crate::support::error::Result;

/// A flow's failures with one cause, between two of its successes.
#[derive(sqlx::FromRow)]
pub struct Outage {
    pub flow: FlowNumber,
    pub cause_id: Option<String>,
    pub first_at: i64,
    pub next_success: Option<RunNumber>,
}

impl HistoryStore {
    /// By flow: how many runs succeeded, by their start, and how many failed, by their end.
    pub async fn outcomes(&self, flows: &ReadableFlows, period: &Range<i64>) -> Result<Vec<(FlowNumber, i64, i64)>> {
        let count = |condition| {
            nested(&select("COUNT(*)", "history_runs r", all![col("r.flow").eq(col("f.number")), condition]))
        };
        let mut by_flow = select("f.number", "history_flows f", flows.have(col("f.number")));
        by_flow
            .expr(count(col("r.phase").eq(Succeeded).and(within(col("r.number"), period))))
            .expr(count(col("r.failed_at").gte(period.start).and(col("r.failed_at").lt(period.end))));
        self.store.rows(built(&by_flow)).await
    }

    /// Of the failures in a period, the earliest first.
    pub async fn outages(&self, flows: &ReadableFlows, period: &Range<i64>) -> Result<Vec<Outage>> {
        let outages = "SELECT flow, cause_id, MIN(failed_at) AS first_at, next_success FROM (
            SELECT flow, cause_id, failed_at, (SELECT MIN(s.number) FROM history_runs s
                WHERE s.flow = r.flow AND s.phase = 1 AND s.number > r.number) AS next_success
            FROM history_runs r WHERE $1 AND failed_at >= $2 AND failed_at < $3) failures
            GROUP BY flow, cause_id, next_success ORDER BY first_at";
        self.store.rows(filled(outages, [flows.have(col("r.flow")), period.start.into(), period.end.into()])).await
    }
}
