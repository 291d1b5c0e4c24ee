//! The flows of the history, each as one viewer knows it.

use std::sync::Arc;

use flowdesk_shared::problem::Code;
use flowdesk_shared::runs::Flow;
use flowdesk_shared::source::Source;
use flowdesk_shared::status::FlowState;
use serde::{Deserialize, Serialize};
use sqlx::query;

use super::{BY_KEY, HistoryStore, ReadPeriods, Setup, TriggerCheck, list};
use crate::model::flow_key::FlowKey;
use crate::support::error::{Error, Kind, Result};

use crate::platform::store::{from_json, placeholders};
use crate::support::time::now_ms;

#[derive(Clone, Debug)]
pub struct KnownFlow {
    pub number: i64,
    pub source: Source,
    pub viewer: Arc<str>,
    pub environment: String,
    pub flow: Flow,
    pub is_deleted: bool,
    /// When the service last listed it to the viewer.
    pub listed_at: i64,
    /// When the viewer last read its runs. Without that, they may not see the stored ones.
    pub read_at: Option<i64>,
    /// Why the viewer's latest reading of its newest runs failed.
    pub setback: Option<Setback>,
    pub read_periods: ReadPeriods,
    pub has_running: bool,
    pub has_succeeded: bool,
    /// The fields of some of its runs are stored.
    pub has_fields: bool,
    pub subject_field: Option<String>,
    pub key_field: Option<String>,
    pub(super) unkeyed_below: i64,
    pub expect_every: Option<String>,
    /// When its state was last seen to change.
    pub switched_at: Option<i64>,
    pub is_id_only: bool,
    pub trigger: Option<TriggerCheck>,
    pub setup: Option<Setup>,
    /// The bytes of trigger content that were fetched today.
    pub content_bytes: i64,
}

/// An error that is kept.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Setback {
    pub code: Code,
    pub message: String,
    pub at: i64,
    /// The first of the failures in a row.
    pub since: Option<i64>,
}

/// The column `flow_json`.
#[derive(Serialize, Deserialize)]
pub(super) struct Described {
    pub environment: String,
    pub flow: Flow,
}

#[derive(sqlx::FromRow)]
struct Row {
    number: i64,
    flow_json: String,
    marks_json: String,
    searched: i64,
    subject_field: Option<String>,
    key_field: Option<String>,
    unkeyed_below: i64,
    expect_every: Option<String>,
    switched_at: Option<i64>,
    setup_json: Option<String>,
    is_id_only: i64,
    trigger_json: Option<String>,
    content_day: i64,
    content_bytes: i64,
    has_running: Option<i64>,
    has_succeeded: Option<i64>,
    standing: String,
    listed_at: i64,
    read_at: Option<i64>,
    problem_json: Option<String>,
}

impl KnownFlow {
    pub fn may_read(&self) -> bool {
        self.read_at.is_some()
    }

    pub fn is_denied(&self) -> bool {
        self.setback.as_ref().is_some_and(Setback::is_denial)
    }

    pub fn is_on(&self) -> bool {
        self.flow.state == FlowState::Started
    }

    pub fn has_outdated_keys(&self) -> bool {
        self.unkeyed_below > 0
    }

    pub fn is_suspended(&self) -> bool {
        self.flow.state == FlowState::Suspended
    }
}

impl Setback {
    pub fn of(error: &Error) -> Self {
        Self { code: error.problem.code, message: error.message.clone(), at: now_ms(), since: None }
    }

    pub fn error(&self) -> Error {
        Kind::Refused.because(&self.message).coded(self.code)
    }

    /// The service does not let the viewer read the flow's runs.
    pub fn is_denial(&self) -> bool {
        matches!(self.code, Code::AccessDenied | Code::EnvironmentNotFound)
    }
}

pub(super) fn today() -> i64 {
    now_ms() / (24 * 3_600_000)
}

impl HistoryStore {
    /// Those that were listed to the viewer from `listed_since` on, or were deleted while the viewer had them.
    pub async fn known_flows(
        &self,
        viewer: &Arc<str>,
        environments: &[String],
        listed_since: i64,
    ) -> Result<Vec<KnownFlow>> {
        if environments.is_empty() {
            return Ok(Vec::new());
        }
        let keys: Vec<_> = environments.iter().map(|id| id.to_lowercase()).collect();
        let condition = format!(
            "f.environment_key IN ({}) AND (standing = 'deleted' OR standing = 'listed' AND listed_at >= {listed_since})",
            placeholders(3, keys.len())
        );
        self.flows_where(viewer, &condition, &Vec::from_iter(keys.iter().map(String::as_str))).await
    }

    /// Those of any environment that were listed to the viewer from `since` on.
    pub async fn listed_flows(&self, viewer: &Arc<str>, since: i64) -> Result<Vec<KnownFlow>> {
        self.flows_where(viewer, &format!("standing = 'listed' AND listed_at >= {since}"), &[]).await
    }

    /// Those of `numbers` that the viewer still has, as they stand now.
    pub async fn flows_numbered(&self, viewer: &Arc<str>, numbers: &[i64]) -> Result<Vec<KnownFlow>> {
        self.flows_where(viewer, &format!("f.number IN ({}) AND standing <> 'missing'", list(numbers)), &[]).await
    }

    /// Those that the viewer's latest list lacks, and of which it is not known why.
    pub async fn missing_flows(&self, viewer: &Arc<str>, environment: &str) -> Result<Vec<KnownFlow>> {
        self.flows_where(viewer, "f.environment_key = $3 AND standing = 'missing'", &[&environment.to_lowercase()])
            .await
    }

    /// The viewer's flows that have a run with this id, however long ago they were listed.
    pub async fn flows_with_run(&self, viewer: &Arc<str>, run_id: &str) -> Result<Vec<KnownFlow>> {
        let condition = "read_at IS NOT NULL AND f.number IN (SELECT flow FROM history_runs WHERE run_id = $3)";
        self.flows_where(viewer, condition, &[run_id]).await
    }

    async fn flows_where(&self, viewer: &Arc<str>, condition: &str, texts: &[&str]) -> Result<Vec<KnownFlow>> {
        let select = format!(
            "SELECT number, flow_json, marks_json, subject_field, is_id_only, trigger_json, content_day, content_bytes,
                    searched, key_field, unkeyed_below, expect_every, switched_at, setup_json, standing, listed_at, read_at, problem_json,
                    (SELECT r.flow FROM history_runs r WHERE r.flow = f.number AND phase = 0 LIMIT 1) AS has_running,
                    (SELECT r.flow FROM history_runs r WHERE r.flow = f.number AND phase = 1 LIMIT 1) AS has_succeeded
             FROM history_rights JOIN history_flows f ON f.number = history_rights.flow
             WHERE viewer = $1 AND f.source = $2 AND {condition} ORDER BY number"
        );
        let rows: Vec<Row> = self.rows(select, &[&[viewer, self.source], texts].concat()).await?;
        rows.into_iter().map(|row| row.into_flow(Source::named(self.source), viewer)).collect()
    }

    pub async fn subject_field(&self, flow: &FlowKey) -> Result<Option<String>> {
        let select = format!("SELECT subject_field FROM history_flows WHERE number = {BY_KEY}");
        let rows: Vec<(Option<String>,)> = self.rows(select, &[flow.source, &flow.environment, &flow.flow_id]).await?;
        Ok(rows.into_iter().find_map(|(name,)| name))
    }

    /// The number and the marks of a flow that somebody has listed.
    pub async fn marks_of(&self, flow: &FlowKey) -> Result<Option<(i64, ReadPeriods)>> {
        let select = format!("SELECT number, marks_json FROM history_flows WHERE number = {BY_KEY}");
        let mut rows: Vec<(i64, String)> = self.rows(select, &[flow.source, &flow.environment, &flow.flow_id]).await?;
        rows.pop().map(|(number, marks)| Ok((number, from_json(&marks)?))).transpose()
    }

    pub async fn set_subject_field(&self, flow: i64, name: Option<&str>) -> Result<()> {
        let update = query("UPDATE history_flows SET subject_field = $2 WHERE number = $1");
        self.change(update.bind(flow).bind(name)).await.map(drop)
    }

    pub async fn set_expect_every(&self, flow: i64, duration: Option<&str>) -> Result<()> {
        let update = query("UPDATE history_flows SET expect_every = $2 WHERE number = $1");
        self.change(update.bind(flow).bind(duration)).await.map(drop)
    }
}

impl Row {
    fn into_flow(self, source: Source, viewer: &Arc<str>) -> Result<KnownFlow> {
        let Described { environment, mut flow } = from_json(&self.flow_json)?;
        flow.environment.clone_from(&environment);
        let is_deleted = self.standing == "deleted";
        if is_deleted {
            (flow.state, flow.suspension_reason) = ("Deleted".into(), None);
        }
        Ok(KnownFlow {
            number: self.number,
            source,
            viewer: viewer.clone(),
            environment,
            flow,
            is_deleted,
            listed_at: self.listed_at,
            read_at: self.read_at,
            setback: self.problem_json.as_deref().map(from_json).transpose()?,
            read_periods: from_json(&self.marks_json)?,
            has_running: self.has_running.is_some(),
            has_succeeded: self.has_succeeded.is_some(),
            has_fields: self.searched > 0,
            subject_field: self.subject_field,
            key_field: self.key_field,
            unkeyed_below: self.unkeyed_below,
            expect_every: self.expect_every,
            switched_at: self.switched_at,
            setup: self.setup_json.as_deref().map(from_json).transpose()?,
            is_id_only: self.is_id_only != 0,
            trigger: self.trigger_json.as_deref().map(from_json).transpose()?,
            content_bytes: if self.content_day == today() { self.content_bytes } else { 0 },
        })
    }
}
