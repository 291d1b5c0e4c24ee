//! Who sees which flows. Whose runs they may read is noted by [`Fetcher`](super::fetch::Fetcher), which asks for them.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use flowdesk_shared::problem::Code;
use flowdesk_shared::runs::{ALL_ENVIRONMENTS, Flow, means_all_environments};
use futures_util::future::join_all;
use tokio::time::{Instant, timeout_at};

use super::directory::{Directory, FlowListing};
use super::naming::{Naming, choose, named};
use super::scope::Scope;
use super::{BRIEF_PATIENCE, FEW_FLOWS, MINUTE_MS, Settings};
use crate::automation::history::queries::{HistoryStore, KnownFlow, Listing};
use crate::automation::sources::{Access, RunSource, too_slow};
use crate::platform::jobs::Jobs;
use crate::support::error::{Error, Kind, Result, refuse};
use crate::support::time::now_ms;

/// How long a listing lets a user see the listed flows.
const LISTING_LIFETIME_MS: i64 = 5 * MINUTE_MS;
/// A call relies on a listing only if that will outlast the call.
const CALL_MS: i64 = 10_000;
/// An environment that was listed longer than this before the last one may no longer be the viewer's.
const LAST_LISTINGS_MS: i64 = 60 * MINUTE_MS;

const LAPSED: &str = "Stored runs are hidden, since the service last confirmed your access more than 5 minutes ago.";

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
        let source = self.source.clone();
        let account = |access: Access| async move { source.account(&access).await };
        let viewer: Arc<str> = access.in_time(&self.jobs, account).await?.into();
        let (environments, unlisted) = self.environments(access, &viewer, environment).await?;
        let is_all = means_all_environments(environment) || environments.len() > 1;
        if environments.is_empty() && !is_all {
            refuse!(
                EnvironmentNotFound,
                "The service lists no environments for this account. `flowdesk doctor` says more."
            );
        }
        let listings = join_all(environments.iter().map(|id| self.check_listing(access, &viewer, id))).await;
        let (mut listed, mut list_errors) = (Vec::new(), Vec::from_iter(unlisted));
        for (environment, (is_listed, error)) in environments.iter().zip(listings) {
            listed.extend(is_listed.then(|| environment.clone()));
            list_errors.extend(error);
        }
        list_errors.dedup_by(|a, b| a.message == b.message);
        if let Some(error) = list_errors.last().filter(|_| listed.is_empty()) {
            return Err(error.clone());
        }
        let mut scope = Scope {
            environment: if is_all { ALL_ENVIRONMENTS.into() } else { environments[0].clone() },
            flows: self.known_flows(&viewer, &listed).await?,
            environments: listed,
            viewer,
            is_named: flow.is_some(),
            is_part: false,
            teams: Vec::new(),
            list_errors,
            missing_sources: Vec::new(),
            source: self.source.kind(),
            lacks: HashMap::new(),
        };
        if let Some(given) = flow {
            scope.flows = vec![self.named_flow(access, &scope, environment, given).await?];
            // An environment that was not listed may have a flow of this name too.
            scope.list_errors.retain(|_| is_all);
        }
        Ok(scope)
    }

    /// With the error, where they are only those of the last listings.
    async fn environments(
        &self,
        access: &Access,
        viewer: &Arc<str>,
        given: Option<&str>,
    ) -> Result<(Vec<String>, Option<Error>)> {
        let (directory, own) = (self.directory.clone(), given.map(String::from));
        let read = |access: Access| async move { directory.environments(&access, own.as_deref()).await };
        let error = match access.in_time(&self.jobs, read).await {
            Err(error) if error.is_outage() && self.directory.narrowed_to(given).is_none() => error,
            settled => return Ok((settled?, None)),
        };
        let since = self.store.last_listed(viewer).await? - LAST_LISTINGS_MS;
        let flows = self.store.listed_flows(viewer, since).await?;
        match Vec::from_iter(BTreeSet::from_iter(flows.into_iter().map(|flow| flow.environment))) {
            stored if stored.is_empty() => Err(error),
            stored => Ok((stored, Some(error))),
        }
    }

    /// Where all callers share one credential, nobody's rights differ from those that read the history. So its flows
    /// stay in sight until the service says otherwise.
    fn listings_hold_from(&self) -> i64 {
        if self.settings.has_own_credential { 0 } else { now_ms() - LISTING_LIFETIME_MS }
    }

    pub async fn known_flows(&self, viewer: &Arc<str>, environments: &[String]) -> Result<Vec<KnownFlow>> {
        self.store.known_flows(viewer, environments, self.listings_hold_from()).await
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
        // Such a source keeps its list for longer, so storing it again would add nothing.
        if is_recent && count as usize > FEW_FLOWS && self.source.kind().only_records() {
            return (true, None);
        }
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
        let still_holds = listed_at > self.listings_hold_from() + CALL_MS;
        match timeout_at(until, listing.result()).await {
            Ok(Ok(partly)) => (true, partly),
            Ok(Err(error)) if error.is_outage() && !still_holds && listed_at > 0 => (false, Some(error.and(LAPSED))),
            Ok(Err(error)) => (still_holds && !matches!(error.kind, Kind::Refused | Kind::Credential), Some(error)),
            Err(_) => (still_holds, (!is_recent || count == 0).then(too_slow)),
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
        let anybodys = flow.read_periods.read_at().unwrap_or_default();
        let has_seen_all = own >= anybodys || own.max(flow.listed_at) >= flow.read_periods.latest_start;
        has_seen_all && own >= anybodys - self.settings.tolerated_age_ms()
    }

    async fn named_flow(
        self: &Arc<Self>,
        access: &Access,
        scope: &Scope,
        environment: Option<&str>,
        given: &str,
    ) -> Result<KnownFlow> {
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
            Err(error) if error.problem.code == Code::FlowNotFound => error,
            settled => return settled,
        };
        if let Ok(flow) = among(&deleted) {
            return Ok(flow);
        }

        // It may be new, or be one that the service shows when asked for its id, but does not list.
        let (directory, place, given) = (self.directory.clone(), environment.map(String::from), given.to_owned());
        let find =
            |access: Access| async move { directory.flow(&access, place.as_deref(), &given, Naming::Part).await };
        let flows = &[access.in_time(&self.jobs, find).await?];
        let environment = &flows[0].environment;
        self.store
            .save_listing(Listing { viewer: &scope.viewer, environment, flows, at: now_ms(), is_whole: false })
            .await?;
        let known = self.known_flows(&scope.viewer, std::slice::from_ref(environment)).await?;
        known.into_iter().find(|flow| flow.flow.id == flows[0].id).ok_or(error)
    }
}
