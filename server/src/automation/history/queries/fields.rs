//! The stored fields of runs' triggers, and the terms that find them.

use std::collections::BTreeSet;

use flowdesk_shared::runs::Field;
use sqlx::{Row, query};

use super::ItemKeys;
use super::flows::today;
use super::search::term;
use super::{HistoryStore, RunSelection, StoredRun, built, list};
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

/// What became of one run's trigger data.
pub struct ReadFields {
    pub run: i64,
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
        let condition = format!(
            "r.flow IN ({}) AND {} ORDER BY r.fields_failures, r.number DESC LIMIT {most}",
            list(&selection.flows),
            selection.unread()
        );
        self.runs_where(&condition, &[]).await
    }

    /// The flows in which selected runs have yet to have their fields read.
    pub async fn flows_without_fields(&self, selection: &RunSelection) -> Result<Vec<i64>> {
        let select = format!(
            "SELECT number FROM history_flows f WHERE number IN ({}) AND searched < runs
             AND EXISTS (SELECT 1 FROM history_runs r WHERE r.flow = f.number AND {})",
            list(&selection.flows),
            selection.unread()
        );
        self.numbers(select, &[]).await
    }

    /// Counts no further than `most`.
    pub async fn count_without_fields(&self, selection: &RunSelection, most: i64) -> Result<i64> {
        let (flows, unread) = (list(&selection.flows), selection.unread());
        let select = format!(
            "SELECT COUNT(*) FROM (SELECT 1 FROM history_runs r WHERE r.flow IN ({flows}) AND {unread} LIMIT {most}) unread"
        );
        Ok(self.numbers(select, &[]).await?[0])
    }

    pub async fn newest_with_fields(&self, selection: &RunSelection, most: usize) -> Result<Vec<StoredRun>> {
        let condition = selection.condition();
        let select = format!(
            "SELECT r.number FROM history_runs r WHERE {condition} AND r.fields_state = 1 ORDER BY r.number DESC LIMIT {most}"
        );
        self.runs_numbered(&selection.flows, &self.numbers(select, &[]).await?).await
    }

    pub async fn note_fields_failures(&self, flow: i64, runs: &[i64]) -> Result<()> {
        self.change_runs(flow, runs, "fields_failures = fields_failures + 1").await
    }

    pub async fn save_fields(&self, flow: i64, all: &[ReadFields]) -> Result<()> {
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
    fn unread(&self) -> String {
        let status = self.status.as_ref().map_or(String::new(), |_| format!(" AND {}", self.status_condition()));
        format!("r.fields_state = 0 AND {}{status}", self.numbers_below("r.number", i64::MAX))
    }
}

impl Write {
    /// Gives the runs that had still been unread. Another reader may have been quicker with the rest.
    async fn end_unread(&mut self, all: &[ReadFields], state: FieldsState) -> Result<Vec<i64>> {
        let runs: Vec<_> = all.iter().filter(|read| read.state == state).map(|read| read.run).collect();
        let update = format!(
            "UPDATE history_runs SET fields_state = {} WHERE number IN ({}) AND fields_state + 0 = 0 RETURNING number",
            state as i64,
            list(&runs)
        );
        Ok(built(update).fetch_all(self.connection()).await?.iter().map(|row| row.get(0)).collect())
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
            let insert =
                format!("INSERT INTO history_terms (term, run) VALUES {} ON CONFLICT DO NOTHING", pairs(terms));
            self.change(built(insert)).await?;
        }
        Ok(())
    }

    /// Terms have no index by run, which would double their size, so they are found again from the words.
    pub(super) async fn delete_fields(&mut self, runs: &[i64]) -> Result<()> {
        let delete = format!("DELETE FROM history_fields WHERE run IN ({}) RETURNING run, words", list(runs));
        for row in built(delete).fetch_all(self.connection()).await? {
            let (run, words): (i64, String) = (row.get(0), row.get(1));
            let terms: Vec<_> = words.split_whitespace().map(term).collect();
            self.change(built(format!("DELETE FROM history_terms WHERE run = {run} AND term IN ({})", list(&terms))))
                .await?;
        }
        Ok(())
    }
}

fn pairs(rows: &[(i64, i64)]) -> String {
    rows.iter().map(|(first, second)| format!("({first},{second})")).collect::<Vec<_>>().join(",")
}
