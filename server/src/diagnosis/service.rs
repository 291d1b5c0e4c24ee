//! Fetches what a diagnosis needs, and keeps the result for each user.

use std::cmp::Reverse;
use std::sync::Arc;

use flowdesk_shared::answer::Part;
use flowdesk_shared::problem::Code;
use flowdesk_shared::runs::{Cause, FailedChild, Phase};
use futures_util::future::BoxFuture;

use super::culprit::{self, Culprit};
use super::finding::needs_output;
use super::outcome::{Diagnosis, Inherited};
use super::{StepOutput, cause_in_step, cause_on_run, repeats};
use crate::cache::{Cache, HOUR, cache};
use crate::definition::Definition;
use crate::error::{Kind, Result};
use crate::family::{Families, Relative};
use crate::omission::Missing;
use crate::run_data::{Definitions, MAX_CONTENT_BYTES};
use crate::sources::{Access, Action, Content, FlowRef, Partial, RunSource, SourceRun};
use crate::text::tidy;

/// Each costs a request. The loops and conditions around a failed step in a loop are among them.
const MAX_LOOP_STEPS: usize = 8;
const MAX_OUTPUT_BYTES: usize = 2 << 20;
/// How far down a cause is followed through child flows.
const MAX_GENERATIONS: usize = 4;

pub struct Diagnoses {
    source: Arc<dyn RunSource>,
    definitions: Arc<Definitions>,
    families: Arc<Families>,
    known: Cache<(Arc<str>, Arc<FlowRef>, String), Arc<Diagnosis>>,
}

impl Diagnoses {
    pub fn new(source: Arc<dyn RunSource>, definitions: &Arc<Definitions>, families: &Arc<Families>) -> Self {
        Self { source, definitions: definitions.clone(), families: families.clone(), known: cache(50_000, 12 * HOUR) }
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
        let (steps, definition) =
            tokio::join!(self.source.actions(access, flow, &run.id), self.definitions.of(access, flow));
        let Partial { items: mut steps, error } = match steps {
            Err(error) if cause_on_run(run).is_some() => Partial { items: Vec::new(), error: Some(error) },
            steps => steps?,
        };
        steps.sort_by_key(|step| step.started);
        let mut diagnosis = Diagnosis { is_final: run.has_ended(), ..Diagnosis::default() };
        if let Some(error) = &error {
            diagnosis.could_not_read(Missing::new(Part::Steps, "Some of the run's steps"), error);
        }
        if run.phase() != Phase::Failed {
            diagnosis.list_steps(&steps, None);
            return Ok(diagnosis);
        }

        let loop_error = self.look_into_loops(access, flow, run, &mut steps).await.err();
        let culprit = culprit::find(run, &steps);
        diagnosis.list_steps(&steps, culprit.as_ref().map(|culprit| culprit.step));
        if let Some(error) = &loop_error {
            diagnosis.could_not_read(Missing::new(Part::StepOutput, "A loop's failed iteration"), error);
        }
        let cause = match &culprit {
            Some(culprit) if loop_error.is_some() && culprit::may_be_in_loop(culprit.step) => {
                Some(cause_in_step(run, culprit, StepOutput::Unreadable))
            }
            Some(culprit) => Some(self.read_cause(access, run, culprit, &definition, &mut diagnosis).await),
            None => cause_on_run(run),
        };
        diagnosis.cause = cause;
        diagnosis.repeats = definition.as_ref().ok().filter(|_| error.is_none()).map(|it| repeats::of(&steps, it));
        // A call that failed without an output looks like a container, and so is no culprit.
        let suspects = culprit.as_ref().map_or(&steps[..], |culprit| std::slice::from_ref(culprit.step));
        if let Ok(definition) = &definition
            && let Some(call) =
                suspects.iter().find(|step| step.has_failed() && definition.callee_of(&step.name).is_some())
            && generation < MAX_GENERATIONS
        {
            let children = self.families.called_by(access, flow, run, definition, call).await;
            let is_guess = culprit.as_ref().is_some_and(|culprit| culprit.is_guess);
            match async { self.inherit(access, call, children?, is_guess, generation, &mut diagnosis).await }.await {
                Err(error) if !matches!(error.kind, Kind::Refused | Kind::NotFound) => {
                    diagnosis.could_not_read(Missing::new(Part::Causes, "The child flow's cause"), &error)
                }
                // The run's own cause stands for a child that this user may not read.
                _ => {}
            }
            diagnosis.lacks_child = diagnosis.inherited.is_none();
        }
        if let Some(cause) = &mut diagnosis.cause {
            cause.uncertain |= !diagnosis.is_final;
        }
        if diagnosis.cause.is_none() {
            let why = "The service names no failing step. Open the run in the portal.";
            diagnosis.omissions.push(Missing::new(Part::Causes, "The cause").because(Code::NotAvailable, why));
        }
        Ok(diagnosis)
    }

    /// Makes the cause of the first child that failed the parent's.
    async fn inherit(
        &self,
        access: &Access,
        call: &Action,
        mut children: Vec<Relative>,
        is_guess: bool,
        generation: usize,
        diagnosis: &mut Diagnosis,
    ) -> Result<()> {
        children.retain(|child| child.run.phase() == Phase::Failed);
        let Some(Relative { flow, run }) = children.first() else { return Ok(()) };
        // Not through `diagnose`: two runs that seem to have called each other would wait for each other there.
        let known = self.known.get(&(access.user(), flow.clone(), run.id.clone())).await;
        let of_child = match known {
            Some(known) => known,
            None => Arc::new(self.examine_child(access, flow, run, generation + 1).await?),
        };
        diagnosis.is_final &= of_child.is_final;
        diagnosis.repeats =
            diagnosis.repeats.take().zip(of_child.repeats.clone()).map(|both| [both.0, both.1].concat());
        let Some(cause) = of_child.cause.clone() else { return Ok(()) };
        let uncertain = cause.uncertain || is_guess || children.len() > 1 && call.iteration.is_none();
        let origin = of_child.inherited.as_ref().map_or(&flow.id, |inherited| &inherited.origin).clone();
        let child = FailedChild {
            step: tidy(&call.name, 80),
            iteration: call.iteration.clone(),
            run_id: run.id.clone(),
            flow: flow.name.clone(),
            flow_id: flow.id.clone(),
        };
        diagnosis.inherited =
            Some(Inherited { child, origin, own_cause: diagnosis.cause.replace(Cause { uncertain, ..cause }) });
        Ok(())
    }

    /// Boxed, since it recurs.
    fn examine_child<'a>(
        &'a self,
        access: &'a Access,
        flow: &'a FlowRef,
        run: &'a SourceRun,
        generation: usize,
    ) -> BoxFuture<'a, Result<Diagnosis>> {
        Box::pin(self.examine(access, flow, run, generation))
    }

    /// Gives failed steps in loops the result of their first failed iteration. The innermost start last.
    async fn look_into_loops(
        &self,
        access: &Access,
        flow: &FlowRef,
        run: &SourceRun,
        steps: &mut [Action],
    ) -> Result<()> {
        let mut in_loops: Vec<_> = steps.iter_mut().filter(|step| culprit::may_be_in_loop(step)).collect();
        in_loops.sort_by_key(|step| Reverse(step.started));
        for step in in_loops.into_iter().take(MAX_LOOP_STEPS) {
            let has_failure = |read: &[Action]| read.iter().any(Action::has_failed);
            let read = self.source.iterations_until(access, flow, &run.id, &step.name, has_failure).await;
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
                    let rest = Missing::new(Part::StepOutput, "The rest of the step's output");
                    diagnosis.omissions.push(rest.because(Code::TooMany, "Only its first 2 MiB are read."));
                }
                cause_in_step(run, culprit, StepOutput::Read(&output.text))
            }
            Err(error) => {
                diagnosis.could_not_read(Missing::new(Part::StepOutput, "The failing step's message"), &error);
                cause_in_step(run, culprit, StepOutput::Unreadable)
            }
        }
    }
}
