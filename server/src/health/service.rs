//! Reads an environment, the most useful first: all flows' counts, and then each one's trigger and causes.

use std::sync::Arc;
use std::time::Duration;

use flowdesk_shared::health::{Health, HealthArgs};
use flowdesk_shared::runs::Flow;
use flowdesk_shared::status::FlowState;
use futures_util::future::join_all;
use futures_util::{FutureExt, StreamExt, stream};
use jiff::Timestamp;
use tokio::time::Instant;

use super::report::{self, Planned};
use super::survey::Survey;
use super::tally::{Period, Tally};
use crate::diagnosis::Diagnoses;
use crate::error::Result;
use crate::history::{Directory, History, LIST_LIFETIME, WATCHED_LIFETIME, WATCHING};
use crate::identity::Caller;
use crate::jobs::{Jobs, Joinable, Progress};
use crate::recovery::RunViews;
use crate::recovery::plans::PlanReports;
use crate::sources::{Access, FlowRef, IN_FLIGHT, PATIENCE, SourceRun, too_slow};
use crate::{cursor, time};

/// From a survey's beginning: how long its first answer waits for triggers and causes.
const DETAIL_PATIENCE: Duration = Duration::from_millis(4200);
/// How long each later answer waits for them.
const REPEAT_PATIENCE: Duration = Duration::from_millis(600);
/// With no new count for this long, the flows that are missing no longer hold up the others' details.
const COUNT_STALL: Duration = Duration::from_secs(2);

#[derive(Clone)]
struct Query {
    environment: Option<String>,
    since: Option<Timestamp>,
}

pub struct HealthReports {
    directory: Arc<Directory>,
    history: Arc<History>,
    diagnoses: Arc<Diagnoses>,
    views: Arc<RunViews>,
    reports: Arc<PlanReports>,
    /// By user, and by environment and `since` as given, because `24h` is another time at each call.
    surveys: Joinable<(Arc<str>, [Option<String>; 2]), Survey>,
}

impl HealthReports {
    pub fn new(
        directory: &Arc<Directory>,
        history: &Arc<History>,
        diagnoses: &Arc<Diagnoses>,
        views: &Arc<RunViews>,
        reports: &Arc<PlanReports>,
        jobs: &Jobs,
    ) -> Self {
        Self {
            directory: directory.clone(),
            history: history.clone(),
            diagnoses: diagnoses.clone(),
            views: views.clone(),
            reports: reports.clone(),
            surveys: Joinable::new("health", jobs),
        }
    }

    pub async fn report(self: &Arc<Self>, caller: &Caller, args: HealthArgs) -> Result<Health> {
        let access = &Access::new(caller);
        let shown = cursor::decode(report::LIST, args.cursor.as_deref())?.unwrap_or_default();
        let query = Query { environment: args.environment, since: time::argument("since", args.since.as_deref())? };
        time::check_has_begun(query.since)?;
        let last_write = self.history.last_write();
        let lifetime = |survey: &Survey| match survey.has_read_errors {
            true => Duration::ZERO,
            false if last_write.is_some_and(|write| write.elapsed() < WATCHING) => WATCHED_LIFETIME,
            false => LIST_LIFETIME,
        };
        let work = |progress| self.clone().survey(access.clone(), query.clone(), progress);
        let progress = self
            .surveys
            .join((access.user(), [query.environment.clone(), args.since]), last_write, lifetime, work)
            .await;

        let at_least = (Instant::now() + REPEAT_PATIENCE).min(access.deadline());
        progress.wait((progress.began() + PATIENCE).clamp(at_least, access.deadline()), Survey::has_all_counts).await;
        progress.wait((progress.began() + DETAIL_PATIENCE).max(at_least), |_| false).await;
        let (environment, period) = progress.deliver(|survey| survey.scope.clone())?.ok_or_else(too_slow)?;
        let planned = async {
            let (plans, count) = self.reports.active(access, &environment).await?;
            Ok(Planned { plans, count, unsent: self.reports.unsent(access, &environment).await? })
        };
        let planned = planned.await;
        progress.deliver(|survey| report::page(survey, environment, period, shown, planned))?
    }

    async fn survey(self: Arc<Self>, access: Access, query: Query, progress: Arc<Progress<Survey>>) -> Result<()> {
        let (this, access, progress) = (&*self, &access, &*progress);
        let environment = &self.directory.environment(access, query.environment.as_deref()).await?;
        let flows = self.directory.flows(access, environment).await?;
        let period = Period { since: query.since.unwrap_or_else(time::default_since), until: time::now() };
        progress.update(|survey| *survey = Survey::of(environment, period, &flows));

        let counts_are_in = counts_are_in(progress).shared();
        let read = |(index, flow): (usize, Flow)| {
            let counts_are_in = counts_are_in.clone();
            async move {
                let (is_on, flow) = (flow.state == FlowState::Started, FlowRef::new(environment, &flow.id, &flow.name));
                let tally = this.count(access, &flow, is_on, period).await;
                progress.update(|survey| survey.add_tally(index, tally.clone()));
                let Ok(tally) = tally else { return };
                counts_are_in.await;
                this.look_closer(access, &flow, is_on, &tally, (progress, index)).await;
            }
        };
        join_all(flows.items.clone().into_iter().enumerate().map(read)).await;
        Ok(())
    }

    async fn count(&self, access: &Access, flow: &Arc<FlowRef>, is_on: bool, period: Period) -> Result<Tally> {
        let (runs, as_of) = self.history.runs_since(access, flow, period.since).await?;
        Ok(Tally::new(&runs, &self.views.attempts(flow).await?, is_on, period, as_of))
    }

    /// Finds a failing trigger, a last success that lies further back than the counts went, and the causes.
    async fn look_closer(
        &self,
        access: &Access,
        flow: &Arc<FlowRef>,
        is_on: bool,
        tally: &Tally,
        (progress, index): (&Progress<Survey>, usize),
    ) {
        let mut last_success = tally.last_success;
        if last_success.is_none() && tally.trigger.is_some() {
            last_success = self.history.last_success(access, flow).await.unwrap_or_default();
        }
        let trigger = match is_on {
            true => self.history.trigger_failure(access, flow, tally.trigger.as_deref()).await,
            false => Ok(None),
        };
        progress.update(|survey| survey.add_trigger(index, trigger, last_success));

        let failures: Vec<_> = tally.unrecovered.iter().map(|failure| failure.run.clone()).enumerate().collect();
        let diagnose = |(failure, run): (usize, Arc<SourceRun>)| async move {
            let diagnosis = self.diagnoses.diagnose(access, flow, &run).await;
            progress.update(|survey| survey.add_diagnosis((index, failure), diagnosis));
        };
        stream::iter(failures).for_each_concurrent(IN_FLIGHT, diagnose).await;
    }
}

async fn counts_are_in(progress: &Progress<Survey>) {
    let mut known = 0;
    loop {
        progress.wait(Instant::now() + COUNT_STALL, |survey| survey.counted > known).await;
        match progress.peek(|survey| (survey.counted, survey.has_all_counts())) {
            (counted, false) if counted > known => known = counted,
            _ => return,
        }
    }
}
