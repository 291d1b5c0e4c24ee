//! Finds the later runs that are about the same item as a failure, by hashes of what identifies it.

use std::ops::Range;

use sea_query::CaseStatement;
use sqlx::query;

use super::FieldsState;
use super::ReadableFlows;
use super::causes::failed_in;
use super::numbers::{
    FlowNumber, RunNumber,
    StoredPhase::{self, Failed, Running, Succeeded},
};
use super::runs::runs_where;
use super::{END_OF_TIME, HistoryStore, KnownFlow, StoredRun};
use crate::platform::store::Write;
use crate::platform::store::build::{
    Asc, Cond, Desc, Expr, ExprTrait, all, any, built, col, filled, nested, select, sql, unindexed, update,
};
use crate::support::error::Result;

/// The trigger started the run `s`. A resubmission carries older data than its start says.
const IS_TRIGGERED: &str = "s.resubmit_of IS NULL AND NOT EXISTS (SELECT 1 FROM resubmissions WHERE new_run_id = s.run_id AND kind <> 'start')";
const HAS_SAME_MESSAGE: &str = "s.message_key = r.message_key AND COALESCE(s.resubmit_of, '') <> r.run_id";
const KEYED: [StoredPhase; 3] = [Running, Succeeded, Failed];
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
fn first(condition: Cond) -> Expr {
    let runs = &mut select("s.run_id", "history_runs s", all![col("s.flow").eq(col("r.flow")), condition]);
    nested(runs.order_by(("s", "number"), Asc).limit(1))
}

fn is_later() -> Expr {
    col("s.number").gt(col("r.number"))
}

fn has_succeeded_with_item() -> Expr {
    col("s.item_key").eq(col("r.item_key")).and(col("s.phase").eq(Succeeded))
}

pub(super) fn superseded_by() -> Expr {
    first(all![has_succeeded_with_item(), is_later(), any![Expr::cust(IS_TRIGGERED), Expr::cust(HAS_SAME_MESSAGE)]])
}

pub(super) fn maybe_superseded_by() -> Expr {
    let has_subject = col("s.subject_key").eq(col("r.subject_key"));
    first(all![has_subject, col("s.phase").eq(Succeeded), is_later(), Expr::cust(IS_TRIGGERED)])
}

/// Of a message's runs, one that is running or has succeeded stands for the others, and otherwise the newest failure.
pub(super) fn redelivered_as() -> Expr {
    let stands = unindexed("s.phase").eq(Running).or(unindexed("s.phase").eq(Failed).and(is_later()));
    let unfinished = first(all![Expr::cust(HAS_SAME_MESSAGE), col("s.phase").ne(Succeeded), stands]);
    let is_earlier = col("s.number").lt(col("r.number"));
    let succeeded = first(all![Expr::cust(HAS_SAME_MESSAGE), has_succeeded_with_item(), is_earlier]);
    sql("CASE WHEN r.message_key IS NOT NULL THEN COALESCE($1, $2) END", [unfinished, succeeded])
}

impl HistoryStore {
    /// The newest runs whose keys are out of date.
    pub(in crate::automation::history) async fn runs_to_key(&self, flow: &KnownFlow) -> Result<Vec<StoredRun>> {
        // An erased run has no fields to make them from, and keeps its keys as a guard.
        let is_unkeyed = col("r.number").lt(flow.unkeyed_below).and(unindexed("fields_state").ne(FieldsState::Erased));
        let mut runs =
            runs_where(all![col("r.flow").eq(flow.number), col("r.phase").is_in(StoredPhase::ALL), is_unkeyed]);
        self.runs(runs.order_by("number", Desc).limit(BATCH as u64)).await
    }

    /// Stores the keys and the words of what [`HistoryStore::runs_to_key`] gave, in its order, and says whether that was all.
    pub async fn renew_keys(&self, flow: &KnownFlow, keys: &[(RunNumber, ItemKeys)], words: &[String]) -> Result<bool> {
        let below = keys.get(BATCH - 1).map(|(last, _)| *last);
        let (mut write, _turn) = self.write().await?;
        let advance = query(
            "UPDATE history_flows SET unkeyed_below = $2
             WHERE number = $1 AND unkeyed_below = $3 AND COALESCE(key_field, '') = $4",
        );
        let field = flow.key_field.as_deref().unwrap_or_default();
        let is_current = write
            .change(advance.bind(flow.number).bind(below.unwrap_or_default()).bind(flow.unkeyed_below).bind(field))
            .await?;
        if is_current {
            write.set_keys(keys).await?;
            let runs = Vec::from_iter(keys.iter().map(|(run, _)| *run));
            let before = write.terms_of(&runs).await?;
            for (run, words) in runs.iter().zip(words) {
                write
                    .change(query("UPDATE history_fields SET words = $2 WHERE run = $1").bind(run).bind(words))
                    .await?;
            }
            write.renew_terms(&runs, before).await?;
            write.index_errors(&runs).await?;
        }
        write.commit().await.map(|()| is_current && below.is_none())
    }

    /// The period of a run, and of up to `count` runs on each side of it.
    pub async fn period_around(&self, run: &StoredRun, count: i64) -> Result<Range<i64>> {
        let edge = async |side: Expr, order| {
            let mut runs =
                select("number", "history_runs", all![col("flow").eq(run.flow), col("phase").is_in(KEYED), side]);
            let edge = built(runs.order_by("number", order).limit(1).offset(count as u64));
            Result::<_>::Ok(self.store.values(edge).await?.pop().map(RunNumber::started))
        };
        let start = edge(col("number").lt(run.number), Desc).await?;
        Ok(start.unwrap_or(0)..edge(col("number").gt(run.number), Asc).await?.unwrap_or(END_OF_TIME))
    }

    /// The flows in which the trigger has started a run after a failure of the period that the service still has, each
    /// with the first such failure's number.
    pub async fn failures_with_later_runs(
        &self,
        flows: &ReadableFlows,
        period: &Range<i64>,
    ) -> Result<Vec<(FlowNumber, RunNumber)>> {
        let failures = "SELECT flow, oldest FROM (
                SELECT flow, MIN(number + 0) AS oldest FROM history_runs r WHERE $1 AND $2 AND is_forgotten = 0 GROUP BY flow
            ) failed WHERE EXISTS
                (SELECT 1 FROM history_runs s WHERE s.flow = failed.flow AND $3 AND number > oldest AND resubmit_of IS NULL)";
        self.store.rows(filled(failures, [flows.have(col("flow")), failed_in(period), col("phase").is_in(KEYED)])).await
    }
}

impl Write {
    /// By run number.
    pub(super) async fn set_keys(&mut self, keys: &[(RunNumber, ItemKeys)]) -> Result<()> {
        if keys.is_empty() {
            return Ok(());
        }
        let by_run = |key: fn(&ItemKeys) -> Option<i64>| {
            let cases = keys
                .iter()
                .fold(CaseStatement::new(), |cases, (run, keys)| cases.case(col("number").eq(*run), key(keys)));
            cases.cast_as("BIGINT")
        };
        let mut runs = update("history_runs", col("number").is_in(keys.iter().map(|(run, _)| *run)));
        runs.value("item_key", by_run(|keys| keys.item))
            .value("message_key", by_run(|keys| keys.message))
            .value("subject_key", by_run(|keys| keys.subject));
        self.change(built(&runs)).await.map(drop)
    }
}
