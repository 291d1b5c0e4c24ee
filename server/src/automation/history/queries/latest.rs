//! How each flow's latest runs stand, whatever the period.

use std::collections::HashMap;

use sqlx::Row;

use super::ReadableFlows;
use super::{HistoryStore, built, list};
use crate::support::error::Result;

const DURATIONS_SAMPLED: usize = 200;

/// Each value is a run's number.
#[derive(Clone, Copy, Debug, Default)]
pub struct LatestRuns {
    /// The latest that is no resubmission, and the latest of those that succeeded.
    pub last_triggered: Option<i64>,
    pub last_triggered_success: Option<i64>,
    pub oldest_running: Option<i64>,
    /// The first and the last failure after which nothing has succeeded.
    pub failing: Option<(i64, i64)>,
}

impl HistoryStore {
    /// By flow.
    pub async fn latest_runs(&self, flows: &ReadableFlows) -> Result<HashMap<i64, LatestRuns>> {
        let first = |condition: &str, order| {
            format!(
                "(SELECT r.number FROM history_runs r WHERE r.flow = f.number AND {condition} ORDER BY r.number {order} LIMIT 1)"
            )
        };
        let failing = format!("r.phase = 2 AND r.number > COALESCE({}, 0)", first("r.phase = 1", "DESC"));
        let triggered = (0..5).map(|phase| first(&format!("r.phase = {phase} AND r.resubmit_of IS NULL"), "DESC"));
        let columns = triggered.chain([first("r.phase = 0", "ASC"), first(&failing, "ASC"), first(&failing, "DESC")]);
        let select = format!(
            "SELECT {}, f.number FROM history_flows f WHERE f.number IN ({})",
            columns.collect::<Vec<_>>().join(", "),
            list(flows)
        );
        let rows = built(select).fetch_all(&self.store.pool).await?;
        let latest_by_flow = rows.iter().map(|row| {
            let number = |column: usize| row.get::<Option<i64>, _>(column);
            let latest_runs = LatestRuns {
                last_triggered: (0..5).filter_map(number).max(),
                last_triggered_success: number(1),
                oldest_running: number(5),
                failing: number(6).zip(number(7)),
            };
            (row.get(8), latest_runs)
        });
        Ok(latest_by_flow.collect())
    }

    /// Of the latest runs that succeeded, in milliseconds and shortest first.
    pub async fn recent_durations(&self, flows: &ReadableFlows) -> Result<Vec<i64>> {
        let flows = list(flows);
        let select = format!(
            "SELECT (ended_ns - started_ns) / 1000000 FROM history_runs
             WHERE flow IN ({flows}) AND phase = 1 AND ended_ns IS NOT NULL ORDER BY number DESC LIMIT {DURATIONS_SAMPLED}"
        );
        let mut durations = self.numbers(select, &[]).await?;
        durations.sort_unstable();
        Ok(durations)
    }

    /// The first failure, from the one numbered `from` on, that has the cause of the one numbered `like`.
    pub async fn first_failure_like(&self, flows: &ReadableFlows, from: i64, like: i64) -> Result<i64> {
        let flows = list(flows);
        let select = format!(
            "SELECT number FROM history_runs WHERE flow IN ({flows}) AND phase = 2 AND number >= {from}
             AND cause_id = (SELECT cause_id FROM history_runs WHERE number = {like}) ORDER BY number LIMIT 1"
        );
        Ok(self.numbers(select, &[]).await?.pop().unwrap_or(like))
    }
}
