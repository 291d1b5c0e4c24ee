//! Collects every run of a plan, from fresh data, before anything is sent.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;
use std::time::Duration;

use flowdesk_shared::answer::{Omission, Part};
use flowdesk_shared::plans::{MAX_PLAN_RUNS, SkipReason, Skipped};
use flowdesk_shared::problem::Code;
use flowdesk_shared::runs::Flow;
use flowdesk_shared::status::FlowState;
use futures_util::future::join_all;
use jiff::Timestamp;

use super::candidate::{Candidate, examine_in_passing};
use super::fresh::fresh_runs;
use super::group::group_of;
use super::lease;
use super::narrow::Narrowing;
use super::selection::{Selection, check_size};
use super::subjects::{self, Homes};
use super::summary;
use crate::diagnosis::Diagnoses;
use crate::error::Result;
use crate::history::{Directory, History, ListedRuns};
use crate::jobs::{Jobs, Joinable, Progress};
use crate::link::NamedRuns;
use crate::omission::{Missing, few};
use crate::recovery::chains::Chains;
use crate::recovery::skips;
use crate::sources::{Access, FlowRef, RunSource, SourceRun, too_slow};
use crate::store::Store;
use crate::store::listed_runs::ListedRun;
use crate::store::plan_items::NewItem;
use crate::store::plans::{NewPlan, PlanSummary, StoredPlan};
use crate::text::{counted, has_ignoring_case, quoted};
use crate::time::{default_since, ms_after};

/// A flow to look in.
struct Place {
    flow: Arc<FlowRef>,
    is_on: bool,
    /// Named runs that are known to be in this flow, however long ago they ran.
    named: BTreeSet<String>,
    /// How far back to look for any others.
    since: Option<Timestamp>,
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
    pub(super) async fn selection_of(
        &self,
        access: &Access,
        plan: &StoredPlan,
        exclude: Option<NamedRuns>,
    ) -> Result<Selection> {
        let items = self.store.plan_items_after(&plan.id, -1, MAX_PLAN_RUNS).await?;
        let run_ids: BTreeSet<_> = items.iter().map(|item| item.run_id.clone()).collect();
        let (seen, exclude) = (exclude.is_some().then(|| run_ids.clone()), exclude.unwrap_or_default().ids);
        if let Some(earlier) = plan.selection::<Selection>()? {
            return Ok(Selection { seen, exclude: &earlier.exclude | &exclude, ..earlier });
        }
        let environment = &plan.environment;
        let homes = items.into_iter().map(|item| ListedRun {
            run_id: item.run_id,
            environment: environment.clone(),
            flow_id: item.flow_id,
        });
        self.listed.remember(access, homes.collect()).await;
        Ok(Selection {
            environment: Some(environment.clone()),
            run_ids: Some(run_ids),
            exclude,
            ..Selection::default()
        })
    }

    /// The plan is stored before it has its runs, so that any replica can say how it stands.
    async fn make_plan(
        self: Arc<Self>,
        access: Access,
        mut selection: Selection,
        progress: Arc<Progress<Option<String>>>,
    ) -> Result<()> {
        let (places, omissions) = self.places(&access, &mut selection).await?;
        let id = format!("plan-{}", uuid::Uuid::new_v4().simple());
        let runs = || Missing::new(Part::Runs, "The plan's runs");
        let lacking = |omission| PlanSummary { incomplete: vec![omission], ..PlanSummary::default() };
        let plan = NewPlan {
            id: &id,
            owner: &access.caller,
            source: self.source.name(),
            environment: selection.environment.as_deref().unwrap_or_default(),
            summary: &lacking(runs().loading()),
            leased_until: ms_after(lease::LENGTH),
        };
        self.store.add_plan(plan, &selection).await?;
        progress.update(|plan_id| *plan_id = Some(id.clone()));
        match lease::while_collecting(&self.store, &id, self.collect(&access, &selection, &places, omissions)).await {
            Ok((summary, items)) => self.store.fill_plan(&id, &summary, &items).await,
            Err(error) => self.store.fill_plan(&id, &lacking(runs().after(&error)), &[]).await.and(Err(error)),
        }
    }

    /// Where to look, and what may be missing. Puts ids and times in place of the selection's names and
    /// defaults, so that it means the same tomorrow.
    async fn places(&self, access: &Access, selection: &mut Selection) -> Result<(Vec<Place>, Vec<Omission>)> {
        let (mut homes, mut has_strays) = (Homes::new(), selection.run_ids.is_none());
        for id in selection.run_ids.iter().flatten() {
            if let Some(flow_id) = selection.linked_flows.get(id) {
                homes.entry(flow_id.clone()).or_default().insert(id.clone());
                continue;
            }
            match self.listed.home_of(access, id).await? {
                Some((environment, flow_id)) => {
                    selection.environment.get_or_insert(environment);
                    homes.entry(flow_id.to_lowercase()).or_default().insert(id.clone());
                }
                None => has_strays = true,
            }
        }
        let environment =
            self.directory.environment_of(access, selection.environment.as_deref(), selection.flow.as_deref()).await?;
        self.directory.forget_flows(access, &environment).await;
        let flows = self.directory.chosen_flows(access, &environment, selection.flow.as_deref()).await?;
        let mut omissions: Vec<_> = flows.error.iter().map(|error| Missing::flows().after(error)).collect();
        selection.environment = Some(environment.clone());
        selection.flow = selection.flow.as_ref().and(flows.items.first()).map(|flow| flow.id.clone());
        if let Some(text) = &selection.search {
            let (found, unsearched) = subjects::search(&self.history, access, selection, text).await?;
            (homes, has_strays) = (found, false);
            omissions.extend(unsearched);
        }
        let since = selection.since.unwrap_or_else(default_since);
        let place = |flow: &Flow| Place {
            flow: FlowRef::new(&environment, &flow.id, &flow.name),
            is_on: flow.state == FlowState::Started,
            named: match (&selection.flow, &selection.run_ids) {
                (Some(_), Some(ids)) if selection.search.is_none() => ids.clone(),
                _ => homes.remove(&flow.id.to_lowercase()).unwrap_or_default(),
            },
            since: has_strays.then_some(since),
        };
        let places =
            flows.items.iter().map(place).filter(|place| place.since.is_some() || !place.named.is_empty()).collect();
        let names_runs = selection.run_ids.is_some() || selection.search.is_some();
        selection.since = selection.since.or((!names_runs).then_some(since));
        Ok((places, omissions))
    }

    async fn collect(
        &self,
        access: &Access,
        selection: &Selection,
        places: &[Place],
        omissions: Vec<Omission>,
    ) -> Result<(PlanSummary, Vec<NewItem>)> {
        let (history, diagnoses) = (&*self.history, &*self.diagnoses);
        let mut found = Narrowing { history, diagnoses, access, selection, candidates: Vec::new(), omissions };
        let reads: Vec<_> = places.iter().map(|place| self.candidates(access, selection, place)).collect();
        let reads = join_all(reads).await;
        if let Some(Err(error)) = reads.first().filter(|_| reads.iter().all(Result::is_err)) {
            return Err(error.clone());
        }
        let mut strangers = selection.exclude.clone();
        for (place, read) in places.iter().zip(reads) {
            let read = read.map_err(|error| found.omissions.push(Missing::runs_of(&place.flow.name).after(&error)));
            let (candidates, excluded) = read.unwrap_or_default();
            found.candidates.extend(candidates);
            strangers.retain(|id| !has_ignoring_case(&excluded, id));
        }
        let named = selection.run_ids.as_ref().filter(|_| selection.search.is_none());
        let not_found = named.map_or(0, |ids| ids.len().saturating_sub(found.candidates.len()));
        found.by_cause().await;
        found.by_advice().await;
        found.by_later_success().await;
        let Narrowing { mut candidates, mut omissions, .. } = found;
        if let Some(id) = strangers.first() {
            let why = format!("{} is no run of this selection, so it leaves nothing out. Check the id.", quoted(id));
            let missing = Missing::new(Part::Resubmissions, format!("{} in exclude", counted(strangers.len(), "id")));
            omissions.push(missing.count(strangers.len()).because(Code::RunNotFound, why));
        }

        let mut skipped = skips::summary(candidates.iter().filter_map(|each| Some((each.skip?, &*each.flow, 1))));
        if not_found > 0 {
            skipped.push(Skipped { reason: SkipReason::NotFound, count: not_found as u32, flows: Vec::new() });
        }
        candidates
            .retain(|each| each.is_taken() && selection.seen.as_ref().is_none_or(|ids| ids.contains(&each.run.id)));
        check_size(candidates.len())?;
        candidates.sort_by(|a, b| a.run.position().cmp(&b.run.position()));
        examine_in_passing(&mut candidates, diagnoses, access).await;
        let (summary, environment_name) = tokio::join!(
            summary::of(&*self.source, access, &candidates),
            history.environment_name(access, selection.environment.as_deref().unwrap_or_default())
        );
        let summary = PlanSummary { skipped, environment_name, incomplete: few(omissions), ..summary };
        Ok((summary, candidates.into_iter().map(item).collect()))
    }

    /// Also gives those of the excluded runs that are this flow's. Excluding a run excludes its chain.
    async fn candidates(
        &self,
        access: &Access,
        selection: &Selection,
        place: &Place,
    ) -> Result<(Vec<Candidate>, BTreeSet<String>)> {
        let key = self.source.key_of(&place.flow);
        let runs = fresh_runs(&*self.source, access, &place.flow, place.since, &place.named).await?;
        let chains = Chains::new(&runs, &self.store.attempts_in_flow(&key).await?);
        let chains = chains.with_handled(&self.store.handled_in_flow(&key).await?);
        let excluded: BTreeSet<_> =
            runs.iter().map(|run| &run.id).filter(|id| has_ignoring_case(&selection.exclude, id)).cloned().collect();
        let excluded_roots: HashSet<_> = selection.exclude.union(&excluded).map(|id| chains.root(id)).collect();
        let is_found = |run: &SourceRun| selection.search.is_none() || place.named.contains(&run.id);
        let runs: Vec<_> = runs.iter().filter(|run| selection.includes(run) && is_found(run)).collect();
        let since = runs.iter().filter_map(|run| run.failed_at()).min().unwrap_or(Timestamp::MAX);
        let mut causes = self.history.store.own_causes(&key, since.as_millisecond()).await?;
        let candidate = |run: &Arc<SourceRun>| {
            let (cause, repeats) = causes.remove(&run.id).map(|stored| (stored.cause, stored.repeats)).unzip();
            let is_excluded = excluded_roots.contains(chains.root(&run.id));
            Candidate {
                flow: place.flow.clone(),
                run: run.clone(),
                skip: skips::reason(run, &chains, place.is_on).or(is_excluded.then_some(SkipReason::Excluded)),
                is_unread: cause.is_none(),
                cause,
                repeats: repeats.flatten(),
            }
        };
        let candidates = runs.into_iter().map(candidate).collect();
        Ok((candidates, excluded))
    }
}

/// A run whose cause may yet change gets its group when it is about to be sent.
fn item(Candidate { flow, run, cause, is_unread, .. }: Candidate) -> NewItem {
    NewItem {
        flow_id: flow.id.clone(),
        flow_name: flow.name.clone(),
        run_id: run.id.clone(),
        started: run.started,
        group: cause.filter(|_| !is_unread).map(|cause| group_of(&flow, Some(&cause))),
    }
}
