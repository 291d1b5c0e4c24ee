//! Fetches what a diagnosis needs, and keeps the result for each user.

use std::cmp::Reverse;
use std::sync::Arc;

use flowdesk_shared::answer::Part;
use flowdesk_shared::problem::Code;
use flowdesk_shared::runs::{Advice, Cause, Phase};
use futures_util::future::BoxFuture;

use super::culprit::{self, Culprit};
use super::outcome::Diagnosis;
use super::step_error::needs_output;
use super::without_echo;
use super::{StepOutput, cause_in_step, cause_on_run};
use crate::automation::inspect::family::{Families, Relative};
use crate::automation::inspect::run_data::{Definitions, MAX_CONTENT_BYTES, run_secrets};
use crate::automation::sources::{
    Access, Action, Content, FlowRef, HELD_BACK, Partial, RunSource, SourceRun, only_recorded,
};
use crate::model::definition::Definition;
use crate::platform::cache::{Cache, HOUR, cache};
use crate::support::error::{Kind, Result};
use crate::support::omission::OmissionBuilder;
use crate::support::secrets::KnownSecrets;

/// Each costs a request. The loops and conditions around a failed step in a loop are among them.
const MAX_LOOP_STEPS: usize = 8;
const MAX_OUTPUT_BYTES: usize = 2 << 20;

/// A run that is being looked into.
pub(super) struct Case<'a> {
    pub access: &'a Access,
    pub flow: &'a FlowRef,
    pub run: &'a SourceRun,
    /// Empty if it could not be read.
    pub definition: &'a Definition,
    pub steps: &'a [Action],
    /// 1 for the run that was asked about, 2 for its children.
    pub generation: usize,
}

pub struct Diagnoses {
    pub(super) source: Arc<dyn RunSource>,
    pub(super) definitions: Arc<Definitions>,
    pub(super) families: Arc<Families>,
    known: Cache<(Arc<str>, Arc<FlowRef>, String), Arc<Diagnosis>>,
}

impl Diagnoses {
    pub fn new(source: Arc<dyn RunSource>, definitions: &Arc<Definitions>, families: &Arc<Families>) -> Self {
        Self { source, definitions: definitions.clone(), families: families.clone(), known: cache(10_000, HOUR / 6) }
    }

    pub async fn diagnose(&self, access: &Access, flow: &Arc<FlowRef>, run: &SourceRun) -> Result<Arc<Diagnosis>> {
        let key = (access.user(), flow.clone(), run.id.clone());
        let read = async { self.examine(access, flow, run, 1).await.map(Arc::new) };
        let diagnosis = self.known.try_get_with(key.clone(), read).await?;
        if !diagnosis.is_final {
            self.known.invalidate(&key).await;
        }
        Ok(diagnosis)
    }

    /// Keeps nothing, for a caller who stores the cause and has no use for the steps.
    pub async fn diagnose_once(&self, access: &Access, flow: &FlowRef, run: &SourceRun) -> Result<Diagnosis> {
        self.examine(access, flow, run, 1).await
    }

    pub async fn known_cause(&self, access: &Access, flow: &Arc<FlowRef>, run_id: &str) -> Option<Cause> {
        self.known.get(&(access.user(), flow.clone(), run_id.into())).await?.cause.clone()
    }

    async fn examine(&self, access: &Access, flow: &FlowRef, run: &SourceRun, generation: usize) -> Result<Diagnosis> {
        if self.source.kind().only_records() {
            let mut diagnosis =
                Diagnosis { is_final: run.has_ended(), cause: cause_on_run(run), ..Diagnosis::default() };
            diagnosis.omissions.push(OmissionBuilder::new(Part::Steps, "The run's steps").after(&only_recorded()));
            return Ok(diagnosis);
        }
        let (steps, definition) =
            tokio::join!(self.source.actions(access, flow, &run.id), self.definitions.of(access, flow));
        let Partial { items: mut steps, error } = match steps {
            Err(error) if cause_on_run(run).is_some() => Partial { items: Vec::new(), error: Some(error) },
            steps => steps?,
        };
        steps.sort_by_key(|step| step.started);
        let mut diagnosis = Diagnosis { is_final: run.has_ended(), ..Diagnosis::default() };
        if let Some(error) = &error {
            diagnosis.could_not_read(OmissionBuilder::new(Part::Steps, "Some of the run's steps"), error);
        }
        if generation == 1 && !matches!(run.phase(), Phase::Failed | Phase::Cancelled) {
            diagnosis.list_steps(&steps, None);
            if let Some(definition) = definition.ok().filter(|_| run.has_ended() && error.is_none()) {
                diagnosis.estimate_repeats(&definition, &steps);
            }
            return Ok(diagnosis);
        }
        let is_held_back = run.error.as_ref().is_some_and(|error| error.message == HELD_BACK) && error.is_none();
        let run = if is_held_back { &self.source.run_in_full(access, flow, &run.id).await? } else { run };
        let undefined = Definition::default();
        let definition_or_empty = definition.as_deref().unwrap_or(&undefined);
        let case = Case { access, flow, run, definition: definition_or_empty, steps: &steps, generation };

        let mut in_detail = steps.clone();
        let has_failed = run.phase() == Phase::Failed;
        let loop_error = if has_failed { self.look_into_loops(&case, &mut in_detail).await.err() } else { None };
        let mut culprit = culprit::find(run, &in_detail, case.definition).filter(|_| has_failed);
        diagnosis.list_steps(&steps, culprit.as_ref().map(|culprit| culprit.step));
        if let Some(error) = &loop_error {
            diagnosis.could_not_read(OmissionBuilder::new(Part::StepOutput, "A loop's failed iteration"), error);
        }
        let has_outputs = steps.iter().any(|step| !step.has_failed() && step.output.is_some());
        let secrets = match (&definition, &error) {
            _ if !has_failed => Ok(KnownSecrets::default()),
            // Any content may be secured, so none is read.
            (Err(error), _) if has_outputs || is_held_back => Err(error.clone()),
            (Err(_), _) => Ok(KnownSecrets::default()),
            (Ok(definition), Some(error)) if definition.may_read_vault() => Err(error.clone()),
            (Ok(definition), _) => run_secrets(&self.definitions, access, flow, run, definition, &steps, None).await,
        };
        let mut cause = match (&culprit, &secrets) {
            (Some(culprit), Ok(known)) if loop_error.is_none() || !culprit::may_be_in_loop(culprit.step) => {
                Some(self.read_cause(access, run, culprit, &definition, known, &mut diagnosis).await)
            }
            (Some(culprit), _) => Some(cause_in_step(run, culprit, StepOutput::Unreadable)),
            (None, _) => cause_on_run(run).filter(|_| has_failed),
        };
        if cause.as_ref().is_some_and(|cause| cause.advice == Advice::WorkDone)
            && let Some(earlier) = culprit.as_ref().and_then(|last| culprit::before(last.step, &in_detail))
        {
            cause = Some(match &secrets {
                Ok(known) => self.read_cause(access, run, &earlier, &definition, known, &mut diagnosis).await,
                Err(_) => cause_in_step(run, &earlier, StepOutput::Unreadable),
            });
            culprit = Some(earlier);
        }
        diagnosis.cause = cause.map(|cause| without_echo(cause, case.definition, &steps));

        if error.is_none() {
            self.count_own_repeats(&case, &mut diagnosis).await;
        }
        if let Some(Culprit { step, is_guess: false, .. }) = culprit.as_ref().filter(|it| it.step.can_resubmit) {
            diagnosis.offer_from(step, &steps);
        }
        if let Err(error) = &definition {
            diagnosis.could_not_read(OmissionBuilder::new(Part::Repeats, "Which steps have side effects"), error);
        }
        // A call that failed without an output looks like a container, and so is no culprit.
        let suspects = culprit.as_ref().map_or(&in_detail[..], |culprit| std::slice::from_ref(culprit.step));
        let is_call = |step: &&Action| step.has_failed() && case.definition.callee_of(&step.name).is_some();
        let failed_call = suspects.iter().find(is_call).filter(|_| has_failed);
        let is_guess = culprit.as_ref().is_some_and(|culprit| culprit.is_guess);
        self.follow_calls(&case, failed_call, is_guess, &mut diagnosis).await;

        diagnosis.hide_in_causes(secrets);
        if let Some(cause) = &mut diagnosis.cause {
            cause.uncertain |= diagnosis.is_cause_in_doubt || !run.has_ended();
        }
        if has_failed && diagnosis.cause.is_none() {
            let why = "The service names no failing step. Open the run in the portal.";
            diagnosis.omissions.push(OmissionBuilder::new(Part::Causes, "The cause").because(Code::NotAvailable, why));
        }
        Ok(diagnosis)
    }

    /// Not through `diagnose`: two runs that seem to have called each other would wait for each other there.
    /// Boxed, since it recurs.
    pub(super) fn examine_child<'a>(
        &'a self,
        parent: &'a Case,
        Relative { flow, run }: &'a Relative,
    ) -> BoxFuture<'a, Result<Arc<Diagnosis>>> {
        Box::pin(async move {
            match self.known.get(&(parent.access.user(), flow.clone(), run.id.clone())).await {
                Some(known) if known.repeats.is_some() => Ok(known),
                _ => self.examine(parent.access, flow, run, parent.generation + 1).await.map(Arc::new),
            }
        })
    }

    /// Gives failed steps in loops the result of their first failed iteration. The innermost start last.
    async fn look_into_loops(&self, case: &Case<'_>, steps: &mut [Action]) -> Result<()> {
        let mut in_loops: Vec<_> = steps.iter_mut().filter(|step| culprit::may_be_in_loop(step)).collect();
        in_loops.sort_by_key(|step| Reverse(step.started));
        for step in in_loops.into_iter().take(MAX_LOOP_STEPS) {
            let has_failure = |read: &[Action]| read.iter().any(Action::has_failed);
            let read =
                self.source.iterations_until(case.access, case.flow, &case.run.id, &step.name, has_failure).await;
            match read.map(|(read, _)| read.into_iter().find(Action::has_failed)) {
                Ok(Some(Action { code, error, output, iteration, .. })) => {
                    *step = Action { code, error, output, iteration, ..step.clone() }
                }
                Err(error) if error.kind != Kind::NotFound => return Err(error),
                _ => {}
            }
        }
        Ok(())
    }

    async fn read_cause(
        &self,
        access: &Access,
        run: &SourceRun,
        culprit: &Culprit<'_>,
        definition: &Result<Arc<Definition>>,
        known: &KnownSecrets,
        diagnosis: &mut Diagnosis,
    ) -> Cause {
        let is_secured = definition.as_ref().is_ok_and(|definition| definition.secured(&culprit.step.name).outputs);
        let output = match (&culprit.step.output, definition) {
            _ if !needs_output(culprit.step) => return cause_in_step(run, culprit, StepOutput::None),
            _ if is_secured => return cause_in_step(run, culprit, StepOutput::Secured),
            (None, _) => return cause_in_step(run, culprit, StepOutput::None),
            (Some(Content::Secured), _) => return cause_in_step(run, culprit, StepOutput::Secured),
            // It counts against the flow's allowance, so it waits until somebody asks.
            (Some(Content::Link(link)), _) if access.is_background() && link.size > Some(MAX_CONTENT_BYTES as u64) => {
                return cause_in_step(run, culprit, StepOutput::Unreadable);
            }
            (Some(Content::Link(link)), Ok(_)) => self.source.content(access, link, MAX_OUTPUT_BYTES).await,
            // It may be secured.
            (Some(_), Err(error)) => Err(error.clone()),
        };
        match output {
            Ok(output) => {
                if !output.is_whole {
                    let rest = OmissionBuilder::new(Part::StepOutput, "The rest of the step's output");
                    diagnosis.omissions.push(rest.because(Code::TooMany, "Only its first 2 MiB are read."));
                }
                cause_in_step(run, culprit, StepOutput::Read(&known.hide(&output.text)))
            }
            Err(error) => {
                diagnosis.could_not_read(OmissionBuilder::new(Part::StepOutput, "The failing step's message"), &error);
                cause_in_step(run, culprit, StepOutput::Unreadable)
            }
        }
    }
}
