//! The stored fields of runs' triggers, and the terms that find them.

use std::collections::BTreeSet;

use flowdesk_shared::runs::Field;
use sea_query::{OnConflict, Query, Value};
use sqlx::{Row, query};

use super::ItemKeys;
use super::flows::today;
use super::numbers::{FlowNumber, RunNumber, within};
use super::runs::runs_where;
use super::search::term;
use super::{HistoryStore, RunSelection, StoredRun};
use crate::platform::store::build::{
    Asc, Cond, Desc, Expr, ExprTrait, all, built, col, delete, select, unindexed, update,
};
use crate::platform::store::{Write, to_json};
use crate::support::error::Result;
use crate::support::words::words;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FieldsState {
    Unread = 0,
    Read = 1,
    /// The trigger's data is secured, too large or gone.
    Unavailable = 2,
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
    /// Its words find the run too, as `invoice` does one with an `invoiceNumber`.
    pub subject: Option<String>,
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
        let condition = selection.condition().add(col("r.fields_state").eq(FieldsState::Read));
        let newest = built(select("r.number", "history_runs r", condition).order_by("number", Desc).limit(most as u64));
        self.runs_numbered(&selection.flows, &self.store.values(newest).await?).await
    }

    pub async fn note_fields_failures(&self, flow: FlowNumber, runs: &[RunNumber]) -> Result<()> {
        self.change_runs(flow, runs, vec![("fields_failures", col("fields_failures").add(1))]).await
    }

    pub async fn save_fields(&self, flow: FlowNumber, all: &[ReadFields]) -> Result<()> {
        let (mut write, _turn) = self.write().await?;
        write.lock_flow(flow).await?;
        let searched = write.end_unread(all, FieldsState::Read).await?;
        let unavailable = write.end_unread(all, FieldsState::Unavailable).await?;
        let is_new = |read: &&ReadFields| searched.contains(&read.run) || unavailable.contains(&read.run);
        let new: Vec<_> = all.iter().filter(is_new).filter(|read| !read.fields.is_empty()).collect();
        write.insert_fields(&new).await?;
        write.set_keys(&Vec::from_iter(new.iter().map(|read| (read.run, read.keys)))).await?;
        let update = query(
            "UPDATE history_flows SET searched = searched + $2, is_id_only = COALESCE($3, is_id_only), content_day = $4,
             content_bytes = CASE WHEN content_day = $4 THEN content_bytes ELSE 0 END + $5 WHERE number = $1",
        );
        let is_id_only = (!new.is_empty()).then(|| i64::from(new.iter().all(|read| read.is_id_only)));
        let bytes: u64 = all.iter().map(|read| read.bytes).sum();
        write
            .change(update.bind(flow).bind(searched.len() as i64).bind(is_id_only).bind(today()).bind(bytes as i64))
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
    /// Gives the runs that had still been unread. Another reader may have been quicker with the rest.
    async fn end_unread(&mut self, all: &[ReadFields], state: FieldsState) -> Result<Vec<RunNumber>> {
        let runs = all.iter().filter(|read| read.state == state).map(|read| read.run);
        let mut end =
            update("history_runs", col("number").is_in(runs).and(unindexed("fields_state").eq(FieldsState::Unread)));
        let ended = self.rows(built(end.value("fields_state", state).returning_col("number"))).await?;
        Ok(ended.into_iter().map(|(run,)| run).collect())
    }

    async fn insert_fields(&mut self, all: &[&ReadFields]) -> Result<()> {
        let (mut rows, mut terms) = (Vec::new(), BTreeSet::new());
        for ReadFields { run, fields, subject, .. } in all {
            let words = Vec::from_iter(words(fields.iter().map(|field| &*field.value).chain(subject.as_deref())));
            terms.extend(words.iter().map(|word| (term(word), *run)));
            let pairs: Vec<_> = fields.iter().map(|field| (&field.name, &field.value)).collect();
            rows.push((*run, to_json(&pairs), format!(" {} ", words.join(" "))));
        }
        let columns = ["run", "fields_json", "words"];
        self.insert_all("history_fields", &columns, &rows, |row, _, (run, json, words)| {
            row.bind(*run).bind(json).bind(words)
        })
        .await?;
        for terms in Vec::from_iter(terms).chunks(2_000) {
            let mut insert = Query::insert();
            insert
                .into_table("history_terms")
                .columns(["term", "run"])
                .on_conflict(OnConflict::new().do_nothing().to_owned());
            self.change(built(insert.values_from_panic(terms.iter().map(|&(term, run)| [term.into(), run.into()]))))
                .await?;
        }
        Ok(())
    }

    /// Terms have no index by run, which would double their size, so they are found again from the words.
    pub(super) async fn delete_fields(&mut self, runs: &[RunNumber]) -> Result<()> {
        let mut fields = delete("history_fields", col("run").is_in(runs.to_vec()));
        fields.returning(Query::returning().columns(["run", "words"]));
        for (run, words) in self.rows::<(RunNumber, String)>(built(&fields)).await? {
            let is_its = col("run").eq(run).and(col("term").is_in(words.split_whitespace().map(term)));
            self.change(built(&delete("history_terms", is_its))).await?;
        }
        Ok(())
    }
}
