//! What people have set for flows and environments.

use std::collections::HashMap;
use std::num::NonZeroU32;

use flowdesk_shared::runs::Flow;
use sqlx::query;

use super::flows::Described;
use super::numbers::{FlowNumber, RunNumber, StoredPhase::Failed};
use super::{END_OF_TIME, FieldsState, HistoryStore, RunSelection, has_key};
use crate::automation::inspect::run_data::{Fields, RunDataMode};
use crate::model::flow_key::FlowKey;
use crate::platform::store::build::{Expr, ExprTrait, all, built, col, select, unindexed, update};
use crate::platform::store::{Named, Write, from_json, name_of};
use crate::support::error::Result;

/// Of the flow `f`. Dataverse's goes by its classic twin's environment, if its own has none.
pub(super) const ENVIRONMENT_TEAM: &str =
    "COALESCE((SELECT team FROM environment_teams e WHERE e.source = f.source AND e.environment_key = f.environment_key),
    (SELECT e.team FROM history_flows t JOIN environment_teams e USING (source, environment_key)
     WHERE f.source = 'dataverse' AND t.number = f.twin))";
const SAMPLE_RUNS: usize = 20;

/// `None` removes it.
#[derive(Clone, Debug, PartialEq)]
pub enum Setting {
    Team(Option<String>),
    SubjectField(Option<String>),
    KeyField(Option<String>),
    ExpectEvery(Option<String>),
    RunData(Option<RunDataMode>),
    KeepDays(Option<NonZeroU32>),
}

/// A flow that anybody has listed, whoever may read it.
pub struct FlowSettings {
    pub number: FlowNumber,
    pub twin: Option<FlowNumber>,
    /// With its own team only.
    pub flow: Flow,
    pub all: [Setting; 6],
}

#[derive(sqlx::FromRow)]
struct Row {
    number: FlowNumber,
    twin: Option<FlowNumber>,
    flow_json: String,
    team: Option<String>,
    subject_field: Option<String>,
    key_field: Option<String>,
    expect_every: Option<String>,
    run_data: Option<Named<RunDataMode>>,
    keep_days: Option<i64>,
}

/// `set` is the column, and `listed` what the source says.
pub(super) fn own_team(set: Option<String>, listed: Option<String>) -> Option<String> {
    set.or(listed).filter(|team| !team.is_empty())
}

pub(super) fn days(column: Option<i64>) -> Option<NonZeroU32> {
    NonZeroU32::new(column?.try_into().ok()?)
}

impl Setting {
    /// As tools and tables have them.
    pub fn name_and_value(&self) -> (&'static str, String) {
        let (name, value) = match self.clone() {
            Self::Team(team) => ("team", team),
            Self::SubjectField(field) => ("subjectField", field),
            Self::KeyField(field) => ("keyField", field),
            Self::ExpectEvery(length) => ("expectEvery", length),
            Self::RunData(mode) => ("runData", mode.map(name_of)),
            Self::KeepDays(days) => ("keepDays", days.map(|days| days.to_string())),
        };
        (name, value.unwrap_or_default())
    }
}

impl HistoryStore {
    pub async fn flow_settings(&self) -> Result<Vec<FlowSettings>> {
        let columns = "number, twin, flow_json, team, subject_field, key_field, expect_every, run_data, keep_days";
        let rows: Vec<Row> =
            self.store.rows(built(&select(columns, "history_flows", col("source").eq(self.source)))).await?;
        let settings = |row: Row| {
            let Described { environment, flow } = from_json(&row.flow_json)?;
            let flow = Flow { environment, team: own_team(row.team, flow.team.clone()), ..flow };
            let all = [
                Setting::Team(flow.team.clone()),
                Setting::SubjectField(row.subject_field),
                Setting::KeyField(row.key_field),
                Setting::ExpectEvery(row.expect_every),
                Setting::RunData(row.run_data.map(|mode| mode.0)),
                Setting::KeepDays(days(row.keep_days)),
            ];
            Ok(FlowSettings { number: row.number, twin: row.twin, flow, all })
        };
        rows.into_iter().map(settings).collect()
    }

    /// By the environment's id in lower case.
    pub async fn environment_teams(&self) -> Result<HashMap<String, String>> {
        let teams = select("environment_key, team", "environment_teams", col("source").eq(self.source));
        Ok(self.store.rows(built(&teams)).await?.into_iter().collect())
    }

    /// With repetitions.
    pub async fn teams(&self) -> Result<Vec<String>> {
        let of_flows = self.flow_settings().await?.into_iter().filter_map(|it| it.flow.team);
        Ok(of_flows.chain(self.environment_teams().await?.into_values()).collect())
    }

    /// Gives flows their teams, as a source has just listed them.
    pub async fn add_teams(&self, flows: &mut [Flow]) -> Result<()> {
        let has_own = col("source").eq(self.source).and(col("team").is_not_null());
        let own = self.store.rows(built(&select("environment_key, flow_key, team", "history_flows", has_own))).await?;
        let mut own: HashMap<(String, String), String> =
            own.into_iter().map(|(place, id, team)| ((place, id), team)).collect();
        let of_environments = self.environment_teams().await?;
        for flow in flows {
            let key = (flow.environment.to_lowercase(), flow.id.to_lowercase());
            flow.team = own_team(own.remove(&key), flow.team.take()).or(of_environments.get(&key.0).cloned());
        }
        Ok(())
    }

    /// Those of the flow's newest runs that have any. For the operator, who has the whole database.
    pub async fn sample_fields(&self, flow: FlowNumber) -> Result<Vec<Fields>> {
        let runs = self.newest_with_fields(&RunSelection::of(flow, 0..END_OF_TIME, None), SAMPLE_RUNS).await?;
        Ok(runs.into_iter().filter(|run| !run.fields.is_empty()).map(|run| run.fields.into()).collect())
    }

    pub async fn runs_before(&self, flow: FlowNumber, time: i64) -> Result<i64> {
        self.count(&RunSelection::of(flow, 0..time, None)).await
    }

    /// The runs with stored fields that this `runData` does not keep.
    pub async fn unkept_fields(&self, flow: FlowNumber, mode: Option<RunDataMode>) -> Result<Vec<RunNumber>> {
        let has_fields = Expr::exists(select("1", "history_fields f", col("f.run").eq(col("r.number"))));
        self.store
            .values(built(&select(
                "number",
                "history_runs r",
                all![col("flow").eq(flow), is_left_out(mode), has_fields],
            )))
            .await
    }

    pub async fn keep_days(&self, flow: &FlowKey) -> Result<Option<NonZeroU32>> {
        Ok(self.store.values(built(&select("keep_days", "history_flows f", has_key(flow)))).await?.pop().and_then(days))
    }

    /// Whether the flow's own `runData` is off, and whether the run was erased.
    pub async fn withholding(&self, flow: &FlowKey, run_id: &str) -> Result<(bool, bool)> {
        let mut found = select("run_data, fields_state", "history_flows f", has_key(flow));
        found.left_join("history_runs", col("flow").eq(col("f.number")).and(col("run_id").eq(run_id)));
        let found: Option<(Option<Named<RunDataMode>>, Option<i64>)> = self.store.rows(built(&found)).await?.pop();
        let (mode, state) = found.unwrap_or_default();
        Ok((mode.is_some_and(|mode| mode.0 == RunDataMode::Off), state == Some(FieldsState::Erased as i64)))
    }

    /// Deletes the fields that a flow's own `runData` does not keep.
    pub async fn delete_unkept_fields(&self) -> Result<()> {
        let has_own = col("source").eq(self.source).and(col("run_data").is_not_null());
        let flows: Vec<(FlowNumber, Named<RunDataMode>)> =
            self.store.rows(built(&select("number, run_data", "history_flows", has_own))).await?;
        for (flow, Named(mode)) in flows {
            let runs = self.unkept_fields(flow, Some(mode)).await?;
            self.delete_fields_in_batches(flow, &runs, FieldsState::NotKept).await?;
        }
        Ok(())
    }
}

fn is_left_out(mode: Option<RunDataMode>) -> Expr {
    match mode.unwrap_or_default() {
        RunDataMode::All => false.into(),
        RunDataMode::Failed => unindexed("phase").ne(Failed),
        RunDataMode::Off => true.into(),
    }
}

impl Write {
    pub async fn set(&mut self, flow: FlowNumber, setting: &Setting) -> Result<()> {
        let mut flows = vec![flow];
        if matches!(setting, Setting::Team(_) | Setting::ExpectEvery(_) | Setting::KeepDays(_)) {
            let twin = select("twin", "history_flows", col("number").eq(flow).and(col("twin").is_not_null()));
            flows.extend(self.rows::<(FlowNumber,)>(built(&twin)).await?.pop().map(|(twin,)| twin));
        }
        let mut change = update("history_flows", col("number").is_in(flows));
        match setting.clone() {
            Setting::Team(team) => change.value("team", team.unwrap_or_default()),
            Setting::SubjectField(field) => change.value("subject_field", field),
            Setting::KeyField(field) => change.value("key_field", field).value("unkeyed_below", RunNumber::TOP),
            Setting::ExpectEvery(length) => change.value("expect_every", length),
            Setting::RunData(mode) => change.value("run_data", mode.map(name_of)),
            Setting::KeepDays(days) => change.value("keep_days", days.map(|days| i64::from(days.get()))),
        };
        self.change(built(&change)).await?;
        if let Setting::RunData(mode) = setting {
            self.choose_fields_to_read(col("flow").eq(flow), *mode).await?;
        }
        Ok(())
    }

    pub async fn set_environment_team(&mut self, source: &str, environment: &str, team: Option<&str>) -> Result<()> {
        let keyed = |statement| query(statement).bind(source).bind(environment.to_lowercase());
        let change = match team {
            None => keyed("DELETE FROM environment_teams WHERE source = $1 AND environment_key = $2"),
            Some(team) => keyed(
                "INSERT INTO environment_teams (source, environment_key, team) VALUES ($1, $2, $3)
                 ON CONFLICT (source, environment_key) DO UPDATE SET team = $3",
            )
            .bind(team),
        };
        self.change(change).await.map(drop)
    }

    /// For runs that have just been stored. The flow is locked, so its setting is the one in force.
    pub(super) async fn heed_run_data(&mut self, flow: FlowNumber, runs: &[RunNumber]) -> Result<()> {
        let own = select("run_data", "history_flows", col("number").eq(flow).and(col("run_data").is_not_null()));
        let Some((Named(mode),)) = self.rows(built(&own)).await?.pop() else { return Ok(()) };
        self.choose_fields_to_read(col("number").is_in(runs.to_vec()), Some(mode)).await
    }

    async fn choose_fields_to_read(&mut self, runs: Expr, mode: Option<RunDataMode>) -> Result<()> {
        let is_wanted = is_left_out(mode).not().and(col("is_forgotten").eq(0));
        for (which, from, to) in [
            (is_left_out(mode), FieldsState::Unread, FieldsState::NotKept),
            (is_wanted, FieldsState::NotKept, FieldsState::Unread),
        ] {
            let mut change = update("history_runs", all![runs.clone(), which, unindexed("fields_state").eq(from)]);
            self.change(built(change.value("fields_state", to))).await?;
        }
        Ok(())
    }
}
