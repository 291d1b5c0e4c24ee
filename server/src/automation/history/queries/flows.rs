//! The flows of the history, each as one viewer knows it.

use std::num::NonZeroU32;
use std::sync::Arc;

use flowdesk_shared::problem::Code;
use flowdesk_shared::runs::Flow;
use flowdesk_shared::source::Source;
use flowdesk_shared::status::FlowState;
use serde::{Deserialize, Serialize};

use super::has_key;
use super::latest::first_run;
use super::numbers::{
    FlowNumber, RunNumber,
    StoredPhase::{Running, Succeeded},
    is_among,
};
use super::settings::{ENVIRONMENT_TEAM, days, own_team};
use super::{HistoryStore, ReadPeriods, Setup, Sweep, TriggerCheck};
use crate::automation::inspect::run_data::RunDataMode;
use crate::model::flow_key::FlowKey;
use crate::platform::store::build::{Asc, Expr, ExprTrait, all, built, col, select, sql};
use crate::support::error::{Error, Kind, Result};

use crate::platform::store::{Named, from_json};
use crate::support::time::now_ms;

const BRIEF_SETBACK_MS: i64 = 30 * 60_000;

#[derive(Clone, Debug)]
pub struct KnownFlow {
    pub number: FlowNumber,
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
    /// How many, whoever has read them.
    pub stored_runs: i64,
    pub has_running: bool,
    pub has_succeeded: bool,
    /// The fields of some of its runs are stored.
    pub has_fields: bool,
    pub subject_field: Option<String>,
    pub key_field: Option<String>,
    pub(super) unkeyed_below: RunNumber,
    pub(super) outdated_below: RunNumber,
    pub expect_every: Option<String>,
    /// What the operator has set for it, in place of the server's settings.
    pub run_data: Option<RunDataMode>,
    pub keep_days: Option<NonZeroU32>,
    /// When its state was last seen to change.
    pub switched_at: Option<i64>,
    pub is_id_only: bool,
    pub trigger: Option<TriggerCheck>,
    pub setup: Option<Setup>,
    /// Where one query reads the runs of all flows.
    pub sweep: Option<Arc<Sweep>>,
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
    number: FlowNumber,
    flow_json: String,
    marks_json: String,
    runs: i64,
    searched: i64,
    subject_field: Option<String>,
    key_field: Option<String>,
    unkeyed_below: RunNumber,
    outdated_below: RunNumber,
    has_partial_fields: i64,
    expect_every: Option<String>,
    team: Option<String>,
    environment_team: Option<String>,
    run_data: Option<Named<RunDataMode>>,
    keep_days: Option<i64>,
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
        self.unkeyed_below != RunNumber::default()
    }

    pub fn has_outdated_fields(&self) -> bool {
        self.outdated_below != RunNumber::default() && !self.is_deleted
    }

    /// Its source reads it, or has only failed to for a short while.
    pub fn is_served(&self) -> bool {
        let is_brief = |it: &Setback| {
            !it.is_denial() && it.code != Code::NotAvailable && it.since.unwrap_or(it.at) > now_ms() - BRIEF_SETBACK_MS
        };
        self.setback.as_ref().is_none_or(is_brief)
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
        let is_there = col("f.environment_key").is_in(environments.iter().map(|id| id.to_lowercase()));
        self.flows_where(viewer, is_there.and(col("standing").eq("deleted").or(is_listed(listed_since)))).await
    }

    /// Those of any environment that were listed to the viewer from `since` on.
    pub async fn listed_flows(&self, viewer: &Arc<str>, since: i64) -> Result<Vec<KnownFlow>> {
        self.flows_where(viewer, is_listed(since)).await
    }

    /// Those of `numbers` that the viewer still has, as they stand now.
    pub async fn flows_numbered(&self, viewer: &Arc<str>, numbers: &[FlowNumber]) -> Result<Vec<KnownFlow>> {
        self.flows_where(viewer, is_among(col("f.number"), numbers).and(col("standing").ne("missing"))).await
    }

    /// Those that the viewer's latest list lacks, and of which it is not known why.
    pub async fn missing_flows(&self, viewer: &Arc<str>, environment: &str) -> Result<Vec<KnownFlow>> {
        let is_there = col("f.environment_key").eq(environment.to_lowercase());
        self.flows_where(viewer, is_there.and(col("standing").eq("missing"))).await
    }

    /// The viewer's flows that have a run with this id, however long ago they were listed.
    pub async fn flows_with_run(&self, viewer: &Arc<str>, run_id: &str) -> Result<Vec<KnownFlow>> {
        let has_run = col("f.number").in_subquery(select("flow", "history_runs", col("run_id").eq(run_id)));
        self.flows_where(viewer, col("read_at").is_not_null().and(has_run)).await
    }

    async fn flows_where(&self, viewer: &Arc<str>, condition: Expr) -> Result<Vec<KnownFlow>> {
        let condition = all![col("viewer").eq(&**viewer), col("f.source").eq(self.source), condition];
        let mut flows = select("f.*, standing, listed_at, read_at, problem_json", "history_flows f", condition);
        flows
            .expr_as(first_run("r.flow", col("r.phase").eq(Running), Asc), "has_running")
            .expr_as(first_run("r.flow", col("r.phase").eq(Succeeded), Asc), "has_succeeded")
            .expr_as(sql(ENVIRONMENT_TEAM, []), "environment_team")
            .inner_join("history_rights", col("f.number").eq(col("history_rights.flow")))
            .order_by("number", Asc);
        let rows: Vec<Row> = self.store.rows(built(&flows)).await?;
        let source = Source::named(self.source);
        let sweeps = if source.only_records() { Some(self.sweeps(viewer).await?) } else { None };
        let flow = |row: Row| {
            let mut flow = row.into_flow(source, viewer)?;
            if let Some(sweeps) = &sweeps {
                let sweep =
                    sweeps.get(&(flow.environment.to_lowercase(), flow.flow.desktop)).cloned().unwrap_or_default();
                sweep.apply(&mut flow);
            }
            Ok(flow)
        };
        rows.into_iter().map(flow).collect()
    }

    pub async fn subject_field(&self, flow: &FlowKey) -> Result<Option<String>> {
        Ok(self.store.values(built(&select("subject_field", "history_flows f", has_key(flow)))).await?.pop().flatten())
    }

    /// The number and the read periods of a flow that somebody has listed.
    pub async fn read_periods_of(&self, flow: &FlowKey) -> Result<Option<(FlowNumber, ReadPeriods)>> {
        let found = built(&select("number, marks_json", "history_flows f", has_key(flow)));
        let found: Option<(_, String)> = self.store.rows(found).await?.pop();
        found.map(|(number, periods)| Ok((number, from_json(&periods)?))).transpose()
    }
}

fn is_listed(since: i64) -> Expr {
    col("standing").eq("listed").and(col("listed_at").gte(since))
}

impl Row {
    fn into_flow(self, source: Source, viewer: &Arc<str>) -> Result<KnownFlow> {
        let Described { environment, mut flow } = from_json(&self.flow_json)?;
        flow.environment.clone_from(&environment);
        flow.team = own_team(self.team, flow.team).or(self.environment_team);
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
            stored_runs: self.runs,
            has_running: self.has_running.is_some(),
            has_succeeded: self.has_succeeded.is_some(),
            has_fields: self.searched > 0 || self.has_partial_fields != 0,
            subject_field: self.subject_field,
            key_field: self.key_field,
            outdated_below: self.outdated_below,
            unkeyed_below: self.unkeyed_below,
            expect_every: self.expect_every,
            run_data: self.run_data.map(|mode| mode.0),
            keep_days: days(self.keep_days),
            switched_at: self.switched_at,
            setup: self.setup_json.as_deref().map(from_json).transpose()?,
            sweep: None,
            is_id_only: self.is_id_only != 0,
            trigger: self.trigger_json.as_deref().map(from_json).transpose()?,
            content_bytes: if self.content_day == today() { self.content_bytes } else { 0 },
        })
    }
}
