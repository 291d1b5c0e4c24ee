//! Which stored failures are parent and child.

use super::ReadableFlows;
use super::numbers::{FlowNumber, RunNumber};
use super::runs::runs_among;
use super::{HistoryStore, StoredRun};
use crate::platform::store::Write;
use crate::platform::store::build::flag;
use crate::platform::store::build::{Expr, ExprTrait, all, col, filled, select};
use crate::support::error::Result;

/// In case the links run in a circle.
pub const MAX_GENERATIONS: usize = 8;
/// Stands before the hash that is stored for a maker's own tracking id, which is business data.
pub const HASHED: char = '#';

/// What is known of a failure's relatives, whoever may read those. Each flag is 0 or 1.
#[derive(Clone, Copy, Debug, Default, sqlx::FromRow)]
pub struct FailedRelatives {
    pub number: RunNumber,
    /// The flow of the run that called it, if that has failed too.
    pub parent_flow: Option<FlowNumber>,
    /// Another flow, whose run with the same tracking id was under way when this one began, and failed.
    pub possible_parent_flow: Option<FlowNumber>,
    /// These two hold through all generations.
    pub is_parent_resubmitted: i64,
    pub is_child_resubmitted: i64,
}

impl HistoryStore {
    /// The failures with a failed child, that the service still has.
    pub async fn parents(&self, flows: &ReadableFlows) -> Result<Vec<StoredRun>> {
        let is_parent = col("r.number").in_subquery(select("parent", "history_children", all![]));
        self.runs(&runs_among(is_parent.and(col("r.is_forgotten").eq(0)), flows)).await
    }

    pub async fn failed_relatives(&self, runs: &[RunNumber]) -> Result<Vec<FailedRelatives>> {
        let is_sent = "EXISTS (SELECT 1 FROM history_runs WHERE resubmit_of = k.run_id)
                       OR EXISTS (SELECT 1 FROM resubmissions WHERE run_id = k.run_id AND state <> 'refused')";
        let [is_parent_sent, is_child_sent] = ["above k", "below k"]
            .map(|relatives| flag(col("r.number").in_subquery(select("number", relatives, Expr::cust(is_sent)))));
        let [is_run, is_parent] = ["r.number", "parent"].map(|column| col(column).is_in(runs.to_vec()));
        let relatives = "WITH RECURSIVE above (number, run_id, depth) AS (
                SELECT r.number, p.run_id, 1 FROM history_runs r
                CROSS JOIN history_children c CROSS JOIN history_runs p
                WHERE $1 AND c.child_run IN (r.run_id, r.resubmit_of) AND p.number = c.parent
                UNION SELECT k.number, p.run_id, depth + 1 FROM above k
                JOIN history_children c ON c.child_run = k.run_id JOIN history_runs p ON p.number = c.parent
                WHERE depth < $3
             ), below (number, run_id, depth) AS (
                SELECT parent, child_run, 1 FROM history_children WHERE $2
                UNION SELECT k.number, c.child_run, depth + 1 FROM below k
                JOIN history_runs p ON p.run_id = k.run_id JOIN history_children c ON c.parent = p.number
                WHERE depth < $3
             )
             SELECT r.number, $4 AS is_parent_resubmitted, $5 AS is_child_resubmitted,
                (SELECT p.flow FROM history_runs p WHERE p.is_forgotten = 0 AND p.number IN
                    (SELECT parent FROM history_children WHERE child_run IN (r.run_id, r.resubmit_of)) LIMIT 1) AS parent_flow,
                (SELECT p.flow FROM history_runs p WHERE p.is_forgotten = 0 AND p.tracking_id = r.tracking_id
                    AND p.flow + 0 <> r.flow AND r.started_ns BETWEEN p.started_ns AND p.ended_ns LIMIT 1) AS possible_parent_flow
             FROM history_runs r WHERE $1";
        let parts = [is_run, is_parent, (MAX_GENERATIONS as u64).into(), is_parent_sent, is_child_sent];
        self.store.rows(filled(relatives, parts)).await
    }
}

impl Write {
    pub(super) async fn add_children(&mut self, parent: RunNumber, ids: &[String]) -> Result<()> {
        self.insert_all("history_children", &["parent", "child_run"], ids, |row, _, id| row.bind(parent).bind(id)).await
    }
}
