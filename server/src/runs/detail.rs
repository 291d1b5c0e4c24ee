//! One run as callers see it: with its links to other runs, its cause and its history.

use std::sync::Arc;

use flowdesk_shared::Run;
use flowdesk_shared::answer::Part;
use flowdesk_shared::runs::{Event, Phase, RunArgs, RunDetail};
use jiff::Timestamp;

use super::Desk;
use crate::error::Result;
use crate::omission::Missing;
use crate::recovery::chains::Chains;
use crate::sources::{Failure, FlowRef, RunFilter, SourceRun};
use crate::store::ledger::{Attempt, AttemptState};
use crate::time::from_ms;

/// How many of a flow's latest runs are searched for the portal's resubmissions, for display.
/// A resubmission itself searches them all.
const LINK_SEARCH_RUNS: usize = 500;
const HISTORY_SHOWN: usize = 10;

impl Desk {
    pub async fn detail(&self, args: RunArgs) -> Result<RunDetail> {
        let (flow, run) = self
            .in_time(|desk| async move {
                let flow = desk.locate(&args.run_id, args.flow.as_deref(), args.environment.as_deref()).await?;
                let run = desk.run(&flow, args.run_id.trim()).await?;
                Ok((flow, run))
            })
            .await?;
        let subject = || (flow.clone(), run.clone());
        let ((flow_a, run_a), (flow_b, run_b)) = (subject(), subject());
        let (diagnosis, newer) = tokio::join!(
            self.in_time(|desk| async move { desk.diagnose(&flow_a, &run_a).await }),
            self.in_time(|desk| async move { desk.newer_runs(&flow_b, run_b.started).await }),
        );

        let mut incomplete = Vec::new();
        let newer = newer
            .map_err(|error| {
                incomplete.push(Missing::new(Part::Resubmissions, "Resubmissions in the portal").after(&error))
            })
            .unwrap_or_default();
        let diagnosis = diagnosis
            .map_err(|error| incomplete.push(Missing::new(Part::Steps, "The run's steps").after(&error)))
            .unwrap_or_default();
        incomplete.extend(diagnosis.gaps.iter().cloned());
        let attempts = self.store().attempts_in_flow(&self.ledger_key(&flow)).await?;
        let chains = Chains::new([&run].into_iter().chain(&newer), &attempts);
        let shown = self.shown(&flow, &run, &chains).await;
        self.remember(std::slice::from_ref(&shown)).await;
        let mut history: Vec<_> = attempts.iter().filter(|attempt| attempt.run_id == run.id).map(event).collect();
        history.drain(..history.len().saturating_sub(HISTORY_SHOWN));
        Ok(RunDetail {
            run: shown,
            cause: diagnosis.cause.clone(),
            steps: diagnosis.steps.clone(),
            history,
            incomplete,
        })
    }

    async fn run(&self, flow: &Arc<FlowRef>, id: &str) -> Result<Arc<SourceRun>> {
        let key = (self.user(), flow.clone(), id.to_owned());
        if let Some(finished) = self.caches().finished_runs.get(&key).await {
            return Ok(finished);
        }
        let run = Arc::new(self.source().run(&self.access, flow, id).await?);
        if run.has_ended() {
            self.caches().finished_runs.insert(key, run.clone()).await;
        }
        Ok(run)
    }

    /// The flow's cached runs back to `time`, among which are those that repeat a run of that time.
    pub async fn newer_runs(&self, flow: &Arc<FlowRef>, time: Timestamp) -> Result<Vec<Arc<SourceRun>>> {
        let feed = self.feed(flow, &RunFilter::default()).await;
        feed.read_until(self, |feed| feed.reaches(time) || feed.runs().len() >= LINK_SEARCH_RUNS).await?;
        Ok(feed.runs().clone())
    }

    /// Its error is the real cause, if that has been read.
    pub async fn shown(&self, flow: &Arc<FlowRef>, run: &SourceRun, chains: &Chains) -> Run {
        let cause = if run.phase() == Phase::Failed { self.known_cause(flow, &run.id).await } else { None };
        let cause = cause.map(|cause| Failure { code: cause.code, message: cause.message });
        Run {
            id: run.id.clone(),
            environment: flow.environment.clone(),
            flow: flow.name.clone(),
            flow_id: flow.id.clone(),
            status: run.status.clone(),
            started: run.started,
            ended: run.ended,
            error: cause.as_ref().or(run.error.as_ref()).map(Failure::line),
            url: self.source().portal_url(flow, &run.id),
            resubmit_of: chains.parent(&run.id).or(run.resubmit_of.as_deref()).map(Into::into),
            resubmitted_as: chains.successor_id(&run.id).map(Into::into),
            recovered: run.phase() != Phase::Succeeded && chains.has_succeeded(&run.id),
            resubmission: chains.open_resubmission(&run.id),
            ..Run::default()
        }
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
