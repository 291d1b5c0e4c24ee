//! The classic Power Automate API, which Microsoft does not support.

mod addresses;
mod client;
mod connections;
mod errors;
mod flow_wire;
mod wire;

use std::collections::HashSet;

use async_trait::async_trait;
use flowdesk_shared::problem::Code;
use flowdesk_shared::runs::{Environment, Flow, Status};
use futures_util::future::join_all;
use serde::de::{DeserializeOwned, IgnoredAny};
use url::Url;

use self::addresses::Addresses;
use self::client::Client;
use self::flow_wire::FlowProperties;
use self::wire::{Item, List};
use super::{
    Access, Action, BrokenConnection, Failure, FlowDetails, FlowHandle, FlowRef, Link, Output, Page, Paging, Partial,
    RunFilter, RunSource, SourceRun, TriggerFailure,
};
use crate::error::{Kind, Result};
use crate::identity::{Cloud, Credential};

pub use connections::ConnectionsApi;

/// The service is not known to take other statuses in a filter.
const FILTERABLE: [Status; 4] = [Status::Succeeded, Status::Running, Status::Failed, Status::Cancelled];
/// Flows that are read one by one, where their list does not say enough.
const MAX_FLOWS_ASKED: usize = 40;
const WITH_SUSPENSION: &str = "&$expand=properties.estimatedsuspensiondata";

pub struct PowerAutomate {
    addresses: Addresses,
    client: Client,
    connections: Option<ConnectionsApi>,
}

impl PowerAutomate {
    pub fn new(cloud: Cloud, api: Option<Url>, credential: Credential, connections: Option<ConnectionsApi>) -> Self {
        Self { addresses: Addresses::new(cloud, api), client: Client::new(credential), connections }
    }

    async fn page<P: DeserializeOwned>(
        &self,
        access: &Access,
        first: Url,
        link: Option<&str>,
    ) -> Result<Page<Item<P>>> {
        let url = link.map_or(Ok(first), |link| self.addresses.paging_link(link))?;
        self.client.get::<List<P>>(access, url).await.map(Into::into)
    }

    /// Reads pages until the last. Fails only if the first does.
    async fn pages<P: DeserializeOwned, T>(
        &self,
        access: &Access,
        first: Url,
        read: fn(Item<P>) -> T,
    ) -> Result<Partial<T>> {
        let (mut paging, mut items) = (Paging::default(), Vec::new());
        while !paging.has_ended() {
            match async { self.page(access, first.clone(), paging.link()?.as_deref()).await }.await {
                Ok(page) => items.extend(paging.take(page, |item| &item.name).into_iter().map(read)),
                Err(error) if items.is_empty() => return Err(error),
                Err(error) => return Ok(Partial { items, error: Some(error) }),
            }
        }
        Ok(items.into())
    }

    async fn listed_flows(&self, access: &Access, environment: &str) -> Result<Partial<Item<FlowProperties>>> {
        let url = self.addresses.of(&[environment, "flows"])?;
        let list = |filter| {
            let url = with_filter(url.clone(), filter, "&include=includeSolutionCloudFlows");
            self.pages(access, url, |flow: Item<FlowProperties>| flow)
        };
        let mut all = match tokio::join!(list("search('personal')"), list("search('team')")) {
            (Ok(mut own), Ok(shared)) => {
                own.items.extend(shared.items);
                Partial { items: own.items, error: own.error.or(shared.error) }
            }
            (Ok(some), Err(error)) | (Err(error), Ok(some)) => Partial { items: some.items, error: Some(error) },
            (Err(error), Err(_)) => return Err(error),
        };
        let mut ids = HashSet::new();
        all.items.retain(|flow| !flow.is_deleted() && ids.insert(flow.name.clone()));
        Ok(all)
    }

    async fn current_trigger(&self, access: &Access, flow: &FlowRef) -> Result<String> {
        let page = self.page::<IgnoredAny>(access, self.addresses.in_flow(flow, &["triggers"])?, None).await?;
        let first = page.items.into_iter().next();
        first.map(|trigger| trigger.name).ok_or_else(|| Kind::NotFound.because("The flow has no trigger."))
    }

    /// Newest first.
    async fn latest_checks(&self, access: &Access, flow: &FlowRef, trigger: &str) -> Result<Vec<Action>> {
        let page = self.page(access, self.addresses.in_flow(flow, &["triggers", trigger, "histories"])?, None).await?;
        let mut checks: Vec<_> = page.items.into_iter().map(Item::into_action).collect();
        checks.sort_by_key(|check| std::cmp::Reverse(check.started));
        Ok(checks)
    }
}

/// Form encoding would write a space as `+`, which the service is not known to take.
fn with_filter(mut url: Url, filter: &str, more: &str) -> Url {
    let filter = if filter.is_empty() { String::new() } else { format!("&$filter={filter}") };
    let query = format!("{}{filter}{more}", url.query().unwrap_or_default());
    url.set_query(Some(&query));
    url
}

#[async_trait]
impl RunSource for PowerAutomate {
    fn name(&self) -> &'static str {
        "power-automate"
    }

    fn is_remote(&self) -> bool {
        true
    }

    async fn account(&self, access: &Access) -> Result<String> {
        self.client.account(access).await
    }

    fn portal_url(&self, flow: &FlowRef, run_id: &str) -> Option<String> {
        self.addresses.portal(flow, &["runs", run_id]).map(Into::into)
    }

    fn flow_url(&self, flow: &FlowRef) -> Option<String> {
        self.addresses.portal(flow, &["details"]).map(Into::into)
    }

    async fn ready_to_write(&self, access: &Access) -> Result<()> {
        self.client.ready_to_write(access).await
    }

    async fn environments(&self, access: &Access) -> Result<Vec<Environment>> {
        let all = self.pages(access, self.addresses.of(&[])?, Item::into_environment).await?;
        all.error.map_or(Ok(all.items), Err)
    }

    async fn flows(&self, access: &Access, environment: &str) -> Result<Partial<Flow>> {
        let Partial { items, error } = self.listed_flows(access, environment).await?;
        Ok(Partial { items: items.into_iter().map(Item::into_flow).collect(), error })
    }

    async fn flow(&self, access: &Access, environment: &str, id: &str) -> Result<Flow> {
        self.client.get(access, self.addresses.of(&[environment, "flows", id])?).await.map(Item::into_flow)
    }

    async fn flow_details(&self, access: &Access, environment: &str, id: &str) -> Result<FlowDetails> {
        let url = with_filter(self.addresses.of(&[environment, "flows", id])?, "", WITH_SUSPENSION);
        self.client.get(access, url).await.map(Item::into_details)
    }

    async fn flow_handles(&self, access: &Access, environment: &str) -> Result<Vec<FlowHandle>> {
        let Partial { items, error } = self.listed_flows(access, environment).await?;
        let mut handles: Vec<_> = error.map_or_else(|| Ok(items.into_iter().map(Item::into_handle).collect()), Err)?;
        // No recording shows that a list has the entity ids.
        if handles.iter().all(|handle| handle.entity_id.is_none()) {
            let asked =
                handles.iter().take(MAX_FLOWS_ASKED).map(|flow| self.flow_details(access, environment, &flow.id));
            let details = join_all(asked).await;
            for (handle, details) in handles.iter_mut().zip(details) {
                handle.entity_id = details.ok().and_then(|details| details.workflow_entity_id);
            }
        }
        Ok(handles)
    }

    async fn runs(
        &self,
        access: &Access,
        flow: &FlowRef,
        filter: &RunFilter,
        page: Option<&str>,
    ) -> Result<Page<SourceRun>> {
        // Whole seconds, rounded outwards.
        let second =
            |time: jiff::Timestamp, more: i64| jiff::Timestamp::from_second(time.as_second() + more).unwrap_or(time);
        let clauses = [
            filter
                .status
                .as_ref()
                .filter(|status| FILTERABLE.contains(status))
                .map(|status| format!("status eq '{status}'")),
            filter.since.map(|since| format!("startTime ge {}", second(since, 0))),
            filter
                .until
                .map(|until| format!("startTime lt {}", second(until, until.subsec_nanosecond().signum().into()))),
        ];
        let clauses: Vec<_> = clauses.into_iter().flatten().collect();
        // Whoever names a start wants every page, so larger ones save time.
        let size = if filter.since.is_some() { "&$top=100" } else { "" };
        let url = with_filter(self.addresses.in_flow(flow, &["runs"])?, &clauses.join(" and "), size);
        let Page { items, next } = self.page(access, url, page).await?;
        Ok(Page { items: items.into_iter().map(Item::into_run).collect(), next })
    }

    async fn run(&self, access: &Access, flow: &FlowRef, id: &str) -> Result<SourceRun> {
        self.client.get(access, self.addresses.in_flow(flow, &["runs", id])?).await.map(Item::into_run)
    }

    async fn actions(&self, access: &Access, flow: &FlowRef, run_id: &str) -> Result<Partial<Action>> {
        self.pages(access, self.addresses.in_flow(flow, &["runs", run_id, "actions"])?, Item::into_action).await
    }

    async fn iterations(
        &self,
        access: &Access,
        flow: &FlowRef,
        run_id: &str,
        action: &str,
        page: Option<&str>,
    ) -> Result<Page<Action>> {
        let url = self.addresses.in_flow(flow, &["runs", run_id, "actions", action, "repetitions"])?;
        let Page { items, next } = self.page(access, url, page).await?;
        Ok(Page { items: items.into_iter().map(Item::into_action).collect(), next })
    }

    async fn content(&self, access: &Access, link: &Link, max_bytes: usize) -> Result<Output> {
        self.client.content(access, self.addresses.content_link(&link.uri)?, max_bytes).await
    }

    async fn trigger_failure(
        &self,
        access: &Access,
        flow: &FlowRef,
        likely_name: Option<&str>,
    ) -> Result<Option<TriggerFailure>> {
        let is_missing = |check: &Result<_>| check.as_ref().is_err_and(|error| error.kind == Kind::NotFound);
        let by_likely_name = async { Some(self.latest_checks(access, flow, likely_name?).await) };
        let check = match by_likely_name.await.filter(|check| !is_missing(check)) {
            Some(check) => check,
            None => async { self.latest_checks(access, flow, &self.current_trigger(access, flow).await?).await }.await,
        };
        if is_missing(&check) {
            return Ok(None);
        }
        let failed: Vec<_> = check?.into_iter().take_while(Action::has_failed).collect();
        let since = failed.last().and_then(|check| check.started);
        Ok(failed.into_iter().next().map(|Action { error, code, .. }| {
            let failure = error.unwrap_or(Failure { code, message: "The trigger's latest check failed.".into() });
            TriggerFailure { failure, since }
        }))
    }

    async fn broken_connections(&self, access: &Access, environment: &str) -> Result<Option<Vec<BrokenConnection>>> {
        let Some(connections) = &self.connections else { return Ok(None) };
        connections.broken(access, environment).await.map(Some)
    }

    async fn resubmit(&self, access: &Access, flow: &FlowRef, run: &SourceRun) -> Result<Option<String>> {
        let trigger = run
            .trigger
            .as_deref()
            .ok_or_else(|| Kind::Refused.because("The run names no trigger to repeat.").coded(Code::NotAvailable))?;
        let url = self.addresses.in_flow(flow, &["triggers", trigger, "histories", &run.id, "resubmit"])?;
        let headers = self.client.post(access, url).await?;
        let named = headers.get("x-ms-workflow-run-id").and_then(|id| id.to_str().ok());
        Ok(named.filter(|id| !id.is_empty() && *id != run.id).map(Into::into))
    }

    async fn cancel(&self, access: &Access, flow: &FlowRef, run_id: &str) -> Result<()> {
        self.client.post(access, self.addresses.in_flow(flow, &["runs", run_id, "cancel"])?).await.map(drop)
    }

    async fn switch(&self, access: &Access, flow: &FlowRef, on: bool) -> Result<()> {
        self.client.post(access, self.addresses.in_flow(flow, &[if on { "start" } else { "stop" }])?).await.map(drop)
    }
}
