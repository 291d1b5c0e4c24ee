//! What a run worked on: its trigger's data, a step's inputs and outputs, its children and its parent.

use std::sync::Arc;

use flowdesk_shared::Run;
use flowdesk_shared::answer::{Omission, Part};
use flowdesk_shared::problem::Code;
use flowdesk_shared::runs::{GetRunArgs, Phase, RunDetail, Status, StepData, Withheld};
use futures_util::future::join_all;
use tokio::time::timeout_at;

use crate::automation::Context;
use crate::automation::inspect::family::Relative;
use crate::automation::inspect::run_data::{Fields, Iteration, TriggerData, with_way_to_correct};
use crate::automation::recovery::Chains;
use crate::automation::recovery::view;
use crate::automation::sources::{Access, FlowRef, SourceRun, too_slow};
use crate::model::definition::Definition;
use crate::support::error::{Result, refuse};
use crate::support::omission::{OmissionBuilder, few};
use crate::support::size::{ANSWER_BYTES, MAX_ITEMS, fitting, json_len};
use crate::support::text::{counted, tidy};

/// For the refresh call, the trigger's name, omissions, and the sentences that only the text has.
const RESERVED_BYTES: usize = 1200;
/// Steps make way for so much of the trigger's data.
const LEAST_TRIGGER_BYTES: usize = 1000;
/// Where `repeats` takes all the room, these still say which item the run was about.
const ITEM_NAME_BYTES: usize = 150;

/// The arguments `step` and `iteration`.
pub struct WantedStep {
    name: String,
    iteration: Iteration,
}

impl WantedStep {
    pub fn of(args: &GetRunArgs) -> Result<Option<Self>> {
        match (args.step.clone(), Iteration::read(args.iteration.as_deref())?) {
            (Some(name), iteration) => Ok(Some(Self { name, iteration })),
            (None, Iteration::Telling) => Ok(None),
            (None, _) => refuse!("iteration needs step: the name of a step inside the loop."),
        }
    }
}

/// Before it is cut to fit an answer.
#[derive(Default)]
pub struct Business {
    pub trigger: Arc<TriggerData>,
    /// Of a failure's flow.
    definition: Option<Arc<Definition>>,
    step_data: Option<StepData>,
    /// The failed ones first.
    children: Vec<Run>,
    /// With those that are not in `children`.
    child_count: usize,
    parent: Option<Run>,
    omissions: Vec<Omission>,
}

/// Fails only if the run has no such step or iteration. `is_off` is the flow's own `runData`.
pub async fn read(
    context: &Context,
    access: &Access,
    flow: &Arc<FlowRef>,
    run: &SourceRun,
    step: Option<&WantedStep>,
    is_off: bool,
) -> Result<Business> {
    let (trigger, step, children, parent) = tokio::join!(
        access.in_time(&context.jobs, |access| {
            let (run_data, flow, run) = (context.run_data.clone(), flow.clone(), run.clone());
            async move {
                match is_off {
                    true => Ok(Arc::new(TriggerData::without_data(&run, Some(Withheld::Off)))),
                    false => run_data.trigger(&access, &flow, &run).await,
                }
            }
        }),
        async {
            Some(match is_off {
                true => Ok((withheld_step(step?, Withheld::Off), Vec::new())),
                false => read_step(context, access, flow, run, step?).await,
            })
        },
        access.in_time(&context.jobs, |access| {
            let (families, flow, run) = (context.families.clone(), flow.clone(), run.clone());
            async move { families.children(&access, &flow, &run).await }
        }),
        access.in_time(&context.jobs, |access| {
            let (families, flow, run) = (context.families.clone(), flow.clone(), run.clone());
            async move { families.parent(&access, &flow, &run).await }
        }),
    );
    let (step_data, step_omissions) = step.transpose()?.unzip();
    let mut omissions = step_omissions.unwrap_or_default();
    let mut lack = |part, what, error| omissions.push(OmissionBuilder::new(part, what).after(&error));
    let trigger = trigger.unwrap_or_else(|error| {
        lack(Part::RunData, "The trigger's data", error);
        Arc::new(TriggerData::without_data(run, Some(Withheld::Unknown)))
    });
    let (mut children, unread) =
        children.map_err(|error| lack(Part::Relatives, "Child runs", error)).unwrap_or_default();
    let parent = parent.map_err(|error| lack(Part::Relatives, "The parent run", error)).unwrap_or_default();
    omissions.extend(unread);
    let parent = as_rows(context, access, parent.as_slice()).await.pop();
    let child_count = children.len();
    children.sort_by_key(|child| child.run.phase() != Phase::Failed);
    children.truncate(MAX_ITEMS);
    let children = as_rows(context, access, &children).await;
    let read_definition =
        async { (run.phase() == Phase::Failed).then_some(context.definitions.of(access, flow))?.await.ok() };
    let definition = timeout_at(access.deadline(), read_definition).await.ok().flatten();
    Ok(Business { trigger, definition, step_data, children, child_count, parent, omissions })
}

/// Of a run that the service has forgotten.
pub fn remembered(context: &Context, run: &SourceRun, fields: Fields, step: Option<&WantedStep>) -> Business {
    let (trigger, reason) = match context.run_data.is_off() {
        true => (TriggerData::without_data(run, Some(Withheld::Off)), Withheld::Off),
        false => (TriggerData::stored(run, fields), Withheld::Expired),
    };
    Business {
        trigger: Arc::new(trigger),
        step_data: step.map(|step| withheld_step(step, reason)),
        ..Business::default()
    }
}

async fn read_step(
    context: &Context,
    access: &Access,
    flow: &FlowRef,
    run: &SourceRun,
    step: &WantedStep,
) -> Result<(StepData, Vec<Omission>)> {
    // Nothing of it is kept, so reading on after the deadline would serve nobody.
    let read = timeout_at(access.deadline(), context.run_data.step(access, flow, run, &step.name, &step.iteration));
    match read.await.unwrap_or_else(|_| Err(too_slow())) {
        Err(error) if error.problem.code != Code::InvalidArguments => {
            let missing =
                OmissionBuilder::new(Part::RunData, "The step's data").because(error.problem.code, &error.message);
            Ok((withheld_step(step, Withheld::Unknown), vec![missing]))
        }
        read => read,
    }
}

async fn as_rows(context: &Context, access: &Access, relatives: &[Relative]) -> Vec<Run> {
    let chains = Chains::default();
    let mut shown = join_all(relatives.iter().map(|it| view::show(context, access, &it.flow, &it.run, &chains))).await;
    // If this fails, so does the same for the run itself, which says so.
    drop(timeout_at(access.deadline(), view::complete(context, access, &mut shown)).await);
    shown
}

fn withheld_step(step: &WantedStep, reason: Withheld) -> StepData {
    StepData {
        name: tidy(&step.name, 80),
        inputs_withheld: Some(reason),
        outputs_withheld: Some(reason),
        ..StepData::default()
    }
}

impl Business {
    /// Adds as much as the answer has room for, after `repeats`. A step's data was asked for, and has room of its own.
    pub fn add_to(mut self, detail: &mut RunDetail, extra_room: usize) {
        detail.parent = self.parent;
        detail.incomplete = few([std::mem::take(&mut detail.incomplete), self.omissions].concat());
        let usual_room = ANSWER_BYTES - RESERVED_BYTES;
        let room = |detail: &RunDetail| (usual_room + extra_room).saturating_sub(json_len(detail)).min(usual_room);

        let steps = detail.steps.len();
        while room(detail) < LEAST_TRIGGER_BYTES && detail.steps.len() > 1 {
            let last_skipped = detail.steps.iter().rposition(|step| step.status == Status::Skipped);
            detail.steps.remove(last_skipped.unwrap_or(0));
        }
        detail.incomplete.extend(cut(Part::Steps, "more step", steps - detail.steps.len()));

        if let Some(mut repeats) = detail.repeats.take() {
            let left_out = repeats.split_off(fitting(&repeats, room(detail))).len();
            detail.incomplete.extend(cut(Part::Repeats, "more repeated step", left_out));
            detail.repeats = Some(repeats);
        }

        let for_trigger = json_len(&self.trigger.shown(room(detail) / 2));
        while !self.children.is_empty() && json_len(&self.children) + for_trigger > room(detail) {
            self.children.pop();
        }
        self.children.sort_by_key(|child| child.started);
        detail.incomplete.extend(cut(Part::Relatives, "more child run", self.child_count - self.children.len()));
        detail.children = self.children;

        let mut trigger = self.trigger.shown(room(detail).max(ITEM_NAME_BYTES));
        if let Some(definition) = &self.definition {
            trigger = with_way_to_correct(trigger, definition);
            trigger.unset.truncate(fitting(&trigger.unset, RESERVED_BYTES / 2 + extra_room));
        }
        detail.trigger = Some(trigger).filter(|trigger| *trigger != Default::default());
        detail.step_data = self.step_data;
    }
}

fn cut(part: Part, noun: &str, count: usize) -> Option<Omission> {
    let missing = OmissionBuilder::new(part, counted(count, noun)).count(count);
    (count > 0).then(|| missing.because(Code::TooMany, "The answer has no room for them. The portal shows all."))
}
