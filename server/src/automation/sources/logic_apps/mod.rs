//! Azure Logic Apps, Consumption and Standard, through Azure Resource Manager.
//!
//! An environment is a subscription, and a flow's id is its workflow's resource id.

mod addresses;
mod errors;
mod wire;

use async_trait::async_trait;
use flowdesk_shared::problem::Code;
use flowdesk_shared::runs::{Environment, Flow};
use futures_util::future::join_all;
use url::Url;

use self::addresses::Addresses;
use self::wire::{Resource, Subscription};
use super::Start;
use super::engine::{Api, Client, FlowsWithSecrets, below, with_query};
use super::{
    Access, Action, FlowDetails, FlowHandle, FlowRef, FlowVersion, Link, Output, Page, Partial, RunFilter, RunSource,
    SourceRun,
};
use crate::platform::identity::{Cloud, Credential};
use crate::support::error::{Error, Kind, Result, refuse};
use crate::support::text::quoted;

pub struct LogicApps {
    addresses: Addresses,
    api: Api,
    flows_with_secrets: FlowsWithSecrets,
}

impl LogicApps {
    /// With no `subscriptions`, it serves all that the credential sees.
    pub fn new(cloud: Cloud, api: Option<Url>, credential: Credential, subscriptions: &[String]) -> Self {
        let addresses = Addresses::new(cloud, api, subscriptions);
        let api = Api::new(Client::new(errors::SERVICE, credential), addresses.origins.clone(), Vec::new());
        Self { addresses, api, flows_with_secrets: FlowsWithSecrets::new() }
    }

    async fn workflows(&self, access: &Access, subscription: &str) -> Result<Partial<Resource>> {
        let consumption = self.api.pages(access, self.addresses.consumption_workflows(subscription)?);
        let (consumption, standard) = tokio::join!(consumption, self.standard_workflows(access, subscription));
        Partial::joined(vec![consumption, standard])
    }

    async fn standard_workflows(&self, access: &Access, subscription: &str) -> Result<Partial<Resource>> {
        let sites: Partial<Resource> = self.api.pages(access, self.addresses.sites(subscription)?).await?;
        let apps: Vec<_> = sites.items.iter().filter(|site| site.is_standard_app()).collect();
        let lists: Vec<_> = apps.into_iter().map(|app| self.workflows_in(access, app)).collect();
        let mut lists = join_all(lists).await;
        lists.push(Ok(Partial { items: Vec::new(), error: sites.error }));
        Partial::joined(lists)
    }

    async fn workflows_in(&self, access: &Access, app: &Resource) -> Result<Partial<Resource>> {
        self.api.pages(access, self.addresses.standard_workflows(&app.id)?).await.map_err(|error| {
            let name = quoted(app.id.rsplit('/').next().unwrap_or_default());
            // Whatever its host answers, asking a stopped app again does not help.
            let (state, error) = match app.is_stopped_app() {
                true => ("is stopped, and ", Error { kind: Kind::Refused, ..error }.coded(Code::ServiceRefused)),
                false => ("", error),
            };
            Error { message: format!("The app {name} {state}does not list its workflows. {error}"), ..error }
        })
    }

    /// A stateless workflow refuses to be asked about its past. Any other refusal must not look like a quiet day.
    async fn or_stateless<T>(&self, access: &Access, flow: &FlowRef, error: Error, nothing: T) -> Result<T> {
        let is_refused = matches!(error.problem.code, Code::ServiceRefused | Code::Conflict);
        match is_refused && self.flow(access, &flow.environment, &flow.id).await?.stateless {
            true => Ok(nothing),
            false => Err(error),
        }
    }
}

#[async_trait]
impl RunSource for LogicApps {
    fn name(&self) -> &'static str {
        "logic-apps"
    }

    fn clock_lag_ms(&self) -> i64 {
        self.api.client.clock_lag_ms()
    }

    fn is_remote(&self) -> bool {
        true
    }

    fn environment_id(&self, given: &str) -> String {
        given.to_lowercase()
    }

    async fn account(&self, access: &Access) -> Result<String> {
        self.api.client.account(access).await
    }

    fn portal_url(&self, flow: &FlowRef, run_id: &str) -> Option<String> {
        self.addresses.portal_of_run(flow, run_id)
    }

    fn flow_url(&self, flow: &FlowRef) -> Option<String> {
        self.addresses.portal_of_flow(flow)
    }

    async fn ready_to_write(&self, access: &Access) -> Result<()> {
        self.api.client.ready_to_write(access).await
    }

    async fn environments(&self, access: &Access) -> Result<Vec<Environment>> {
        let seen = self.api.pages(access, self.addresses.subscriptions()?).await?;
        let (mut all, chosen) = (seen.map(Subscription::into_environment).whole()?, &self.addresses.chosen);
        all.retain(|subscription| chosen.is_empty() || chosen.contains(&subscription.id));
        // One that was asked for and is not seen stays, so that reading it says why.
        for id in chosen {
            if !all.iter().any(|subscription| subscription.id == *id) {
                all.push(wire::environment(id, None));
            }
        }
        if let [only] = &mut all[..] {
            only.is_default = true;
        }
        Ok(all)
    }

    async fn flows(&self, access: &Access, environment: &str) -> Result<Partial<Flow>> {
        Ok(self.workflows(access, environment).await?.map(|workflow| workflow.flow()))
    }

    async fn flow(&self, access: &Access, environment: &str, id: &str) -> Result<Flow> {
        let url = self.addresses.workflow(self.addresses.id(environment, id)?)?;
        Ok(self.api.get::<Resource>(access, url).await?.flow())
    }

    async fn flow_details(&self, access: &Access, environment: &str, id: &str) -> Result<FlowDetails> {
        let id = self.addresses.id(environment, id)?;
        let url = self.addresses.workflow(id)?;
        // A Standard workflow's connections are in a file of its app, which comes only on request.
        let url = if id.app.is_some() { with_query(url, "$expand=connections.json") } else { url };
        self.api.get(access, url).await.map(Resource::into_details)
    }

    async fn flow_handles(&self, access: &Access, environment: &str) -> Result<Partial<FlowHandle>> {
        Ok(self.workflows(access, environment).await?.map(Resource::into_handle))
    }

    async fn runs(
        &self,
        access: &Access,
        flow: &FlowRef,
        filter: &RunFilter,
        page: Option<&str>,
    ) -> Result<Page<SourceRun>> {
        match self.api.runs(access, self.addresses.runtime(flow)?, filter, page).await {
            Err(error) => self.or_stateless(access, flow, error, Page { items: Vec::new(), next: None }).await,
            Ok(mut page) => {
                self.flows_with_secrets.hold_back(self, access, flow, &mut page.items).await;
                Ok(page)
            }
        }
    }

    async fn run(&self, access: &Access, flow: &FlowRef, id: &str) -> Result<SourceRun> {
        let mut run = self.run_in_full(access, flow, id).await?;
        self.flows_with_secrets.hold_back(self, access, flow, std::slice::from_mut(&mut run)).await;
        Ok(run)
    }

    async fn run_in_full(&self, access: &Access, flow: &FlowRef, id: &str) -> Result<SourceRun> {
        self.api.run(access, self.addresses.runtime(flow)?, id).await
    }

    async fn actions(&self, access: &Access, flow: &FlowRef, run_id: &str) -> Result<Partial<Action>> {
        let is_standard = self.addresses.id(&flow.environment, &flow.id)?.app.is_some();
        self.api.actions(access, self.addresses.runtime(flow)?, run_id, is_standard).await
    }

    async fn iterations(
        &self,
        access: &Access,
        flow: &FlowRef,
        run_id: &str,
        action: &str,
        page: Option<&str>,
    ) -> Result<Page<Action>> {
        self.api.iterations(access, self.addresses.runtime(flow)?, run_id, action, page).await
    }

    async fn content(&self, access: &Access, link: &Link, max_bytes: usize) -> Result<Output> {
        self.api.content(access, link, max_bytes).await
    }

    async fn trigger_checks(&self, access: &Access, flow: &FlowRef, likely_name: Option<&str>) -> Result<Vec<Action>> {
        match self.api.trigger_checks(access, self.addresses.runtime(flow)?, likely_name).await {
            Err(error) => self.or_stateless(access, flow, error, Vec::new()).await,
            checks => checks,
        }
    }

    async fn version_of(&self, access: &Access, flow: &FlowRef, run_id: &str) -> Result<Option<FlowVersion>> {
        let (url, is_standard) =
            (self.addresses.runtime(flow)?, self.addresses.id(&flow.environment, &flow.id)?.app.is_some());
        let run = self.api.expanded_run(access, url.clone(), run_id, "workflow/properties").await?;
        let workflow = &run["workflow"];
        // Only a Consumption workflow's own list of versions has the parameters and connections.
        if let Some(name) = workflow["name"].as_str().filter(|_| !is_standard) {
            match self.api.get::<Resource>(access, below(url, &["versions", name])?).await {
                Ok(version) => return Ok(Some(version.into_details().into())),
                Err(error) if error.is_outage() => return Err(error),
                Err(_) => {}
            }
        }
        Ok(wire::read_version(&workflow["properties"]))
    }

    async fn callback(&self, access: &Access, flow: &FlowRef, trigger: &str) -> Result<Link> {
        self.api.callback(access, self.addresses.runtime(flow)?, trigger).await
    }

    async fn start(&self, access: &Access, flow: &FlowRef, how: &Start) -> Result<Option<String>> {
        self.api.start(access, self.addresses.runtime(flow)?, how).await
    }

    async fn cancel(&self, access: &Access, flow: &FlowRef, run_id: &str) -> Result<()> {
        self.api.cancel(access, self.addresses.runtime(flow)?, run_id).await
    }

    async fn switch(&self, access: &Access, flow: &FlowRef, on: bool) -> Result<()> {
        let id = self.addresses.id(&flow.environment, &flow.id)?;
        if id.app.is_some() {
            refuse!(
                CannotSwitch,
                "A Standard workflow cannot be switched from here: its state is one of its app's settings, and \
                 changing those restarts the whole app. Enable or disable it in the Azure portal."
            );
        }
        let url = below(self.addresses.workflow(id)?, &[if on { "enable" } else { "disable" }])?;
        self.api.post(access, url).await.map(drop)
    }
}
