//! The classic Power Automate API, which Microsoft does not support.

mod addresses;
mod connections;
mod detours;
mod errors;
mod flow_wire;
mod graph;

use self::flow_wire::EnvironmentProperties;
use std::collections::HashSet;

use async_trait::async_trait;
use flowdesk_shared::runs::{Environment, Flow};
use futures_util::future::join_all;
use url::Url;

use self::addresses::Addresses;
use self::detours::{AdminScope, EnvironmentHost};
use self::flow_wire::{FlowProperties, Permission};
use super::Start;
use super::engine::wire::Item;
use super::engine::{Api, Client, Detour, FlowsWithSecrets, below, with_query};
use super::{
    Access, Action, FlowDetails, FlowHandle, FlowRef, FlowVersion, Link, ListedConnection, Output, Page, Partial,
    Person, RunFilter, RunSource, SourceRun,
};
use crate::platform::cache::{Cache, HOUR, cache};
use crate::platform::identity::{Cloud, Credential};
use crate::support::error::Result;

pub use connections::ConnectionsApi;
pub(super) use flow_wire::read_connections;
pub use graph::Graph;

const WITH_SUSPENSION: &str = "$expand=properties.estimatedsuspensiondata";

/// What is asked beside the classic API's ordinary routes.
pub struct Reach {
    /// An environment administrator's routes.
    pub admin: bool,
    /// The credential for each environment's own host.
    pub environment_hosts: Option<Credential>,
    pub connections: Option<ConnectionsApi>,
    pub graph: Option<Graph>,
}

pub struct PowerAutomate {
    addresses: Addresses,
    api: Api,
    flows_with_secrets: FlowsWithSecrets,
    /// By environment, in lower case.
    organisations: Cache<String, String>,
    is_admin: bool,
    connections: Option<ConnectionsApi>,
    graph: Option<Graph>,
}

impl PowerAutomate {
    pub fn new(cloud: Cloud, api: Option<Url>, credential: Credential, reach: Reach) -> Self {
        let (addresses, mut detours) = (Addresses::new(cloud, api), Vec::<Box<dyn Detour>>::new());
        if reach.admin {
            detours.push(Box::new(AdminScope));
        }
        if let Some(credential) = reach.environment_hosts {
            detours.push(Box::new(EnvironmentHost::new(cloud, credential)));
        }
        let api = Api::new(Client::new(errors::SERVICE, credential), addresses.origins.clone(), detours);
        Self {
            addresses,
            api,
            flows_with_secrets: FlowsWithSecrets::new(),
            organisations: cache(10_000, 24 * HOUR),
            is_admin: reach.admin,
            connections: reach.connections,
            graph: reach.graph,
        }
    }

    /// No one list has them all. The administrator's comes last, since it says the least about each.
    async fn listed_flows(&self, access: &Access, environment: &str) -> Result<Partial<Item<FlowProperties>>> {
        let url = self.addresses.of(&[environment, "flows"])?;
        let mut lists = Vec::from(["personal", "team"].map(|whose| {
            with_query(url.clone(), &format!("$filter=search('{whose}')&include=includeSolutionCloudFlows"))
        }));
        if self.is_admin {
            lists.push(with_query(self.addresses.admins_flows(environment)?, "include=includeSolutionCloudFlows"));
        }
        let lists = join_all(lists.into_iter().map(|url| self.api.pages::<Item<FlowProperties>>(access, url))).await;
        let (mut all, mut ids) = (Partial::joined(lists)?, HashSet::new());
        all.items.retain(|flow| !flow.is_deleted() && ids.insert(flow.name.clone()));
        Ok(all)
    }
}

#[async_trait]
impl RunSource for PowerAutomate {
    fn name(&self) -> &'static str {
        "power-automate"
    }

    fn clock_lag_ms(&self) -> i64 {
        self.api.client.clock_lag_ms()
    }

    fn is_remote(&self) -> bool {
        true
    }

    async fn account(&self, access: &Access) -> Result<String> {
        self.api.client.account(access).await
    }

    fn portal_url(&self, flow: &FlowRef, run_id: &str) -> Option<String> {
        self.addresses.portal(flow, &["runs", run_id]).map(Into::into)
    }

    fn flow_url(&self, flow: &FlowRef) -> Option<String> {
        self.addresses.portal(flow, &["details"]).map(Into::into)
    }

    async fn ready_to_write(&self, access: &Access) -> Result<()> {
        self.api.client.ready_to_write(access).await
    }

    async fn environments(&self, access: &Access) -> Result<Vec<Environment>> {
        let listed: Vec<Item<EnvironmentProperties>> =
            self.api.pages(access, self.addresses.of(&[])?).await?.whole()?;
        for (id, host) in
            listed.iter().filter_map(|it| Some((it.name.to_lowercase(), it.organisation()?))).collect::<Vec<_>>()
        {
            self.organisations.insert(id, host).await;
        }
        Ok(listed.into_iter().map(Item::into_environment).collect())
    }

    async fn flows(&self, access: &Access, environment: &str) -> Result<Partial<Flow>> {
        let organisation = self.organisations.get(&environment.to_lowercase()).await;
        let flows = self.listed_flows(access, environment).await?;
        Ok(flows.map(|item| Flow { organisation: organisation.clone(), ..item.into_flow() }))
    }

    async fn flow(&self, access: &Access, environment: &str, id: &str) -> Result<Flow> {
        self.api.get(access, self.addresses.of(&[environment, "flows", id])?).await.map(Item::into_flow)
    }

    async fn flow_details(&self, access: &Access, environment: &str, id: &str) -> Result<FlowDetails> {
        let url = with_query(self.addresses.of(&[environment, "flows", id])?, WITH_SUSPENSION);
        self.api.get(access, url).await.map(Item::into_details)
    }

    async fn flow_handles(&self, access: &Access, environment: &str) -> Result<Partial<FlowHandle>> {
        Ok(self.listed_flows(access, environment).await?.map(Item::into_handle))
    }

    async fn runs(
        &self,
        access: &Access,
        flow: &FlowRef,
        filter: &RunFilter,
        page: Option<&str>,
    ) -> Result<Page<SourceRun>> {
        let mut page = self.api.runs(access, self.addresses.flow(flow)?, filter, page).await?;
        self.flows_with_secrets.hold_back(self, access, flow, &mut page.items).await;
        Ok(page)
    }

    async fn run(&self, access: &Access, flow: &FlowRef, id: &str) -> Result<SourceRun> {
        let mut run = self.run_in_full(access, flow, id).await?;
        self.flows_with_secrets.hold_back(self, access, flow, std::slice::from_mut(&mut run)).await;
        Ok(run)
    }

    async fn run_in_full(&self, access: &Access, flow: &FlowRef, id: &str) -> Result<SourceRun> {
        self.api.run(access, self.addresses.flow(flow)?, id).await
    }

    async fn actions(&self, access: &Access, flow: &FlowRef, run_id: &str) -> Result<Partial<Action>> {
        self.api.actions(access, self.addresses.flow(flow)?, run_id, false).await
    }

    async fn iterations(
        &self,
        access: &Access,
        flow: &FlowRef,
        run_id: &str,
        action: &str,
        page: Option<&str>,
    ) -> Result<Page<Action>> {
        self.api.iterations(access, self.addresses.flow(flow)?, run_id, action, page).await
    }

    async fn content(&self, access: &Access, link: &Link, max_bytes: usize) -> Result<Output> {
        self.api.content(access, link, max_bytes).await
    }

    async fn trigger_checks(&self, access: &Access, flow: &FlowRef, likely_name: Option<&str>) -> Result<Vec<Action>> {
        self.api.trigger_checks(access, self.addresses.flow(flow)?, likely_name).await
    }

    async fn version_of(&self, access: &Access, flow: &FlowRef, run_id: &str) -> Result<Option<FlowVersion>> {
        let run = self.api.expanded_run(access, self.addresses.flow(flow)?, run_id, "properties/flow").await?;
        Ok(flow_wire::read_version(&run["flow"]["properties"]))
    }

    async fn connections(&self, access: &Access, environment: &str) -> Result<Option<Vec<ListedConnection>>> {
        let Some(connections) = &self.connections else { return Ok(None) };
        connections.of(access, environment).await.map(Some)
    }

    async fn person(&self, access: &Access, id: &str) -> Result<Option<Person>> {
        let Some(graph) = &self.graph else { return Ok(None) };
        graph.person(access, id).await.map(Some)
    }

    async fn owners(&self, access: &Access, flow: &FlowRef) -> Result<Option<Vec<String>>> {
        let url = below(self.addresses.flow(flow)?, &["permissions"])?;
        let permissions = self.api.pages::<Item<Permission>>(access, url).await?.whole()?;
        Ok(permissions
            .into_iter()
            .map(|item| item.properties)
            .filter(Permission::may_change)
            .map(Permission::user)
            .collect())
    }

    async fn callback(&self, access: &Access, flow: &FlowRef, trigger: &str) -> Result<Link> {
        self.api.callback(access, self.addresses.flow(flow)?, trigger).await
    }

    async fn start(&self, access: &Access, flow: &FlowRef, how: &Start) -> Result<Option<String>> {
        self.api.start(access, self.addresses.flow(flow)?, how).await
    }

    async fn cancel(&self, access: &Access, flow: &FlowRef, run_id: &str) -> Result<()> {
        self.api.cancel(access, self.addresses.flow(flow)?, run_id).await
    }

    async fn switch(&self, access: &Access, flow: &FlowRef, on: bool) -> Result<()> {
        let url = below(self.addresses.flow(flow)?, &[if on { "start" } else { "stop" }])?;
        self.api.post(access, url).await.map(drop)
    }
}
