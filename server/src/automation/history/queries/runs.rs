//! Reads stored runs.

use std::collections::{BTreeSet, HashMap, HashSet};

use flowdesk_shared::runs::{Field, Phase};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::ReadableFlows;
use super::has_key;
use super::items::{self, LaterRuns};
use super::numbers::{
    FlowNumber, RunNumber,
    StoredPhase::{Failed, Succeeded},
};
use super::{Explanation, FieldsState, HistoryStore, RunSelection, of_flow};
use crate::automation::records::ledger::Attempt;
use crate::automation::records::ledger::IS_IN_CHAIN;
use crate::model::flow_key::FlowKey;
use crate::model::source_run::{Failure, SourceRun};
use crate::platform::store::build::{
    Asc, Cond, Desc, Expr, ExprTrait, Select, all, built, col, nested, select, sql, unindexed,
};
use crate::platform::store::from_json;
use crate::support::error::Result;
use crate::support::time::now_ms;

pub(super) const IDS_PER_QUERY: usize = 500;
/// The attempt `a` has led to a stored success that names its run. Most do, and they would all stay in memory.
const IS_SETTLED: &str = "EXISTS (SELECT 1 FROM history_runs s WHERE s.resubmit_of = a.run_id AND s.flow + 0 = f.number
    AND s.phase + 0 = 1 AND s.run_id || '' = COALESCE(a.new_run_id, s.run_id))";

#[derive(Clone, Debug)]
pub struct StoredRun {
    pub number: RunNumber,
    pub flow: FlowNumber,
    /// Without its trigger's name and output. Only a failure may have its tracking id.
    pub run: SourceRun,
    pub is_forgotten: bool,
    pub explanation: Option<Explanation>,
    /// Looking into it again would give the same explanation.
    pub is_diagnosed: bool,
    pub lacks_fields: bool,
    /// How often reading them has failed.
    pub fields_failures: i64,
    pub fields: Vec<Field>,
    /// Of a failure: the id of a later run about the same item that succeeded.
    pub superseded_by: Option<String>,
    pub later: LaterRuns,
}

/// The column `error_json`.
#[derive(Serialize, Deserialize)]
pub(super) struct StoredError(pub Option<(String, String)>, bool);

#[derive(sqlx::FromRow)]
struct Row {
    number: RunNumber,
    flow: FlowNumber,
    run_id: String,
    status: String,
    started_ns: i64,
    ended_ns: Option<i64>,
    error_json: Option<String>,
    resubmit_of: Option<String>,
    tracking_id: Option<String>,
    fields_state: i64,
    fields_failures: i64,
    is_forgotten: i64,
    cause_json: Option<String>,
    diagnose_at: Option<i64>,
    fields_json: Option<String>,
    superseded_by: Option<String>,
    #[sqlx(flatten)]
    later: LaterRuns,
}

#[derive(sqlx::FromRow)]
struct AttemptRow {
    number: FlowNumber,
    #[sqlx(flatten)]
    attempt: Attempt,
}

impl StoredError {
    pub fn of(run: &SourceRun) -> Option<Self> {
        let error = run.error.as_ref().map(|error| (error.code.clone(), error.message.clone()));
        (error.is_some() || run.is_terminated && run.failed_at().is_some()).then_some(Self(error, run.is_terminated))
    }
}

impl HistoryStore {
    /// The numbers of the newest `most` runs that are older than the run numbered `before`.
    pub async fn newest(&self, selection: &RunSelection, before: RunNumber, most: usize) -> Result<Vec<RunNumber>> {
        let condition =
            all![selection.flows.have(col("r.flow")), selection.has_status(), selection.is_before("r.number", before)];
        let mut numbers = select("r.number", "history_runs r", condition);
        self.store.values(built(numbers.order_by("number", Desc).limit(most as u64))).await
    }

    /// In the order of `numbers`.
    pub async fn runs_numbered(&self, flows: &ReadableFlows, numbers: &[RunNumber]) -> Result<Vec<StoredRun>> {
        let mut runs = self.runs(&runs_among(col("r.number").is_in(numbers.to_vec()), flows)).await?;
        let places: HashMap<_, _> = numbers.iter().zip(0..).collect();
        runs.sort_by_key(|run| places[&run.number]);
        Ok(runs)
    }

    /// With its flow's subject field.
    pub(in crate::automation::history) async fn run_in(
        &self,
        flow: &FlowKey,
        id: &str,
    ) -> Result<Option<(StoredRun, Option<String>)>> {
        let number = nested(&select("number", "history_flows f", has_key(flow)));
        let runs = self.runs(&runs_where(col("r.flow").eq(number).and(col("r.run_id").eq(id)))).await?;
        let Some(run) = runs.into_iter().next() else { return Ok(None) };
        Ok(Some((run, self.subject_field(flow).await?)))
    }

    /// The ids of the runs that repeat one of `ids`.
    pub async fn repeats_of(&self, flows: &ReadableFlows, ids: &[&str]) -> Result<Vec<String>> {
        let mut repeats = Vec::new();
        for ids in ids.chunks(IDS_PER_QUERY) {
            let condition = col("resubmit_of").is_in(ids.to_vec()).and(flows.have(unindexed("flow")));
            repeats.extend(self.store.values::<String>(built(&select("run_id", "history_runs", condition))).await?);
        }
        Ok(repeats)
    }

    pub async fn runs_with_ids(&self, flows: &ReadableFlows, ids: &[&str]) -> Result<Vec<StoredRun>> {
        let mut runs = Vec::new();
        for ids in ids.chunks(IDS_PER_QUERY) {
            runs.extend(self.runs(&runs_among(col("r.run_id").is_in(ids.to_vec()), flows)).await?);
        }
        Ok(runs)
    }

    /// As [`HistoryStore::runs_with_ids`], for ids that somebody has typed.
    pub async fn runs_named(&self, flows: &ReadableFlows, ids: &BTreeSet<String>) -> Result<Vec<StoredRun>> {
        // The services write runs' ids in capitals, with few exceptions.
        let spellings = BTreeSet::from_iter(ids.iter().flat_map(|id| [id.clone(), id.to_ascii_uppercase()]));
        let mut runs = self.runs_with_ids(flows, &Vec::from_iter(spellings.iter().map(String::as_str))).await?;
        let found: HashSet<_> = runs.iter().map(|stored| stored.run.id.to_ascii_lowercase()).collect();
        let others: Vec<_> = ids.iter().map(|id| id.to_ascii_lowercase()).filter(|id| !found.contains(id)).collect();
        // No index ignores the letter case, so only the failures are looked through.
        for ids in others.chunks(IDS_PER_QUERY) {
            let is_named = sql("LOWER(r.run_id)", []).is_in(ids);
            let failures = runs_where(all![flows.have(col("r.flow")), col("r.failed_at").gte(0), is_named]);
            runs.extend(self.runs(&failures).await?);
        }
        Ok(runs)
    }

    /// The ids of the resubmissions that started or failed from `since` on, except those that have recovered a stored run.
    pub async fn repeat_ids(&self, flows: &ReadableFlows, since: i64) -> Result<Vec<String>> {
        let is_recent = col("number").gte(RunNumber::at(since)).or(unindexed("failed_at").gte(since));
        let repeats_stored = "EXISTS (SELECT 1 FROM history_runs p WHERE p.run_id = r.resubmit_of AND p.flow = r.flow)";
        let is_unsettled = unindexed("phase").ne(Succeeded).or(sql(repeats_stored, []).not());
        let condition = all![col("resubmit_of").is_not_null(), flows.have(col("flow")), is_recent, is_unsettled];
        self.store.values(built(&select("run_id", "history_runs r", condition))).await
    }

    /// The ledger's rows of these flows, each with its flow's number, except those that are [`IS_SETTLED`].
    pub async fn unsettled_attempts(&self, flows: &ReadableFlows) -> Result<Vec<(FlowNumber, Attempt)>> {
        self.attempts_where(flows, sql(IS_SETTLED, []).not()).await
    }

    /// The other rows, for these runs.
    pub async fn settled_attempts(&self, flows: &ReadableFlows, ids: &[&str]) -> Result<Vec<(FlowNumber, Attempt)>> {
        let mut attempts = Vec::new();
        for ids in ids.chunks(IDS_PER_QUERY) {
            attempts.extend(
                self.attempts_where(flows, col("a.run_id").is_in(ids.to_vec()).and(sql(IS_SETTLED, []))).await?,
            );
        }
        Ok(attempts)
    }

    async fn attempts_where(&self, flows: &ReadableFlows, which: Expr) -> Result<Vec<(FlowNumber, Attempt)>> {
        let condition = flows.have(unindexed("f.number")).and(col("a.at").gt(now_ms() - self.retention().guarded_ms));
        let mut attempts = select("f.number, a.*", "history_flows f", condition);
        attempts.from_as("resubmissions", "a").and_where(of_flow()).and_where(sql(IS_IN_CHAIN, []));
        attempts.and_where(which);
        let rows: Vec<AttemptRow> = self.store.rows(built(&attempts)).await?;
        Ok(rows.into_iter().map(|row| (row.number, row.attempt)).collect())
    }

    /// Those due before `time`. For the phase of failures, the newest that the service may have dropped; for any other,
    /// the unfinished runs that were seen longest ago.
    pub(in crate::automation::history) async fn runs_to_recheck(
        &self,
        flow: FlowNumber,
        phase: Phase,
        time: i64,
        most: usize,
    ) -> Result<Vec<StoredRun>> {
        let mut runs = runs_where(col("r.flow").eq(flow).and(col("r.recheck_at").lt(time)));
        match phase {
            Phase::Failed => runs.and_where(unindexed("r.phase").eq(Failed)).order_by_expr(unindexed("r.number"), Desc),
            _ => runs.and_where(col("r.phase").ne(Failed)).order_by("recheck_at", Asc),
        };
        self.runs(runs.limit(most as u64)).await
    }

    /// `runs` is from [`runs_where`].
    pub(super) async fn runs(&self, runs: &Select) -> Result<Vec<StoredRun>> {
        self.store.rows(built(runs)).await?.into_iter().map(Row::into_run).collect()
    }
}

/// Whole runs, by a condition on `history_runs r`.
pub(super) fn runs_where(condition: impl Into<Cond>) -> Select {
    let columns = "number, flow, run_id, status, started_ns, ended_ns, error_json, resubmit_of, tracking_id, \
                   fields_state, fields_failures, is_forgotten, cause_json, diagnose_at, fields_json";
    let of_failure = |id: Expr| Expr::case(col("r.phase").eq(Failed), id);
    select(columns, "history_runs r", condition)
        .expr_as(of_failure(items::superseded_by()), "superseded_by")
        .expr_as(of_failure(items::maybe_superseded_by()), "maybe_superseded_by")
        .expr_as(of_failure(items::redelivered_as()), "redelivered_as")
        .left_join("history_fields", col("history_fields.run").eq(col("r.number")))
        .take()
}

/// For a condition that has an index. SQLite would otherwise try it once for every flow.
pub(super) fn runs_among(condition: Expr, flows: &ReadableFlows) -> Select {
    runs_where(condition.and(flows.have(unindexed("r.flow"))))
}

impl Row {
    fn into_run(self) -> Result<StoredRun> {
        let time = |nanoseconds: i64| Timestamp::from_nanosecond(nanoseconds.into()).unwrap_or_default();
        let StoredError(error, is_terminated) =
            self.error_json.as_deref().map_or(Ok(StoredError(None, false)), from_json)?;
        let fields: Vec<(String, String)> = self.fields_json.as_deref().map_or(Ok(Vec::new()), from_json)?;
        Ok(StoredRun {
            number: self.number,
            flow: self.flow,
            run: SourceRun {
                tracking_id: self.tracking_id.filter(|id| !id.starts_with(super::HASHED)),
                id: self.run_id,
                status: self.status.into(),
                started: time(self.started_ns),
                ended: self.ended_ns.map(time),
                error: error.map(|(code, message)| Failure { code, message }),
                is_terminated,
                resubmit_of: self.resubmit_of,
                ..SourceRun::default()
            },
            is_forgotten: self.is_forgotten != 0,
            explanation: self.cause_json.as_deref().map(from_json).transpose()?,
            is_diagnosed: self.cause_json.is_some() && self.diagnose_at.is_none(),
            lacks_fields: self.fields_state == FieldsState::Unread as i64,
            fields_failures: self.fields_failures,
            superseded_by: self.superseded_by,
            later: self.later,
            fields: fields.into_iter().map(|(name, value)| Field { name, value }).collect(),
        })
    }
}
