//! Finds the later runs that have the same subject as a failure, by a hash of it.

use std::ops::Range;

use sqlx::query;
use uuid::Uuid;

use super::causes::failed_in;
use super::{HistoryStore, KnownFlow, StoredRun, built, list};
use crate::error::Result;
use crate::store::Write;

/// The id of the run that supersedes `r`. A resubmission does not: it carries older data than its start says.
pub(super) const SUCCESSOR: &str = "(SELECT s.run_id FROM history_runs s
    WHERE s.flow = r.flow AND s.subject_key = r.subject_key AND s.phase = 1 AND s.number > r.number
    AND s.resubmit_of IS NULL AND NOT EXISTS (SELECT 1 FROM resubmissions WHERE new_run_id = s.run_id)
    ORDER BY s.number LIMIT 1)";

const BATCH: usize = 500;

pub fn subject_key(subject: &str) -> i64 {
    (Uuid::new_v5(&Uuid::NAMESPACE_OID, subject.as_bytes()).as_u64_pair().1 >> 1) as i64
}

impl HistoryStore {
    /// The keys of the flow's runs are then out of date.
    pub async fn set_subject_field(&self, flow: i64, name: Option<&str>) -> Result<()> {
        let update = query("UPDATE history_flows SET subject_field = $2, unkeyed_below = $3 WHERE number = $1");
        self.change(update.bind(flow).bind(name).bind(i64::MAX)).await.map(drop)
    }

    /// Renews the newest keys that are out of date, and says whether that was all.
    pub async fn renew_subject_keys(
        &self,
        flow: &KnownFlow,
        subject: impl Fn(&StoredRun) -> Option<String>,
    ) -> Result<bool> {
        if flow.unkeyed_below == 0 {
            return Ok(true);
        }
        let condition = format!(
            "r.flow = {} AND r.phase IN (0, 1, 2) AND r.number < {} ORDER BY r.number DESC LIMIT {BATCH}",
            flow.number, flow.unkeyed_below
        );
        let runs = self.runs_where(&condition, &[]).await?;
        let keys: Vec<_> = runs.iter().map(|run| (run.number, subject(run).as_deref().map(subject_key))).collect();
        let below = runs.get(BATCH - 1).map_or(0, |last| last.number);
        let (mut write, _turn) = self.write().await?;
        let advance = query(
            "UPDATE history_flows SET unkeyed_below = $2
             WHERE number = $1 AND unkeyed_below = $3 AND COALESCE(subject_field, '') = $4",
        );
        let field = flow.subject_field.as_deref().unwrap_or_default();
        let is_current =
            write.change(advance.bind(flow.number).bind(below).bind(flow.unkeyed_below).bind(field)).await?;
        if is_current {
            write.set_subject_keys(&keys).await?;
        }
        write.commit().await.map(|()| is_current && below == 0)
    }

    /// The flows in which a run has succeeded after a failure of the period, each with the first failure's number.
    pub async fn failures_before_success(&self, flows: &[i64], period: &Range<i64>) -> Result<Vec<(i64, i64)>> {
        let select = format!(
            "SELECT flow, oldest FROM
                (SELECT flow, MIN(number + 0) AS oldest FROM history_runs r WHERE flow IN ({}) AND {} GROUP BY flow) failed
             WHERE EXISTS (SELECT 1 FROM history_runs s
                           WHERE s.flow = failed.flow AND phase = 1 AND number > oldest AND resubmit_of IS NULL)",
            list(flows),
            failed_in(period)
        );
        self.rows(select, &[]).await
    }
}

impl Write {
    /// By run number.
    pub(super) async fn set_subject_keys(&mut self, keys: &[(i64, Option<i64>)]) -> Result<()> {
        if keys.is_empty() {
            return Ok(());
        }
        let case = |(run, key): &(i64, Option<i64>)| {
            format!("WHEN {run} THEN {}", key.map_or("NULL".into(), |key| key.to_string()))
        };
        let update = format!(
            "UPDATE history_runs SET subject_key = CAST(CASE number {} END AS BIGINT) WHERE number IN ({})",
            keys.iter().map(case).collect::<Vec<_>>().join(" "),
            list(&Vec::from_iter(keys.iter().map(|(run, _)| *run)))
        );
        self.change(built(update)).await.map(drop)
    }
}
