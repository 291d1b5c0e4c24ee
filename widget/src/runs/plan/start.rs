//! Confirm. With runs unticked it takes two calls: one makes a plan without them, and the other starts that.

use flowdesk_shared::plans::{PlanArgs, PlanReport, PlanResubmission};
use leptos::prelude::*;

use super::steering::{Command, Steering, is_collecting};
use crate::chat::{Failure, use_chat};
use crate::nav::Pages;
use crate::requests::{Writing, use_writing};

/// A plan's id, and how many runs the person has agreed to.
type Agreed = (String, u32);

#[derive(Clone, Copy)]
pub struct Start {
    steering: Steering,
    commands: Writing<Command>,
    narrowing: Writing<Agreed>,
    /// The narrower plan, until it has all its runs. A reload forgets it, so nothing starts without a click.
    awaited: RwSignal<Option<Agreed>>,
}

impl Start {
    pub fn new(steering: Steering, commands: Writing<Command>) -> Self {
        let (chat, place, awaited) = (use_chat(), steering.place, RwSignal::new(None::<Agreed>));
        let narrow = move |(plan_id, count): &Agreed| {
            let (earlier, count, exclude) = (plan_id.clone(), *count, Some(place.state.get_untracked().unticked));
            let args = PlanArgs { from_plan: Some(earlier.clone()), exclude, ..PlanArgs::default() };
            let answer = chat.call::<PlanResubmission>(&args);
            async move { Ok::<_, Failure>((earlier, count, answer.await?)) }
        };
        let narrowing = use_writing(narrow, move |answer| {
            if let Some((_, count, report)) = answer.filter(|(earlier, ..)| *earlier == place.args.read().plan_id) {
                let agreed = (report.plan.id.clone(), count);
                show_narrowed(steering, report);
                awaited.set(Some(agreed));
            }
        });
        let start = Self { steering, commands, narrowing, awaited };
        Effect::watch(move || (awaited.track(), place.data.track()), move |_, _, _| start.go_on(), false);
        Effect::new(move || {
            steering.is_starting.set(narrowing.is_busy.get() || start.is_waiting() || commands.is_busy.get());
        });
        start
    }

    /// Without the runs that were settled in another way since the plan was made.
    pub fn to_send(self) -> u32 {
        self.count().saturating_sub(self.steering.place.data.read().as_ref().map_or(0, |report| report.plan.refused))
    }

    /// How many runs the plan has that Confirm would start.
    fn count(self) -> u32 {
        let planned = self.steering.place.data.read().as_ref().map_or(0, |report| report.plan.count);
        planned.saturating_sub(self.steering.place.state.read().unticked.len() as u32)
    }

    pub fn is_waiting(self) -> bool {
        self.awaited.read().is_some()
    }

    pub fn failure(self) -> RwSignal<Option<Failure>> {
        self.narrowing.failure
    }

    pub fn confirm(self) {
        let place = self.steering.place;
        place.state.update(|state| state.has_count_changed = false);
        self.narrowing.failure.set(None);
        if place.state.read().unticked.is_empty() {
            self.commands.send(Command::Start(self.count()));
        } else {
            self.narrowing.send((place.args.get().plan_id, self.to_send()));
        }
    }

    fn go_on(self) {
        let (Some((plan_id, count)), place) = (self.awaited.get(), self.steering.place) else { return };
        let report = place.data.get().filter(|report| report.plan.id == plan_id);
        match report {
            Some(report) if is_collecting(&report) => return,
            Some(report) if report.plan.count == count => self.commands.send(Command::Start(count)),
            Some(_) => place.state.update(|state| state.has_count_changed = true),
            None => {}
        }
        self.awaited.set(None);
    }
}

fn show_narrowed(Steering { place, .. }: Steering, report: PlanReport) {
    place.state.update(|state| {
        let unticked = std::mem::take(&mut state.unticked);
        // Plan again must leave them out too. Without a selection it starts from the narrower plan.
        state.selection.take_if(|selection| selection.from_plan.is_some());
        if let Some(selection) = &mut state.selection {
            selection.exclude.get_or_insert_default().extend(unticked);
        }
    });
    place.pages.set(Pages::default());
    place.args.update(|args| args.plan_id.clone_from(&report.plan.id));
    place.data.set(Some(report));
}
