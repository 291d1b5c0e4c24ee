//! A made-up tenant that behaves as Power Automate does, except that it lists four months of runs. So the history
//! holds from the first minute what it would otherwise take that long to gather.

mod checks;
mod details;
mod edits;
mod items;
mod model;
mod queries;
mod steps;
mod tenant;
mod troubles;
mod world;

use async_trait::async_trait;
use flowdesk_shared::problem::Code;
use flowdesk_shared::runs::{Environment, Flow};
use flowdesk_shared::status::FlowState;

use self::model::DemoFlow;
use self::tenant::{ENVIRONMENTS, FLOWS, PRODUCTION};
use self::world::{DemoRun, World};
use super::Start;
use super::{
    Access, Action, FlowDetails, FlowRef, FlowVersion, Link, Output, Page, Partial, Person, RunFilter, RunSource,
    SourceRun,
};
use crate::automation::sources::demo::queries::{ChangeKind, DemoStore};
use crate::platform::store::Store;
use crate::support::error::{Kind, Result, refuse};
use crate::support::secrets::hide_in_data;
use crate::support::text::quoted;
use crate::support::time::{from_ms, now_ms};

/// After this long the outage would leave the health card's 24 hours, so the demo starts afresh.
const LIFETIME_MS: i64 = 12 * 3_600_000;
const PAGE: usize = 250;

pub struct Demo {
    store: DemoStore,
}

impl Demo {
    pub fn new(store: Store) -> Self {
        Self { store: DemoStore(store) }
    }

    async fn world(&self) -> Result<World> {
        let stale_before = now_ms() - LIFETIME_MS;
        let changes = self.store.changes().await?;
        if changes.iter().any(|change| change.kind.0 == ChangeKind::Epoch && change.at >= stale_before) {
            return Ok(World(changes));
        }
        self.store.renew(stale_before).await?;
        Ok(World(self.store.changes().await?))
    }

    /// Like the service, the demo tells no more about a run that is older than 28 days.
    async fn kept_run(&self, flow: &FlowRef, id: &str) -> Result<DemoRun> {
        let run = self.world().await?.runs(find(&flow.id)?).into_iter().find(|run| run.id == id);
        run.filter(|run| run.started > now_ms() - self.retention().kept_ms).ok_or_else(|| {
            Kind::NotFound
                .because(format!("The run {} was not found. list_flow_runs shows the ids.", quoted(id)))
                .coded(Code::RunNotFound)
                .about(id)
        })
    }
}

fn find(id: &str) -> Result<&'static DemoFlow> {
    let flow = FLOWS.iter().find(|flow| flow.id == id);
    flow.ok_or_else(|| {
        Kind::NotFound.because(format!("The flow {} was not found.", quoted(id))).coded(Code::FlowNotFound).about(id)
    })
}

#[async_trait]
impl RunSource for Demo {
    fn name(&self) -> &'static str {
        "demo"
    }

    fn listed_for_ms(&self) -> i64 {
        model::HISTORY_MINUTES * 60_000
    }

    /// These runs are in no portal, so the link leads to its front page.
    fn portal_url(&self, _: &FlowRef, _: &str) -> Option<String> {
        Some("https://make.powerautomate.com/".into())
    }

    fn flow_url(&self, flow: &FlowRef) -> Option<String> {
        self.portal_url(flow, "")
    }

    fn home_of(&self, run_id: &str) -> Option<(String, String)> {
        let flow = world::flow_of(run_id).unwrap_or(&FLOWS[0]);
        Some((flow.environment.into(), flow.id.into()))
    }

    async fn ready_to_write(&self, _: &Access) -> Result<()> {
        Ok(())
    }

    async fn environments(&self, _: &Access) -> Result<Vec<Environment>> {
        Ok(ENVIRONMENTS
            .map(|(id, name)| Environment {
                id: id.into(),
                name: name.into(),
                is_default: id == PRODUCTION,
                source: self.kind(),
            })
            .into())
    }

    async fn flows(&self, _: &Access, environment: &str) -> Result<Partial<Flow>> {
        if !ENVIRONMENTS.iter().any(|(id, _)| *id == environment) {
            refuse!(
                EnvironmentNotFound(environment),
                "There is no environment {}. list_environments shows those that there are.",
                quoted(environment)
            );
        }
        let world = self.world().await?;
        Ok(FLOWS
            .iter()
            .filter(|flow| flow.environment == environment)
            .map(|flow| world.flow(flow))
            .collect::<Vec<_>>()
            .into())
    }

    async fn flow(&self, _: &Access, _: &str, id: &str) -> Result<Flow> {
        Ok(self.world().await?.flow(find(id)?))
    }

    async fn flow_details(&self, _: &Access, _: &str, id: &str) -> Result<FlowDetails> {
        Ok(details::at(find(id)?, &self.world().await?, now_ms()))
    }

    async fn runs(
        &self,
        _: &Access,
        flow: &FlowRef,
        filter: &RunFilter,
        page: Option<&str>,
    ) -> Result<Page<SourceRun>> {
        let mut runs = self.world().await?.runs(find(&flow.id)?);
        runs.retain(|run| {
            let started = from_ms(run.started);
            filter.since.is_none_or(|since| started >= since) && filter.until.is_none_or(|until| started <= until)
        });
        let first = page.and_then(|page| page.parse().ok()).unwrap_or(0);
        let next = (first + PAGE < runs.len()).then(|| (first + PAGE).to_string());
        Ok(Page { items: runs.into_iter().skip(first).take(PAGE).map(DemoRun::into_source_run).collect(), next })
    }

    async fn run(&self, _: &Access, flow: &FlowRef, id: &str) -> Result<SourceRun> {
        Ok(self.kept_run(flow, id).await?.into_source_run())
    }

    async fn actions(&self, _: &Access, flow: &FlowRef, run_id: &str) -> Result<Partial<Action>> {
        Ok(steps::actions(&self.kept_run(flow, run_id).await?).into())
    }

    async fn iterations(
        &self,
        _: &Access,
        flow: &FlowRef,
        run_id: &str,
        action: &str,
        _: Option<&str>,
    ) -> Result<Page<Action>> {
        Ok(Page { items: steps::iterations(&self.kept_run(flow, run_id).await?, action), next: None })
    }

    async fn content(&self, _: &Access, link: &Link, _: usize) -> Result<Output> {
        Ok(Output { text: link.uri.clone(), is_whole: true })
    }

    async fn trigger_checks(&self, _: &Access, flow: &FlowRef, _: Option<&str>) -> Result<Vec<Action>> {
        Ok(checks::of(find(&flow.id)?, &self.world().await?))
    }

    async fn version_of(&self, _: &Access, flow: &FlowRef, run_id: &str) -> Result<Option<FlowVersion>> {
        let run = self.kept_run(flow, run_id).await?;
        Ok(Some(details::at(run.flow, &self.world().await?, run.started).into()))
    }

    async fn person(&self, _: &Access, id: &str) -> Result<Option<Person>> {
        let owner = FLOWS.iter().map(|flow| flow.team.owner).find(|owner| owner.0 == id);
        Ok(owner.map(|(_, name)| Person { name: Some(name.into()), ..Person::default() }))
    }

    async fn callback(&self, _: &Access, _: &FlowRef, _: &str) -> Result<Link> {
        Ok(Link { uri: String::new(), size: None })
    }

    async fn start(&self, _: &Access, flow: &FlowRef, how: &Start) -> Result<Option<String>> {
        let flow = find(&flow.id)?;
        if self.world().await?.flow(flow).state != FlowState::Started {
            refuse!(FlowOff(flow.name), "The flow is switched off. Switch it on first.");
        }
        let (kind, value) = match how {
            Start::Resubmission(run) | Start::FromStep(run, _) => (ChangeKind::Resubmit, run.id.clone()),
            Start::Schedule(_) => (ChangeKind::Start, String::new()),
            // The demo keeps what it was sent, so it must not keep a secret.
            Start::Request(_, request) => (ChangeKind::Start, hide_in_data(request.body.as_deref().unwrap_or("{}"))),
        };
        let id = world::run_id(flow.id, uuid::Uuid::new_v4().as_u64_pair().1);
        self.store.add_change(kind, &id, &value).await?;
        Ok(Some(id))
    }

    async fn cancel(&self, _: &Access, _: &FlowRef, run_id: &str) -> Result<()> {
        self.store.add_change(ChangeKind::Cancel, run_id, "").await
    }

    async fn switch(&self, _: &Access, flow: &FlowRef, on: bool) -> Result<()> {
        self.store.add_change(ChangeKind::State, &flow.id, if on { "Started" } else { "Stopped" }).await
    }
}
