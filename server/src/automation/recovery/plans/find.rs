//! Finds a plan's runs in one source's history, once that is up to date. Each is checked live before it is sent.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use flowdesk_shared::answer::Omission;
use flowdesk_shared::plans::Older;
use flowdesk_shared::problem::Code;

use super::candidate::Candidate;
use super::filter::PlanFilter;
use super::narrow::Narrowing;
use super::subjects;
use crate::automation::Context;
use crate::automation::history::queries::{END_OF_TIME, FailureGroup, KnownFlow, StoredRun};
use crate::automation::history::{Need, Scope, flow_ref};
use crate::automation::recovery::{backlogs, keep_assigned};
use crate::automation::sources::{Access, FlowRef};
use crate::support::error::Result;
use crate::support::omission::OmissionBuilder;
use crate::support::time::{default_since, from_ms};

#[derive(Default)]
pub struct Found {
    pub candidates: Vec<Candidate>,
    /// The failures that a resubmission has recovered and that were only counted, each group with its flow.
    pub recovered: Vec<(Arc<FlowRef>, u32)>,
    /// The ids in `exclude` that are this source's.
    pub excluded: BTreeSet<String>,
    pub older: Option<Older>,
    pub omissions: Vec<Omission>,
}

pub async fn in_source(source: &Context, access: &Access, selection: &PlanFilter, mut scope: Scope) -> Result<Found> {
    let history = &*source.history;
    let mut omissions = Vec::from_iter(scope.missing_flows());
    if let Some(homes) = homes(source, access, selection).await? {
        scope = scope.part(|flow| homes.contains(&flow.flow.id.to_lowercase()));
    }
    let since = selection.since.unwrap_or_else(default_since).as_millisecond();
    history.on_demand.runs_afresh(access, &mut scope, &Need::Failures(since)).await?;
    omissions.extend(history.on_demand.older_runs(&Access::new(&access.caller), &mut scope, since).await?);
    let lacks = Vec::from_iter(scope.flows().iter().filter_map(|flow| Some((flow, scope.lack(flow)?))));
    omissions.extend(lacks.iter().map(|(flow, error)| OmissionBuilder::runs_of(&flow.flow.name).after(error)));
    // Of a flow that is only too busy to be read at once, the newest runs are in.
    let is_read =
        |flow: &KnownFlow| !flow.is_deleted && scope.lack(flow).is_none_or(|it| it.problem.code == Code::TooMany);
    if let Some((_, error)) = lacks.first().filter(|_| !scope.flows().iter().any(is_read)) {
        return Err((*error).clone());
    }
    let mut scope = scope.part(is_read);

    let (mut runs, mut recovered) = stored_runs(source, access, selection, &mut scope, &mut omissions).await?;
    runs.retain(|stored| !stored.is_forgotten && selection.includes(&stored.run));
    if let Some(assignee) = &selection.assignee {
        keep_assigned(history, &scope, &mut runs, assignee).await?;
    }
    let flows: HashMap<_, _> = scope.readable().map(|flow| (flow.number, flow_ref(flow))).collect();
    let children = history.readable_children(&scope, true).await?;
    recovered.retain(|group| selection.cause.as_deref().is_none_or(|cause| group.cause_id(&children) == Some(cause)));
    let recovered =
        recovered.iter().filter_map(|group| Some((flows.get(&group.flow)?.clone(), group.count as u32))).collect();
    let candidate = |stored: StoredRun| Some(Candidate::new(source, flows.get(&stored.flow)?, stored, &children));
    let candidates = runs.into_iter().filter_map(candidate).collect();
    let excluded = history.store.runs_named(&scope.readable_flows(), &selection.exclude).await?;
    let excluded = excluded.into_iter().map(|stored| stored.run.id).collect();

    let mut narrowing = Narrowing { context: source, access, selection, scope: &scope, candidates, omissions };
    narrowing.narrow(&excluded).await?;
    let Narrowing { candidates, omissions, .. } = narrowing;
    Ok(Found { candidates, recovered, excluded, older: older(source, selection, &scope).await?, omissions })
}

/// The ids, in lower case, of the named runs' flows, if all are known.
async fn homes(source: &Context, access: &Access, selection: &PlanFilter) -> Result<Option<HashSet<String>>> {
    let Some(ids) = selection.run_ids.as_ref().filter(|_| selection.flow.is_none()) else { return Ok(None) };
    let mut homes = HashSet::new();
    for id in ids {
        let home = match selection.linked_flows.get(id) {
            Some(flow_id) => Some(flow_id.clone()),
            None => source.listed.home_of(access, id).await?.map(|(_, flow_id)| flow_id),
        };
        let Some(flow_id) = home else { return Ok(None) };
        homes.insert(flow_id.to_lowercase());
    }
    Ok(Some(homes))
}

/// With the groups of those that were not loaded, since they are recovered.
async fn stored_runs(
    source: &Context,
    access: &Access,
    selection: &PlanFilter,
    scope: &mut Scope,
    omissions: &mut Vec<Omission>,
) -> Result<(Vec<StoredRun>, Vec<FailureGroup>)> {
    let (store, period, cause) = (&source.history.store, selection.period(), selection.cause.as_deref());
    let runs = match (&selection.search, &selection.run_ids) {
        (Some(text), _) => subjects::search(&source.history, access, scope, text, omissions).await,
        (None, Some(ids)) => store.runs_named(&scope.readable_flows(), ids).await,
        // Whose a recovered failure was shows only in its chain.
        (None, None) if selection.assignee.is_some() => store.failures(&scope.readable_flows(), &period, cause).await,
        (None, None) => return store.kept_failures(&scope.readable_flows(), &period, cause).await,
    };
    Ok((runs?, Vec::new()))
}

/// The open failures that only `since` keeps out of a plan by flow, cause or time.
async fn older(source: &Context, selection: &PlanFilter, scope: &Scope) -> Result<Option<Older>> {
    let is_by_time = selection.run_ids.is_none() && selection.search.is_none();
    let Some(since) = selection.since.filter(|_| is_by_time) else { return Ok(None) };
    let backlogs = backlogs(source, scope, &(since.as_millisecond()..END_OF_TIME), &HashSet::new()).await?;
    let children = source.history.readable_children(scope, selection.cause.is_some()).await?;
    let failures = backlogs.values().flat_map(|backlog| &backlog.unrecovered);
    let older = failures
        .filter(|each| each.is_open && !each.is_in_period)
        .filter(|each| selection.assignee.as_ref().is_none_or(|to| to.is(each.assignee.as_deref())))
        .map(|each| &each.group)
        .filter(|group| selection.cause.as_deref().is_none_or(|cause| group.cause_id(&children) == Some(cause)));
    Ok(older.map(|group| Older { count: group.count as u32, since: from_ms(group.first_at) }).reduce(joined))
}

pub fn joined(a: Older, b: Older) -> Older {
    Older { count: a.count + b.count, since: a.since.min(b.since) }
}
