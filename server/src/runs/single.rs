//! One run: its cause and history, and cancelling it.

use std::sync::Arc;

use flowdesk_shared::answer::Part;
use flowdesk_shared::runs::{Event, GetRunArgs, Phase, RunArgs, RunDetail, RunList, Status};
use tokio::time::timeout_at;

use crate::diagnosis::Diagnoses;
use crate::error::{Result, refuse};
use crate::history::{Directory, History, Naming};
use crate::identity::Caller;
use crate::jobs::Jobs;
use crate::omission::Missing;
use crate::recovery::{Chains, RunViews};
use crate::sources::{Access, RunSource};
use crate::store::Store;
use crate::store::ledger::{Attempt, AttemptState};
use crate::time::from_ms;

const HISTORY_SHOWN: usize = 10;

pub struct SingleRuns {
    source: Arc<dyn RunSource>,
    store: Store,
    directory: Arc<Directory>,
    history: Arc<History>,
    diagnoses: Arc<Diagnoses>,
    views: Arc<RunViews>,
    jobs: Jobs,
}

impl SingleRuns {
    pub fn new(
        source: &Arc<dyn RunSource>,
        store: &Store,
        directory: &Arc<Directory>,
        history: &Arc<History>,
        diagnoses: &Arc<Diagnoses>,
        views: &Arc<RunViews>,
        jobs: &Jobs,
    ) -> Self {
        Self {
            source: source.clone(),
            store: store.clone(),
            directory: directory.clone(),
            history: history.clone(),
            diagnoses: diagnoses.clone(),
            views: views.clone(),
            jobs: jobs.clone(),
        }
    }

    pub async fn detail(&self, caller: &Caller, args: GetRunArgs) -> Result<RunDetail> {
        let (access, directory, history) = (&Access::new(caller), self.directory.clone(), self.history.clone());
        let find = |access: Access| async move {
            let flow = directory
                .locate(&access, &args.run_id, args.flow.as_deref(), args.environment.as_deref(), Naming::Part)
                .await?;
            Ok((history.run(&access, &flow, args.run_id.trim()).await?, flow))
        };
        let (run, flow) = access.in_time(&self.jobs, find).await?;
        let (diagnosis, newer) = tokio::join!(
            access.in_time(&self.jobs, |access| {
                let (diagnoses, flow, run) = (self.diagnoses.clone(), flow.clone(), run.clone());
                async move { diagnoses.diagnose(&access, &flow, &run).await }
            }),
            access.in_time(&self.jobs, |access| {
                let (history, flow, started) = (self.history.clone(), flow.clone(), run.started);
                async move { history.newer_runs(&access, &flow, started).await }
            }),
        );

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
        Ok(RunDetail {
            run,
            cause: diagnosis.cause.clone(),
            steps: diagnosis.steps.clone(),
            history,
            incomplete,
            ..RunDetail::default()
        })
    }

    pub async fn cancel(&self, caller: &Caller, args: RunArgs) -> Result<RunList> {
        let (access, directory, source) = (&Access::new(caller), self.directory.clone(), self.source.clone());
        let find = |access: Access| async move {
            let flow = directory
                .locate(&access, &args.run_id, args.flow.as_deref(), args.environment.as_deref(), Naming::Whole)
                .await?;
            Ok((source.run(&access, &flow, args.run_id.trim()).await?, flow))
        };
        let (mut run, flow) = access.in_time(&self.jobs, find).await?;
        match run.phase() {
            Phase::Cancelled => {}
            Phase::Succeeded | Phase::Failed => {
                refuse!(RunEnded, "This run has already ended ({}), so it cannot be cancelled.", run.status)
            }
            Phase::Running | Phase::Other => {
                let written = access.write(self.source.cancel(access, &flow, &run.id)).await;
                if written.is_ok() {
                    // The run is cancelled all the same if this fails; it only shows as running until it has ended.
                    let key = self.source.key_of(&flow);
                    drop(timeout_at(access.deadline(), self.store.add_cancellation(&key, &run.id, caller)).await);
                }
                self.history.note_write(&flow).await;
                written?;
                let after = timeout_at(access.deadline(), self.source.run(access, &flow, &run.id)).await;
                run = after.ok().and_then(Result::ok).unwrap_or(run);
                if run.phase() == Phase::Running {
                    run.status = Status::Cancelling;
                }
            }
        }
        Ok(RunList { runs: vec![self.views.show(access, &flow, &run, &Chains::default()).await], ..RunList::default() })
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
