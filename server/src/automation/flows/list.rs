//! Listing environments and flows, and switching a flow on or off.

use flowdesk_shared::answer::Part;
use flowdesk_shared::flows::{
    Environment, EnvironmentList, FlowChanged, FlowList, ListEnvironmentsArgs, ListFlowsArgs, SetFlowStateArgs,
};
use flowdesk_shared::runs::Flow;
use flowdesk_shared::source::Source;
use futures_util::future::join_all;

use super::owners;
use crate::automation::Context;
use crate::automation::history::Naming;
use crate::automation::recovery;
use crate::automation::sources::{Access, Partial};
use crate::model::team;
use crate::model::twins::Twins;
use crate::platform::identity::Caller;
use crate::support::cursor;
use crate::support::error::Result;
use crate::support::omission::{OmissionBuilder, answered};
use crate::support::size::{self, MAX_ITEMS};

/// A longer page gives its owners by id alone.
const NAMED_PAGE: usize = 250;

pub async fn environments(sources: &[Context], caller: &Caller, args: ListEnvironmentsArgs) -> Result<EnvironmentList> {
    let first: usize = cursor::decode("environments", args.cursor.as_deref())?.unwrap_or(0);
    let access = &Access::new(caller);
    let lists: Vec<_> = sources.iter().map(|it| own_environments(it, access)).collect();
    let (lists, incomplete) = answered(sources.iter().map(|it| it.source.kind()).zip(join_all(lists).await))?;
    let mut all = lists.concat();
    // A subscription is the default only where there is nothing else.
    all.sort_by_key(|environment| (!environment.is_default, environment.source == Source::LogicApps));
    all.iter_mut().skip(1).for_each(|environment| environment.is_default = false);
    let next = first.saturating_add(MAX_ITEMS);
    let next_cursor = (next < all.len()).then(|| cursor::encode("environments", next));
    Ok(EnvironmentList { environments: all.into_iter().skip(first).take(MAX_ITEMS).collect(), next_cursor, incomplete })
}

async fn own_environments(context: &Context, access: &Access) -> Result<Vec<Environment>> {
    let directory = context.directory.clone();
    let read = |access: Access| async move {
        Ok((
            directory.all_environments(&access).await?.to_vec(),
            directory.main_environment(&access).await.ok().flatten(),
        ))
    };
    let (mut all, default) = access.in_time(&context.jobs, read).await?;
    for environment in &mut all {
        environment.is_default = default.as_ref().is_some_and(|id| id.eq_ignore_ascii_case(&environment.id));
    }
    Ok(all)
}

/// With the teams of all the flows, whatever the filters leave.
async fn own_flows(context: &Context, access: &Access, args: &ListFlowsArgs) -> Result<(FlowList, Vec<String>)> {
    let (directory, environment) = (context.directory.clone(), args.environment.clone());
    let read = |access: Access| async move { directory.flows_in(&access, environment.as_deref()).await };
    let Partial { items: mut flows, error } = access.in_time(&context.jobs, read).await?;
    let mut incomplete = Vec::from_iter(error.map(|error| OmissionBuilder::flows().after(&error)));
    match context.history.store.add_teams(&mut flows).await {
        Err(error) if args.team.is_some() => return Err(error),
        added => incomplete.extend(added.err().map(|error| OmissionBuilder::new(Part::Other, "Teams").after(&error))),
    }
    let teams = team::distinct(flows.iter().filter_map(|flow| flow.team.as_ref()));
    flows.retain(|flow| args.team.as_ref().is_none_or(|given| team::is_same(flow.team.as_deref(), given)));
    let mut list = FlowList { flows, incomplete, ..FlowList::default() };
    if let Some(owner) = &args.owner {
        owners::narrow(context, access, &mut list, owner).await?;
    }
    Ok((list, teams))
}

pub async fn list(sources: &[Context], caller: &Caller, args: ListFlowsArgs) -> Result<FlowList> {
    let limit = size::limit(args.limit, MAX_ITEMS, 1000)?;
    let first: usize = cursor::decode("flows", args.cursor.as_deref())?.unwrap_or(0);
    let access = &Access::new(caller);
    let read = async |it: &Context| Ok((it.source.kind(), own_flows(it, access, &args).await?));
    let lists: Vec<_> = sources.iter().map(read).collect();
    let (lists, incomplete) = answered(sources.iter().map(|it| it.source.kind()).zip(join_all(lists).await))?;
    let (mut all, mut teams) = (FlowList { incomplete, ..FlowList::default() }, Vec::new());
    let (mut recorded, mut classic) = (Vec::new(), Vec::new());
    for (source, (list, own_teams)) in lists {
        (if source.only_records() { &mut recorded } else { &mut classic }).extend(list.flows);
        all.connections.extend(list.connections.into_iter().filter(|_| first == 0));
        all.incomplete.extend(list.incomplete);
        teams.extend(own_teams);
    }
    team::check_is_among(args.team.as_deref().filter(|_| all.incomplete.is_empty()), &team::distinct(&teams))?;
    let twins = Twins::among(classic.iter().map(|flow| (flow, ())));
    recorded.retain(|flow| twins.of(flow).is_none());
    let shown = |flow| Flow { modified: None, workflow_id: None, organisation: None, ..flow };
    all.flows = classic.into_iter().chain(recorded).map(shown).collect();
    let count = all.flows.len();
    all.flows.sort_by_cached_key(|flow| (flow.name.to_lowercase(), flow.id.clone(), flow.environment.clone()));
    let mut flows: Vec<_> = std::mem::take(&mut all.flows).into_iter().skip(first).take(limit).collect();
    for context in sources.iter().filter(|_| limit <= NAMED_PAGE) {
        let ids = flows.iter().filter(|flow| flow.owner_name.is_none()).filter_map(|flow| flow.owner.as_ref());
        let (people, _) = owners::people(context, access, ids, owners::BRIEFLY).await;
        owners::add_names(&mut flows, &people);
    }
    if args.limit.is_none() {
        flows.truncate(size::fitting(&flows, size::room_beside(&all)).max(1));
    }
    let next = first.saturating_add(flows.len());
    Ok(FlowList { flows, next_cursor: (next < count).then(|| cursor::encode("flows", next)), ..all })
}

pub async fn switch(context: &Context, caller: &Caller, args: SetFlowStateArgs) -> Result<FlowChanged> {
    let (access, directory) = (&Access::new(caller), context.directory.clone());
    let read = |access: Access| async move {
        directory.flow(&access, args.environment.as_deref(), &args.flow, Naming::Whole).await
    };
    let flow = access.in_time(&context.jobs, read).await?;
    Ok(FlowChanged { flow: recovery::switch(context, access, flow, args.on).await? })
}
