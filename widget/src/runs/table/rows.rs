//! The table's rows, each in a signal of its own, and the reads and writes that they make.

use std::collections::HashMap;

use flowdesk_shared::Run;
use flowdesk_shared::mend::CancelFlowRun;
use flowdesk_shared::runs::{GetFlowRun, GetRunArgs, Phase, ResubmitArgs, ResubmitFlowRun, RunArgs, RunDetail, Status};
use leptos::prelude::*;
use leptos::task::spawn_local;

use super::state::{Offer, Row};
use crate::chat::{Chat, Failure, quoted, use_chat};
use crate::nav::TableState;
use crate::requests::{Refreshes, use_poll, use_refreshes};
use crate::runs::marks::use_marker;

const READS_AT_ONCE: usize = 4;

pub type RowSignal = ArcRwSignal<Row>;

/// Where a table stands, which decides what its rows offer.
#[derive(Clone, Copy, PartialEq)]
pub enum Setting {
    /// Its screen can plan the ticked runs.
    List,
    /// A few rows on a flow's page.
    Excerpt,
    /// The one, always open row at the top of a run's page.
    RunPage,
}

#[derive(Clone, Copy)]
pub struct Rows {
    chat: Chat,
    pub setting: Setting,
    /// With each run's id.
    pub all: RwSignal<Vec<(String, RowSignal)>>,
    state: RwSignal<TableState>,
    /// Counts the writes, after which polling is quick again.
    writes: RwSignal<u32>,
    /// The rows that have written, which keep the outcome while a filter hides them.
    writers: StoredValue<HashMap<String, RowSignal>>,
    /// Counts up whenever a mark may have changed. A read from before that would bring the old one back.
    marks: StoredValue<u32>,
    refreshes: Refreshes,
}

impl Rows {
    pub fn new(setting: Setting, state: RwSignal<TableState>) -> Self {
        let (all, writes, writers, marks) = Default::default();
        let rows = Self { chat: use_chat(), setting, all, state, writes, writers, marks, refreshes: use_refreshes() };
        let turn = StoredValue::new(0);
        let poll = move || {
            turn.update_value(|turn| *turn += READS_AT_ONCE);
            rows.poll(turn.get_value());
        };
        use_poll(move || rows.writes.get(), poll);
        use_marker().on_answer(move || *rows.marks.write_value() += 1);
        rows.refreshes.on_refresh(move || {
            *rows.marks.write_value() += 1;
            rows.signals().iter().for_each(|row| change(row, Row::refresh));
            rows.writes.update(|count| *count += 1);
            rows.read_details();
        });
        Effect::watch(move || rows.chat.can_read(), move |_, _, _| rows.read_details(), false);
        rows
    }

    /// None once the screen has been left.
    fn signals(self) -> Vec<RowSignal> {
        self.all.try_with_untracked(|all| all.iter().map(|(_, row)| row.clone()).collect()).unwrap_or_default()
    }

    pub fn show(self, runs: &[Run]) {
        self.list(runs);
        self.read_details();
    }

    /// The run may have been named by a link, so only its answer tells which row is to be open.
    pub fn show_one(self, detail: &RunDetail) {
        self.state.write().open = vec![detail.run.id.clone()];
        self.list(std::slice::from_ref(&detail.run));
        self.show_detail(detail);
    }

    pub fn first_detail(self) -> Option<RunDetail> {
        self.all.read().first()?.1.read().detail.clone()
    }

    /// A row that stays keeps its signal, and is drawn again only if it has changed.
    fn list(self, runs: &[Run]) {
        let listed: HashMap<_, _> = runs.iter().map(|run| (run.id.as_str(), run)).collect();
        let mut old = self.writers.get_value();
        old.extend(self.all.get_untracked());
        let state = self.state.get_untracked();
        let row = |(index, run): (usize, &Run)| {
            // Another server's runs may have no ids.
            let id = if run.id.is_empty() { index.to_string() } else { run.id.clone() };
            let row = old.remove(&id).unwrap_or_else(|| {
                let mut row = Row::new(run.clone());
                (row.is_open, row.is_ticked) = (state.open.contains(&id), state.ticked.contains(&id));
                ArcRwSignal::new(row)
            });
            change(&row, |row| {
                row.run.matched = None;
                row.learn(run.clone());
                if let Some(&newest) = listed.get(row.newest().id.as_str()) {
                    row.learn(newest.clone());
                }
                while let Some(&next) = row.next_id().and_then(|id| listed.get(id)) {
                    row.learn(next.clone());
                }
                row.newest_is_listed = row.newest().id != run.id && listed.contains_key(row.newest().id.as_str());
            });
            (id, row)
        };
        let all = runs.iter().enumerate().map(row).collect();
        self.all.set(all);
    }

    fn show_detail(self, detail: &RunDetail) {
        let about = self.about(&detail.run.id);
        let was_running = |row: &RowSignal| {
            row.read_untracked().known(&detail.run.id).is_some_and(|run| run.phase() == Phase::Running)
        };
        let Run { id, flow, status, resubmit_of, .. } = &detail.run;
        if resubmit_of.is_some() && status.phase() != Phase::Running && about.iter().any(was_running) {
            let [id, flow, status] = [id, flow, status.as_ref()].map(quoted);
            self.chat.tell_model(format!("The new run {id} of the flow {flow} ended: {status}."));
        }
        about.iter().for_each(|row| change(row, |row| row.learn_detail(detail.clone())));
    }

    fn about(self, id: &str) -> Vec<RowSignal> {
        self.signals().into_iter().filter(|row| row.read_untracked().is_about(id)).collect()
    }

    pub fn toggle_open(self, row: &RowSignal) {
        row.update(|row| row.is_open = !row.is_open);
        let is_open = row.read_untracked().is_open;
        self.mark(row, |state| &mut state.open, is_open);
        if is_open {
            self.read_detail(row);
        }
    }

    pub fn tick(self, row: &RowSignal, is_ticked: bool) {
        row.update(|row| row.is_ticked = is_ticked);
        self.mark(row, |state| &mut state.ticked, is_ticked);
    }

    fn mark(self, row: &RowSignal, ids: fn(&mut TableState) -> &mut Vec<String>, is_marked: bool) {
        let (run, mut state) = (&row.read_untracked().run, self.state.write());
        ids(&mut state).retain(|id| *id != run.id);
        ids(&mut state).extend(is_marked.then(|| run.id.clone()));
        state.oldest_marked = state.oldest_marked.into_iter().chain([run.started]).min();
    }

    /// How the resubmissions that the rows follow stand.
    pub fn new_runs(self) -> Vec<Status> {
        let status = |row: &Row| (row.newest().id != row.run.id).then(|| row.newest().status.clone());
        self.all.read().iter().filter_map(|(_, row)| row.with(status)).collect()
    }

    pub fn note_visit(self, id: &str) {
        self.state.write_untracked().visited = Some(id.into());
    }

    /// True once, for the row from which a run's page was opened.
    pub fn ends_visit(self, id: &str) -> bool {
        self.state.write_untracked().visited.take_if(|visited| visited == id).is_some()
    }

    /// The ticked runs that still wait for a decision.
    pub fn ticked(self) -> Vec<Run> {
        let (state, all) = (self.state.read(), self.all.read());
        let ticked = all.iter().filter(|(id, _)| state.ticked.contains(id));
        ticked.map(|(_, row)| row.read().run.clone()).filter(Run::can_run_again).collect()
    }

    /// Reads a row's detail, also after a failure, unless it is known.
    pub fn read_detail(self, row: &RowSignal) {
        let run = row.with_untracked(|row| (!row.is_detail_current).then(|| RunArgs::of(&row.run)));
        run.into_iter().for_each(|run| self.read(row, run));
    }

    /// Repeats the read that has failed.
    pub fn retry(self, row: &RowSignal) {
        let own = |row: &Row| RunArgs::of(&row.run);
        let run = row.with_untracked(|row| row.awaited().filter(|_| row.is_detail_current).unwrap_or_else(|| own(row)));
        self.read(row, run);
    }

    /// Reads the details of the open rows, and the real causes of a few failed ones.
    fn read_details(self) {
        let all = self.signals();
        let mut under_way = all.iter().filter(|row| row.read_untracked().reading.is_busy).count();
        for row in &all {
            let is_wanted = |row: &Row| row.is_open || (row.run.needs_diagnosis() && under_way < READS_AT_ONCE);
            if row.with_untracked(|row| row.lacks_detail() && is_wanted(row)) {
                self.read_detail(row);
                under_way += 1;
            }
        }
    }

    /// Asks about a few of the awaited runs, beginning with number `first`.
    fn poll(self, first: usize) {
        let all = self.signals();
        let awaited: Vec<_> = all.iter().filter_map(|row| Some((row, row.read_untracked().awaited()?))).collect();
        let first = first.checked_rem(awaited.len()).unwrap_or_default();
        for (row, run) in awaited.iter().cycle().skip(first).take(awaited.len().min(READS_AT_ONCE)) {
            self.read(row, run.clone());
        }
    }

    fn read(self, row: &RowSignal, run: RunArgs) {
        if row.read_untracked().reading.is_busy || !untrack(|| self.chat.can_read()) {
            return;
        }
        row.update(|row| row.reading.is_busy = true);
        let args = GetRunArgs { full: (self.setting == Setting::RunPage).then_some(true), ..run.clone().into() };
        let (row, answer) = (row.clone(), self.chat.call::<GetFlowRun>(&args));
        let marks = self.marks.get_value();
        spawn_local(async move {
            let answer = answer.await;
            if self.marks.try_get_value().is_some_and(|now| now != marks) {
                row.update(|row| row.reading.is_busy = false);
                return self.read(&row, run);
            }
            let failure = answer.map(|detail| self.show_detail(&detail)).err();
            row.update(|row| {
                row.may_have_sent &= failure.is_some();
                row.is_detail_current |= failure.is_none() && run.run_id == row.run.id;
                (row.reading.is_busy, row.reading.failure) = (false, failure);
            });
            self.read_details();
        });
    }

    pub fn write(self, row: &RowSignal, offer: Offer, from_step: Option<String>) {
        let (target, is_checked) = row.with_untracked(|row| (row.target().clone(), row.doubt().is_some()));
        row.update(|row| (row.writing.is_busy, row.writing.failure) = (true, None));
        self.writers.write_value().insert(row.read_untracked().run.id.clone(), row.clone());
        let row = row.clone();
        spawn_local(async move {
            let answer = match offer {
                Offer::Cancel => cancel(self.chat, &target).await,
                _ => resubmit(self.chat, &target, is_checked, from_step).await,
            };
            // The old run comes last, and names the new one.
            for run in answer.iter().flatten().rev() {
                self.about(&run.id).iter().chain([&row]).for_each(|row| change(row, |row| row.learn(run.clone())));
            }
            row.update(|row| {
                row.may_have_sent = offer != Offer::Cancel && answer.as_ref().is_err_and(Failure::is_unclear);
                (row.writing.is_busy, row.writing.failure) = (false, answer.err());
                row.is_detail_current = false;
            });
            // Even after an error: the request may have had its effect.
            match self.writes.try_update(|count| *count += 1) {
                Some(()) => self.read(&row, RunArgs::of(&target)),
                None => self.refreshes.refresh(),
            }
        });
    }
}

async fn resubmit(chat: Chat, run: &Run, is_checked: bool, from_step: Option<String>) -> Result<Vec<Run>, Failure> {
    let RunArgs { run_id, flow, environment } = RunArgs::of(run);
    let after_attempt = run.resubmission.as_ref().map(|open| open.attempt);
    let done = chat
        .call::<ResubmitFlowRun>(&ResubmitArgs {
            run_id,
            flow,
            environment,
            after_attempt,
            checked: is_checked.then_some(true),
            from_step,
            again: (run.phase() == Phase::Succeeded).then_some(true),
        })
        .await?;
    let (id, flow, outcome) = (quoted(&run.id), quoted(&run.flow), serde_json::json!(done.resubmission.outcome));
    let new_run = quoted(done.resubmission.new_run_id.unwrap_or_default());
    chat.tell_model(format!(
        "The user resubmitted run {id} of the flow {flow}. Outcome: {outcome}. New run: {new_run}."
    ));
    Ok(done.runs)
}

async fn cancel(chat: Chat, run: &Run) -> Result<Vec<Run>, Failure> {
    let list = chat.call::<CancelFlowRun>(&RunArgs::of(run).into()).await?;
    chat.tell_model(format!("The user cancelled run {} of the flow {}.", quoted(&run.id), quoted(&run.flow)));
    Ok(list.runs)
}

/// Notifies the row's view only if there is something new.
fn change(row: &RowSignal, apply: impl FnOnce(&mut Row)) {
    row.maybe_update(|row| {
        let before = row.clone();
        apply(row);
        *row != before
    });
}
