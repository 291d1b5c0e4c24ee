//! Reads stored runs.

use std::collections::{BTreeSet, HashMap, HashSet};

use flowdesk_shared::runs::{Field, Phase};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::ReadableFlows;
use super::items::{self, LaterRuns};
use super::{BY_KEY, Explanation, FieldsState, HistoryStore, RunSelection, list, number_at, of_flow};
use crate::automation::records::ledger::Attempt;
use crate::model::flow_key::FlowKey;
use crate::model::source_run::{Failure, SourceRun};
use crate::platform::store::{from_json, placeholders};
use crate::support::error::Result;
use crate::support::time::now_ms;

pub(super) const IDS_PER_QUERY: usize = 500;

#[derive(Clone, Debug)]
pub struct StoredRun {
    pub number: i64,
    pub flow: i64,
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
pub(super) struct StoredError(Option<(String, String)>, bool);

#[derive(sqlx::FromRow)]
struct Row {
    number: i64,
    flow: i64,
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
    number: i64,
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
    pub async fn newest(&self, selection: &RunSelection, before: i64, most: usize) -> Result<Vec<i64>> {
        let condition = selection.condition_below(before);
        self.numbers(
            format!("SELECT r.number FROM history_runs r WHERE {condition} ORDER BY r.number DESC LIMIT {most}"),
            &[],
        )
        .await
    }

    /// In the order of `numbers`.
    pub async fn runs_numbered(&self, flows: &ReadableFlows, numbers: &[i64]) -> Result<Vec<StoredRun>> {
        let mut runs = self
            .runs_where(&format!("r.number IN ({}) AND r.flow + 0 IN ({})", list(numbers), list(flows)), &[])
            .await?;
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
        let key = [flow.source, &flow.environment, &flow.flow_id];
        let runs =
            self.runs_where(&format!("r.flow = {BY_KEY} AND r.run_id = $4"), &[&key[..], &[id]].concat()).await?;
        let Some(run) = runs.into_iter().next() else { return Ok(None) };
        Ok(Some((run, self.subject_field(flow).await?)))
    }

    /// The ids of the runs that repeat one of `ids`.
    pub async fn repeats_of(&self, flows: &ReadableFlows, ids: &[&str]) -> Result<Vec<String>> {
        let mut repeats = Vec::new();
        for ids in ids.chunks(IDS_PER_QUERY) {
            let select = format!("SELECT run_id FROM history_runs r WHERE {}", among("resubmit_of", flows, ids));
            repeats.extend(self.rows::<(String,)>(select, ids).await?.into_iter().map(|(id,)| id));
        }
        Ok(repeats)
    }

    pub async fn runs_with_ids(&self, flows: &ReadableFlows, ids: &[&str]) -> Result<Vec<StoredRun>> {
        let mut runs = Vec::new();
        for ids in ids.chunks(IDS_PER_QUERY) {
            runs.extend(self.runs_where(&among("run_id", flows, ids), ids).await?);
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
            let (flows, ids) = (list(flows), Vec::from_iter(ids.iter().map(String::as_str)));
            let is_named = format!("LOWER(r.run_id) IN ({})", placeholders(1, ids.len()));
            runs.extend(
                self.runs_where(&format!("r.flow IN ({flows}) AND r.failed_at >= 0 AND {is_named}"), &ids).await?,
            );
        }
        Ok(runs)
    }

    /// The ids of the resubmissions that started or failed from `since` on.
    pub async fn repeat_ids(&self, flows: &ReadableFlows, since: i64) -> Result<Vec<String>> {
        let select = format!(
            "SELECT run_id FROM history_runs WHERE resubmit_of IS NOT NULL AND flow IN ({})
             AND (number >= {} OR failed_at + 0 >= {since})",
            list(flows),
            number_at(since)
        );
        Ok(self.rows::<(String,)>(select, &[]).await?.into_iter().map(|(id,)| id).collect())
    }

    /// The ledger's rows of these flows, with each flow's number. A run's attempts are oldest first.
    pub async fn attempts(&self, flows: &ReadableFlows) -> Result<Vec<(i64, Attempt)>> {
        let select = format!(
            "SELECT f.number, a.* FROM history_flows f JOIN resubmissions a ON {}
             WHERE f.number IN ({}) AND a.at > {} ORDER BY a.attempt",
            of_flow("a"),
            list(flows),
            now_ms() - self.retention().guarded_ms
        );
        Ok(self.rows::<AttemptRow>(select, &[]).await?.into_iter().map(|row| (row.number, row.attempt)).collect())
    }

    /// Those due before `time`. For the phase of failures, the newest that the service may have dropped; for any other,
    /// the unfinished runs that were seen longest ago.
    pub(in crate::automation::history) async fn runs_to_recheck(
        &self,
        flow: i64,
        phase: Phase,
        time: i64,
        most: usize,
    ) -> Result<Vec<StoredRun>> {
        let which = match phase {
            Phase::Failed => "r.phase + 0 = 2 ORDER BY r.number + 0 DESC",
            _ => "r.phase <> 2 ORDER BY r.recheck_at",
        };
        self.runs_where(&format!("r.flow = {flow} AND r.recheck_at < {time} AND {which} LIMIT {most}"), &[]).await
    }

    pub(super) async fn runs_where(&self, condition: &str, texts: &[&str]) -> Result<Vec<StoredRun>> {
        let select = format!(
            "SELECT number, flow, run_id, status, started_ns, ended_ns, error_json, resubmit_of, tracking_id, fields_state,
                    fields_failures, is_forgotten, cause_json, diagnose_at, fields_json,
                    CASE WHEN r.phase = 2 THEN {} END AS superseded_by,
                    CASE WHEN r.phase = 2 THEN {} END AS maybe_superseded_by,
                    CASE WHEN r.phase = 2 THEN {} END AS redelivered_as
             FROM history_runs r LEFT JOIN history_fields ON history_fields.run = r.number WHERE {condition}",
            items::superseded_by(),
            items::maybe_superseded_by(),
            items::redelivered_as()
        );
        self.rows::<Row>(select, texts).await?.into_iter().map(Row::into_run).collect()
    }
}

/// For `ids` that are bound from `$1` on. With `+ 0`, SQLite does not look each one up once for every flow.
fn among(column: &str, flows: &ReadableFlows, ids: &[&str]) -> String {
    format!("r.{column} IN ({}) AND r.flow + 0 IN ({})", placeholders(1, ids.len()), list(flows))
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
