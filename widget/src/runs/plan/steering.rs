//! What the person can do with a plan.

use flowdesk_shared::answer::Part;
use flowdesk_shared::plans::{
    PlanArgs, PlanReport, ReleaseArgs, ReleaseResubmission, ResubmissionStatus, StartPlanArgs, StartResubmission,
    StopPlanArgs, StopResubmission,
};
use leptos::prelude::*;

use crate::chat::{Chat, Failure, quoted, use_chat};
use crate::nav::{Place, PlanChoices};
use crate::requests::{Reading, Writing, use_writing};

pub type PlanPlace = Place<ResubmissionStatus, PlanChoices>;

#[derive(Clone, PartialEq)]
pub enum Command {
    /// With the count that the person has seen.
    Start(u32),
    Stop,
    Discard,
    /// With a held group's id.
    Release(String),
    LeaveOut(String),
}

#[derive(Clone, Copy)]
pub struct Steering {
    pub place: PlanPlace,
    pub reading: Reading,
    /// From Confirm until its answer.
    pub is_starting: RwSignal<bool>,
}

pub fn is_collecting(report: &PlanReport) -> bool {
    report.incomplete.iter().any(|omission| omission.loading && omission.part == Part::Runs)
}

impl Steering {
    /// Each control has one of its own, so that a failure shows beside it.
    pub fn use_commands(self) -> Writing<Command> {
        let (chat, place) = (use_chat(), self.place);
        use_writing(
            move |command: &Command| send(chat, place.args.read_untracked().plan_id.clone(), command.clone()),
            move |report| {
                if report.is_some() && place.pages.read().is_first() && place.args.read().search.is_none() {
                    place.data.set(report);
                }
                // Even after an error: the request may have had its effect.
                self.reading.read_again();
            },
        )
    }

    /// Makes a new plan of the same selection, on today's data.
    pub fn plan_again(self) {
        self.plan_again_with(|_| {});
    }

    /// What was unticked stays so.
    pub fn plan_again_with(self, change: impl FnOnce(&mut PlanArgs)) {
        let id = self.place.args.get_untracked().plan_id;
        self.place.state.update(|state| {
            change(state.selection.get_or_insert_with(|| PlanArgs { from_plan: Some(id), ..PlanArgs::default() }));
            state.has_count_changed = false;
        });
        self.place.change_args(|args| args.plan_id.clear());
        self.reading.read_again();
    }
}

async fn send(chat: Chat, plan_id: String, command: Command) -> Result<PlanReport, Failure> {
    let stop = |plan_id, discard, group| chat.call::<StopResubmission>(&StopPlanArgs { plan_id, discard, group });
    let (what, report) = match command {
        Command::Start(expected_count) => {
            ("started", chat.call::<StartResubmission>(&StartPlanArgs { plan_id, expected_count }).await?)
        }
        Command::Stop => ("stopped", stop(plan_id, None, None).await?),
        Command::Discard => ("discarded", stop(plan_id, Some(true), None).await?),
        Command::LeaveOut(group) => ("gave up held runs of", stop(plan_id, Some(true), Some(group)).await?),
        Command::Release(group) => {
            let args = ReleaseArgs { plan_id, group: Some(group) };
            ("released held runs of", chat.call::<ReleaseResubmission>(&args).await?)
        }
    };
    chat.tell_model(format!(
        "The user {what} the plan {} to {} {} runs.",
        quoted(&report.plan.id),
        if report.plan.cancels { "cancel" } else { "resubmit" },
        report.plan.count
    ));
    Ok(report)
}
