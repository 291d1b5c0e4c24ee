//! Where runs come from: Power Automate, Dataverse, Logic Apps, or the demo.

mod access;
mod dataverse;
mod demo;
mod details;
mod engine;
mod feed;
mod logic_apps;
#[cfg(test)]
pub mod memory;
mod pace;
mod paging;
mod power_automate;
mod shapes;
mod start;

use std::sync::Arc;

use async_trait::async_trait;
use flowdesk_shared::runs::{Environment, Flow, Status};
use flowdesk_shared::source::Source;
use jiff::Timestamp;

use crate::model::flow_key::FlowKey;
use crate::support::error::{Error, Kind, Result};

pub use crate::model::source_run::{Action, Content, Failure, Link, Output, Retention, SourceRun};
pub use access::{Access, IN_FLIGHT, PATIENCE, too_slow};
pub use dataverse::{Dataverse, only_recorded};
pub use demo::Demo;
pub use details::{
    ConnectionReference, FlowDetails, FlowHandle, FlowVersion, ListedConnection, Person, STATELESS, Suspension,
};
pub use engine::{HELD_BACK, status_named, without_half_pairs};
pub use feed::{FEED_PAGE, Feed, FeedQuery, Gap, LATE_MS};
pub use logic_apps::LogicApps;
pub use pace::Pace;
pub use paging::{Page, Paging, endless};
pub use power_automate::{ConnectionsApi, Graph, PowerAutomate, Reach};
pub use shapes::Shapes;
pub use start::{Start, TriggerRequest};

/// Of one step, where all of them are wanted.
const MAX_ITERATIONS: usize = 500;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FlowRef {
    pub environment: String,
    pub id: String,
    pub name: String,
}

impl FlowRef {
    pub fn new(environment: &str, id: &str, name: &str) -> Arc<Self> {
        Arc::new(Self { environment: environment.into(), id: id.into(), name: name.into() })
    }
}

/// A hint to the source, which may return more.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct RunFilter {
    pub status: Option<Status>,
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
}

/// As much of a list as could be read.
pub struct Partial<T> {
    pub items: Vec<T>,
    pub error: Option<Error>,
}

impl<T> Partial<T> {
    /// All that the lists have, and the first error. Fails only if every list did.
    pub fn joined(lists: Vec<Result<Self>>) -> Result<Self> {
        let has_any = lists.iter().any(Result::is_ok);
        let mut all = Self::from(Vec::new());
        for list in lists {
            let list = list.unwrap_or_else(|error| Self { items: Vec::new(), error: Some(error) });
            all.items.extend(list.items);
            all.error = all.error.or(list.error);
        }
        if has_any { Ok(all) } else { all.whole().map(Self::from) }
    }

    fn map<U>(self, read: impl Fn(T) -> U) -> Partial<U> {
        Partial { items: self.items.into_iter().map(read).collect(), error: self.error }
    }

    pub fn whole(self) -> Result<Vec<T>> {
        self.error.map_or(Ok(self.items), Err)
    }
}

impl<T> From<Vec<T>> for Partial<T> {
    fn from(items: Vec<T>) -> Self {
        Self { items, error: None }
    }
}

#[async_trait]
pub trait RunSource: Send + Sync {
    /// Part of the ledger's key.
    fn name(&self) -> &'static str;

    /// Says how it differs from others, such as whether a resubmission may run the flow's original version.
    fn kind(&self) -> Source {
        Source::named(self.name())
    }

    fn retention(&self) -> Retention {
        Retention::of(self.name())
    }

    /// With one, runs are not read flow by flow.
    fn feed(&self) -> Option<&dyn Feed> {
        None
    }

    /// The one spelling of an environment's id, under which its plans are kept.
    fn environment_id(&self, given: &str) -> String {
        given.into()
    }

    /// Whether its requests leave this process, and so have to be spared.
    fn is_remote(&self) -> bool {
        false
    }

    /// How far the service's clock is behind ours.
    fn clock_lag_ms(&self) -> i64 {
        0
    }

    /// How long after its start a run is sure to be listed.
    fn listed_for_ms(&self) -> i64 {
        self.retention().kept_ms
    }

    /// Stands for the account with which this caller's requests are made. Rights to stored runs are kept under it.
    async fn account(&self, _access: &Access) -> Result<String> {
        Ok("everybody".into())
    }

    fn portal_url(&self, flow: &FlowRef, run_id: &str) -> Option<String>;

    fn flow_url(&self, flow: &FlowRef) -> Option<String>;

    /// The environment and flow ids of a run, if the source can tell from the run's id alone.
    fn home_of(&self, _run_id: &str) -> Option<(String, String)> {
        None
    }

    /// Fails if a write would be turned down before it left: for want of a token, or in a pause that the service asked for.
    async fn ready_to_write(&self, access: &Access) -> Result<()>;

    async fn environments(&self, access: &Access) -> Result<Vec<Environment>>;

    async fn flows(&self, access: &Access, environment: &str) -> Result<Partial<Flow>>;

    async fn flow(&self, access: &Access, environment: &str, id: &str) -> Result<Flow>;

    async fn flow_details(&self, access: &Access, environment: &str, id: &str) -> Result<FlowDetails>;

    /// The environment's flows, as far as calls between them are concerned.
    async fn flow_handles(&self, access: &Access, environment: &str) -> Result<Partial<FlowHandle>> {
        let mut handles = Vec::new();
        for flow in self.flows(access, environment).await?.items {
            let entity_id = self.flow_details(access, environment, &flow.id).await?.workflow_entity_id;
            handles.push(FlowHandle { id: flow.id, name: flow.name, entity_id, may_call_flows: true });
        }
        Ok(handles.into())
    }

    /// Newest first. `page` is an earlier page's `next`.
    async fn runs(
        &self,
        access: &Access,
        flow: &FlowRef,
        filter: &RunFilter,
        page: Option<&str>,
    ) -> Result<Page<SourceRun>>;

    async fn run(&self, access: &Access, flow: &FlowRef, id: &str) -> Result<SourceRun>;

    /// With its error's own message in place of [`HELD_BACK`], for a caller who hides the run's secrets in it.
    async fn run_in_full(&self, access: &Access, flow: &FlowRef, id: &str) -> Result<SourceRun> {
        self.run(access, flow, id).await
    }

    /// The version of the flow that a run had, if the service tells.
    async fn version_of(&self, _access: &Access, _flow: &FlowRef, _run_id: &str) -> Result<Option<FlowVersion>> {
        Ok(None)
    }

    async fn actions(&self, access: &Access, flow: &FlowRef, run_id: &str) -> Result<Partial<Action>>;

    /// The iterations of an action in a loop, in order. Any other action has none.
    async fn iterations(
        &self,
        access: &Access,
        flow: &FlowRef,
        run_id: &str,
        action: &str,
        page: Option<&str>,
    ) -> Result<Page<Action>>;

    /// The first `max_bytes` behind a link. One that has expired is [`NotFound`](crate::support::error::Kind::NotFound).
    async fn content(&self, access: &Access, link: &Link, max_bytes: usize) -> Result<Output>;

    /// The trigger's latest checks, newest first. `likely_name` saves a request.
    async fn trigger_checks(&self, access: &Access, flow: &FlowRef, likely_name: Option<&str>) -> Result<Vec<Action>>;

    /// `None` if this source does not read the status of connections.
    async fn connections(&self, _access: &Access, _environment: &str) -> Result<Option<Vec<ListedConnection>>> {
        Ok(None)
    }

    /// `None` if this source knows no names.
    async fn person(&self, _access: &Access, _id: &str) -> Result<Option<Person>> {
        Ok(None)
    }

    /// The ids of the people who may change a flow. `None` if a group or an app may too, or the source cannot tell.
    async fn owners(&self, _access: &Access, _flow: &FlowRef) -> Result<Option<Vec<String>>> {
        Ok(None)
    }

    /// The address of an HTTP trigger. It is a lasting credential, so it is asked for each time.
    async fn callback(&self, access: &Access, flow: &FlowRef, trigger: &str) -> Result<Link>;

    /// Sends one request and never repeats it. Gives the new run's id if the service names it.
    async fn start(&self, access: &Access, flow: &FlowRef, how: &Start) -> Result<Option<String>>;

    async fn cancel(&self, access: &Access, flow: &FlowRef, run_id: &str) -> Result<()>;

    async fn switch(&self, access: &Access, flow: &FlowRef, on: bool) -> Result<()>;
}

impl dyn RunSource {
    pub fn key_of(&self, flow: &FlowRef) -> FlowKey {
        FlowKey::new(self.name(), &flow.environment, &flow.id)
    }

    /// Each time that a step ran, and whether those are all. Only a step in a loop costs requests.
    pub async fn executions(
        &self,
        access: &Access,
        flow: &FlowRef,
        run_id: &str,
        step: &Action,
        is_in_loop: bool,
    ) -> Result<(Vec<Action>, bool)> {
        let is_enough = |read: &[Action]| !is_in_loop || read.len() >= MAX_ITERATIONS;
        let (mut all, is_whole) = match self.iterations_until(access, flow, run_id, &step.name, is_enough).await {
            Ok((iterations, is_whole)) if !iterations.is_empty() => (iterations, is_whole),
            Err(error) if error.kind != Kind::NotFound => return Err(error),
            _ => (vec![step.clone()], step.iterations.is_none_or(|count| count < 2)),
        };
        all.retain(|each| !each.was_skipped());
        Ok((all.into_iter().map(|each| Action { name: step.name.clone(), ..each }).collect(), is_whole))
    }

    /// Reads an action's iterations until `is_enough`. Also says whether they are all.
    pub async fn iterations_until(
        &self,
        access: &Access,
        flow: &FlowRef,
        run_id: &str,
        action: &str,
        is_enough: impl Fn(&[Action]) -> bool,
    ) -> Result<(Vec<Action>, bool)> {
        let (mut paging, mut iterations) = (Paging::default(), Vec::new());
        while !paging.has_ended() && !is_enough(&iterations) {
            let page = self.iterations(access, flow, run_id, action, paging.link()?.as_deref()).await?;
            iterations.extend(paging.take(page, |each| each.iteration.as_ref().unwrap_or(&each.name)));
        }
        Ok((iterations, paging.has_ended()))
    }
}
