//! A run as callers see it: with its real cause, and with what has been done about it.

use std::sync::Arc;
use std::time::Duration;

use flowdesk_shared::Run;
use flowdesk_shared::answer::{Omission, Part};
use flowdesk_shared::runs::{Cause, InPlan, Phase, Status};

use super::chains::Chains;
use crate::diagnosis::Diagnoses;
use crate::error::Result;
use crate::history::{Addition, Directory, History, ListedRuns, Remembered};
use crate::omission::Missing;
use crate::sources::{Access, Failure, FlowRef, RunSource, SourceRun};
use crate::store::Store;
use crate::store::decisions::Decided;
use crate::store::history::LaterRuns;
use crate::store::ledger::Attempt;
use crate::store::listed_runs::ListedRun;
use crate::time::now_ms;

/// A run that still goes on this long after it was cancelled shows as running again.
const CANCELLING_MS: i64 = 3_600_000;
/// An answer about a run that was read from the service is still good without what the history adds.
const HISTORY_PATIENCE: Duration = Duration::from_millis(400);

pub struct RunViews {
    source: Arc<dyn RunSource>,
    store: Store,
    directory: Arc<Directory>,
    history: Arc<History>,
    listed: Arc<ListedRuns>,
    diagnoses: Arc<Diagnoses>,
}

impl RunViews {
    pub fn new(
        source: &Arc<dyn RunSource>,
        store: &Store,
        directory: &Arc<Directory>,
        history: &Arc<History>,
        listed: &Arc<ListedRuns>,
        diagnoses: &Arc<Diagnoses>,
    ) -> Self {
        Self {
            source: source.clone(),
            store: store.clone(),
            directory: directory.clone(),
            history: history.clone(),
            listed: listed.clone(),
            diagnoses: diagnoses.clone(),
        }
    }

    /// The database's part of a flow's chains: what was sent, and what was marked as handled.
    pub async fn records(&self, flow: &FlowRef) -> Result<(Vec<Attempt>, Vec<Decided>)> {
        let key = self.source.key_of(flow);
        tokio::try_join!(self.store.attempts_in_flow(&key), self.store.handled_in_flow(&key))
    }

    /// A run that the caller has just read from the service.
    pub async fn show(&self, access: &Access, flow: &Arc<FlowRef>, run: &SourceRun, chains: &Chains) -> Run {
        let stored = tokio::time::timeout(HISTORY_PATIENCE, self.history.addition_to(flow, &run.id)).await;
        let Addition { subject, cause, superseded_by, later } = stored.ok().and_then(Result::ok).unwrap_or_default();
        let flow_off = run.phase() == Phase::Failed && self.directory.is_off(access, &flow.id);
        with_later_runs(
            Run { subject, flow_off, ..self.row(access, flow, run, cause, chains).await },
            superseded_by,
            later,
        )
    }

    pub async fn show_remembered(&self, access: &Access, stored: &Remembered, chains: &Chains) -> Run {
        let run = Run {
            subject: stored.subject.clone(),
            flow_off: stored.run.phase() == Phase::Failed && !stored.is_flow_on && !stored.is_flow_deleted,
            flow_deleted: stored.is_flow_deleted,
            forgotten: stored.is_forgotten,
            ..self.row(access, &stored.flow, &stored.run, stored.cause.clone(), chains).await
        };
        with_later_runs(run, stored.superseded_by.clone(), stored.later.clone())
    }

    /// Its error is the real cause, if that has been read.
    async fn row(
        &self,
        access: &Access,
        flow: &Arc<FlowRef>,
        run: &SourceRun,
        stored: Option<Cause>,
        chains: &Chains,
    ) -> Run {
        let has_failed = run.phase() == Phase::Failed;
        let cause = if has_failed { self.diagnoses.known_cause(access, flow, &run.id).await.or(stored) } else { None };
        let cause = cause.map(|cause| Failure { code: cause.code, message: cause.message });
        Run {
            id: run.id.clone(),
            source: self.source.kind(),
            environment: flow.environment.clone(),
            flow: flow.name.clone(),
            flow_id: flow.id.clone(),
            status: run.status.clone(),
            started: run.started,
            ended: run.ended,
            error: cause.as_ref().or(run.error.as_ref()).map(Failure::line),
            url: self.source.portal_url(flow, &run.id),
            resubmit_of: chains.parent(&run.id).or(run.resubmit_of.as_deref()).map(Into::into),
            resubmitted_as: chains.successor_id(&run.id).map(Into::into),
            recovered: run.phase() != Phase::Succeeded && chains.has_succeeded(&run.id),
            resubmission: chains.open_resubmission(&run.id),
            handled: chains.handled(&run.id).filter(|_| has_failed).cloned(),
            ..Run::default()
        }
    }

    /// Adds what the database knows of the runs of one answer, and remembers their flows.
    pub async fn complete(&self, access: &Access, runs: &mut [Run]) -> Option<Omission> {
        let listed = |run: &Run| ListedRun {
            run_id: run.id.clone(),
            environment: run.environment.clone(),
            flow_id: run.flow_id.clone(),
        };
        self.listed.remember(access, runs.iter().map(listed).collect()).await;
        let error = self.mark(access, runs).await.err()?;
        Some(Missing::new(Part::Plans, "Plans and cancellations").after(&error))
    }

    async fn mark(&self, access: &Access, runs: &mut [Run]) -> Result<()> {
        let ids =
            |keep: fn(&Run) -> bool| -> Vec<_> { runs.iter().filter(|run| keep(run)).map(|run| &*run.id).collect() };
        let (running, free) = (ids(|run| run.phase() == Phase::Running), ids(Run::can_run_again));
        let cancelled = self.store.cancelled_among(self.source.name(), &running, now_ms() - CANCELLING_MS).await?;
        let planned = self.store.unsent_among(&access.caller.id, &free).await?;
        for run in runs {
            if cancelled.contains(&run.id) {
                run.status = Status::Cancelling;
            }
            let item = planned.iter().find(|item| item.run_id == run.id);
            run.in_plan = item.map(|item| InPlan { plan_id: item.plan_id.clone(), held: item.is_held() });
        }
        Ok(())
    }
}

/// They no longer matter once the run's own chain has succeeded.
fn with_later_runs(run: Run, superseded_by: Option<String>, later: LaterRuns) -> Run {
    let LaterRuns { maybe_superseded_by, redelivered_as } = later;
    match superseded_by {
        _ if run.recovered => run,
        Some(_) => Run { superseded_by, ..run },
        None if run.resubmitted_as.is_some() => Run { maybe_superseded_by, ..run },
        None => Run { maybe_superseded_by, redelivered_as, ..run },
    }
}
