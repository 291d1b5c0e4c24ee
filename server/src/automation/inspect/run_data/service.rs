//! A run's trigger data and a step's inputs and outputs, read on demand. A step's are never kept.

use std::sync::Arc;
use std::time::Duration;

use flowdesk_shared::answer::{Omission, Part};
use flowdesk_shared::runs::{StepData, Withheld};

use super::choice::{self, Iteration};
use super::contents::{Contents, Fetched};
use super::definitions::Definitions;
use super::run_secrets::{note_secrets, run_secrets};
use super::shown::{TriggerData, step_content};
use crate::automation::sources::{Access, Action, FlowRef, Partial, RunSource, SourceRun};
use crate::model::definition::Definition;
use crate::model::definition::SecretUse;
use crate::platform::cache::Cache;
use crate::support::error::{Kind, Result};
use crate::support::omission::OmissionBuilder;
use crate::support::secrets::KnownSecrets;
use crate::support::text::tidy;

/// So that opening a row again costs no request.
const TRIGGER_LIFETIME: Duration = Duration::from_secs(300);
const TRIGGER_CACHE_BYTES: u64 = 4 << 20;
/// So many iterations are read only to count them.
const ITERATIONS_COUNTED: usize = 300;

pub struct RunData {
    pub(super) source: Arc<dyn RunSource>,
    pub(super) definitions: Arc<Definitions>,
    pub(super) contents: Arc<Contents>,
    triggers: Cache<(Arc<str>, FlowRef, String), Arc<TriggerData>>,
}

impl RunData {
    pub fn new(source: &Arc<dyn RunSource>, definitions: &Arc<Definitions>, contents: &Arc<Contents>) -> Self {
        let triggers = Cache::builder()
            .weigher(|_, trigger: &Arc<TriggerData>| 500 + trigger.bytes() as u32)
            .max_capacity(TRIGGER_CACHE_BYTES)
            .time_to_live(TRIGGER_LIFETIME);
        Self {
            source: source.clone(),
            definitions: definitions.clone(),
            contents: contents.clone(),
            triggers: triggers.build(),
        }
    }

    pub fn is_off(&self) -> bool {
        self.contents.is_off()
    }

    pub async fn trigger(&self, access: &Access, flow: &FlowRef, run: &SourceRun) -> Result<Arc<TriggerData>> {
        let key = (access.user(), flow.clone(), run.id.clone());
        let read =
            async { Ok(Arc::new(TriggerData::new(run, &self.contents.trigger_outputs(access, flow, run).await?))) };
        let trigger = self.triggers.try_get_with::<_, crate::support::error::Error>(key.clone(), read).await?;
        if trigger.has_expired() {
            self.triggers.invalidate(&key).await;
        }
        Ok(trigger)
    }

    /// The trigger counts as a step, too.
    pub async fn step(
        &self,
        access: &Access,
        flow: &FlowRef,
        run: &SourceRun,
        name: &str,
        iteration: &Iteration,
    ) -> Result<(StepData, Vec<Omission>)> {
        if let Some(trigger) = run.trigger.as_ref().filter(|trigger| choice::is_same_name(trigger, name)) {
            iteration.choose(&[], &Action { name: trigger.clone(), ..Action::default() })?;
            let (outputs, outputs_withheld) = self.trigger(access, flow, run).await?.as_step_outputs();
            return Ok((
                StepData { name: tidy(trigger, 80), outputs, outputs_withheld, ..StepData::default() },
                Vec::new(),
            ));
        }
        let (data, omissions) = self.read_step(access, flow, run, name, iteration).await?;
        if [data.inputs_withheld, data.outputs_withheld].contains(&Some(Withheld::Expired)) {
            return self.read_step(access, flow, run, name, iteration).await;
        }
        Ok((data, omissions))
    }

    /// Lists the steps anew, since that gives fresh links.
    async fn read_step(
        &self,
        access: &Access,
        flow: &FlowRef,
        run: &SourceRun,
        name: &str,
        iteration: &Iteration,
    ) -> Result<(StepData, Vec<Omission>)> {
        let (Partial { items: steps, error }, definition) =
            tokio::try_join!(self.source.actions(access, flow, &run.id), self.definitions.of(access, flow))?;
        let step = choice::step(&steps, name).map_err(|unknown| error.clone().unwrap_or(unknown))?;
        let (iterations, are_all) = match may_repeat(step, &definition) || *iteration != Iteration::Telling {
            true => self.iterations(access, flow, run, step, iteration).await?,
            false => (Vec::new(), true),
        };
        let chosen = iteration.choose(&iterations, step)?;

        let counted = Some(iterations.len() as u32).filter(|&count| are_all && count > 0);
        let (previous, next) = choice::neighbours(&iterations, chosen);
        let mut data = StepData {
            previous,
            next,
            name: tidy(&step.name, 80),
            iteration: chosen.iteration.clone(),
            iterations: counted.or(step.iterations),
            skipped: chosen.was_skipped(),
            ..StepData::default()
        };
        let read_secrets = async {
            match error {
                _ if self.is_off() => Ok(KnownSecrets::default()),
                // The step that fetched one may be among those that are missing.
                Some(error) => Err(error),
                None => run_secrets(&self.definitions, access, flow, run, &definition, &steps, Some(step)).await,
            }
        };
        if data.skipped {
            let why = chosen.error.as_ref().map(|error| &error.message).filter(|why| !why.is_empty());
            data.skip_reason = why.zip(read_secrets.await.ok()).map(|(why, known)| known.hide(why));
            return Ok((data, Vec::new()));
        }

        let (secured, has_secret) =
            (definition.secured(&step.name), definition.secret_use(&step.name) == SecretUse::InData);
        let (inputs, outputs, known) = tokio::join!(
            self.contents.fetch(access, chosen.input.as_ref(), secured.inputs || has_secret),
            self.contents.fetch(access, chosen.output.as_ref(), secured.outputs || has_secret),
            read_secrets,
        );
        let mut known = known?;
        for content in [&inputs, &outputs] {
            if let Ok(Fetched::Text(text)) = content {
                note_secrets(text, false, &mut known);
            }
        }
        let mut omissions = Vec::new();
        let mut shown = |what, content: Result<Fetched>| {
            let content = content.unwrap_or_else(|error| {
                omissions.push(OmissionBuilder::new(Part::RunData, what).after(&error));
                Fetched::Withheld(Withheld::Unknown)
            });
            step_content(content, &known)
        };
        (data.inputs, data.inputs_withheld) = shown("The step's inputs", inputs);
        (data.outputs, data.outputs_withheld) = shown("The step's outputs", outputs);
        Ok((data, omissions))
    }

    async fn iterations(
        &self,
        access: &Access,
        flow: &FlowRef,
        run: &SourceRun,
        step: &Action,
        wanted: &Iteration,
    ) -> Result<(Vec<Action>, bool)> {
        let is_enough = |read: &[Action]| {
            // One more is read, to name it as the next.
            read.split_last().is_some_and(|(_, before)| wanted.is_among(before, step))
                && (step.iterations.is_some() || read.len() >= ITERATIONS_COUNTED)
        };
        match self.source.iterations_until(access, flow, &run.id, &step.name, is_enough).await {
            Err(error) if error.kind == Kind::NotFound => Ok((Vec::new(), true)),
            read => read,
        }
    }
}

/// The flow may have been changed since the run, so the step's own record counts too.
fn may_repeat(step: &Action, definition: &Definition) -> bool {
    step.iterations.is_some() || step.input.is_none() && step.output.is_none() || definition.is_in_loop(&step.name)
}
