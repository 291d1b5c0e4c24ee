//! One run: its cause, its steps, its data, and what has been done about it.

use std::sync::Arc;

use flowdesk_shared::answer::Part;
use flowdesk_shared::runs::{Event, GetRunArgs, RunDetail};

use super::business::{BusinessReader, WantedStep};
use crate::diagnosis::Diagnoses;
use crate::error::{Result, refuse};
use crate::history::{Directory, History, Naming};
use crate::identity::Caller;
use crate::jobs::Jobs;
use crate::omission::Missing;
use crate::recovery::{Chains, RunViews};
use crate::run_data::Iteration;
use crate::sources::Access;
use crate::store::ledger::{Attempt, AttemptState};
use crate::time::from_ms;

const HISTORY_SHOWN: usize = 10;

pub struct SingleRuns {
    directory: Arc<Directory>,
    history: Arc<History>,
    diagnoses: Arc<Diagnoses>,
    views: Arc<RunViews>,
    business: BusinessReader,
    jobs: Jobs,
}

impl SingleRuns {
    pub fn new(
        directory: &Arc<Directory>,
        history: &Arc<History>,
        diagnoses: &Arc<Diagnoses>,
        views: &Arc<RunViews>,
        business: BusinessReader,
        jobs: &Jobs,
    ) -> Self {
        Self {
            directory: directory.clone(),
            history: history.clone(),
            diagnoses: diagnoses.clone(),
            views: views.clone(),
            business,
            jobs: jobs.clone(),
        }
    }

    pub async fn detail(&self, caller: &Caller, args: GetRunArgs) -> Result<RunDetail> {
        let step = match (args.step, Iteration::read(args.iteration.as_deref())?) {
            (Some(name), iteration) => Some(WantedStep { name, iteration }),
            (None, Iteration::Telling) => None,
            (None, _) => refuse!("iteration needs step: the name of a step inside the loop."),
        };
        let (access, directory, history) = (&Access::new(caller), self.directory.clone(), self.history.clone());
        let find = |access: Access| async move {
            let flow = directory
                .locate(&access, &args.run_id, args.flow.as_deref(), args.environment.as_deref(), Naming::Part)
                .await?;
            Ok((history.run(&access, &flow, args.run_id.trim()).await?, flow))
        };
        let (run, flow) = access.in_time(&self.jobs, find).await?;
        let (diagnosis, newer, business) = tokio::join!(
            access.in_time(&self.jobs, |access| {
                let (diagnoses, flow, run) = (self.diagnoses.clone(), flow.clone(), run.clone());
                async move { diagnoses.diagnose(&access, &flow, &run).await }
            }),
            access.in_time(&self.jobs, |access| {
                let (history, flow, run) = (self.history.clone(), flow.clone(), run.clone());
                async move { history.linked_runs(&access, &flow, &run).await }
            }),
            self.business.read(access, &flow, &run, step.as_ref()),
        );
        let business = business?;

        let mut incomplete = Vec::new();
        let mut lack = |part, what, error| incomplete.push(Missing::new(part, what).after(&error));
        let newer =
            newer.map_err(|error| lack(Part::Resubmissions, "Resubmissions in the portal", error)).unwrap_or_default();
        let diagnosis = diagnosis.map_err(|error| lack(Part::Steps, "The run's steps", error)).unwrap_or_default();
        incomplete.extend(diagnosis.omissions.iter().cloned());
        let attempts = self.views.attempts(&flow).await?;
        let chains = Chains::new([&run].into_iter().chain(&newer), &attempts);
        let mut shown = [self.views.show(access, &flow, &run, &chains).await];
        incomplete.extend(self.views.complete(access, &mut shown).await);
        let mut history: Vec<_> = attempts.iter().filter(|attempt| attempt.run_id == run.id).map(event).collect();
        history.drain(..history.len().saturating_sub(HISTORY_SHOWN));
        let [run] = shown;
        let failed_child = diagnosis.inherited.as_ref().map(|inherited| inherited.child.clone());
        let (cause, steps) = (diagnosis.cause.clone(), diagnosis.steps.clone());
        let mut detail = RunDetail { run, cause, failed_child, steps, history, incomplete, ..RunDetail::default() };
        business.add_to(&mut detail);
        Ok(detail)
    }
}

fn event(attempt: &Attempt) -> Event {
    let what = match attempt.state() {
        AttemptState::Accepted if attempt.new_run_id.is_some() => "started",
        AttemptState::Accepted => "accepted",
        AttemptState::Sending | AttemptState::Unknown => "unknown",
        AttemptState::Refused => "refused",
    };
    Event { what: what.into(), by: Some(attempt.by_name.clone()), at: from_ms(attempt.at) }
}
