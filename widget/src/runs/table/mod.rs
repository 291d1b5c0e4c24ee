//! The run table, for a list of runs or for one.

mod detail;
mod row;
mod state;
mod view;

use std::rc::Rc;
use std::time::Duration;

use flowdesk_shared::Run;
use flowdesk_shared::plans::PlanArgs;
use flowdesk_shared::runs::{ListRunsArgs, Phase, ResubmitArgs, Resubmitted, RunArgs, RunDetail, RunList};
use leptos::prelude::*;
use mcp_app_bridge::Json;

use self::state::{Subject, Table};
use super::{environment, plan};
use crate::ui::Node;
use crate::ui::nav::{self, Screen};
use crate::ui::progress::Poll;
use crate::{answer, host};

#[derive(Clone, Copy)]
struct Runs(RwSignal<Table>);

pub fn of_list(args: ListRunsArgs, hint: Json) -> Rc<dyn Screen> {
    let table = RwSignal::new(Table::new(Subject::List(args)));
    if let Ok(page) = answer::decode(hint) {
        table.write().show(page, false);
        table.write().is_first_frame = true;
        request_animation_frame(move || set_timeout(move || table.write().is_first_frame = false, Duration::ZERO));
    }
    Rc::new(Runs(table))
}

/// The hint is a run's detail, or the runs of a resubmission or a cancellation.
pub fn of_run(args: RunArgs, mut hint: Json) -> Rc<dyn Screen> {
    let runs = Runs(RwSignal::new(Table::new(Subject::One(args))));
    let related: Vec<Run> = answer::decode(hint.take("runs")).unwrap_or_default();
    if let Ok(detail) = answer::decode(hint) {
        runs.show_one(detail);
    } else if let Some(last) = related.last() {
        runs.0.write().show(RunList { runs: vec![last.clone()], ..RunList::default() }, false);
        related.into_iter().for_each(|run| runs.0.write().learn(run));
    }
    Rc::new(runs)
}

impl Screen for Runs {
    fn view(&self) -> Node {
        view::table(*self, &self.0.read())
    }

    fn refresh(&self) {
        self.load(false);
    }

    fn tick(&self) {
        if !self.0.write_untracked().poll.tick() {
            return;
        }
        let table = self.0.read();
        let is_loading = table.page.as_ref().is_some_and(|page| page.incomplete.iter().any(|gap| gap.loading));
        let is_idle = !table.reading.busy;
        drop(table);
        if is_loading && is_idle {
            self.load(false);
        }
        let awaited = self.0.write_untracked().awaited();
        awaited.into_iter().for_each(|args| self.read_run(args));
    }
}

impl Runs {
    fn load(self, append: bool) {
        let mut table = self.0.write();
        let turn = table.reading.begin();
        match &table.subject {
            Subject::One(args) => host::call("get_flow_run", args, move |answer| {
                let detail = self.0.write().reading.finish(turn, answer);
                detail.into_iter().for_each(|detail| self.show_one(detail));
            }),
            Subject::List(args) => {
                let next = table.page.as_ref().and_then(|page| page.next_cursor.clone()).filter(|_| append);
                let args = ListRunsArgs { cursor: next.or(args.cursor.clone()), ..args.clone() };
                host::call("list_flow_runs", &args, move |answer| {
                    let Some(page) = self.0.write().reading.finish(turn, answer) else { return };
                    self.0.write().show(page, append);
                    environment::load();
                    self.diagnose();
                });
            }
        }
    }

    fn show_one(self, detail: RunDetail) {
        let mut table = self.0.write();
        table.show(RunList { runs: vec![detail.run.clone()], ..RunList::default() }, false);
        table.rows[0].is_open |= table.rows[0].detail.is_none();
        table.rows[0].detail = Some(detail);
    }

    fn filter(self, change: impl FnOnce(&mut ListRunsArgs)) {
        let mut table = self.0.write();
        if let Subject::List(args) = &mut table.subject {
            args.cursor = None;
            change(args);
        }
        table.page = None;
        drop(table);
        self.load(false);
    }

    fn diagnose(self) {
        let ids = self.0.read().undiagnosed();
        ids.iter().for_each(|id| self.read_row(id));
    }

    fn read_row(self, id: &str) {
        let args = self.0.read().find(id).map(RunArgs::of);
        args.into_iter().for_each(|args| self.read_run(args));
    }

    fn read_run(self, args: RunArgs) {
        let turn = match self.0.write().row(&args.run_id) {
            Some(row) if row.reading.busy => return,
            row => row.map(|row| row.reading.begin()),
        };
        let id = args.run_id.clone();
        host::call("get_flow_run", &args, move |answer: Result<RunDetail, _>| {
            let mut table = self.0.write();
            let detail = match (table.row(&id), turn) {
                (Some(row), Some(turn)) => row.reading.finish(turn, answer),
                _ => answer.ok(),
            };
            if let Some(detail) = detail {
                let was_running = table.find(&id).is_some_and(|run| run.phase() == Phase::Running);
                if was_running && detail.run.phase() != Phase::Running && detail.run.resubmit_of.is_some() {
                    host::tell_model(
                        "The new run {} of the flow {} ended: {}.",
                        &[&id, &detail.run.flow, &detail.run.status],
                    );
                }
                table.learn(detail.run.clone());
                if let Some(row) = table.row(&id) {
                    row.detail = Some(detail);
                }
            }
            drop(table);
            self.diagnose();
        });
    }

    /// Reads a row's detail, unless that is known or cannot be read.
    fn ensure_detail(self, id: &str) {
        let is_missing = self.0.write().row(id).is_some_and(|row| row.detail.is_none());
        if is_missing && host::can_read() {
            self.read_row(id);
        }
    }

    fn toggle(self, id: &str) {
        if let Some(row) = self.0.write().row(id) {
            row.is_open = !row.is_open;
        }
        self.ensure_detail(id);
    }

    fn toggle_selected(self, id: &str) {
        if let Some(row) = self.0.write().row(id) {
            row.is_selected = !row.is_selected;
        }
    }

    /// Begins a row's write, and gives the run that it is for.
    fn begin_write(self, id: &str) -> Option<(u32, Run)> {
        let mut table = self.0.write();
        let target = table.target(table.rows.iter().find(|row| row.run.id == id)?).clone();
        let row = table.row(id).filter(|row| !row.writing.busy)?;
        row.reading.abandon();
        Some((row.writing.begin(), target))
    }

    fn finish_write(self, id: &str, turn: u32, answer: Result<Vec<Run>, String>) {
        let mut table = self.0.write();
        let runs = table.row(id).and_then(|row| row.writing.finish(turn, answer));
        runs.into_iter().flatten().for_each(|run| table.learn(run));
        table.poll = Poll::default();
        drop(table);
        // Even after an error: the request may have had its effect.
        self.read_row(id);
    }

    fn resubmit(self, id: &str) {
        let Some((turn, run)) = self.begin_write(id) else { return };
        let RunArgs { run_id, flow, environment } = RunArgs::of(&run);
        let args = ResubmitArgs { run_id, flow, environment, after_attempt: run.resubmission.map(|open| open.attempt) };
        let id = id.to_owned();
        host::call("resubmit_flow_run", &args, move |answer: Result<Resubmitted, _>| {
            if let Ok(Resubmitted { resubmission, .. }) = &answer {
                let outcome = Json::encode(&resubmission.outcome).unwrap_or_default();
                let values = [
                    &*run.id,
                    &run.flow,
                    outcome.as_str().unwrap_or_default(),
                    resubmission.new_run_id.as_deref().unwrap_or_default(),
                ];
                host::tell_model("The user resubmitted run {} of the flow {}. Outcome: {}. New run: {}.", &values);
            }
            self.finish_write(&id, turn, answer.map(|done| done.runs));
        });
    }

    fn cancel(self, id: &str) {
        let Some((turn, run)) = self.begin_write(id) else { return };
        let id = id.to_owned();
        host::call("cancel_flow_run", &RunArgs::of(&run), move |answer: Result<RunList, _>| {
            if answer.is_ok() {
                host::tell_model("The user cancelled run {} of the flow {}.", &[&run.id, &run.flow]);
            }
            self.finish_write(&id, turn, answer.map(|list| list.runs));
        });
    }

    fn plan_selected(self) {
        let table = self.0.read();
        let selected = table.selected();
        let args = PlanArgs {
            environment: selected.first().map(|run| run.environment.clone()),
            run_ids: Some(selected.iter().map(|run| run.id.clone()).collect()),
            ..PlanArgs::default()
        };
        drop(table);
        nav::open(plan::of_selection(args));
    }
}
