//! The step at which a run stands, and whose answer it awaits.

use flowdesk_shared::runs::Phase;
use flowdesk_shared::steps::Waiting;
use serde_json::Value;

use super::choice::Iteration;
use super::service::RunData;
use crate::automation::sources::{Access, Action, FlowRef, SourceRun};
use crate::model::definition::{Definition, StepKind};
use crate::support::error::Result;
use crate::support::text::{is_among, tidy};
use crate::support::time::from_ms;

const PEOPLE_SHOWN: usize = 20;

impl RunData {
    /// Of several steps that are under way, an approval comes first and then the oldest. It has no people and no title.
    pub async fn waiting_step(
        &self,
        access: &Access,
        flow: &FlowRef,
        run: &SourceRun,
    ) -> Result<Option<(Waiting, Action)>> {
        let (steps, definition) =
            tokio::try_join!(self.source.actions(access, flow, &run.id), self.definitions.of(access, flow))?;
        let wait_of = |step: &Action| definition.step(&step.name)?.wait;
        let is_approval = |step: &Action| wait_of(step).is_some_and(|wait| wait.is_for_person);
        let under_way = steps.items.iter().filter(|step| is_under_way(step) && !is_container(&definition, step));
        let Some(mut step) = under_way.min_by_key(|step| (!is_approval(step), step.started)).cloned() else {
            return steps.error.map_or(Ok(None), Err);
        };
        if definition.is_in_loop(&step.name) {
            let (iterations, _) = self.source.executions(access, flow, &run.id, &step, true).await?;
            step = iterations.into_iter().find(is_under_way).unwrap_or(step);
        }
        let since = step.started.unwrap_or(run.started);
        let own_end = wait_of(&step).and_then(|wait| Some(since.as_millisecond().saturating_add(wait.timeout_ms?)));
        let run_end = run.started.as_millisecond() + self.source.retention().longest_run_ms;
        let expires = Some(from_ms(own_end.unwrap_or(run_end).min(run_end)));
        Ok(Some((
            Waiting { step: tidy(&step.name, 80), since, expires, approval: is_approval(&step), ..Waiting::default() },
            step,
        )))
    }

    /// With the people and the title of an approval, unless its inputs are withheld.
    pub async fn waiting(&self, access: &Access, flow: &FlowRef, run: &SourceRun) -> Result<Option<Waiting>> {
        let Some((mut waiting, step)) = self.waiting_step(access, flow, run).await? else { return Ok(None) };
        let mut inputs = self.inputs_of(access, flow, run, &step.name, step.iteration.as_deref()).await?;
        // One step may create an approval, and another wait for it.
        let definition = self.definitions.of(access, flow).await?;
        if let Some(creator) = definition.step(&step.name).and_then(|step| step.awaited.as_deref()) {
            inputs = self
                .inputs_of(
                    access,
                    flow,
                    run,
                    creator,
                    step.iteration.as_deref().filter(|_| definition.is_in_loop(creator)),
                )
                .await?;
        }
        let assigned = find(&inputs, "assignedto");
        // The flow may have been changed since the run.
        waiting.approval |= assigned.is_some();
        if waiting.approval {
            let people = assigned.or_else(|| find(&inputs, "to|recipient")).unwrap_or_default().split(';');
            let people = people.map(|person| tidy(person, 80)).filter(|person| !person.is_empty());
            waiting.people = people.take(PEOPLE_SHOWN).collect();
            waiting.title = find(&inputs, "title|subject").map(|title| tidy(title, 120));
        }
        Ok(Some(waiting))
    }

    async fn inputs_of(
        &self,
        access: &Access,
        flow: &FlowRef,
        run: &SourceRun,
        step: &str,
        iteration: Option<&str>,
    ) -> Result<Value> {
        Ok(self.step(access, flow, run, step, &Iteration::read(iteration)?).await?.0.inputs.unwrap_or_default())
    }
}

fn is_under_way(step: &Action) -> bool {
    step.status.phase() == Phase::Running
}

fn is_container(definition: &Definition, step: &Action) -> bool {
    definition.step(&step.name).is_some_and(|step| matches!(step.kind, StepKind::Loop | StepKind::Block))
}

/// The first text at any depth under one of `names`. A connector's parameters have whole paths as their names.
fn find<'a>(inputs: &'a Value, names: &str) -> Option<&'a str> {
    let members = inputs.as_object()?;
    let is_named = |name: &str| name.to_lowercase().rsplit('/').next().is_some_and(|last| is_among(last, names));
    let own = members.iter().filter(|(name, _)| is_named(name)).find_map(|(_, value)| value.as_str());
    own.or_else(|| members.values().find_map(|member| find(member, names)))
}
