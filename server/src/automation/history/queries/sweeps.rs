//! How far the query for all flows of an environment has got, and what that means for each of them.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use flowdesk_shared::problem::Code;
use serde::{Deserialize, Serialize};
use sqlx::query;

use super::numbers::{FlowNumber, StoredPhase::Failed};
use super::{FieldsState, HistoryStore, KnownFlow, Setback, TriggerCheck};
use crate::automation::sources::{FEED_PAGE, Gap, LATE_MS};
use crate::platform::store::build::{Expr, ExprTrait, all, built, col, select, unindexed, update};
use crate::platform::store::{from_json, to_json};
use crate::support::error::Result;
use crate::support::time::{DAY_MS, HOUR_MS, now_ms};

/// By the environment's id in lower case, and whether it is that of the desktop flows.
pub type Sweeps = HashMap<(String, bool), Arc<Sweep>>;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Sweep {
    /// Every run that started between these has been read, after its row can no longer be late.
    pub from: i64,
    pub settled_until: i64,
    /// When the newest were last read. 0 if they never were.
    pub read_at: i64,
    /// The reading has gone back as far as the service keeps runs.
    pub is_whole: bool,
    /// When the rights and the gaps were last asked for, and when the long runs that have ended.
    pub looked_back_at: i64,
    pub ends_read_at: i64,
    /// The first and last start of the runs that were left out because their flow was not listed, by its id.
    pub unlisted: BTreeMap<String, (i64, i64)>,
    pub latest_start: i64,
    pub runs_an_hour: i64,
    pub setback: Option<Setback>,
    pub gap: Option<Gap>,
    /// Why gaps, or the ends of long runs, could not be looked for.
    pub unchecked: Option<Setback>,
    /// Whether the account may read everybody's runs, if the service says.
    pub sees_all: Option<bool>,
}

impl Sweep {
    /// As if nothing had been read.
    pub fn begin_at(&mut self, settled: i64) {
        (self.from, self.settled_until, self.ends_read_at) = (settled, settled, settled + LATE_MS);
        (self.read_at, self.is_whole) = (0, false);
    }

    pub fn note_unlisted(&mut self, flow: String, started: i64) {
        let (first, last) = self.unlisted.entry(flow).or_insert((started, started));
        (*first, *last) = (Ord::min(started, *first), Ord::max(started, *last));
    }

    /// Goes back to the left-out runs of the flows that are listed now.
    pub fn return_for(&mut self, is_listed: impl Fn(&str) -> bool, floor: i64) {
        let first = self.unlisted.iter().filter(|(id, _)| is_listed(id)).map(|(_, (first, _))| *first).min();
        if let Some(first) = first {
            let earliest = Ord::max(self.from, floor + HOUR_MS);
            self.settled_until = Ord::min(self.settled_until, Ord::max(first, earliest));
        }
        self.unlisted.retain(|id, (_, last)| !is_listed(id) && *last > floor);
    }

    /// The rows that may still be late no longer fit into one answer.
    pub fn is_busy(&self) -> bool {
        self.runs_an_hour > FEED_PAGE * 4 / 5
    }

    /// One after which nothing shows that all runs are recorded again.
    pub fn standing_gap(&self) -> Option<&Gap> {
        self.gap.as_ref().filter(|gap| gap.at > now_ms() - DAY_MS || gap.at >= self.latest_start)
    }

    /// Stands for the reading of the flow itself.
    pub(super) fn apply(self: &Arc<Self>, flow: &mut KnownFlow) {
        // The service gives an account that may read only some flows' runs those, and no error.
        let is_proven = self.sees_all.unwrap_or(flow.stored_runs == 0) || flow.read_at.is_some();
        flow.setback = self.setback.clone();
        flow.read_at = Some(self.read_at).filter(|&time| time > 0 && is_proven && !flow.is_denied());
        if is_proven && self.read_at > 0 {
            let seen_until = if self.standing_gap().is_some() { self.from } else { self.settled_until };
            flow.read_periods.take_from_sweep(
                self.from..self.read_at,
                seen_until,
                self.gap.as_ref().map_or(0, |gap| gap.at),
            );
        } else if self.read_at > 0 && flow.setback.is_none() {
            let message = "This account is not seen to read this flow's runs. It needs prvReadflowrun for the whole organisation.";
            flow.setback =
                Some(Setback { code: Code::AccessDenied, message: message.into(), at: self.read_at, since: None });
        }
        flow.trigger = Some(TriggerCheck { at: self.read_at, failure: Ok(None), failing_since: None });
        // A list that gives the same time of saving confirms the definition.
        if let Some(setup) = flow.setup.as_mut().filter(|setup| setup.last_modified == flow.flow.modified) {
            setup.read_at = flow.listed_at;
        }
        flow.sweep = Some(self.clone());
    }
}

impl HistoryStore {
    pub async fn sweeps(&self, viewer: &str) -> Result<Sweeps> {
        let own = col("viewer").eq(viewer).and(col("source").eq(self.source));
        let rows =
            self.store.rows(built(&select("environment_key, is_desktop, state_json", "history_sweeps", own))).await?;
        let sweep = |(environment, is_desktop, json): (String, i64, String)| {
            Ok(((environment, is_desktop != 0), from_json::<Sweep>(&json)?.into()))
        };
        rows.into_iter().map(sweep).collect()
    }

    pub async fn save_sweep(&self, viewer: &str, environment: &str, is_desktop: bool, sweep: &Sweep) -> Result<()> {
        let upsert = query(
            "INSERT INTO history_sweeps (viewer, source, environment_key, is_desktop, state_json) VALUES ($1, $2, $3, $4, $5)
             ON CONFLICT (viewer, source, environment_key, is_desktop) DO UPDATE SET state_json = $5",
        );
        let upsert = upsert.bind(viewer).bind(self.source).bind(environment.to_lowercase()).bind(i64::from(is_desktop));
        self.change(upsert.bind(to_json(sweep))).await.map(drop)
    }

    /// The id and status of each of these runs that is stored in one of these flows, and the ids that were
    /// erased in any source.
    pub(in crate::automation::history) async fn stored_statuses(
        &self,
        flows: &[FlowNumber],
        ids: &[&str],
    ) -> Result<(HashSet<(String, String)>, HashSet<String>)> {
        let condition = col("run_id").is_in(ids.to_vec()).and(unindexed("flow").is_in(flows.to_vec()));
        let stored = self.store.rows(built(&select("run_id, status", "history_runs", condition))).await?;
        let is_erased = col("run_id").is_in(ids.to_vec()).and(unindexed("fields_state").eq(FieldsState::Erased));
        let erased = self.store.values(built(&select("run_id", "history_runs", is_erased))).await?;
        Ok((stored.into_iter().collect(), erased.into_iter().collect()))
    }

    /// The service has handed runs of these flows to the viewer.
    pub async fn note_proven(&self, viewer: &str, flows: &[FlowNumber]) -> Result<()> {
        let unproven = all![col("viewer").eq(viewer), col("flow").is_in(flows.to_vec()), col("read_at").is_null()];
        self.change(built(update("history_rights", unproven).value("read_at", now_ms()))).await.map(drop)
    }

    /// For when the viewer's right has been narrowed.
    pub async fn withdraw_proofs(&self, viewer: &str, environment: &str) -> Result<()> {
        let is_there = col("source").eq(self.source).and(col("environment_key").eq(environment.to_lowercase()));
        let own = col("viewer").eq(viewer).and(col("flow").in_subquery(select("number", "history_flows", is_there)));
        self.change(built(update("history_rights", own).value("read_at", Expr::null()))).await.map(drop)
    }

    /// The failures that are older than the service keeps runs.
    pub async fn forget_expired(&self) -> Result<()> {
        let flows = select("number", "history_flows", col("source").eq(self.source));
        let is_due =
            all![col("flow").in_subquery(flows), col("recheck_at").lt(now_ms()), unindexed("phase").eq(Failed)];
        self.change(built(update("history_runs", is_due).value("is_forgotten", 1).value("recheck_at", Expr::null())))
            .await
            .map(drop)
    }
}
