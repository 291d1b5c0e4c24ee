//! Finds the real cause of a failure, which a run's own error seldom names.

mod advice;
mod fingerprint;
mod output;

use std::sync::Arc;

use flowdesk_shared::answer::{Omission, Part};
use flowdesk_shared::problem::Code;
use flowdesk_shared::runs::{Cause, GENERIC_FAILURE, Phase, Status, Step};

use self::output::Finding;
use crate::cache::{Cache, HOUR, cache};
use crate::error::{Error, Kind, Result};
use crate::omission::Missing;
use crate::size::MAX_ITEMS;
use crate::sources::{Access, Action, Failure, FlowRef, Partial, RunSource, SourceRun};
use crate::text::{counted, tidy};

pub use fingerprint::{cause_id, is_cause_id, short_hash};

#[derive(Default)]
pub struct Diagnosis {
    pub cause: Option<Cause>,
    pub steps: Vec<Step>,
    pub gaps: Vec<Omission>,
    /// Reading again would give the same.
    pub is_final: bool,
}

/// Fetches what a diagnosis needs, and keeps the result for each user.
pub struct Diagnoses {
    source: Arc<dyn RunSource>,
    known: Cache<(Arc<str>, Arc<FlowRef>, String), Arc<Diagnosis>>,
}

impl Diagnoses {
    pub fn new(source: Arc<dyn RunSource>) -> Self {
        Self { source, known: cache(50_000, 12 * HOUR) }
    }

    pub async fn diagnose(&self, access: &Access, flow: &Arc<FlowRef>, run: &SourceRun) -> Result<Arc<Diagnosis>> {
        let key = (access.user(), flow.clone(), run.id.clone());
        let read = async { self.examine(access, flow, run).await.map(Arc::new) };
        let diagnosis = self.known.try_get_with(key.clone(), read).await?;
        if !diagnosis.is_final {
            self.known.invalidate(&key).await;
        }
        Ok(diagnosis)
    }

    pub async fn known_cause(&self, access: &Access, flow: &Arc<FlowRef>, run_id: &str) -> Option<Cause> {
        self.known.get(&(access.user(), flow.clone(), run_id.into())).await?.cause.clone()
    }

    async fn examine(&self, access: &Access, flow: &FlowRef, run: &SourceRun) -> Result<Diagnosis> {
        let own_error = run.error.clone().filter(Failure::is_specific);
        let Partial { items: mut actions, error } = match self.source.actions(access, flow, &run.id).await {
            Err(error) if own_error.is_some() => Partial { items: Vec::new(), error: Some(error) },
            actions => actions?,
        };
        actions.retain(|action| action.status != Status::Skipped);
        actions.sort_by_key(|action| action.started);
        let culprit = culprit(&actions).filter(|_| run.phase() == Phase::Failed);

        let mut diagnosis = Diagnosis { is_final: run.has_ended(), ..Diagnosis::default() };
        if let Some(error) = &error {
            diagnosis.could_not_read(Missing::new(Part::Steps, "Some of the run's steps"), error);
        }
        diagnosis.list_steps(&actions, culprit);
        diagnosis.cause = match (own_error, culprit) {
            _ if run.phase() != Phase::Failed => None,
            (Some(failure), culprit) => {
                let action =
                    culprit.filter(|action| action.code == failure.code || action.error.as_ref() == Some(&failure));
                Some(cause(action.map_or("", |action| &action.name), failure.into(), None))
            }
            (None, Some(action)) => Some(self.cause_in(access, flow, run, action, &mut diagnosis).await),
            (None, None) => {
                diagnosis.lacks(
                    Missing::new(Part::Causes, "The cause"),
                    Code::NotAvailable,
                    "Power Automate names no failing step. Open the run in the portal.",
                );
                None
            }
        };
        Ok(diagnosis)
    }

    async fn cause_in(
        &self,
        access: &Access,
        flow: &FlowRef,
        run: &SourceRun,
        action: &Action,
        diagnosis: &mut Diagnosis,
    ) -> Cause {
        let mut failed = action.clone();
        let find = async {
            if failed.error.is_none() && failed.output_link.is_none() {
                let iteration = self.source.failed_iteration(access, flow, &run.id, &action.name).await;
                match iteration {
                    Ok(Some(iteration)) => failed = iteration,
                    Err(error) if error.kind != Kind::NotFound => return Err(error),
                    _ => {}
                }
            }
            match (failed.error.clone().filter(Failure::is_specific), &failed.output_link) {
                (Some(failure), _) => Ok(Some(failure.into())),
                (None, Some(link)) => {
                    let output = self.source.output(access, link).await?;
                    if !output.is_whole {
                        diagnosis.lacks(
                            Missing::new(Part::StepOutput, "The rest of the step's output"),
                            Code::TooMany,
                            "Only its first 2 MiB are read.",
                        );
                    }
                    Ok(Some(output::read(&output.text, &failed.code)))
                }
                (None, None) => Ok(None),
            }
        };
        let found = find.await;
        let unexplained = |message: &str| Failure { code: failed.code.clone(), message: message.into() }.into();
        let finding = match found {
            Ok(finding) => finding.unwrap_or_else(|| unexplained("Power Automate gives no message for this step.")),
            Err(error) => {
                diagnosis.could_not_read(Missing::new(Part::StepOutput, "The failing step's message"), &error);
                unexplained("The step's message could not be read.")
            }
        };
        cause(&action.name, finding, failed.iteration)
    }
}

/// Of several failures the last to end, since the run went on after the others. A container
/// fails only because something inside it did.
fn culprit(actions: &[Action]) -> Option<&Action> {
    let is_container =
        |action: &Action| action.error.as_ref().map_or(&action.code, |error| &error.code) == GENERIC_FAILURE;
    let failed = actions.iter().filter(|action| action.status.phase() == Phase::Failed && !is_container(action));
    failed.max_by_key(|action| action.ended.or(action.started))
}

fn cause(action: &str, finding: Finding, iteration: Option<String>) -> Cause {
    let advice = advice::of(&finding);
    Cause {
        action: tidy(action, 120),
        code: finding.failure.code,
        message: finding.failure.message,
        advice,
        iteration,
        uncertain: false,
    }
}

impl Diagnosis {
    fn lacks(&mut self, missing: Missing, code: Code, why: &str) {
        self.gaps.push(missing.because(code, why));
    }

    fn could_not_read(&mut self, missing: Missing, error: &Error) {
        self.gaps.push(missing.after(error));
        self.is_final = false;
    }

    /// A long run is cut to the steps that lead up to the failure.
    fn list_steps(&mut self, actions: &[Action], culprit: Option<&Action>) {
        let failed_at = culprit.and_then(|culprit| actions.iter().position(|action| action.name == culprit.name));
        let first = failed_at.map_or(0, |index| (index + 1).saturating_sub(MAX_ITEMS));
        let step = |action: &Action| Step { name: tidy(&action.name, 80), status: action.status.clone() };
        self.steps = actions.iter().skip(first).take(MAX_ITEMS).map(step).collect();
        if actions.len() > MAX_ITEMS {
            let succeeded = actions.iter().filter(|action| action.status == Status::Succeeded).count();
            let why =
                format!("The run has {} steps, of which {succeeded} succeeded. The portal shows all.", actions.len());
            let more = actions.len() - MAX_ITEMS;
            self.lacks(Missing::new(Part::Steps, counted(more, "more step")).count(more), Code::TooMany, &why);
        }
    }
}
