//! Collects every run of a plan before anything is sent.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use flowdesk_shared::answer::{Omission, Part};
use flowdesk_shared::plans::{MAX_PLAN_RUNS, SkipReason, Skipped};
use flowdesk_shared::problem::Code;
use flowdesk_shared::runs::ALL_ENVIRONMENTS;
use futures_util::future::join_all;

use super::candidate::Candidate;
use super::filter::{PlanFilter, check_size};
use super::find::{self, Found};
use super::group::group_of;
use super::{PlanContext, lease, subjects, summary};
use crate::automation::Context;
use crate::automation::history::Scope;
use crate::automation::recovery::plans::queries::items::NewItem;
use crate::automation::recovery::plans::queries::plans::{NewPlan, PlanSummary, StoredPlan};
use crate::automation::recovery::skips;
use crate::automation::sources::{Access, too_slow};
use crate::model::link::NamedRuns;
use crate::platform::jobs::{Joinable, Progress};
use crate::support::error::Result;
use crate::support::omission::{OmissionBuilder, answered, few};
use crate::support::text::{counted, has_ignoring_case, quoted};
use crate::support::time::ms_after;

type Sources = Vec<Context>;

pub struct Collector {
    context: PlanContext,
    /// By user and by the arguments as given, because `24h` is another time at each call.
    collections: Joinable<(Arc<str>, String), Option<String>>,
}

impl Collector {
    pub fn new(context: &PlanContext) -> Self {
        Self { context: context.clone(), collections: Joinable::new("collection", &context.jobs) }
    }

    /// Gives the plan's id once it has its runs, or at the deadline.
    pub async fn plan(
        &self,
        access: &Access,
        given: String,
        sources: Sources,
        selection: PlanFilter,
    ) -> Result<String> {
        let last_write = sources.iter().filter_map(|it| it.history.last_write()).max();
        let work = |progress| make_plan(self.context.clone(), access.clone(), sources, selection, progress);
        let progress = self.collections.join((access.user(), given), last_write, |_| Duration::ZERO, work).await;
        progress.wait(access.deadline(), |_| false).await;
        progress.deliver(Clone::clone)?.ok_or_else(too_slow)
    }

    /// What an earlier plan was made from or, where that was not stored, its runs.
    pub async fn selection_of(&self, plan: &StoredPlan, exclude: Option<NamedRuns>) -> Result<PlanFilter> {
        let items = self.context.store.plan_items_after(&plan.id, -1, MAX_PLAN_RUNS).await?;
        let run_ids: BTreeSet<_> = items.iter().map(|item| item.run_id.clone()).collect();
        let (seen, exclude) = (exclude.is_some().then(|| run_ids.clone()), exclude.unwrap_or_default().ids);
        if let Some(earlier) = plan.selection::<PlanFilter>()? {
            return Ok(PlanFilter { seen, exclude: &earlier.exclude | &exclude, ..earlier });
        }
        Ok(PlanFilter {
            environment: Some(plan.environment.clone()),
            run_ids: Some(run_ids),
            linked_flows: items.into_iter().map(|item| (item.run_id, item.flow_id)).collect(),
            exclude,
            ..PlanFilter::default()
        })
    }
}

/// The plan is stored before it has its runs, so that any replica can say how it stands.
async fn make_plan(
    context: PlanContext,
    access: Access,
    sources: Sources,
    mut selection: PlanFilter,
    progress: Arc<Progress<Option<String>>>,
) -> Result<()> {
    let (scopes, down) = scopes(&access, &sources, &mut selection).await?;
    let (store, id) = (&context.store, format!("plan-{}", uuid::Uuid::new_v4().simple()));
    let runs = || OmissionBuilder::new(Part::Runs, "The plan's runs");
    let lacking = |omission| PlanSummary { incomplete: vec![omission], ..PlanSummary::default() };
    let plan = NewPlan {
        id: &id,
        owner: &access.caller,
        sources: &Vec::from_iter(sources.iter().map(|it| it.source.name())),
        environment: selection.environment.as_deref().unwrap_or_default(),
        summary: &lacking(runs().loading()),
        leased_until: ms_after(lease::LENGTH),
    };
    store.add_plan(plan, &selection).await?;
    progress.update(|plan_id| *plan_id = Some(id.clone()));
    match lease::while_collecting(store, &id, collect(&access, &selection, scopes, down)).await {
        Ok((summary, items)) => store.fill_plan(&id, &summary, &items).await,
        Err(error) => store.fill_plan(&id, &lacking(runs().after(&error)), &[]).await.and(Err(error)),
    }
}

/// Where to look, and the sources that are down. Puts ids in the place of the selection's names and defaults, so that
/// it means the same tomorrow.
async fn scopes(
    access: &Access,
    sources: &Sources,
    selection: &mut PlanFilter,
) -> Result<(Vec<(Context, Scope)>, Vec<Omission>)> {
    // A run's id names it wherever it is.
    let anywhere = (selection.run_ids.is_some() && selection.flow.is_none()).then_some(ALL_ENVIRONMENTS);
    let (environment, flow) = (selection.environment.as_deref().or(anywhere), selection.flow.as_deref());
    let team = selection.team.as_deref();
    let read = async |it: &Context| {
        let scope = it.history.fresh_scope(access, environment, flow).await;
        (it.source.kind(), scope.map(|scope| (it.clone(), scope.of_team(team))))
    };
    let (scopes, down) = answered(join_all(Vec::from_iter(sources.iter().map(read))).await)?;
    Scope::joined(&Vec::from_iter(scopes.iter().map(|(_, scope)| scope)), down.clone()).check_team(team)?;
    let first = &scopes[0].1;
    let named = first.flows().first().filter(|_| flow.is_some());
    selection.flow = named.map(|flow| flow.flow.id.clone());
    selection.environment = Some(match (named, &first.environments[..]) {
        (Some(flow), _) => flow.environment.clone(),
        (None, [only]) if sources.len() == 1 && first.missing_flows().next().is_none() => only.clone(),
        (None, _) => first.environment.clone(),
    });
    Ok((scopes, down))
}

async fn collect(
    access: &Access,
    selection: &PlanFilter,
    scopes: Vec<(Context, Scope)>,
    down: Vec<Omission>,
) -> Result<(PlanSummary, Vec<NewItem>)> {
    let main = scopes[0].0.clone();
    let find =
        async |(it, scope): (Context, Scope)| (it.source.kind(), find::in_source(&it, access, selection, scope).await);
    let (found, failed) = answered(join_all(Vec::from_iter(scopes.into_iter().map(find))).await)?;
    let mut all = Found { omissions: [down, failed].concat(), ..Found::default() };
    for each in found {
        all.candidates.extend(each.candidates);
        all.recovered.extend(each.recovered);
        all.excluded.extend(each.excluded);
        all.omissions.extend(each.omissions);
        all.older = all.older.into_iter().chain(each.older).reduce(find::joined);
    }
    all.omissions.extend(unmatched(selection, &all));
    let Found { mut candidates, recovered, older, omissions, .. } = all;

    let recovered = recovered.iter().map(|(flow, count)| (SkipReason::Recovered, &**flow, *count));
    let mut skipped =
        skips::summary(recovered.chain(candidates.iter().filter_map(|each| Some((each.skip?, &*each.flow, 1)))));
    let named = selection.run_ids.as_ref().filter(|_| selection.search.is_none() && selection.cause.is_none());
    if let count @ 1.. = named.map_or(0, |ids| ids.len().saturating_sub(candidates.len())) {
        skipped.push(Skipped { reason: SkipReason::NotFound, count: count as u32, flows: Vec::new() });
    }
    let was_seen = |each: &Candidate| selection.seen.as_ref().is_none_or(|ids| ids.contains(&each.stored.run.id));
    candidates.retain(|each| each.is_taken() && was_seen(each));
    check_size(candidates.len())?;
    candidates.sort_by(|a, b| a.stored.run.position().cmp(&b.stored.run.position()));

    let environment = selection.environment.as_deref().unwrap_or_default();
    let (summary, environment_name) = tokio::join!(
        summary::of(access, &candidates, environment == ALL_ENVIRONMENTS, selection.from_failed_step),
        main.history.environment_name(access, environment)
    );
    let incomplete = few(omissions.into_iter().map(subjects::settled).collect());
    Ok((
        PlanSummary { skipped, older, environment_name, incomplete, ..summary },
        candidates.into_iter().map(item).collect(),
    ))
}

/// Names a cause or an exclusion that has matched nothing, since it may be a mistake.
fn unmatched(selection: &PlanFilter, found: &Found) -> Vec<Omission> {
    let mut omissions = Vec::new();
    let has_nothing = found.candidates.is_empty() && found.recovered.is_empty() && found.omissions.is_empty();
    if let Some(cause) = selection.cause.as_ref().filter(|_| has_nothing) {
        let why = "No failure of this selection has it. flow_health shows the causes that are open.";
        omissions
            .push(OmissionBuilder::new(Part::Causes, format!("The cause {cause}")).because(Code::CauseNotFound, why));
    }
    let strangers: Vec<_> = selection.exclude.iter().filter(|id| !has_ignoring_case(&found.excluded, id)).collect();
    if let Some(id) = strangers.first() {
        let why = format!("{} is no run of this selection, so it leaves nothing out. Check the id.", quoted(id));
        let missing =
            OmissionBuilder::new(Part::Resubmissions, format!("{} in exclude", counted(strangers.len(), "id")));
        omissions.push(missing.count(strangers.len()).because(Code::RunNotFound, why));
    }
    omissions
}

/// A run whose cause may yet change gets its group when it is about to be sent.
fn item(Candidate { source, flow, stored, doubt, cause, is_unread, .. }: Candidate) -> NewItem {
    let cause = cause.filter(|_| !is_unread);
    NewItem {
        source: source.source.name(),
        environment: flow.environment.clone(),
        flow_id: flow.id.clone(),
        flow_name: flow.name.clone(),
        run_id: stored.run.id,
        started: stored.run.started,
        group: (cause.is_some() || doubt.is_some()).then(|| group_of(&flow, cause.as_ref(), doubt)),
    }
}
