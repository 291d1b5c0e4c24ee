//! Listing environments and flows, and switching a flow on or off.

use std::sync::Arc;

use flowdesk_shared::decisions::Deed;
use flowdesk_shared::flows::{
    Environment, EnvironmentList, Flow, FlowChanged, FlowList, ListEnvironmentsArgs, ListFlowsArgs, SetFlowStateArgs,
};
use flowdesk_shared::problem::Code;
use flowdesk_shared::source::Source;
use flowdesk_shared::status::FlowState;
use futures_util::future::join_all;
use tokio::time::timeout_at;

use crate::cursor;
use crate::error::{Kind, Result};
use crate::history::{Directory, History, Naming};
use crate::identity::Caller;
use crate::jobs::Jobs;
use crate::omission::{Missing, answered};
use crate::size::{self, MAX_ITEMS};
use crate::sources::{Access, FlowRef, Partial, RunSource};
use crate::store::Store;
use crate::store::activity::NewActivity;

pub struct Flows {
    source: Arc<dyn RunSource>,
    store: Store,
    directory: Arc<Directory>,
    history: Arc<History>,
    jobs: Jobs,
}

impl Flows {
    pub fn new(
        source: &Arc<dyn RunSource>,
        store: &Store,
        directory: &Arc<Directory>,
        history: &Arc<History>,
        jobs: &Jobs,
    ) -> Self {
        Self {
            source: source.clone(),
            store: store.clone(),
            directory: directory.clone(),
            history: history.clone(),
            jobs: jobs.clone(),
        }
    }

    pub async fn environments(
        sources: &[&Self],
        caller: &Caller,
        args: ListEnvironmentsArgs,
    ) -> Result<EnvironmentList> {
        let first: usize = cursor::decode("environments", args.cursor.as_deref())?.unwrap_or(0);
        let access = &Access::new(caller);
        let lists: Vec<_> = sources.iter().map(|it| it.own_environments(access)).collect();
        let (lists, incomplete) = answered(sources.iter().map(|it| it.source.kind()).zip(join_all(lists).await))?;
        let mut all = lists.concat();
        // A subscription is the default only where there is nothing else.
        all.sort_by_key(|environment| (!environment.is_default, environment.source == Source::LogicApps));
        all.iter_mut().skip(1).for_each(|environment| environment.is_default = false);
        let next = first.saturating_add(MAX_ITEMS);
        let next_cursor = (next < all.len()).then(|| cursor::encode("environments", next));
        Ok(EnvironmentList {
            environments: all.into_iter().skip(first).take(MAX_ITEMS).collect(),
            next_cursor,
            incomplete,
        })
    }

    async fn own_environments(&self, access: &Access) -> Result<Vec<Environment>> {
        let directory = self.directory.clone();
        let read = |access: Access| async move {
            Ok((
                directory.all_environments(&access).await?.to_vec(),
                directory.main_environment(&access).await.ok().flatten(),
            ))
        };
        let (mut all, default) = access.in_time(&self.jobs, read).await?;
        for environment in &mut all {
            environment.is_default = default.as_ref().is_some_and(|id| id.eq_ignore_ascii_case(&environment.id));
        }
        Ok(all)
    }

    /// Its id, if this source lists one by that id or name.
    pub async fn environment_named(&self, access: &Access, given: &str) -> Result<Option<String>> {
        let (directory, given) = (self.directory.clone(), given.to_owned());
        access.in_time(&self.jobs, |access| async move { directory.listed_environment(&access, &given).await }).await
    }

    async fn own_flows(&self, access: &Access, environment: Option<String>) -> Result<Partial<Flow>> {
        let directory = self.directory.clone();
        access
            .in_time(&self.jobs, |access| async move { directory.flows_in(&access, environment.as_deref()).await })
            .await
    }

    pub async fn list(sources: &[&Self], caller: &Caller, args: ListFlowsArgs) -> Result<FlowList> {
        let limit = size::limit(args.limit, MAX_ITEMS, 1000)?;
        let first: usize = cursor::decode("flows", args.cursor.as_deref())?.unwrap_or(0);
        let access = &Access::new(caller);
        let lists: Vec<_> = sources.iter().map(|it| it.own_flows(access, args.environment.clone())).collect();
        let (lists, mut incomplete) = answered(sources.iter().map(|it| it.source.kind()).zip(join_all(lists).await))?;
        incomplete.extend(lists.iter().filter_map(|list| Some(Missing::flows().after(list.error.as_ref()?))));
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

    pub async fn switch(&self, caller: &Caller, args: SetFlowStateArgs) -> Result<FlowChanged> {
        let (access, directory) = (&Access::new(caller), self.directory.clone());
        let read = |access: Access| async move {
            directory.flow(&access, args.environment.as_deref(), &args.flow, Naming::Whole).await
        };
        let mut flow = access.in_time(&self.jobs, read).await?;
        let environment = flow.environment.clone();
        let target = FlowRef::new(&environment, &flow.id, &flow.name);
        let written = access.write(self.source.switch(access, &target, args.on)).await;
        self.directory.forget_flows(access, &environment).await;
        self.history.note_write(&target).await;
        written?;
        // The flow is switched all the same if this fails.
        let deed = if args.on { Deed::SwitchedOn } else { Deed::SwitchedOff };
        let activity = NewActivity::new(self.source.key_of(&target), deed, &caller.name);
        drop(timeout_at(access.deadline(), self.store.add_activity(activity)).await);
        // A suspended flow may stay so, whatever the service answered.
        match timeout_at(access.deadline(), self.source.flow(access, &environment, &flow.id)).await {
            Ok(Ok(after)) => flow = Flow { environment, ..after },
            _ if flow.state == FlowState::Suspended => {
                let why = "The service took the request, but has not said whether the flow is still suspended. \
                           list_flows shows its state.";
                return Err(Kind::Unclear.because(why).coded(Code::OutcomeUnclear));
            }
            _ => flow.state = if args.on { FlowState::Started } else { FlowState::Stopped },
        }
        Ok(FlowChanged { flow })
    }
}
