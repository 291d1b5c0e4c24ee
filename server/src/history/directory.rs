//! From the names that callers give to environments and flows.

use std::sync::Arc;
use std::time::Duration;

use flowdesk_shared::runs::{Environment, Flow, means_all_environments};
use flowdesk_shared::status::FlowState;
use futures_util::future::join_all;

use super::listed::ListedRuns;
use super::naming::{Naming, choose, named};
use super::{LIST_LIFETIME, WATCHED_LIFETIME};
use crate::cache::{Cache, HOUR, cache};
use crate::error::{Kind, Result, refuse};
use crate::link::looks_like_id;
use crate::sources::{Access, FlowRef, Partial, RunSource};
use crate::text::{quoted, same_ignoring_case};
use crate::time::{ms_before, now_ms};

/// How long the default environment and the environments' names are taken as they were.
const NAME_LIFETIME: Duration = Duration::from_secs(300);

/// An environment's flows, and when they were asked for.
#[derive(Clone)]
pub(super) struct FlowListing {
    pub at: i64,
    pub flows: Arc<Partial<Flow>>,
}

impl FlowListing {
    pub async fn read(source: &dyn RunSource, access: &Access, environment: &str) -> Result<Self> {
        Ok(Self { at: now_ms(), flows: Arc::new(source.flows(access, environment).await?) })
    }
}

pub struct Directory {
    source: Arc<dyn RunSource>,
    listed: Arc<ListedRuns>,
    default_environment: Option<String>,
    environments: Cache<Arc<str>, Arc<Vec<Environment>>>,
    /// By account, since the reader adds to them.
    recent_environments: Cache<Arc<str>, Arc<Vec<Environment>>>,
    /// By user and environment.
    flows: Cache<(Arc<str>, String), FlowListing>,
    /// Those whose last listing is known to be out of date.
    changed: Cache<(Arc<str>, String), ()>,
    /// By user and flow id, in lower case.
    flows_off: Cache<(Arc<str>, String), ()>,
}

impl Directory {
    pub fn new(source: Arc<dyn RunSource>, listed: &Arc<ListedRuns>, default_environment: Option<String>) -> Self {
        Self {
            source,
            listed: listed.clone(),
            default_environment,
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

    pub async fn all_environments(&self, access: &Access) -> Result<Arc<Vec<Environment>>> {
        let read = async { self.source.environments(access).await.map(Arc::new) };
        Ok(self.environments.try_get_with(access.user(), read).await?)
    }

    pub(super) async fn recent_environments(&self, access: &Access) -> Result<Arc<Vec<Environment>>> {
        let account = self.source.account(access).await?.into();
        Ok(self.recent_environments.try_get_with(account, self.all_environments(access)).await?)
    }

    /// While the service has a fault, the recent ones still lead to stored runs.
    pub(super) async fn known_environments(&self, access: &Access) -> Result<Arc<Vec<Environment>>> {
        match self.all_environments(access).await {
            Err(error) if !matches!(error.kind, Kind::Refused | Kind::Credential) => {
                self.recent_environments.get(self.source.account(access).await?.as_str()).await.ok_or(error)
            }
            read => read,
        }
    }

    pub(super) async fn note_environments(&self, account: &Arc<str>, environments: &[Environment]) {
        self.recent_environments.insert(account.clone(), Arc::new(environments.to_vec())).await;
    }

    /// The environments that a call is about if it names none and none is the default, as with several subscriptions.
    pub async fn without_default(&self, access: &Access, given: Option<&str>) -> Result<Option<Vec<String>>> {
        if given.is_some() || self.default_environment.is_some() {
            return Ok(None);
        }
        let all = self.recent_environments(access).await?;
        let has_none = all.len() > 1 && !all.iter().any(|environment| environment.is_default);
        Ok(has_none.then(|| all.iter().map(|environment| environment.id.clone()).collect()))
    }

    /// As [`Directory::environment`], but with no default it is the one environment that has a flow of this name.
    pub async fn environment_of(&self, access: &Access, given: Option<&str>, flow: Option<&str>) -> Result<String> {
        let Some((all, flow)) = self.without_default(access, given).await?.zip(flow) else {
            return self.environment(access, given).await;
        };
        let lists = join_all(all.iter().map(|environment| self.flows(access, environment))).await;
        let (mut homes, mut flows) = (Vec::new(), Vec::new());
        for (environment, list) in all.iter().zip(lists) {
            // The name might be another flow's too in a list that cannot be read.
            let list = list.map_err(|error| error.and("Give environment, or the flow's id."))?;
            homes.extend(list.items.iter().map(|flow| (flow.id.clone(), environment)));
            flows.extend(list.items.iter().cloned());
        }
        let chosen = choose(&flows, flow, Naming::Part)?;
        Ok(homes.into_iter().find(|(id, _)| *id == chosen.id).map(|(_, home)| home.clone()).unwrap_or_default())
    }

    /// The flows for an `environment` argument: with no default, those of all environments.
    pub async fn flows_in(&self, access: &Access, given: Option<&str>) -> Result<Partial<Flow>> {
        let environments = match self.without_default(access, given).await? {
            Some(all) => all,
            None if means_all_environments(given) => {
                self.known_environments(access).await?.iter().map(|environment| environment.id.clone()).collect()
            }
            None => vec![self.environment(access, given).await?],
        };
        let lists = join_all(environments.iter().map(|environment| self.flows(access, environment))).await;
        let owned = |list: Arc<Partial<Flow>>| Partial { items: list.items.clone(), error: list.error.clone() };
        Partial::joined(lists.into_iter().map(|list| list.map(owned)).collect())
    }

    /// The id for an `environment` argument.
    pub async fn environment(&self, access: &Access, given: Option<&str>) -> Result<String> {
        let given = given.or(self.default_environment.as_deref()).map(str::trim);
        // The service's alias must not reach the ledger, where it would be a second key for one environment.
        let Some(given) = given.filter(|given| !given.eq_ignore_ascii_case("~default")) else {
            let all = self.recent_environments(access).await?;
            let only = all.first().filter(|_| all.len() == 1);
            return match all.iter().find(|environment| environment.is_default).or(only) {
                Some(default) => Ok(default.id.clone()),
                None => {
                    refuse!(
                        EnvironmentNotFound,
                        "This account has no default environment. Give environment; list_environments shows them."
                    )
                }
            };
        };
        if looks_like_id(given) {
            return Ok(self.source.environment_id(given));
        }
        match self.listed_environment(access, given).await? {
            Some(id) => Ok(id),
            None => refuse!(
                EnvironmentNotFound(given),
                "There is no environment {}, or this account has no access to it. list_environments shows those that it has.",
                quoted(given)
            ),
        }
    }

    /// The id of the one environment that the service lists under this id or name.
    pub async fn listed_environment(&self, access: &Access, given: &str) -> Result<Option<String>> {
        let all = self.known_environments(access).await?;
        let is_named =
            |each: &&Environment| same_ignoring_case(&each.id, given) || same_ignoring_case(&each.name, given);
        match all.iter().filter(is_named).collect::<Vec<_>>()[..] {
            [found] => Ok(Some(found.id.clone())),
            [] => Ok(None),
            _ => refuse!(
                AmbiguousName(given),
                "Several environments are called {}. Give an id from list_environments.",
                quoted(given)
            ),
        }
    }

    pub async fn flows(&self, access: &Access, environment: &str) -> Result<Arc<Partial<Flow>>> {
        Ok(self.listing(access, environment).await?.flows)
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

    /// The flow for a `flow` argument.
    pub async fn flow(&self, access: &Access, environment: &str, given: &str, naming: Naming) -> Result<Flow> {
        // The flow may have been made or renamed since the list was read.
        if let Some(FlowListing { at, flows }) = self.flows.get(&(access.user(), environment.to_owned())).await
            && at < ms_before(WATCHED_LIFETIME)
            && named(&flows.items, given).is_empty()
        {
            self.flows.invalidate(&(access.user(), environment.to_owned())).await;
        }
        let flows = self.flows(access, environment).await?;
        match (named(&flows.items, given).is_empty(), &flows.error) {
            (true, _) if looks_like_id(given.trim()) => {
                let flow = self.source.flow(access, environment, given.trim()).await?;
                self.note_state(access, &flow).await;
                Ok(flow)
            }
            (true, Some(error)) => Err(error.clone()),
            _ => choose(&flows.items, given, naming).cloned(),
        }
    }

    /// The one flow that is named, or all.
    pub async fn chosen_flows(
        &self,
        access: &Access,
        environment: &str,
        given: Option<&str>,
    ) -> Result<Arc<Partial<Flow>>> {
        match given {
            Some(given) => Ok(Arc::new(vec![self.flow(access, environment, given, Naming::Part).await?].into())),
            None => self.flows(access, environment).await,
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
        let (environment, flow) = match (flow, environment, self.listed.home_of(access, run_id).await?) {
            (None, _, Some(home)) => home,
            (Some(flow), None, Some((environment, _))) => (environment, flow.into()),
            (Some(flow), environment, _) => (self.environment_of(access, environment, Some(flow)).await?, flow.into()),
            (None, ..) => refuse!(
                RunNotFound(run_id),
                "The run {} is unknown here. Give its flow (name or id) too, or find it with list_flow_runs.",
                quoted(run_id)
            ),
        };
        let flow = self.flow(access, &environment, &flow, naming).await?;
        Ok(FlowRef::new(&environment, &flow.id, &flow.name))
    }
}
