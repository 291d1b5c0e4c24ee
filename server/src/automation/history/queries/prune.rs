//! Deletes from the history, a little in each transaction, so that others can write in between.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use clap::ValueEnum;
use sea_query::TableRef;
use sqlx::query;

use super::END_OF_TIME;
use super::numbers::{FlowNumber, RunNumber, StoredPhase::Failed};
use super::settings::days;
use super::{FieldsState, HistoryStore};
use super::{ItemKeys, RunSelection};
use crate::automation::inspect::run_data::RunDataMode;
use crate::platform::store::build::{Asc, Expr, ExprTrait, Select, built, col, delete, select, unindexed, update};
use crate::platform::store::{Store, Write};
use crate::support::error::Result;

const BATCH: usize = 500;

impl HistoryStore {
    /// The times for which flows keep their runs, in place of the server's.
    pub async fn own_keep_days(&self) -> Result<Vec<NonZeroU32>> {
        let all = select("DISTINCT keep_days", "history_flows", col("source").eq(self.source));
        Ok(self.store.values(built(&all)).await?.into_iter().filter_map(days).collect())
    }

    /// Deletes some of the runs that started before `time`, in the flows with this `keepDays` of their own or with
    /// none. Says whether there were any.
    pub async fn delete_runs_before(&self, time: i64, keep_days: Option<NonZeroU32>) -> Result<bool> {
        let alike = col("keep_days").if_null(0).eq(keep_days.map_or(0, |days| i64::from(days.get())));
        let flows = select("number", "history_flows", alike);
        let is_old = col("r.number").lt(RunNumber::at(time)).and(unindexed("r.flow").in_subquery(flows));
        let batch = self.batch(select("r.flow, r.number", "history_runs r", is_old)).await?;
        for (flow, runs) in &batch {
            let (mut write, _turn) = self.write().await?;
            let mut periods = write.lock_flow(*flow).await?;
            periods.drop_before(time);
            write.set_read_periods(*flow, &periods).await?;
            let terms = write.terms_of(runs).await?;
            write.change(built(&delete("history_fields", col("run").is_in(runs.clone())))).await?;
            let mut old = delete("history_runs", col("number").is_in(runs.clone()));
            let deleted: Vec<(i64,)> = write.rows(built(old.returning_col("fields_state"))).await?;
            write.renew_terms(runs, terms).await?;
            let searched = Iterator::count(deleted.iter().filter(|(state,)| *state == FieldsState::Read as i64));
            write.discount(*flow, deleted.len(), searched).await?;
            write.commit().await?;
        }
        Ok(!batch.is_empty())
    }

    /// Deletes the fields of some runs after the one numbered `after`, and gives the last of them.
    /// They count as unread again, in case they are wanted later.
    pub async fn delete_fields_after(&self, after: RunNumber, spare_failures: bool) -> Result<Option<RunNumber>> {
        let mut runs = select(
            "r.flow, r.number",
            "history_fields f",
            col("r.number").eq(col("f.run")).and(col("f.run").gt(after)),
        );
        runs.cross_join(TableRef::from("history_runs").alias("r")).order_by("run", Asc);
        let batch = self.batch(runs.and_where_option(spare_failures.then(|| col("r.phase").ne(Failed))).take()).await?;
        for (flow, runs) in &batch {
            self.delete_fields_of(
                *flow,
                runs,
                Expr::case(col("is_forgotten").eq(0), FieldsState::Unread).finally(FieldsState::Unavailable).into(),
            )
            .await?;
        }
        Ok(Iterator::max(batch.into_values().flatten()))
    }

    /// Deletes the fields of a flow's runs that started before `time`. They are not read again.
    pub async fn withdraw_fields(&self, flow: FlowNumber, time: i64) -> Result<()> {
        // A run that is to be read again keeps its fields until then.
        let has_fields = Expr::exists(select("1", "history_fields f", col("f.run").eq(col("r.number"))));
        let is_read = unindexed("fields_state").is_in(FieldsState::STORED);
        let condition = RunSelection::of(flow, 0..time, None).condition().add(is_read.or(has_fields));
        let runs = self.store.values(built(&select("r.number", "history_runs r", condition))).await?;
        self.delete_fields_in_batches(flow, &runs, FieldsState::Unavailable).await?;
        if time == END_OF_TIME {
            self.change(query("UPDATE history_flows SET has_partial_fields = 0 WHERE number = $1").bind(flow)).await?;
        }
        Ok(())
    }

    pub(super) async fn delete_fields_in_batches(
        &self,
        flow: FlowNumber,
        runs: &[RunNumber],
        state: FieldsState,
    ) -> Result<()> {
        for batch in runs.chunks(BATCH) {
            self.delete_fields_of(flow, batch, state.into()).await?;
        }
        if runs.is_empty() { Ok(()) } else { self.wipe_log().await }
    }

    /// `state` is the `fields_state` that those get whose fields had been read.
    async fn delete_fields_of(&self, flow: FlowNumber, runs: &[RunNumber], state: Expr) -> Result<()> {
        let (mut write, _turn) = self.write().await?;
        write.lock_flow(flow).await?;
        write.delete_fields(runs).await?;
        write.set_keys(&Vec::from_iter(runs.iter().map(|run| (*run, ItemKeys::default())))).await?;
        for from in FieldsState::STORED {
            let mut read =
                update("history_runs", col("number").is_in(runs.to_vec()).and(unindexed("fields_state").eq(from)));
            let count =
                built(read.value("fields_state", state.clone())).execute(write.connection()).await?.rows_affected();
            write.discount(flow, 0, if from == FieldsState::Read { count as usize } else { 0 }).await?;
        }
        write.commit().await
    }

    /// Some of these runs, of this source and by flow.
    async fn batch(&self, mut runs: Select) -> Result<BTreeMap<FlowNumber, Vec<RunNumber>>> {
        let flows = select("number", "history_flows", col("source").eq(self.source));
        runs.and_where(unindexed("r.flow").in_subquery(flows)).limit(BATCH as u64);
        let mut by_flow = BTreeMap::<_, Vec<_>>::new();
        for (flow, run) in self.store.rows(built(&runs)).await? {
            by_flow.entry(flow).or_default().push(run);
        }
        Ok(by_flow)
    }

    /// Forgets the viewers who have not listed a flow since `time` and the versions that ended before it, and then the flows that nobody has and that have no runs.
    pub async fn delete_unused(&self, time: i64) -> Result<()> {
        let (mut write, _turn) = self.write().await?;
        write.take_numbers("history_flow", 0).await?;
        for delete in [
            "DELETE FROM history_listings WHERE source = $1 AND listed_at < $2",
            "DELETE FROM history_version_periods WHERE until < $2 AND flow IN (SELECT number FROM history_flows WHERE source = $1)",
            "DELETE FROM history_rights WHERE listed_at < $2 AND flow IN (SELECT number FROM history_flows WHERE source = $1)",
        ] {
            write.change(query(delete).bind(self.source).bind(time)).await?;
        }
        for delete in [
            "DELETE FROM history_flows WHERE runs = 0 AND number NOT IN (SELECT flow FROM history_rights)",
            "DELETE FROM history_versions WHERE (flow, id) NOT IN (SELECT flow, id FROM history_version_periods)",
            "DELETE FROM history_visits WHERE NOT EXISTS
                (SELECT 1 FROM history_rights r WHERE r.viewer = history_visits.viewer AND r.flow = history_visits.flow)",
        ] {
            write.change(query(delete)).await?;
        }
        write.commit().await
    }

    /// SQLite's log would keep old copies of what was deleted.
    pub async fn wipe_log(&self) -> Result<()> {
        if self.store.sqlite_writer.is_some() {
            self.change(query("PRAGMA wal_checkpoint(TRUNCATE)")).await?;
        }
        Ok(())
    }
}

impl Write {
    pub(super) async fn discount(&mut self, flow: FlowNumber, runs: usize, searched: usize) -> Result<()> {
        let update = query("UPDATE history_flows SET runs = runs - $2, searched = searched - $3 WHERE number = $1");
        self.change(update.bind(flow).bind(runs as i64).bind(searched as i64)).await.map(drop)
    }
}

impl Store {
    pub async fn note_run_data(&self, mode: RunDataMode) -> Result<()> {
        if self.served_run_data().await? == mode {
            return Ok(());
        }
        let note =
            "INSERT INTO counters (name, value) VALUES ('run_data', $1) ON CONFLICT (name) DO UPDATE SET value = $1";
        self.change(query(note).bind(mode as i64)).await.map(drop)
    }

    /// The `--run-data` of the server that started last.
    pub async fn served_run_data(&self) -> Result<RunDataMode> {
        let noted: Option<i64> = self.values(query("SELECT value FROM counters WHERE name = 'run_data'")).await?.pop();
        Ok(RunDataMode::value_variants().iter().copied().find(|&mode| Some(mode as i64) == noted).unwrap_or_default())
    }
}
