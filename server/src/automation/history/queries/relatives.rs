//! Which stored failures are parent and child.

use super::ReadableFlows;
use super::{HistoryStore, StoredRun, list};
use crate::platform::store::Write;
use crate::support::error::Result;

/// In case the links run in a circle.
pub const MAX_GENERATIONS: usize = 8;
/// Stands before the hash that is stored for a maker's own tracking id, which is business data.
pub const HASHED: char = '#';

/// What is known of a failure's relatives, whoever may read those. Each flag is 0 or 1.
#[derive(Clone, Copy, Debug, Default, sqlx::FromRow)]
pub struct FailedRelatives {
    pub number: i64,
    /// The flow of the run that called it, if that has failed too.
    pub parent_flow: Option<i64>,
    /// Another flow, whose run with the same tracking id was under way when this one began, and failed.
    pub possible_parent_flow: Option<i64>,
    /// These two hold through all generations.
    pub is_parent_resubmitted: i64,
    pub is_child_resubmitted: i64,
}

impl HistoryStore {
    /// The failures with a failed child, that the service still has.
    pub async fn parents(&self, flows: &ReadableFlows) -> Result<Vec<StoredRun>> {
        let is_parent = "r.number IN (SELECT parent FROM history_children)";
        self.runs_where(&format!("{is_parent} AND r.is_forgotten = 0 AND r.flow + 0 IN ({})", list(flows)), &[]).await
    }

    pub async fn failed_relatives(&self, runs: &[i64]) -> Result<Vec<FailedRelatives>> {
        let is_resubmitted = |relatives: &str| {
            format!(
                "CAST(CASE WHEN r.number IN (SELECT number FROM {relatives} k
                    WHERE EXISTS (SELECT 1 FROM history_runs WHERE resubmit_of = k.run_id)
                       OR EXISTS (SELECT 1 FROM resubmissions WHERE run_id = k.run_id AND state <> 'refused'))
                 THEN 1 ELSE 0 END AS BIGINT)"
            )
        };
        let [is_parent_resubmitted, is_child_resubmitted] = ["above", "below"].map(is_resubmitted);
        let runs = list(runs);
        let select = format!(
            "WITH RECURSIVE above (number, run_id, depth) AS (
                SELECT r.number, p.run_id, 1 FROM history_runs r
                CROSS JOIN history_children c CROSS JOIN history_runs p
                WHERE r.number IN ({runs}) AND c.child_run IN (r.run_id, r.resubmit_of) AND p.number = c.parent
                UNION SELECT k.number, p.run_id, depth + 1 FROM above k
                JOIN history_children c ON c.child_run = k.run_id JOIN history_runs p ON p.number = c.parent
                WHERE depth < {MAX_GENERATIONS}
             ), below (number, run_id, depth) AS (
                SELECT parent, child_run, 1 FROM history_children WHERE parent IN ({runs})
                UNION SELECT k.number, c.child_run, depth + 1 FROM below k
                JOIN history_runs p ON p.run_id = k.run_id JOIN history_children c ON c.parent = p.number
                WHERE depth < {MAX_GENERATIONS}
             )
             SELECT r.number, {is_parent_resubmitted} AS is_parent_resubmitted, {is_child_resubmitted} AS is_child_resubmitted,
                (SELECT p.flow FROM history_runs p WHERE p.is_forgotten = 0 AND p.number IN
                    (SELECT parent FROM history_children WHERE child_run IN (r.run_id, r.resubmit_of)) LIMIT 1) AS parent_flow,
                (SELECT p.flow FROM history_runs p WHERE p.is_forgotten = 0 AND p.tracking_id = r.tracking_id
                    AND p.flow + 0 <> r.flow AND r.started_ns BETWEEN p.started_ns AND p.ended_ns LIMIT 1) AS possible_parent_flow
             FROM history_runs r WHERE r.number IN ({runs})"
        );
        self.rows(select, &[]).await
    }
}

impl Write {
    pub(super) async fn add_children(&mut self, parent: i64, ids: &[String]) -> Result<()> {
        self.insert_all("history_children", &["parent", "child_run"], ids, |row, _, id| row.bind(parent).bind(id)).await
    }
}
