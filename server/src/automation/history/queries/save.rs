//! Stores what the service has said about a flow's runs.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use flowdesk_shared::runs::{Phase, Status};
use jiff::Timestamp;
use sqlx::{AssertSqlSafe, query, query_as};

use super::runs::StoredError;
use super::{FieldsState, HistoryStore, ReadPeriods, SERIAL_BITS, built, list, number_at, phase_code, within};
use crate::model::source_run::SourceRun;
use crate::platform::store::{Statement, Write, placeholders, to_json};
use crate::support::error::Result;
use crate::support::time::now_ms;

/// How often the service is asked whether it still has a failure that it may drop any time.
const OLD_FAILURE_RECHECK_MS: i64 = 6 * 3_600_000;
/// As `recheck_at`: a failure that a list should have had, and did not.
const UNLISTED: i64 = 0;
/// The columns that change when a run ends, in the order of [`bind_outcome`].
const OUTCOME: [&str; 9] = [
    "status",
    "phase",
    "ended_ns",
    "failed_at",
    "error_json",
    "recheck_at",
    "diagnose_at",
    "tracking_id",
    "noticed_at",
];
/// What is left to do for a run that the service no longer has: nothing.
const FORGET: &str = "UPDATE history_runs SET is_forgotten = 1, recheck_at = NULL,
    fields_state = CASE WHEN fields_state = 0 THEN 2 ELSE fields_state END";

/// One answer of the service.
#[derive(Default)]
pub struct ReadPage<'a> {
    pub runs: Vec<(SourceRun, FieldsState)>,
    /// The service has no other runs that started in this period.
    pub period: Range<i64>,
    /// Or none of this status.
    pub status: Option<&'a Status>,
    /// Runs from before this time may have been dropped by the service.
    pub kept_from: i64,
}

#[derive(sqlx::FromRow)]
struct Stored {
    run_id: String,
    number: i64,
    status: String,
    resubmit_of: Option<String>,
    error_json: Option<String>,
    recheck_at: Option<i64>,
    is_forgotten: i64,
}

impl HistoryStore {
    /// The runs and the mark that says so are committed together.
    pub async fn save_page(&self, flow: i64, page: ReadPage<'_>) -> Result<()> {
        let (mut write, _turn) = self.write().await?;
        let mut marks = write.lock_flow(flow).await?;
        let mut numbers = Vec::new();
        for runs in page.runs.chunks(500) {
            numbers.extend(write.save_runs(flow, &marks, runs, self.retention().kept_ms).await?);
        }
        if page.status.is_none() && !page.period.is_empty() {
            // The period's last millisecond may have been on the page before.
            let (period, listed) = (within("number", &(page.period.start..page.period.end - 1)), list(&numbers));
            let doubt = format!(
                "UPDATE history_runs SET recheck_at = {UNLISTED}
                 WHERE flow = {flow} AND phase = 2 AND {period} AND is_forgotten = 0 AND number NOT IN ({listed})"
            );
            write.change(built(doubt)).await?;
        }
        if let Some((newest, _)) =
            page.runs.first().filter(|(run, _)| run.started.as_millisecond() > marks.latest_start)
        {
            (marks.latest_start, marks.trigger) = (newest.started.as_millisecond(), newest.trigger.clone());
        }
        if marks.read_at().is_none() {
            marks.swept_at = now_ms();
        }
        marks.add(page.period, page.status, page.kept_from);
        write.set_marks(flow, &marks).await?;
        write.commit().await
    }

    /// The ids of a flow's runs in a period whose fields or cause are yet to be read.
    pub(in crate::automation::history) async fn ids_to_look_into(
        &self,
        flow: i64,
        period: &Range<i64>,
    ) -> Result<HashSet<String>> {
        let select = format!(
            "SELECT run_id FROM history_runs WHERE flow = {flow} AND phase IN (0, 1, 2, 3, 4) AND {}
             AND (fields_state = 0 OR diagnose_at IS NOT NULL)",
            within("number", period)
        );
        Ok(self.rows::<(String,)>(select, &[]).await?.into_iter().map(|(id,)| id).collect())
    }

    pub async fn note_sweep(&self, flow: i64) -> Result<()> {
        let (mut write, _turn) = self.write().await?;
        let mut marks = write.lock_flow(flow).await?;
        marks.swept_at = now_ms();
        write.set_marks(flow, &marks).await?;
        write.commit().await
    }

    /// As [`HistoryStore::forget_run`] for runs that have ended, but with no conclusion about any others.
    pub async fn mark_forgotten(&self, flow: i64, runs: &[i64]) -> Result<()> {
        self.change_runs(flow, runs, "is_forgotten = 1, recheck_at = NULL").await
    }

    /// The service no longer has this run. If it has not been seen to end, nobody knows how it did.
    pub async fn forget_run(&self, flow: i64, number: i64) -> Result<()> {
        let (mut write, _turn) = self.write().await?;
        write.lock_flow(flow).await?;
        let unknown = query("UPDATE history_runs SET status = 'Unknown', phase = 4 WHERE number = $1 AND phase = 0");
        write.change(unknown.bind(number)).await?;
        let mut forgotten = vec![format!("number = {number}")];
        // That confirms it for the older ones that were not listed either. If it went for its age, all older ones have.
        let older = format!("flow = {flow} AND number < {number}");
        if number < number_at(now_ms() - self.retention().kept_ms) {
            forgotten.push(format!("{older} AND phase = 2 AND recheck_at IS NOT NULL"));
            forgotten.push(format!("{older} AND phase <> 0 AND fields_state = 0"));
        } else {
            forgotten.push(format!("{older} AND phase = 2 AND recheck_at = {UNLISTED}"));
        }
        for which in forgotten {
            write.change(built(format!("{FORGET} WHERE {which}"))).await?;
        }
        write.commit().await
    }
}

impl Write {
    pub(super) async fn set_marks(&mut self, flow: i64, marks: &ReadPeriods) -> Result<()> {
        let update = query("UPDATE history_flows SET marks_json = $2 WHERE number = $1");
        self.change(update.bind(flow).bind(to_json(marks))).await.map(drop)
    }

    /// Gives their numbers. The service keeps a run for `kept_ms`.
    async fn save_runs(
        &mut self,
        flow: i64,
        marks: &ReadPeriods,
        runs: &[(SourceRun, FieldsState)],
        kept_ms: i64,
    ) -> Result<Vec<i64>> {
        let select = format!(
            "SELECT run_id, number, status, resubmit_of, error_json, recheck_at, is_forgotten FROM history_runs
             WHERE flow + 0 = $1 AND run_id IN ({})",
            placeholders(2, runs.len())
        );
        let select = query_as(AssertSqlSafe(select)).persistent(false).bind(flow);
        let select = runs.iter().fold(select, |select, (run, _)| select.bind(&run.id));
        let stored: Vec<Stored> = select.fetch_all(self.connection()).await?;
        let stored: HashMap<_, _> = stored.iter().map(|row| (&*row.run_id, row)).collect();
        let (mut numbers, mut new) = (Vec::new(), Vec::new());
        for (run, fields) in runs {
            match stored.get(&*run.id) {
                Some(row) => {
                    self.update_run(row, run, *fields, kept_ms).await?;
                    numbers.push(row.number);
                }
                None => new.push((run, *fields)),
            }
        }
        if !new.is_empty() {
            numbers.extend(self.insert_runs(flow, marks, new, kept_ms).await?);
        }
        Ok(numbers)
    }

    async fn update_run(&mut self, stored: &Stored, run: &SourceRun, fields: FieldsState, kept_ms: i64) -> Result<()> {
        // A page that was read before the run ended may be stored after one that was read since.
        let is_outdated = is_open(run) && !matches!(Phase::of(&stored.status), Phase::Running | Phase::Other);
        if is_outdated {
            return Ok(());
        }
        if stored.status != run.status.as_ref() {
            let columns: Vec<_> = OUTCOME.iter().zip(2..).map(|(name, index)| format!("{name} = ${index}")).collect();
            let update =
                query(AssertSqlSafe(format!("UPDATE history_runs SET {} WHERE number = $1", columns.join(","))));
            self.change(bind_outcome(update.bind(stored.number), run, kept_ms, true)).await?;
        }
        let error_json = StoredError::of(run).map(|error| to_json(&error));
        if (&stored.resubmit_of, &stored.error_json) != (&run.resubmit_of, &error_json) {
            let update = query(
                "UPDATE history_runs SET resubmit_of = COALESCE($2, resubmit_of), error_json = $3 WHERE number = $1",
            );
            self.change(update.bind(stored.number).bind(run.resubmit_of.clone()).bind(error_json)).await?;
        }
        // An old run can still be in a list when the service has dropped it.
        let is_back = stored.is_forgotten != 0 && run.started.as_millisecond() >= now_ms() - kept_ms;
        if is_back || stored.recheck_at.is_some_and(|time| time <= now_ms()) {
            let update = query(
                "UPDATE history_runs SET is_forgotten = 0, recheck_at = $2,
                 fields_state = CASE WHEN is_forgotten = 1 AND fields_state = 2 AND $3 = 0 THEN 0 ELSE fields_state END
                 WHERE number = $1",
            );
            self.change(update.bind(stored.number).bind(recheck_at(run, kept_ms)).bind(fields as i64)).await?;
        }
        Ok(())
    }

    async fn insert_runs(
        &mut self,
        flow: i64,
        marks: &ReadPeriods,
        mut runs: Vec<(&SourceRun, FieldsState)>,
        kept_ms: i64,
    ) -> Result<Vec<i64>> {
        runs.sort_by(|(a, _), (b, _)| a.position().cmp(&b.position()));
        let first = self.take_numbers("history_run", runs.len()).await?;
        let number = |index: i64, run: &SourceRun| {
            number_at(run.started.as_millisecond()) + (first + index) % (1 << SERIAL_BITS)
        };
        let columns = [&["number", "flow", "run_id", "started_ns", "resubmit_of", "fields_state"], &OUTCOME[..]];
        self.insert_all("history_runs", &columns.concat(), &runs, |row, index, (run, fields)| {
            let row = row.bind(number(index, run)).bind(flow).bind(&run.id).bind(nanoseconds(run.started));
            let is_late = marks.has_read(run.started.as_millisecond());
            bind_outcome(row.bind(run.resubmit_of.clone()).bind(*fields as i64), run, kept_ms, is_late)
        })
        .await?;
        let searched = runs.iter().filter(|(_, fields)| *fields == FieldsState::Read).count();
        let count = query("UPDATE history_flows SET runs = runs + $2, searched = searched + $3 WHERE number = $1");
        self.change(count.bind(flow).bind(runs.len() as i64).bind(searched as i64)).await?;
        Ok((0..).zip(&runs).map(|(index, (run, _))| number(index, run)).collect())
    }
}

/// `is_late` says that its period had been read before the run came or ended, so that a failure is news however old.
fn bind_outcome<'q>(statement: Statement<'q>, run: &SourceRun, kept_ms: i64, is_late: bool) -> Statement<'q> {
    let failed_at = run.failed_at().map(Timestamp::as_millisecond);
    statement
        .bind(run.status.to_string())
        .bind(phase_code(run.phase()))
        .bind(run.ended.map(nanoseconds))
        .bind(failed_at)
        .bind(StoredError::of(run).map(|error| to_json(&error)))
        .bind(recheck_at(run, kept_ms))
        .bind(failed_at.map(|_| 0_i64))
        .bind(run.tracking_id.clone())
        .bind(failed_at.map(|time| if is_late { now_ms() } else { time }))
}

fn is_open(run: &SourceRun) -> bool {
    run.phase() == Phase::Running || run.phase() == Phase::Other && run.ended.is_none()
}

fn recheck_at(run: &SourceRun, kept_ms: i64) -> Option<i64> {
    let may_go_at = run.started.as_millisecond() + kept_ms;
    match run.phase() {
        Phase::Failed if may_go_at > now_ms() => Some(may_go_at),
        Phase::Failed => Some(now_ms() + OLD_FAILURE_RECHECK_MS),
        _ => is_open(run).then(now_ms),
    }
}

fn nanoseconds(time: Timestamp) -> i64 {
    time.as_nanosecond().try_into().unwrap_or_default()
}
