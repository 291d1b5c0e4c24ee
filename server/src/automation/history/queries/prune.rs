//! Deletes from the history, a little in each transaction, so that others can write in between.

use std::collections::BTreeMap;

use sqlx::{Row, query};

use super::ReadableFlows;
use super::{FieldsState, HistoryStore, built, list, number_at};
use super::{ItemKeys, RunSelection};
use crate::platform::store::Write;
use crate::support::error::Result;

const BATCH: usize = 500;

impl HistoryStore {
    /// Deletes some of the runs that started before `time`, and says whether there were any.
    pub async fn delete_runs_before(&self, time: i64) -> Result<bool> {
        let batch = self.batch("history_runs r", &format!("r.number < {}", number_at(time))).await?;
        for (flow, runs) in &batch {
            let (mut write, _turn) = self.write().await?;
            let mut marks = write.lock_flow(*flow).await?;
            marks.drop_before(time);
            write.set_marks(*flow, &marks).await?;
            write.delete_fields(runs).await?;
            let delete = format!("DELETE FROM history_runs WHERE number IN ({}) RETURNING fields_state", list(runs));
            let deleted = built(delete).fetch_all(write.connection()).await?;
            let searched = deleted.iter().filter(|row| row.get::<i64, _>(0) == FieldsState::Read as i64).count();
            write.discount(*flow, deleted.len(), searched).await?;
            write.commit().await?;
        }
        Ok(!batch.is_empty())
    }

    /// Deletes the fields of some runs after the one numbered `after`, and gives the last of them.
    /// They count as unread again, in case they are wanted later.
    pub async fn delete_fields_after(&self, after: i64, spare_failures: bool) -> Result<Option<i64>> {
        let spared = if spare_failures { "AND r.phase <> 2" } else { "" };
        let condition = format!(
            "r.number = history_fields.run AND history_fields.run > {after} {spared} ORDER BY history_fields.run"
        );
        let batch = self.batch("history_fields CROSS JOIN history_runs r", &condition).await?;
        for (flow, runs) in &batch {
            self.delete_fields_of(*flow, runs, "2 * is_forgotten").await?;
        }
        Ok(batch.into_values().flatten().max())
    }

    /// Deletes the fields of a flow's runs that started before `time`. They are not read again.
    pub async fn withdraw_fields(&self, flow: i64, time: i64) -> Result<()> {
        let condition = RunSelection { flows: ReadableFlows(vec![flow]), period: 0..time, status: None }.condition();
        let select = format!("SELECT r.number FROM history_runs r WHERE {condition} AND r.fields_state + 0 = 1");
        let runs = self.numbers(select, &[]).await?;
        for batch in runs.chunks(BATCH) {
            self.delete_fields_of(flow, batch, "2").await?;
        }
        if runs.is_empty() { Ok(()) } else { self.wipe_log().await }
    }

    /// `state` is the `fields_state` that those get whose fields had been read.
    async fn delete_fields_of(&self, flow: i64, runs: &[i64], state: &str) -> Result<()> {
        let (mut write, _turn) = self.write().await?;
        write.lock_flow(flow).await?;
        write.delete_fields(runs).await?;
        write.set_keys(&Vec::from_iter(runs.iter().map(|run| (*run, ItemKeys::default())))).await?;
        let update = format!(
            "UPDATE history_runs SET fields_state = {state} WHERE number IN ({}) AND fields_state + 0 = 1",
            list(runs)
        );
        let searched = built(update).execute(write.connection()).await?.rows_affected();
        write.discount(flow, 0, searched as usize).await?;
        write.commit().await
    }

    /// Some runs of this source, by flow.
    async fn batch(&self, tables: &str, condition: &str) -> Result<BTreeMap<i64, Vec<i64>>> {
        let select = format!(
            "SELECT r.flow, r.number FROM {tables}
             WHERE r.flow + 0 IN (SELECT number FROM history_flows WHERE source = $1) AND {condition} LIMIT {BATCH}"
        );
        let mut by_flow = BTreeMap::<_, Vec<_>>::new();
        for (flow, run) in self.rows::<(i64, i64)>(select, &[self.source]).await? {
            by_flow.entry(flow).or_default().push(run);
        }
        Ok(by_flow)
    }

    /// Forgets the viewers who have not listed a flow since `time`, and then the flows that nobody has and that have no runs.
    pub async fn delete_unused(&self, time: i64) -> Result<()> {
        let (mut write, _turn) = self.write().await?;
        write.take_numbers("history_flow", 0).await?;
        for delete in [
            "DELETE FROM history_listings WHERE source = $1 AND listed_at < $2",
            "DELETE FROM history_rights WHERE listed_at < $2 AND flow IN (SELECT number FROM history_flows WHERE source = $1)",
        ] {
            write.change(query(delete).bind(self.source).bind(time)).await?;
        }
        for delete in [
            "DELETE FROM history_flows WHERE runs = 0 AND number NOT IN (SELECT flow FROM history_rights)",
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
    async fn discount(&mut self, flow: i64, runs: usize, searched: usize) -> Result<()> {
        let update = query("UPDATE history_flows SET runs = runs - $2, searched = searched - $3 WHERE number = $1");
        self.change(update.bind(flow).bind(runs as i64).bind(searched as i64)).await.map(drop)
    }
}
