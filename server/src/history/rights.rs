//! Who sees which flows. Whose runs they may read is noted by [`Fetcher`](super::fetch::Fetcher), which asks for them.

use std::collections::HashMap;
use std::sync::Arc;

use flowdesk_shared::runs::{ALL_ENVIRONMENTS, Flow, means_all_environments};
use futures_util::future::join_all;
use tokio::time::{Instant, timeout_at};

use super::directory::{Directory, FlowListing};
use super::naming::{Naming, choose, named};
use super::scope::Scope;
use super::{BRIEF_PATIENCE, FEW_FLOWS, MINUTE_MS, Settings};
use crate::error::{Error, Kind, Result};
use crate::jobs::Jobs;
use crate::sources::{Access, RunSource, too_slow};
use crate::store::history::{HistoryStore, KnownFlow, Listing};
use crate::time::now_ms;

/// How long a listing lets its viewer see the listed flows.
const LISTING_LIFETIME_MS: i64 = 5 * MINUTE_MS;
/// A call relies on a listing only if that will outlast the call.
const CALL_MS: i64 = 10_000;

pub struct Rights {
    pub(super) source: Arc<dyn RunSource>,
    pub(super) store: HistoryStore,
    pub(super) directory: Arc<Directory>,
    pub(super) jobs: Jobs,
    pub(super) settings: Settings,
}

impl Rights {
    /// From a tool's arguments.
    pub async fn scope(
        self: &Arc<Self>,
        access: &Access,
        environment: Option<&str>,
        flow: Option<&str>,
    ) -> Result<Scope> {
        let is_all = means_all_environments(environment);
        let (this, given) = (self.clone(), environment.map(String::from));
        let resolve = |access: Access| async move {
            let is_all = is_all || this.directory.without_default(&access, given.as_deref()).await?.is_some();
            let environments = match is_all {
                true => this.directory.known_environments(&access).await?.iter().map(|each| each.id.clone()).collect(),
                false => vec![this.directory.environment(&access, given.as_deref()).await?],
            };
            Ok((Arc::<str>::from(this.source.account(&access).await?), environments, is_all))
        };
        let (viewer, environments, is_all) = access.in_time(&self.jobs, resolve).await?;

        let listings = join_all(environments.iter().map(|id| self.check_listing(access, &viewer, id))).await;
        let (mut listed, mut list_errors) = (Vec::new(), Vec::new());
        for (environment, (is_listed, error)) in environments.iter().zip(listings) {
            listed.extend(is_listed.then(|| environment.clone()));
            list_errors.extend(error);
        }
        if let Some(error) = list_errors.first().filter(|_| listed.is_empty()) {
            return Err(error.clone());
        }
        let mut scope = Scope {
            environment: if is_all { ALL_ENVIRONMENTS.into() } else { environments[0].clone() },
            flows: self.known_flows(&viewer, &listed).await?,
            environments: listed,
            viewer,
            is_named: flow.is_some(),
            list_errors,
            missing_sources: Vec::new(),
            source: self.source.kind(),
            lacks: HashMap::new(),
        };
        if let Some(given) = flow {
            scope.flows = vec![self.named_flow(access, &scope, given).await?];
            scope.list_errors.clear();
        }
        Ok(scope)
    }

    pub async fn known_flows(&self, viewer: &Arc<str>, environments: &[String]) -> Result<Vec<KnownFlow>> {
        self.store.known_flows(viewer, environments, now_ms() - LISTING_LIFETIME_MS).await
    }

    /// Whether the stored listing can be relied on, and what went wrong with a new one.
    async fn check_listing(
        self: &Arc<Self>,
        access: &Access,
        viewer: &Arc<str>,
        environment: &str,
    ) -> (bool, Option<Error>) {
        let (listed_at, count) = match self.store.last_listing(viewer, environment).await {
            Ok(listing) => listing.unwrap_or_default(),
            Err(error) => return (false, Some(error)),
        };
        if self.directory.listed_at(access, environment).await.is_some_and(|at| at <= listed_at) {
            return (true, None);
        }
        let is_recent = listed_at > now_ms() - LISTING_LIFETIME_MS + CALL_MS;
        let until = match count as usize {
            _ if !is_recent || count == 0 || self.directory.has_changed(access, environment) => access.deadline(),
            ..=FEW_FLOWS => access.began + BRIEF_PATIENCE,
            _ => Instant::now(),
        };
        let (this, access, viewer, environment) =
            (self.clone(), access.clone(), viewer.clone(), environment.to_owned());
        let listing = self.jobs.spawn("listing", async move {
            let listing = this.directory.listing(&access, &environment).await?;
            let saved = this.save(&access, &viewer, &environment, &listing).await;
            saved.map(|()| listing.flows.error.clone())
        });
        match timeout_at(until, listing.result()).await {
            Ok(Ok(partly)) => (true, partly),
            Ok(Err(error)) => (is_recent && !matches!(error.kind, Kind::Refused | Kind::Credential), Some(error)),
            Err(_) => (is_recent, (!is_recent || count == 0).then(too_slow)),
        }
    }

    /// Stores a listing, and finds out what became of the flows that it no longer has.
    pub async fn save(
        &self,
        access: &Access,
        viewer: &Arc<str>,
        environment: &str,
        listing: &FlowListing,
    ) -> Result<()> {
        let (flows, is_whole) = (&listing.flows.items, listing.flows.error.is_none());
        self.store.save_listing(Listing { viewer, environment, flows, at: listing.at, is_whole }).await?;
        let missing = self.store.missing_flows(viewer, environment).await?;
        join_all(missing.iter().map(|flow| self.settle(access, flow))).await.into_iter().collect()
    }

    /// The service refuses a flow that is no longer shared, and sometimes a deleted one too. Only "not found" is clear.
    async fn settle(&self, access: &Access, flow: &KnownFlow) -> Result<()> {
        let is_deleted = match self.source.flow(access, &flow.environment, &flow.flow.id).await {
            Ok(found) => found.state.as_ref() == "Deleted",
            Err(error) if error.kind == Kind::NotFound => true,
            Err(error) if error.kind == Kind::Refused => false,
            // It stays hidden, and the next listing asks again.
            Err(_) => return Ok(()),
        };
        self.store.settle_missing(flow, is_deleted && self.had_it_last(flow)).await
    }

    /// A viewer may have lost a flow before it was deleted, unless they were seen to have it after its last run.
    fn had_it_last(&self, flow: &KnownFlow) -> bool {
        let Some(own) = flow.read_at else { return false };
        let anybodys = flow.marks.read_at().unwrap_or_default();
        let has_seen_all = own >= anybodys || own.max(flow.listed_at) >= flow.marks.latest_start;
        has_seen_all && own >= anybodys - self.settings.tolerated_age_ms()
    }

    async fn named_flow(self: &Arc<Self>, access: &Access, scope: &Scope, given: &str) -> Result<KnownFlow> {
        // A listed flow comes before a deleted one, but a whole name before a part.
        let [listed, deleted] = [false, true].map(|is_deleted| -> (Vec<_>, Vec<Flow>) {
            scope
                .flows
                .iter()
                .filter(|flow| flow.is_deleted == is_deleted)
                .map(|flow| (flow, flow.flow.clone()))
                .unzip()
        });
        let is_deleted = named(&listed.1, given).is_empty() && !named(&deleted.1, given).is_empty();
        let among = |(known, flows): &(Vec<&KnownFlow>, Vec<Flow>)| {
            let chosen = choose(flows, given, Naming::Part)?;
            Result::<_>::Ok(known[flows.iter().position(|flow| std::ptr::eq(flow, chosen)).unwrap_or_default()].clone())
        };
        let error: Error = match among(if is_deleted { &deleted } else { &listed }) {
            Err(error) if error.kind == Kind::NotFound => error,
            settled => return settled,
        };
        if let Ok(flow) = among(&deleted) {
            return Ok(flow);
        }
        let [environment] = &scope.environments[..] else { return Err(error) };

        // It may be new, or be one that the service shows when asked for its id, but does not list.
        let (directory, id, given) = (self.directory.clone(), environment.clone(), given.to_owned());
        let find = |access: Access| async move { directory.flow(&access, &id, &given, Naming::Part).await };
        let flows = &[access.in_time(&self.jobs, find).await?];
        self.store
            .save_listing(Listing { viewer: &scope.viewer, environment, flows, at: now_ms(), is_whole: false })
            .await?;
        let known = self.known_flows(&scope.viewer, &scope.environments).await?;
        known.into_iter().find(|flow| flow.flow.id == flows[0].id).ok_or(error)
    }
}
