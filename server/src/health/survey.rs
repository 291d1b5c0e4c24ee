//! Reads an environment in three rounds, the most useful first: counts, triggers, causes.

use std::collections::HashMap;
use std::sync::Arc;

use flowdesk_shared::problem::Code;
use flowdesk_shared::runs::{Cause, Flow};
use flowdesk_shared::status::{FlowState, Status};
use futures_util::{StreamExt, stream};
use jiff::Timestamp;

use super::tally::{Period, Tally, last_success};
use super::{Query, default_since};
use crate::diagnosis::cause_id;
use crate::error::{Error, Result};
use crate::runs::reading::Job;
use crate::runs::{Desk, IN_FLIGHT};
use crate::sources::{Failure, FlowRef, RunFilter, SourceRun};
use crate::time;

#[derive(Default)]
pub struct Survey {
    /// Set once the flows are known.
    pub(super) scope: Option<(String, Period)>,
    pub(super) as_of: Option<Timestamp>,
    pub(super) flows: Vec<Surveyed>,
    pub(super) list_error: Option<Error>,
    /// By id: one of the failures, and the flow of each.
    pub(super) causes: HashMap<String, (Cause, Vec<usize>)>,
    /// How many failures have been looked into.
    pub(super) examined: usize,
    /// For each failure whose cause was not found, why not.
    pub(super) unexplained: Vec<(Code, String)>,
    has_read_errors: bool,
}

/// Each part is `None` until it has been read.
pub(super) struct Surveyed {
    pub flow: Flow,
    pub tally: Option<Result<Tally>>,
    pub trigger: Option<Result<Option<Failure>>>,
}

impl Survey {
    pub(super) fn has_all_counts(&self) -> bool {
        self.scope.is_some() && self.flows.iter().all(|flow| flow.tally.is_some())
    }

    /// Whether reading again could tell more.
    pub(super) fn has_gaps(&self) -> bool {
        self.has_read_errors || self.list_error.is_some()
    }
}

impl Desk {
    pub(super) async fn survey(self, query: Query, job: Arc<Job<Survey>>) -> Result<()> {
        let environment = self.environment(query.environment.as_deref()).await?;
        let flows = self.flows(&environment).await?;
        let period = Period { since: query.since.unwrap_or_else(default_since), until: time::now() };
        job.update(|survey| {
            survey.flows =
                flows.items.iter().map(|flow| Surveyed { flow: flow.clone(), tally: None, trigger: None }).collect();
            (survey.scope, survey.list_error) = (Some((environment.clone(), period)), flows.error.clone());
        });
        let (desk, job) = (&self, &*job);
        let flows: &Vec<_> = &flows.items.iter().map(|flow| FlowRef::new(&environment, &flow.id, &flow.name)).collect();

        let each_flow = || stream::iter(0..flows.len());
        each_flow().for_each_concurrent(IN_FLIGHT, |index| desk.count(job, index, &flows[index], period)).await;
        each_flow().for_each_concurrent(IN_FLIGHT, |index| desk.look_closer(job, index, &flows[index])).await;
        let failures = job.deliver(|survey| {
            let tallies = survey
                .flows
                .iter()
                .enumerate()
                .filter_map(|(index, flow)| Some((index, flow.tally.as_ref()?.as_ref().ok()?)));
            tallies
                .flat_map(|(index, tally)| tally.unrecovered.iter().map(move |run| (index, run.clone())))
                .collect::<Vec<_>>()
        })?;
        stream::iter(failures)
            .for_each_concurrent(IN_FLIGHT, |(index, run)| desk.find_cause(job, index, &flows[index], run))
            .await;
        Ok(())
    }

    async fn count(&self, job: &Job<Survey>, index: usize, flow: &Arc<FlowRef>, period: Period) {
        let feed = self.feed(flow, &RunFilter::default()).await;
        let tally = async {
            feed.read_until(self, |feed| feed.reaches(period.since)).await?;
            let attempts = self.store().attempts_in_flow(&self.ledger_key(flow)).await?;
            Ok(Tally::new(&feed.runs(), &attempts, period))
        };
        let tally = tally.await;
        job.update(|survey| {
            survey.as_of = Some(survey.as_of.map_or(feed.as_of, |as_of| as_of.min(feed.as_of)));
            survey.has_read_errors |= tally.is_err();
            survey.flows[index].tally = Some(tally);
        });
    }

    /// Finds a failing trigger, and a last success that lies further back than the counts went.
    async fn look_closer(&self, job: &Job<Survey>, index: usize, flow: &Arc<FlowRef>) {
        let known = job.deliver(|survey| {
            let Surveyed { flow, tally, .. } = &survey.flows[index];
            let tally = tally.as_ref()?.as_ref().ok()?;
            Some((
                flow.state == FlowState::Started,
                tally.trigger.clone(),
                tally.last_success.is_none() && tally.trigger.is_some(),
            ))
        });
        let Ok(Some((is_on, trigger_name, lacks_success))) = known else { return };
        let mut older_success = None;
        if lacks_success {
            let successes =
                self.feed(flow, &RunFilter { status: Some(Status::Succeeded), ..RunFilter::default() }).await;
            successes.read_until(self, |feed| !feed.runs().is_empty()).await.ok();
            older_success = last_success(&successes.runs());
        }
        let read = self.source().trigger_failure(&self.access, flow, trigger_name.as_deref());
        let trigger = match is_on {
            true => self.caches().triggers.try_get_with((self.user(), flow.clone()), read).await.map_err(Error::from),
            false => Ok(None),
        };
        job.update(|survey| {
            survey.has_read_errors |= trigger.is_err();
            survey.flows[index].trigger = Some(trigger);
            if let Some(Ok(tally)) = &mut survey.flows[index].tally {
                tally.last_success = tally.last_success.or(older_success);
            }
        });
    }

    async fn find_cause(&self, job: &Job<Survey>, index: usize, flow: &Arc<FlowRef>, run: Arc<SourceRun>) {
        let diagnosis = self.diagnose(flow, &run).await;
        job.update(|survey| {
            survey.examined += 1;
            survey.has_read_errors |= !diagnosis.as_ref().is_ok_and(|diagnosis| diagnosis.is_final);
            match diagnosis.as_ref().map(|diagnosis| (&diagnosis.cause, diagnosis.gaps.last())) {
                Ok((Some(cause), _)) => {
                    survey.causes.entry(cause_id(cause)).or_insert_with(|| (cause.clone(), Vec::new())).1.push(index)
                }
                Ok((None, gap)) => survey
                    .unexplained
                    .push(gap.map(|gap| (gap.code.unwrap_or_default(), gap.why.clone())).unwrap_or_default()),
                Err(error) => survey.unexplained.push((error.problem.code, error.message.clone())),
            }
        });
    }
}
