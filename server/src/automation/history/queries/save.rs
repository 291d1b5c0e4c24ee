//! Stores what the service has said about a flow's runs.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use flowdesk_shared::runs::{Phase, Status};
use jiff::Timestamp;
use sqlx::query;

use super::RunSelection;
use super::erase::without_words;
use super::numbers::{
    FlowNumber, RunNumber,
    StoredPhase::{self, Failed, Running},
    within,
};
use super::runs::StoredError;
use super::{FieldsState, HistoryStore, ReadPeriods};
use crate::model::source_run::SourceRun;
use crate::platform::store::build::{Expr, ExprTrait, all, built, col, select, unindexed, update};
use crate::platform::store::build::{any, nested};
use crate::platform::store::{Statement, Write, to_json};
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
    pub clock_lag: i64,
}

#[derive(sqlx::FromRow)]
struct Stored {
    run_id: String,
    number: RunNumber,
    status: String,
    resubmit_of: Option<String>,
    error_json: Option<String>,
    recheck_at: Option<i64>,
    is_forgotten: i64,
    fields_state: i64,
}

impl HistoryStore {
    /// The runs and the mark that says so are committed together.
    pub async fn save_page(&self, flow: FlowNumber, page: ReadPage<'_>) -> Result<()> {
        let (mut write, _turn) = self.write().await?;
        let mut periods = write.lock_flow(flow).await?;
        let mut numbers = Vec::new();
        for runs in page.runs.chunks(500) {
            numbers.extend(write.save_runs(flow, &periods, runs, self.retention().kept_ms).await?);
        }
        if !numbers.is_empty() {
            write.heed_run_data(flow, &numbers).await?;
        }
        if page.status.is_none() && !page.period.is_empty() {
            // The period's last millisecond may have been on the page before.
            let is_covered = within(col("number"), &(page.period.start..page.period.end - 1));
            let is_kept = col("phase").eq(Failed).and(col("is_forgotten").eq(0));
            let unlisted = all![col("flow").eq(flow), is_covered, is_kept, col("number").is_not_in(numbers)];
            write.change(built(update("history_runs", unlisted).value("recheck_at", UNLISTED))).await?;
        }
        if let Some((newest, _)) =
            page.runs.first().filter(|(run, _)| run.started.as_millisecond() > periods.latest_start)
        {
            (periods.latest_start, periods.trigger) = (newest.started.as_millisecond(), newest.trigger.clone());
        }
        if periods.read_at().is_none() {
            periods.swept_at = now_ms();
        }
        periods.clock_lag = page.clock_lag;
        periods.add(page.period, page.status, page.kept_from);
        write.set_read_periods(flow, &periods).await?;
        write.commit().await
    }

    /// The ids of a flow's runs in a period whose fields or cause are yet to be read.
    pub(in crate::automation::history) async fn ids_to_look_into(
        &self,
        flow: FlowNumber,
        period: &Range<i64>,
    ) -> Result<HashSet<String>> {
        let outdated_below = nested(&select("outdated_below", "history_flows f", col("f.number").eq(flow)));
        let is_due = any![
            col("fields_state").eq(FieldsState::Unread),
            col("diagnose_at").is_not_null(),
            col("r.number").lt(outdated_below)
        ];
        let condition = RunSelection::of(flow, period.clone(), None).condition().add(is_due);
        Ok(self.store.values(built(&select("run_id", "history_runs r", condition))).await?.into_iter().collect())
    }

    pub async fn note_sweep(&self, flow: FlowNumber) -> Result<()> {
        let (mut write, _turn) = self.write().await?;
        let mut periods = write.lock_flow(flow).await?;
        periods.swept_at = now_ms();
        write.set_read_periods(flow, &periods).await?;
        write.commit().await
    }

    /// As [`HistoryStore::forget_run`] for runs that have ended, but with no conclusion about any others.
    pub async fn mark_forgotten(&self, flow: FlowNumber, runs: &[RunNumber]) -> Result<()> {
        self.change_runs(flow, runs, forgotten()).await
    }

    /// The service no longer has this run. If it has not been seen to end, nobody knows how it did.
    pub async fn forget_run(&self, flow: FlowNumber, number: RunNumber) -> Result<()> {
        let (mut write, _turn) = self.write().await?;
        write.lock_flow(flow).await?;
        let mut unfinished = update("history_runs", col("number").eq(number).and(col("phase").eq(Running)));
        write.change(built(unfinished.value("status", "Unknown").value("phase", StoredPhase::Other))).await?;
        let mut gone = vec![col("number").eq(number)];
        // That confirms it for the older ones that were not listed either. If it went for its age, all older ones have.
        let older = |condition: Expr| col("flow").eq(flow).and(col("number").lt(number)).and(condition);
        let is_unread = col("fields_state").eq(FieldsState::Unread);
        if number.started() < now_ms() - self.retention().kept_ms {
            gone.push(older(col("phase").eq(Failed).and(col("recheck_at").is_not_null())));
            gone.push(older(col("phase").ne(Running).and(is_unread.clone())));
        } else {
            gone.push(older(col("phase").eq(Failed).and(col("recheck_at").eq(UNLISTED))));
        }
        let state = Expr::case(is_unread, FieldsState::Unavailable).finally(col("fields_state"));
        for which in gone {
            write
                .change(built(update("history_runs", which).values(forgotten()).value("fields_state", state.clone())))
                .await?;
        }
        write.commit().await
    }
}

impl Write {
    pub(super) async fn set_read_periods(&mut self, flow: FlowNumber, periods: &ReadPeriods) -> Result<()> {
        let update = query("UPDATE history_flows SET marks_json = $2 WHERE number = $1");
        self.change(update.bind(flow).bind(to_json(periods))).await.map(drop)
    }

    /// Gives their numbers. The service keeps a run for `kept_ms`.
    async fn save_runs(
        &mut self,
        flow: FlowNumber,
        periods: &ReadPeriods,
        runs: &[(SourceRun, FieldsState)],
        kept_ms: i64,
    ) -> Result<Vec<RunNumber>> {
        let columns = "run_id, number, status, resubmit_of, error_json, recheck_at, is_forgotten, fields_state";
        let condition = unindexed("flow").eq(flow).and(col("run_id").is_in(runs.iter().map(|(run, _)| &run.id)));
        let stored: Vec<Stored> = self.rows(built(&select(columns, "history_runs", condition))).await?;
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
            numbers.extend(self.insert_runs(flow, periods, new, kept_ms).await?);
        }
        Ok(numbers)
    }

    async fn update_run(&mut self, stored: &Stored, run: &SourceRun, fields: FieldsState, kept_ms: i64) -> Result<()> {
        // A page that was read before the run ended may be stored after one that was read since.
        let is_outdated = is_open(run) && !matches!(Phase::of(&stored.status), Phase::Running | Phase::Other);
        if is_outdated {
            return Ok(());
        }
        let erased = (stored.fields_state == FieldsState::Erased as i64).then(|| without_words(run));
        let run = erased.as_ref().unwrap_or(run);
        if stored.status != run.status.as_ref() {
            let update = query(
                "UPDATE history_runs SET (status, phase, ended_ns, failed_at, error_json, recheck_at, diagnose_at,
                 tracking_id, noticed_at) = ($2, $3, $4, $5, $6, $7, $8, $9, $10) WHERE number = $1",
            );
            self.change(bind_outcome(update.bind(stored.number), run, kept_ms, true)).await?;
            // The step that fetches its item may have run since.
            self.change_state(vec![stored.number], FieldsState::Partial, FieldsState::Unread).await?;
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
            let mut back = update("history_runs", col("number").eq(stored.number));
            back.value("is_forgotten", 0).value("recheck_at", recheck_at(run, kept_ms));
            if stored.is_forgotten != 0 && fields == FieldsState::Unread {
                let was_given_up = col("fields_state").eq(FieldsState::Unavailable);
                back.value("fields_state", Expr::case(was_given_up, fields).finally(col("fields_state")));
            }
            self.change(built(&back)).await?;
        }
        Ok(())
    }

    async fn insert_runs(
        &mut self,
        flow: FlowNumber,
        periods: &ReadPeriods,
        mut runs: Vec<(&SourceRun, FieldsState)>,
        kept_ms: i64,
    ) -> Result<Vec<RunNumber>> {
        runs.sort_by(|(a, _), (b, _)| a.position().cmp(&b.position()));
        let first = self.take_numbers("history_run", runs.len()).await?;
        let number = |index: i64, run: &SourceRun| RunNumber::new(run.started.as_millisecond(), first + index);
        let columns = [&["number", "flow", "run_id", "started_ns", "resubmit_of", "fields_state"], &OUTCOME[..]];
        self.insert_all("history_runs", &columns.concat(), &runs, |row, index, (run, fields)| {
            let row = row.bind(number(index, run)).bind(flow).bind(&run.id).bind(nanoseconds(run.started));
            let is_late = periods.has_read(run.started.as_millisecond());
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
        .bind(StoredPhase::from(run.phase()) as i64)
        .bind(run.ended.map(nanoseconds))
        .bind(failed_at)
        .bind(StoredError::of(run).map(|error| to_json(&error)))
        .bind(recheck_at(run, kept_ms))
        .bind(failed_at.map(|_| 0_i64))
        .bind(run.tracking_id.clone())
        .bind(failed_at.map(|time| if is_late { now_ms() } else { time }))
}

fn forgotten() -> Vec<(&'static str, Expr)> {
    vec![("is_forgotten", 1.into()), ("recheck_at", Expr::null())]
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
