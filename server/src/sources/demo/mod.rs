//! A made-up tenant that behaves as Power Automate does.

mod tenant;
mod world;

use async_trait::async_trait;
use flowdesk_shared::problem::Code;
use flowdesk_shared::runs::{Environment, Flow};
use flowdesk_shared::status::FlowState;

use self::tenant::{DemoFlow, ENVIRONMENTS, FLOWS, PRODUCTION};
use self::world::World;
use super::{
    Access, Action, Content, Failure, FlowDetails, FlowRef, Link, Output, Page, Partial, RunFilter, RunSource,
    SourceRun,
};
use crate::error::{Kind, Result, refuse};
use crate::store::Store;
use crate::store::demo::{ChangeKind, DemoStore};
use crate::text::quoted;
use crate::time::now_ms;

/// After this long the outage would leave the health card's 24 hours, so the demo starts afresh.
const LIFETIME_MS: i64 = 12 * 3_600_000;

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
            .map(|(id, name)| Environment { id: id.into(), name: name.into(), is_default: id == PRODUCTION })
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

    async fn flow_details(&self, access: &Access, environment: &str, id: &str) -> Result<FlowDetails> {
        self.flow(access, environment, id).await.map(FlowDetails::from)
    }

    async fn runs(&self, _: &Access, flow: &FlowRef, _: &RunFilter, _: Option<&str>) -> Result<Page<SourceRun>> {
        Ok(Page { items: self.world().await?.runs(find(&flow.id)?), next: None })
    }

    async fn run(&self, _: &Access, flow: &FlowRef, id: &str) -> Result<SourceRun> {
        let run = self.world().await?.runs(find(&flow.id)?).into_iter().find(|run| run.id == id);
        run.ok_or_else(|| {
            Kind::NotFound
                .because(format!("The run {} was not found. list_flow_runs shows the ids.", quoted(id)))
                .coded(Code::RunNotFound)
                .about(id)
        })
    }

    async fn actions(&self, access: &Access, flow: &FlowRef, run_id: &str) -> Result<Partial<Action>> {
        Ok(world::actions(find(&flow.id)?, &self.run(access, flow, run_id).await?).into())
    }

    async fn iterations(
        &self,
        _: &Access,
        flow: &FlowRef,
        run_id: &str,
        _: &str,
        _: Option<&str>,
    ) -> Result<Page<Action>> {
        let failed = find(&flow.id)?.trouble.as_ref().map(|trouble| Action {
            status: "Failed".into(),
            code: trouble.code.into(),
            output: Some(Content::at(run_id)),
            iteration: Some("Apply_to_each[6]".into()),
            ..Action::default()
        });
        Ok(Page { items: failed.into_iter().collect(), next: None })
    }

    /// A demo link is the failed run's id.
    async fn content(&self, _: &Access, Link { uri: link, .. }: &Link, _: usize) -> Result<Output> {
        let trouble = world::flow_of(link).and_then(|flow| flow.trouble.as_ref());
        let trouble = trouble.ok_or_else(|| Kind::NotFound.because("The step has no output."))?;
        let Failure { code, message } = world::failure(trouble, link);
        let output = serde_json::json!({"statusCode": trouble.http_status, "body": {"error": {"code": code, "message": message}}});
        Ok(Output { text: output.to_string(), is_whole: true })
    }

    async fn trigger_failure(&self, _: &Access, flow: &FlowRef, _: Option<&str>) -> Result<Option<Failure>> {
        Ok(find(&flow.id)?.trigger_error.map(|(code, message)| Failure { code: code.into(), message: message.into() }))
    }

    async fn resubmit(&self, _: &Access, flow: &FlowRef, run: &SourceRun) -> Result<Option<String>> {
        let flow = find(&flow.id)?;
        if self.world().await?.flow(flow).state != FlowState::Started {
            refuse!(FlowOff(flow.name), "The flow is switched off. Switch it on first.");
        }
        let id = world::run_id(flow, uuid::Uuid::new_v4().as_u64_pair().1);
        self.store.add_change(ChangeKind::Resubmit, &id, &run.id).await?;
        Ok(Some(id))
    }

    async fn cancel(&self, _: &Access, _: &FlowRef, run_id: &str) -> Result<()> {
        self.store.add_change(ChangeKind::Cancel, run_id, "").await
    }

    async fn switch(&self, _: &Access, flow: &FlowRef, on: bool) -> Result<()> {
        self.store.add_change(ChangeKind::State, &flow.id, if on { "Started" } else { "Stopped" }).await
    }
}
