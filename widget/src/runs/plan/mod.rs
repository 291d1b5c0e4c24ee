//! A resubmission plan: what it would send, and then how far it has come.

mod outcomes;
mod view;

use std::rc::Rc;

use flowdesk_shared::plans::{
    PlanArgs, PlanReport, PlanState, PlanStatusArgs, ReleaseArgs, StartPlanArgs, StopPlanArgs,
};
use leptos::prelude::*;
use mcp_app_bridge::Json;
use serde::Serialize;

use crate::ui::Node;
use crate::ui::nav::Screen;
use crate::ui::paging::Pages;
use crate::ui::progress::{Poll, Request};
use crate::{answer, host};

pub use view::progress;

#[derive(Default)]
struct State {
    /// Empty until the server has made a plan of `selection`.
    id: String,
    selection: PlanArgs,
    report: Option<PlanReport>,
    reading: Request,
    writing: Request,
    pages: Pages,
    poll: Poll,
}

#[derive(Clone, Copy)]
struct Batch(RwSignal<State>);

pub fn of_id(id: &str, hint: Json) -> Rc<dyn Screen> {
    Rc::new(Batch(RwSignal::new(State { id: id.into(), report: answer::decode(hint).ok(), ..State::default() })))
}

pub fn of_selection(selection: PlanArgs) -> Rc<dyn Screen> {
    Rc::new(Batch(RwSignal::new(State { selection, ..State::default() })))
}

impl State {
    fn show(&mut self, report: PlanReport) {
        let (plan, before) = (&report.plan, self.report.as_ref().map(|report| &report.plan));
        if before != Some(plan) {
            self.poll = Poll::default();
        }
        if plan.state == PlanState::Done && before.is_some_and(|before| before.state == PlanState::Running) {
            let counts = [plan.accepted, plan.succeeded, plan.refused, plan.unknown].map(|count| count.to_string());
            let values = [&*plan.id, &counts[0], &counts[1], &counts[2], &counts[3]];
            host::tell_model(
                "The plan {} is done: {} accepted, of which {} succeeded; {} refused; {} unknown.",
                &values,
            );
        }
        (self.id, self.pages.next) = (plan.id.clone(), report.next_cursor.clone());
        self.report = Some(report);
    }

    fn is_changing(&self) -> bool {
        self.report.as_ref().is_some_and(|PlanReport { plan, incomplete, .. }| {
            plan.state == PlanState::Running
                || plan.accepted + plan.unknown > plan.succeeded + plan.failed
                || incomplete.iter().any(|gap| gap.loading)
        })
    }
}

impl Screen for Batch {
    fn view(&self) -> Node {
        view::plan(*self, &self.0.read())
    }

    fn refresh(&self) {
        let (batch, mut state) = (*self, self.0.write());
        let turn = state.reading.begin();
        let done = move |answer| {
            let mut state = batch.0.write();
            if let Some(report) = state.reading.finish(turn, answer) {
                state.show(report);
            }
        };
        match state.id.is_empty() {
            true => host::call("plan_resubmission", &state.selection, done),
            false => host::call(
                "resubmission_status",
                &PlanStatusArgs { plan_id: state.id.clone(), cursor: state.pages.cursor() },
                done,
            ),
        }
    }

    fn tick(&self) {
        let mut state = self.0.write_untracked();
        let is_due = state.is_changing() && !state.reading.busy && !state.writing.busy && state.poll.tick();
        drop(state);
        if is_due {
            self.refresh();
        }
    }
}

impl Batch {
    fn id(self) -> String {
        self.0.read().id.clone()
    }

    fn start(self, expected_count: u32) {
        self.write(
            "start_resubmission",
            &StartPlanArgs { plan_id: self.id(), expected_count },
            "The user started the plan {} to resubmit {} runs.",
        );
    }

    fn stop(self) {
        self.write(
            "stop_resubmission",
            &StopPlanArgs { plan_id: self.id() },
            "The user stopped the plan {} of {} runs.",
        );
    }

    fn release(self, group: &str) {
        let args = ReleaseArgs { plan_id: self.id(), group: Some(group.into()) };
        self.write("release_resubmission", &args, "The user released held runs of the plan {} of {} runs.");
    }

    fn write(self, tool: &'static str, args: &impl Serialize, news: &'static str) {
        let turn = self.0.write().writing.begin();
        host::call(tool, args, move |answer| self.written(turn, answer, news));
    }

    fn written(self, turn: u32, answer: Result<PlanReport, String>, news: &str) {
        let mut state = self.0.write();
        state.reading.abandon();
        let Some(report) = state.writing.finish(turn, answer) else {
            drop(state);
            // The request may have had its effect.
            return self.refresh();
        };
        host::tell_model(news, &[&report.plan.id, &report.plan.count.to_string()]);
        state.pages = Pages::default();
        state.show(report);
    }

    fn turn(self, forward: bool) {
        self.0.write().pages.turn(forward);
        self.refresh();
    }
}
