//! Listing environments and flows, and switching a flow on or off.

use flowdesk_shared::decisions::ActivityKind;
use flowdesk_shared::flows::{
    Environment, EnvironmentList, Flow, FlowChanged, FlowList, ListEnvironmentsArgs, ListFlowsArgs, SetFlowStateArgs,
};
use flowdesk_shared::problem::Code;
use flowdesk_shared::source::Source;
use flowdesk_shared::status::FlowState;
use futures_util::future::join_all;
use std::time::Duration;
use tokio::time::timeout_at;

use crate::automation::Context;
use crate::automation::history::Naming;
use crate::automation::records::activity::NewActivity;
use crate::automation::sources::{Access, FlowRef, Partial};
use crate::platform::identity::Caller;
use crate::support::cursor;
use crate::support::error::{Kind, Result};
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
    let environment = flow.environment.clone();
    let target = FlowRef::new(&environment, &flow.id, &flow.name);
    let written = access.write(context.source.switch(access, &target, args.on)).await;
    context.directory.forget_flows(access, &environment).await;
    context.history.note_write(&target).await;
    written?;
    // A suspended flow may stay so, whatever the service answered.
    let after = match timeout_at(access.deadline(), context.source.flow(access, &environment, &flow.id)).await {
        Ok(Ok(after)) => Some(Flow { environment, ..after }),
        _ if flow.state == FlowState::Suspended => None,
        _ => Some(Flow { state: if args.on { FlowState::Started } else { FlowState::Stopped }, ..flow }),
    };
    let what = match &after {
        None => ActivityKind::MaybeSwitched,
        Some(flow) if (flow.state == FlowState::Started) != args.on => ActivityKind::NotSwitched,
        Some(_) if args.on => ActivityKind::SwitchedOn,
        Some(_) => ActivityKind::SwitchedOff,
    };
    // The flow is switched all the same if this fails.
    let activity = NewActivity::new(context.source.key_of(&target), what, &caller.name);
    drop(timeout_at(access.deadline() + Duration::from_millis(500), context.store.add_activity(activity)).await);
    let why = "The service took the request, but has not said whether the flow is still suspended. \
               list_flows shows its state.";
    Ok(FlowChanged { flow: after.ok_or_else(|| Kind::Unclear.because(why).coded(Code::OutcomeUnclear))? })
}
