//! The health of all flows: a compact card, and its detail.

mod card;
mod chart;
mod detail;

use std::rc::Rc;

use flowdesk_shared::health::{Health, HealthArgs};
use flowdesk_shared::plans::PlanArgs;
use flowdesk_shared::runs::{ListRunsArgs, SetFlowStateArgs};
use leptos::prelude::*;
use mcp_app_bridge::Json;
use serde::de::IgnoredAny;

use super::{environment, plan, table};
use crate::ui::nav::{self, Screen};
use crate::ui::paging::Pages;
use crate::ui::progress::{Poll, Request};
use crate::ui::{Node, format};
use crate::{answer, host};

#[derive(Default)]
struct State {
    args: HealthArgs,
    health: Option<Health>,
    reading: Request,
    switching: Request,
    pages: Pages,
    poll: Poll,
    /// The detail is shown in place, where the host has no full screen.
    is_expanded: bool,
    /// The period's length in hours, once the user has chosen one.
    hours: String,
    /// The ends of the time window to resubmit; empty for the period's own.
    window: [String; 2],
}

#[derive(Clone, Copy)]
struct Overview(RwSignal<State>);

pub fn open(args: HealthArgs, hint: Json) -> Rc<dyn Screen> {
    Rc::new(Overview(RwSignal::new(State { args, health: answer::decode(hint).ok(), ..State::default() })))
}

impl Screen for Overview {
    fn view(&self) -> Node {
        card::view(*self, &self.0.read())
    }

    fn refresh(&self) {
        let (overview, mut state) = (*self, self.0.write());
        let turn = state.reading.begin();
        host::call("flow_health", &HealthArgs { cursor: state.pages.cursor(), ..state.args.clone() }, move |answer| {
            let mut state = overview.0.write();
            let Some(health): Option<Health> = state.reading.finish(turn, answer) else { return };
            if health.incomplete.iter().any(|gap| gap.loading) {
                state.poll = Poll::default();
            }
            (state.pages.next, state.health) = (health.next_cursor.clone(), Some(health));
            environment::load();
        });
    }

    fn tick(&self) {
        let mut state = self.0.write_untracked();
        let is_changing =
            |health: &Health| !health.active_plans.is_empty() || health.incomplete.iter().any(|gap| gap.loading);
        let is_due = state.health.as_ref().is_some_and(is_changing) && !state.reading.busy && state.poll.tick();
        drop(state);
        if is_due {
            self.refresh();
        }
    }
}

impl Overview {
    fn expand(self) {
        match host::offers_full_screen() {
            true => host::set_full_screen(true, Box::new(move || self.0.write().is_expanded = !host::is_full_screen())),
            false => self.0.write().is_expanded = true,
        }
    }

    fn change(self, change: impl FnOnce(&mut State)) {
        let mut state = self.0.write();
        (state.health, state.pages, state.window) = Default::default();
        change(&mut state);
        drop(state);
        self.refresh();
    }

    fn choose_period(self, hours: &str) {
        let since = hours
            .parse::<u32>()
            .ok()
            .map(|hours| format::rfc3339(js_sys::Date::now() - f64::from(hours) * format::HOUR_MS));
        self.change(|state| (state.args.since, state.hours) = (since, hours.into()));
    }

    fn turn(self, forward: bool) {
        self.0.write().pages.turn(forward);
        self.refresh();
    }

    /// Plans the failures that the card shows, or those of them that `args` selects.
    fn plan(self, args: PlanArgs) {
        let Some((environment, since)) =
            self.0.read().health.as_ref().map(|health| (health.environment.clone(), health.since.clone()))
        else {
            return;
        };
        nav::open(plan::of_selection(PlanArgs {
            environment: Some(environment),
            since: args.since.or(Some(since)),
            ..args
        }));
    }

    fn environment(self) -> Option<String> {
        self.0.read().health.as_ref().map(|health| health.environment.clone())
    }

    fn show_runs(self, flow_id: &str) {
        let args =
            ListRunsArgs { flow: Some(flow_id.into()), environment: self.environment(), ..ListRunsArgs::default() };
        nav::open(table::of_list(args, Json::Null));
    }

    fn switch(self, flow_id: &str, on: bool) {
        let args = SetFlowStateArgs { flow: flow_id.into(), on, environment: self.environment() };
        let (turn, flow_id) = (self.0.write().switching.begin(), args.flow.clone());
        host::call("set_flow_state", &args, move |answer: Result<IgnoredAny, _>| {
            if self.0.write().switching.finish(turn, answer).is_some() {
                host::tell_model("The user switched the flow {} {}.", &[&flow_id, if on { "on" } else { "off" }]);
            }
            self.refresh();
        });
    }
}
