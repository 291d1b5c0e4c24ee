//! Listing environments and flows, and switching a flow on or off.

use flowdesk_shared::flows::{
    Environment, EnvironmentList, Flow, FlowChanged, FlowList, ListEnvironmentsArgs, ListFlowsArgs, SetFlowStateArgs,
};
use flowdesk_shared::source::Source;
use futures_util::future::join_all;

use crate::automation::Context;
use crate::automation::history::Naming;
use crate::automation::recovery;
use crate::automation::sources::{Access, Partial};
use crate::platform::identity::Caller;
use crate::support::cursor;
use crate::support::error::Result;
use crate::support::omission::{OmissionBuilder, answered};
use crate::support::size::{self, MAX_ITEMS};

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

async fn own_flows(context: &Context, access: &Access, environment: Option<String>) -> Result<Partial<Flow>> {
    let directory = context.directory.clone();
    access
        .in_time(&context.jobs, |access| async move { directory.flows_in(&access, environment.as_deref()).await })
        .await
}

pub async fn list(sources: &[Context], caller: &Caller, args: ListFlowsArgs) -> Result<FlowList> {
    let limit = size::limit(args.limit, MAX_ITEMS, 1000)?;
    let first: usize = cursor::decode("flows", args.cursor.as_deref())?.unwrap_or(0);
    let access = &Access::new(caller);
    let lists: Vec<_> = sources.iter().map(|it| own_flows(it, access, args.environment.clone())).collect();
    let (lists, mut incomplete) = answered(sources.iter().map(|it| it.source.kind()).zip(join_all(lists).await))?;
    incomplete.extend(lists.iter().filter_map(|list| Some(OmissionBuilder::flows().after(list.error.as_ref()?))));
    let mut flows: Vec<_> = lists.into_iter().flat_map(|list| list.items).collect();
    let count = flows.len();
    flows.sort_by_cached_key(|flow| (flow.name.to_lowercase(), flow.id.clone(), flow.environment.clone()));
    let mut flows: Vec<_> = flows.into_iter().skip(first).take(limit).collect();
    if args.limit.is_none() {
        flows.truncate(size::fitting(&flows, size::room_beside(&incomplete)));
    }
    let next = first.saturating_add(flows.len());
    Ok(FlowList { flows, next_cursor: (next < count).then(|| cursor::encode("flows", next)), incomplete })
}

pub async fn switch(context: &Context, caller: &Caller, args: SetFlowStateArgs) -> Result<FlowChanged> {
    let (access, directory) = (&Access::new(caller), context.directory.clone());
    let read = |access: Access| async move {
        directory.flow(&access, args.environment.as_deref(), &args.flow, Naming::Whole).await
    };
    let flow = access.in_time(&context.jobs, read).await?;
    Ok(FlowChanged { flow: recovery::switch(context, access, flow, args.on).await? })
}
