//! Collects every run of a plan, from fresh data, before anything is sent.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

use flowdesk_shared::answer::{Omission, Part};
use flowdesk_shared::plans::{MAX_PLAN_RUNS, SkipReason, Skipped};
use flowdesk_shared::problem::Code;
use flowdesk_shared::runs::{Cause, Flow};
use flowdesk_shared::status::FlowState;
use futures_util::future::join_all;
use futures_util::{StreamExt, stream};
use jiff::Timestamp;

use super::fresh::fresh_runs;
use super::group::group_of;
use super::selection::{Selection, check_size};
use crate::diagnosis::{Diagnoses, cause_id};
use crate::error::{Error, Result};
use crate::history::{Directory, History, ListedRuns};
use crate::jobs::{Jobs, Joinable, Progress};
use crate::omission::{Missing, few};
use crate::recovery::chains::Chains;
use crate::recovery::skips;
use crate::sources::{Access, FlowRef, IN_FLIGHT, RunSource, SourceRun, too_slow};
use crate::store::Store;
use crate::store::listed_runs::ListedRun;
use crate::store::plan_items::NewItem;
use crate::store::plans::{NewPlan, PlanSummary, StoredPlan};
use crate::text::counted;
use crate::time::default_since;

const FLOWS_SHOWN: usize = 10;

/// A flow to look in.
struct Place {
    flow: Arc<FlowRef>,
    is_on: bool,
    /// Named runs that are known to be in this flow, however long ago they ran.
    named: BTreeSet<String>,
    /// How far back to look for any others.
    since: Option<Timestamp>,
}

/// A selected run, and why it is left out if it is.
struct Candidate {
    flow: Arc<FlowRef>,
    run: Arc<SourceRun>,
    skip: Option<SkipReason>,
    /// If it is known. A run that has failed does not change, so the history may supply it.
    cause: Option<Cause>,
}

pub struct Collector {
    source: Arc<dyn RunSource>,
    store: Store,
    directory: Arc<Directory>,
    listed: Arc<ListedRuns>,
    history: Arc<History>,
    diagnoses: Arc<Diagnoses>,
    /// By user and by the arguments as given, because `24h` is another time at each call.
    collections: Joinable<(Arc<str>, String), Option<String>>,
}

impl Collector {
    pub fn new(
        source: &Arc<dyn RunSource>,
        store: &Store,
        directory: &Arc<Directory>,
        listed: &Arc<ListedRuns>,
        history: &Arc<History>,
        diagnoses: &Arc<Diagnoses>,
        jobs: &Jobs,
    ) -> Self {
        Self {
            source: source.clone(),
            store: store.clone(),
            directory: directory.clone(),
            listed: listed.clone(),
            history: history.clone(),
            diagnoses: diagnoses.clone(),
            collections: Joinable::new("collection", jobs),
        }
    }

    /// Gives the plan's id once it has its runs, or at the deadline.
    pub(super) async fn plan(self: &Arc<Self>, access: &Access, given: String, selection: Selection) -> Result<String> {
        let work = |progress| self.clone().make_plan(access.clone(), selection.clone(), progress);
        let key = (access.user(), given);
        let progress = self.collections.join(key, self.history.last_write(), |_| Duration::ZERO, work).await;
        progress.wait(access.deadline(), |_| false).await;
        progress.deliver(Clone::clone)?.ok_or_else(too_slow)
    }

    /// What an earlier plan was made from or, where that was not stored, its runs.
    pub(super) async fn selection_of(&self, access: &Access, plan: &StoredPlan) -> Result<Selection> {
        if let Some(selection) = plan.selection()? {
            return Ok(selection);
        }
        let items = self.store.plan_items_after(&plan.id, -1, MAX_PLAN_RUNS).await?;
        let run_ids = items.iter().map(|item| item.run_id.clone()).collect();
        let environment = &plan.environment;
        let homes = items.into_iter().map(|item| ListedRun {
            run_id: item.run_id,
            environment: environment.clone(),
            flow_id: item.flow_id,
        });
        self.listed.remember(access, homes.collect()).await;
        Ok(Selection { environment: Some(environment.clone()), run_ids: Some(run_ids), ..Selection::default() })
    }

    /// The plan is stored before it has its runs, so that any replica can say how it stands.
    async fn make_plan(
        self: Arc<Self>,
        access: Access,
        mut selection: Selection,
        progress: Arc<Progress<Option<String>>>,
    ) -> Result<()> {
        let (places, list_error) = self.places(&access, &mut selection).await?;
        let id = format!("plan-{}", uuid::Uuid::new_v4().simple());
        let runs = || Missing::new(Part::Runs, "The plan's runs");
        let lacking = |omission| PlanSummary { incomplete: vec![omission], ..PlanSummary::default() };
        let plan = NewPlan {
            id: &id,
            owner: &access.caller,
            source: self.source.name(),
            environment: selection.environment.as_deref().unwrap_or_default(),
            summary: &lacking(runs().loading()),
        };
        self.store.add_plan(plan, &selection).await?;
        progress.update(|plan_id| *plan_id = Some(id.clone()));
        match self.collect(&access, &selection, &places, list_error).await {
            Ok((summary, items)) => self.store.fill_plan(&id, &summary, &items).await,
            Err(error) => self.store.fill_plan(&id, &lacking(runs().after(&error)), &[]).await.and(Err(error)),
        }
    }

    /// Where to look, and why some flows may be missing. Puts ids and times in place of the selection's names and
    /// defaults, so that it means the same tomorrow.
    async fn places(&self, access: &Access, selection: &mut Selection) -> Result<(Vec<Place>, Option<Error>)> {
        let (mut homes, mut has_strays) = (HashMap::<String, BTreeSet<String>>::new(), selection.run_ids.is_none());
        for id in selection.run_ids.iter().flatten() {
            if let Some(flow_id) = selection.linked_flows.get(id) {
                homes.entry(flow_id.clone()).or_default().insert(id.clone());
                continue;
            }
            match self.listed.home_of(access, id).await? {
                Some((environment, flow_id)) => {
                    selection.environment.get_or_insert(environment);
                    homes.entry(flow_id).or_default().insert(id.clone());
                }
                None => has_strays = true,
            }
        }
        let environment = self.directory.environment(access, selection.environment.as_deref()).await?;
        self.directory.forget_flows(access, &environment).await;
        let flows = self.directory.chosen_flows(access, &environment, selection.flow.as_deref()).await?;
        let since = selection.since.unwrap_or_else(default_since);
        let place = |flow: &Flow| Place {
            flow: FlowRef::new(&environment, &flow.id, &flow.name),
            is_on: flow.state == FlowState::Started,
            named: match (&selection.flow, &selection.run_ids) {
                (Some(_), Some(ids)) => ids.clone(),
                _ => homes.remove(&flow.id).unwrap_or_default(),
            },
            since: has_strays.then_some(since),
        };
        let places =
            flows.items.iter().map(place).filter(|place| place.since.is_some() || !place.named.is_empty()).collect();
        selection.environment = Some(environment);
        selection.flow = selection.flow.as_ref().and(flows.items.first()).map(|flow| flow.id.clone());
        selection.since = selection.since.or(selection.run_ids.is_none().then_some(since));
        Ok((places, flows.error.clone()))
    }

    async fn collect(
        &self,
        access: &Access,
        selection: &Selection,
        places: &[Place],
        list_error: Option<Error>,
    ) -> Result<(PlanSummary, Vec<NewItem>)> {
        let mut omissions: Vec<_> = list_error.iter().map(|error| Missing::flows().after(error)).collect();
        let reads: Vec<_> = places.iter().map(|place| self.candidates(access, selection, place)).collect();
        let reads = join_all(reads).await;
        if let Some(Err(error)) = reads.first().filter(|_| reads.iter().all(Result::is_err)) {
            return Err(error.clone());
        }
        let mut candidates = Vec::new();
        for (place, read) in places.iter().zip(reads) {
            let read = read.map_err(|error| omissions.push(Missing::runs_of(&place.flow.name).after(&error)));
            candidates.extend(read.unwrap_or_default());
        }
        let not_found = selection.run_ids.as_ref().map_or(0, |ids| ids.len().saturating_sub(candidates.len()));
        if let Some(cause) = &selection.cause {
            candidates = self.with_cause(access, candidates, cause, &mut omissions).await;
        }

        let mut skipped = skips::summary(candidates.iter().filter_map(|each| Some((each.skip?, &*each.flow, 1))));
        if not_found > 0 {
            skipped.push(Skipped { reason: SkipReason::NotFound, count: not_found as u32, flows: Vec::new() });
        }
        candidates.retain(|candidate| candidate.skip.is_none());
        check_size(candidates.len())?;
        candidates.sort_by(|a, b| a.run.position().cmp(&b.run.position()));
        let mut flows = skips::by_flow(candidates.iter().map(|each| (&*each.flow, 1)));
        let flow_count = flows.len() as u32;
        flows.truncate(FLOWS_SHOWN);
        let mut items = Vec::new();
        for Candidate { flow, run, cause, .. } in candidates {
            let cause = self.diagnoses.known_cause(access, &flow, &run.id).await.or(cause);
            items.push(NewItem {
                flow_id: flow.id.clone(),
                flow_name: flow.name.clone(),
                run_id: run.id.clone(),
                started: run.started,
                group: cause.map(|cause| group_of(&flow, Some(&cause))),
            });
        }
        Ok((PlanSummary { flow_count, flows, skipped, incomplete: few(omissions) }, items))
    }

    async fn candidates(&self, access: &Access, selection: &Selection, place: &Place) -> Result<Vec<Candidate>> {
        let runs = fresh_runs(&*self.source, access, &place.flow, place.since, &place.named).await?;
        let chains = Chains::new(&runs, &self.store.attempts_in_flow(&self.source.key_of(&place.flow)).await?);
        let runs: Vec<_> = runs.iter().filter(|run| selection.includes(run)).collect();
        let since = runs.iter().filter_map(|run| run.failed_at()).min().unwrap_or(Timestamp::MAX);
        let mut causes =
            self.history.store.own_causes(&self.source.key_of(&place.flow), since.as_millisecond()).await?;
        let candidate = |run: &Arc<SourceRun>| Candidate {
            flow: place.flow.clone(),
            run: run.clone(),
            skip: skips::reason(run, &chains, place.is_on),
            cause: causes.remove(&run.id),
        };
        Ok(runs.into_iter().map(candidate).collect())
    }

    async fn with_cause(
        &self,
        access: &Access,
        candidates: Vec<Candidate>,
        wanted: &str,
        omissions: &mut Vec<Omission>,
    ) -> Vec<Candidate> {
        let (mut matching, unknown): (Vec<_>, Vec<_>) = candidates.into_iter().partition(|each| each.cause.is_some());
        matching.retain(|each| each.cause.as_ref().is_some_and(|cause| cause_id(cause) == wanted));
        let diagnose =
            |each: Candidate| async move { (self.diagnoses.diagnose(access, &each.flow, &each.run).await, each) };
        let diagnoses: Vec<_> = stream::iter(unknown).map(diagnose).buffer_unordered(8 * IN_FLIGHT).collect().await;
        let mut unread = 0;
        for (diagnosis, candidate) in diagnoses {
            match diagnosis {
                Ok(found) if found.cause.as_ref().is_some_and(|cause| cause_id(cause) == wanted) => {
                    matching.push(candidate)
                }
                Ok(found) if found.is_final => {}
                _ => unread += 1,
            }
        }
        if unread > 0 {
            let missing = Missing::new(Part::Causes, counted(unread, "failed run")).count(unread);
            omissions
                .push(missing.because(Code::ServiceError, "Their causes could not be read, so they are left out."));
        } else if matching.is_empty() && omissions.is_empty() {
            let why = "No failure of this period has it; by default that is the last 24 hours. Give the since and \
                       environment of the flow_health call that named it.";
            omissions.push(Missing::new(Part::Causes, format!("The cause {wanted}")).because(Code::CauseNotFound, why));
        }
        matching
    }
}
