//! Finds the later runs that are about the same item as a failure, by hashes of what identifies it.

use std::ops::Range;

use sqlx::query;

use super::ReadableFlows;
use super::causes::failed_in;
use super::{END_OF_TIME, HistoryStore, KnownFlow, StoredRun, built, list, time_of};
use crate::platform::store::Write;
use crate::support::error::Result;

/// The trigger started the run `s`. A resubmission carries older data than its start says.
const IS_TRIGGERED: &str =
    "s.resubmit_of IS NULL AND NOT EXISTS (SELECT 1 FROM resubmissions WHERE new_run_id = s.run_id)";
const HAS_SAME_MESSAGE: &str = "s.message_key = r.message_key AND COALESCE(s.resubmit_of, '') <> r.run_id";
const BATCH: usize = 500;

/// Only a run without an item has a subject.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ItemKeys {
    pub item: Option<i64>,
    /// Equal in the deliveries of one message.
    pub message: Option<i64>,
    pub subject: Option<i64>,
}

/// The ids of the runs that came after a failure, as a shown run has them.
#[derive(Clone, Debug, Default, sqlx::FromRow)]
pub struct LaterRuns {
    pub maybe_superseded_by: Option<String>,
    pub redelivered_as: Option<String>,
}

/// The id of the first run `s` in the flow of the failure `r` that meets a condition.
fn first(condition: &str) -> String {
    format!("(SELECT s.run_id FROM history_runs s WHERE s.flow = r.flow AND {condition} ORDER BY s.number LIMIT 1)")
}

pub(super) fn superseded_by() -> String {
    first(&format!(
        "s.item_key = r.item_key AND s.phase = 1 AND s.number > r.number AND ({IS_TRIGGERED} OR {HAS_SAME_MESSAGE})"
    ))
}

pub(super) fn maybe_superseded_by() -> String {
    first(&format!("s.subject_key = r.subject_key AND s.phase = 1 AND s.number > r.number AND {IS_TRIGGERED}"))
}

/// Of a message's runs, one that is running or has succeeded stands for the others, and otherwise the newest failure.
pub(super) fn redelivered_as() -> String {
    let unfinished = "s.phase <> 1 AND (s.phase + 0 = 0 OR s.phase + 0 = 2 AND s.number > r.number)";
    let succeeded = "s.item_key = r.item_key AND s.phase = 1 AND s.number < r.number";
    let [unfinished, succeeded] =
        [unfinished, succeeded].map(|state| first(&format!("{HAS_SAME_MESSAGE} AND {state}")));
    format!("CASE WHEN r.message_key IS NOT NULL THEN COALESCE({unfinished}, {succeeded}) END")
}

impl HistoryStore {
    /// The keys of the flow's runs are then out of date.
    pub async fn set_key_field(&self, flow: i64, name: Option<&str>) -> Result<()> {
        let update = query("UPDATE history_flows SET key_field = $2, unkeyed_below = $3 WHERE number = $1");
        self.change(update.bind(flow).bind(name).bind(i64::MAX)).await.map(drop)
    }

    /// The newest runs whose keys are out of date.
    pub(in crate::automation::history) async fn runs_to_key(&self, flow: &KnownFlow) -> Result<Vec<StoredRun>> {
        let KnownFlow { number, unkeyed_below, .. } = flow;
        let order = format!("ORDER BY r.number DESC LIMIT {BATCH}");
        self.runs_where(
            &format!("r.flow = {number} AND r.phase IN (0, 1, 2) AND r.number < {unkeyed_below} {order}"),
            &[],
        )
        .await
    }

    /// Stores the keys of what [`HistoryStore::runs_to_key`] gave, by run number, and says whether that was all.
    pub async fn renew_keys(&self, flow: &KnownFlow, keys: &[(i64, ItemKeys)]) -> Result<bool> {
        let below = keys.get(BATCH - 1).map_or(0, |(last, _)| *last);
        let (mut write, _turn) = self.write().await?;
        let advance = query(
            "UPDATE history_flows SET unkeyed_below = $2
             WHERE number = $1 AND unkeyed_below = $3 AND COALESCE(key_field, '') = $4",
        );
        let field = flow.key_field.as_deref().unwrap_or_default();
        let is_current =
            write.change(advance.bind(flow.number).bind(below).bind(flow.unkeyed_below).bind(field)).await?;
        if is_current {
            write.set_keys(keys).await?;
        }
        write.commit().await.map(|()| is_current && below == 0)
    }

    /// The period of a run, and of up to `count` runs on each side of it.
    pub async fn period_around(&self, run: &StoredRun, count: i64) -> Result<Range<i64>> {
        let StoredRun { flow, number, .. } = run;
        let edge = async |side: &str, order: &str| {
            let select = format!(
                "SELECT number FROM history_runs WHERE flow = {flow} AND phase IN (0, 1, 2) AND number {side} {number}
                 ORDER BY number {order} LIMIT 1 OFFSET {count}"
            );
            Result::<_>::Ok(self.numbers(select, &[]).await?.pop().map(time_of))
        };
        Ok(edge("<", "DESC").await?.unwrap_or(0)..edge(">", "ASC").await?.unwrap_or(END_OF_TIME))
    }

    /// The flows in which the trigger has started a run after a failure of the period that the service still has, each
    /// with the first such failure's number.
    pub async fn failures_with_later_runs(
        &self,
        flows: &ReadableFlows,
        period: &Range<i64>,
    ) -> Result<Vec<(i64, i64)>> {
        let select = format!(
            "SELECT flow, oldest FROM (SELECT flow, MIN(number + 0) AS oldest FROM history_runs r
                                       WHERE flow IN ({}) AND {} AND is_forgotten = 0 GROUP BY flow) failed
             WHERE EXISTS (SELECT 1 FROM history_runs s
                           WHERE s.flow = failed.flow AND phase IN (0, 1, 2) AND number > oldest AND resubmit_of IS NULL)",
            list(flows),
            failed_in(period)
        );
        self.rows(select, &[]).await
    }
}

impl Write {
    /// By run number.
    pub(super) async fn set_keys(&mut self, keys: &[(i64, ItemKeys)]) -> Result<()> {
        if keys.is_empty() {
            return Ok(());
        }
        let by_run = |key: fn(&ItemKeys) -> Option<i64>| {
            let case = |(run, keys): &(i64, ItemKeys)| {
                format!("WHEN {run} THEN {}", key(keys).map_or("NULL".into(), |key| key.to_string()))
            };
            format!("CAST(CASE number {} END AS BIGINT)", keys.iter().map(case).collect::<Vec<_>>().join(" "))
        };
        let update = format!(
            "UPDATE history_runs SET item_key = {}, message_key = {}, subject_key = {} WHERE number IN ({})",
            by_run(|keys| keys.item),
            by_run(|keys| keys.message),
            by_run(|keys| keys.subject),
            list(&Vec::from_iter(keys.iter().map(|(run, _)| *run)))
        );
        self.change(built(update)).await.map(drop)
    }
}
