//! The stored fields of runs' triggers, and the terms that find them.

use flowdesk_shared::runs::Field;
use sea_query::Value;
use sqlx::query;

use super::ItemKeys;
use super::flows::today;
use super::numbers::{FlowNumber, RunNumber, within};
use super::runs::runs_where;
use super::{END_OF_TIME, KnownFlow};
use super::{HistoryStore, RunSelection, StoredRun};
use crate::platform::store::build::{
    Asc, Cond, Desc, Expr, ExprTrait, all, built, col, delete, select, unindexed, update,
};
use crate::platform::store::{Write, to_json};
use crate::support::error::Result;
use crate::support::time::now_ms;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FieldsState {
    Unread = 0,
    Read = 1,
    /// The trigger's data is secured, too large or gone.
    Unavailable = 2,
    /// Fields are stored, but something that may name the item could not be read. The run counts as not searched.
    Partial = 3,
    /// By `flowdesk erase`. Neither its fields nor its error's words are stored again.
    Erased = 4,
    /// The flow's own `runData` leaves them out.
    NotKept = 5,
}

impl FieldsState {
    pub(super) const STORED: [Self; 2] = [Self::Read, Self::Partial];
}

impl From<FieldsState> for Value {
    fn from(state: FieldsState) -> Self {
        (state as i64).into()
    }
}

/// What became of one run's trigger data.
pub struct ReadFields {
    pub run: RunNumber,
    pub state: FieldsState,
    pub fields: Vec<Field>,
    /// See [`super::stored_words`].
    pub words: String,
    pub keys: ItemKeys,
    pub is_id_only: bool,
    /// Of the content that was fetched.
    pub bytes: u64,
}

impl HistoryStore {
    /// Of a selection with one flow: those whose reading has failed least often, and the newest of them.
    pub async fn runs_without_fields(&self, selection: &RunSelection, most: usize) -> Result<Vec<StoredRun>> {
        let mut runs = runs_where(selection.unread().add(selection.flows.have(col("r.flow"))));
        self.runs(runs.order_by("fields_failures", Asc).order_by("number", Desc).limit(most as u64)).await
    }

    /// The flows in which selected runs have yet to have their fields read.
    pub async fn flows_without_fields(&self, selection: &RunSelection) -> Result<Vec<FlowNumber>> {
        let unread = select("1", "history_runs r", selection.unread().add(col("r.flow").eq(col("f.number"))));
        let condition =
            all![selection.flows.have(col("number")), col("searched").lt(col("runs")), Expr::exists(unread)];
        self.store.values(built(&select("number", "history_flows f", condition))).await
    }

    /// Counts no further than `most`.
    pub async fn count_without_fields(&self, selection: &RunSelection, most: i64) -> Result<i64> {
        let condition = selection.unread().add(selection.flows.have(col("r.flow")));
        self.count_up_to(select("1", "history_runs r", condition), most).await
    }

    pub async fn newest_with_fields(&self, selection: &RunSelection, most: usize) -> Result<Vec<StoredRun>> {
        let condition = selection.condition().add(col("r.fields_state").is_in(FieldsState::STORED));
        let newest = built(select("r.number", "history_runs r", condition).order_by("number", Desc).limit(most as u64));
        self.runs_numbered(&selection.flows, &self.store.values(newest).await?).await
    }

    /// The newest of a flow whose fields an earlier release has read, and whose data the service may still have.
    pub(in crate::automation::history) async fn outdated_runs(
        &self,
        flow: &KnownFlow,
        most: usize,
    ) -> Result<Vec<StoredRun>> {
        let kept = RunSelection::of(flow.number, now_ms() - self.retention().gone_ms..END_OF_TIME, None);
        let is_outdated =
            kept.is_before("r.number", flow.outdated_below).and(unindexed("fields_state").eq(FieldsState::Read));
        let mut runs =
            runs_where(all![kept.flows.have(col("r.flow")), kept.has_status(), is_outdated, col("is_forgotten").eq(0)]);
        self.runs(runs.order_by("number", Desc).limit(most as u64)).await
    }

    pub async fn set_outdated_below(&self, flow: FlowNumber, run: RunNumber) -> Result<()> {
        let update = query("UPDATE history_flows SET outdated_below = $2 WHERE number = $1 AND outdated_below > $2");
        self.change(update.bind(flow).bind(run)).await.map(drop)
    }

    pub async fn note_fields_failures(&self, flow: FlowNumber, runs: &[RunNumber]) -> Result<()> {
        self.change_runs(flow, runs, vec![("fields_failures", col("fields_failures").add(1))]).await
    }

    pub async fn save_fields(&self, flow: FlowNumber, all: &[ReadFields]) -> Result<()> {
        let (mut write, _turn) = self.write().await?;
        write.lock_flow(flow).await?;
        let mut searched = 0;
        let mut new = Vec::new();
        for state in [FieldsState::Read, FieldsState::Partial, FieldsState::Unavailable] {
            let of_state = || all.iter().filter(|read| read.state == state);
            // Another reader may have been quicker. What a run has is never replaced by nothing.
            let mut changed =
                write.change_state(of_state().map(|read| read.run).collect(), FieldsState::Unread, state).await?;
            let unread = changed.len() as i64;
            if state != FieldsState::Unavailable {
                let others = of_state().map(|read| read.run).filter(|run| !changed.contains(run)).collect();
                changed.extend(write.change_state(others, FieldsState::Read, state).await?);
            }
            searched += if state == FieldsState::Read { unread } else { unread - changed.len() as i64 };
            new.extend(of_state().filter(|read| changed.contains(&read.run) && !read.fields.is_empty()));
        }
        write.replace_fields(&new).await?;
        write.set_keys(&Vec::from_iter(new.iter().map(|read| (read.run, read.keys)))).await?;
        let update = query(
            "UPDATE history_flows SET searched = searched + $2, is_id_only = COALESCE($3, is_id_only), content_day = $4,
             content_bytes = CASE WHEN content_day = $4 THEN content_bytes ELSE 0 END + $5,
             has_partial_fields = COALESCE($6, has_partial_fields) WHERE number = $1",
        );
        let is_id_only = (!new.is_empty()).then(|| i64::from(new.iter().all(|read| read.is_id_only)));
        let has_partial = new.iter().any(|read| read.state == FieldsState::Partial).then_some(1_i64);
        let bytes: u64 = all.iter().map(|read| read.bytes).sum();
        write
            .change(
                update.bind(flow).bind(searched).bind(is_id_only).bind(today()).bind(bytes as i64).bind(has_partial),
            )
            .await?;
        write.commit().await
    }
}

impl RunSelection {
    /// Leaves the phases out where it can, so that the small index of unread runs is used.
    fn unread(&self) -> Cond {
        all![col("r.fields_state").eq(FieldsState::Unread), within(col("r.number"), &self.period)]
            .add_option(self.status.as_ref().map(|_| self.has_status()))
    }
}

impl Write {
    /// Gives the runs that were in the state `from`.
    pub(super) async fn change_state(
        &mut self,
        runs: Vec<RunNumber>,
        from: FieldsState,
        to: FieldsState,
    ) -> Result<Vec<RunNumber>> {
        if runs.is_empty() {
            return Ok(runs);
        }
        let mut change = update("history_runs", col("number").is_in(runs).and(unindexed("fields_state").eq(from)));
        let changed = self.rows(built(change.value("fields_state", to).returning_col("number"))).await?;
        Ok(changed.into_iter().map(|(run,)| run).collect())
    }

    async fn replace_fields(&mut self, all: &[&ReadFields]) -> Result<()> {
        let runs = Vec::from_iter(all.iter().map(|read| read.run));
        let before = self.terms_of(&runs).await?;
        self.change(built(&delete("history_fields", col("run").is_in(runs.clone())))).await?;
        self.insert_all("history_fields", &["run", "fields_json", "words"], all, |row, _, read| {
            let pairs = Vec::from_iter(read.fields.iter().map(|field| (&field.name, &field.value)));
            row.bind(read.run).bind(to_json(&pairs)).bind(&read.words)
        })
        .await?;
        self.renew_terms(&runs, before).await
    }

    pub(super) async fn delete_fields(&mut self, runs: &[RunNumber]) -> Result<()> {
        let before = self.terms_of(runs).await?;
        self.change(built(&delete("history_fields", col("run").is_in(runs.to_vec())))).await?;
        self.renew_terms(runs, before).await
    }
}
