//! From the names that callers give to flows.

use std::sync::Arc;
use std::time::Duration;

use flowdesk_shared::runs::{Environment, Flow, means_all_environments};
use flowdesk_shared::status::FlowState;
use futures_util::future::join_all;

use super::listed::ListedRuns;
use super::naming::{Naming, choose, named};
use super::{LIST_LIFETIME, WATCHED_LIFETIME};
use crate::automation::sources::{Access, FlowRef, Partial, RunSource};
use crate::model::link::looks_like_id;
use crate::platform::cache::{Cache, HOUR, cache};
use crate::support::error::{Kind, Result, refuse};
use crate::support::text::quoted;
use crate::support::time::{ms_before, now_ms};

/// How long the environments are taken as they were, for their names and while the service has a fault.
const NAME_LIFETIME: Duration = Duration::from_secs(300);

/// An environment's flows, and when they were asked for.
#[derive(Clone)]
pub(super) struct FlowListing {
    pub at: i64,
    pub flows: Arc<Partial<Flow>>,
}

impl FlowListing {
    pub async fn read(source: &dyn RunSource, access: &Access, environment: &str) -> Result<Self> {
        let (at, mut flows) = (now_ms(), source.flows(access, environment).await?);
        flows.items.iter_mut().for_each(|flow| flow.environment = environment.into());
        Ok(Self { at, flows: Arc::new(flows) })
    }
}

pub struct Directory {
    pub(super) source: Arc<dyn RunSource>,
    listed: Arc<ListedRuns>,
    /// From `--environment`.
    pub(super) only_environment: Option<String>,
    pub(super) environments: Cache<Arc<str>, Arc<Vec<Environment>>>,
    /// By account, since the reader adds to them.
    pub(super) recent_environments: Cache<Arc<str>, Arc<Vec<Environment>>>,
    /// By user and environment.
    flows: Cache<(Arc<str>, String), FlowListing>,
    /// Those whose last listing is known to be out of date.
    changed: Cache<(Arc<str>, String), ()>,
    /// By user and flow id, in lower case.
    flows_off: Cache<(Arc<str>, String), ()>,
}

impl Directory {
    pub fn new(source: Arc<dyn RunSource>, listed: &Arc<ListedRuns>, only_environment: Option<String>) -> Self {
        Self {
            source,
            listed: listed.clone(),
            only_environment,
            environments: cache(10_000, LIST_LIFETIME),
            recent_environments: cache(10_000, NAME_LIFETIME),
            flows: cache(10_000, LIST_LIFETIME),
            changed: cache(10_000, NAME_LIFETIME),
            flows_off: cache(50_000, HOUR),
        }
    }

    /// Whether the flow was off or suspended when it was last read.
    pub fn is_off(&self, access: &Access, flow_id: &str) -> bool {
        self.flows_off.contains_key(&(access.user(), flow_id.to_lowercase()))
    }

    async fn note_state(&self, access: &Access, flow: &Flow) {
        let key = (access.user(), flow.id.to_lowercase());
        match flow.state {
            FlowState::Started => self.flows_off.invalidate(&key).await,
            _ => self.flows_off.insert(key, ()).await,
        }
    }

    /// The flows for an `environment` argument.
    pub async fn flows_in(&self, access: &Access, given: Option<&str>) -> Result<Partial<Flow>> {
        self.flows_since(access, &self.environments(access, given).await?, 0).await
    }

    /// By listings that were asked for at `time` or later. A refusal is the error only if nothing else went wrong.
    async fn flows_since(&self, access: &Access, environments: &[String], time: i64) -> Result<Partial<Flow>> {
        let list = async |environment: &String| {
            if self.listed_at(access, environment).await.is_some_and(|at| at < time) {
                self.flows.invalidate(&(access.user(), environment.clone())).await;
            }
            let list = self.listing(access, environment).await?.flows;
            Result::<_>::Ok(Partial { items: list.items.clone(), error: list.error.clone() })
        };
        let mut lists = join_all(Vec::from_iter(environments.iter().map(list))).await;
        lists.sort_by_key(|list| list.as_ref().is_err_and(|error| error.kind == Kind::Refused));
        Partial::joined(lists)
    }

    pub(super) async fn listing(&self, access: &Access, environment: &str) -> Result<FlowListing> {
        let key = (access.user(), environment.to_owned());
        let read = async {
            let listing = FlowListing::read(&*self.source, access, environment).await?;
            for flow in &listing.flows.items {
                self.note_state(access, flow).await;
            }
            self.changed.invalidate(&key).await;
            Ok(listing)
        };
        let listing = self.flows.try_get_with(key.clone(), read).await?;
        if listing.flows.error.is_some() {
            self.flows.invalidate(&key).await;
        }
        Ok(listing)
    }

    /// The time of the listing that [`Directory::listing`] would give without asking the service.
    pub(super) async fn listed_at(&self, access: &Access, environment: &str) -> Option<i64> {
        self.flows.get(&(access.user(), environment.to_owned())).await.map(|listing| listing.at)
    }

    pub(super) fn has_changed(&self, access: &Access, environment: &str) -> bool {
        self.changed.contains_key(&(access.user(), environment.to_owned()))
    }

    pub async fn forget_flows(&self, access: &Access, environment: &str) {
        let key = (access.user(), environment.to_owned());
        self.flows.invalidate(&key).await;
        self.changed.insert(key, ()).await;
    }

    /// The flow for the arguments `environment` and `flow`.
    pub async fn flow(&self, access: &Access, environment: Option<&str>, given: &str, naming: Naming) -> Result<Flow> {
        let (environments, id) = (self.environments(access, environment).await?, given.trim());
        // A name may have passed to another flow since the last listing, and a change must not reach the old one.
        let is_change_by_name = naming == Naming::Whole && !looks_like_id(id);
        let mut flows =
            self.flows_since(access, &environments, if is_change_by_name { now_ms() + 1 } else { 0 }).await?;
        if !is_change_by_name && named(&flows.items, given).is_empty() {
            flows = self.flows_since(access, &environments, ms_before(WATCHED_LIFETIME)).await?;
        }
        let is_listed = !named(&flows.items, given).is_empty();
        // The service shows some flows only when it is asked for their id.
        let likely_home = match &environments[..] {
            _ if is_listed || !looks_like_id(id) => None,
            [only] => Some(only.clone()),
            _ => self.default_environment(access).await?,
        };
        let error = flows.error.filter(|error| environments.len() == 1 || error.kind != Kind::Refused);
        match (error, likely_home) {
            (Some(error), _) if environments.len() > 1 && (is_change_by_name || !is_listed) => {
                Err(error.and("The flow may be in an environment that cannot be read now. Give environment."))
            }
            (_, Some(environment)) => {
                let flow = self.source.flow(access, &environment, id).await?;
                self.note_state(access, &flow).await;
                Ok(Flow { environment, ..flow })
            }
            (Some(error), None) if !is_listed => Err(error),
            _ => choose(&flows.items, given, naming).cloned(),
        }
    }

    /// The flow of a run, from a tool's arguments.
    pub async fn locate(
        &self,
        access: &Access,
        run_id: &str,
        flow: Option<&str>,
        environment: Option<&str>,
        naming: Naming,
    ) -> Result<Arc<FlowRef>> {
        let environment = environment.filter(|given| !means_all_environments(Some(given)));
        let home = self.listed.home_of(access, run_id).await?;
        let (environment, flow) = match (flow, &home) {
            (None, Some((environment, flow))) => (Some(&**environment), &**flow),
            (Some(flow), _) => (environment.or(home.as_ref().map(|(environment, _)| &**environment)), flow),
            (None, None) => refuse!(
                RunNotFound(run_id),
                "The run {} is unknown here. Give its flow (name or id) too, or find it with list_flow_runs.",
                quoted(run_id)
            ),
        };
        let flow = self.flow(access, environment, flow, naming).await?;
        Ok(FlowRef::new(&flow.environment, &flow.id, &flow.name))
    }
}
