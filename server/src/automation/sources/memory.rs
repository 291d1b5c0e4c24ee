//! A source for tests, whose flows and runs are whatever the test says.

use std::sync::{Mutex, MutexGuard};

use async_trait::async_trait;
use flowdesk_shared::runs::{Environment, Flow, Status};
use flowdesk_shared::status::FlowState;
use jiff::SignedDuration;

use super::Start;
use super::{
    Access, Action, Failure, FlowDetails, FlowRef, Link, Output, Page, Partial, RunFilter, RunSource, SourceRun,
};
use crate::support::error::{Error, Kind, Result};
use crate::support::time::now;

const PAGE: usize = 50;

#[derive(Default)]
pub struct Memory(Mutex<Tenant>);

#[derive(Default)]
pub struct Tenant {
    pub flows: Vec<Flow>,
    /// With their flow's id.
    pub runs: Vec<(String, SourceRun)>,
    /// The ids of the runs for which a resubmission was asked.
    pub sent: Vec<String>,
    /// The flows whose new runs do not succeed, and what they do instead.
    pub reruns: Vec<(&'static str, Status)>,
    pub read_error: Option<Error>,
    pub write_error: Option<Error>,
}

impl Tenant {
    /// The flow is made on first use, and its id is its name.
    pub fn add(&mut self, flow: &str, id: &str, status: Status, minutes_ago: i64) -> &mut SourceRun {
        if !self.flows.iter().any(|known| known.id == flow) {
            self.flows.push(Flow { id: flow.into(), name: flow.into(), state: FlowState::Started, ..Flow::default() });
        }
        let started = now() - SignedDuration::from_mins(minutes_ago);
        let error = Some(Failure { code: "BadGateway".into(), message: "The ERP is down.".into() });
        let run = SourceRun { id: id.into(), status, started, ended: Some(started), error, ..SourceRun::default() };
        self.runs.push((flow.into(), run));
        self.run(id)
    }

    pub fn run(&mut self, id: &str) -> &mut SourceRun {
        &mut self.runs.iter_mut().find(|(_, run)| run.id == id).expect("the test has added it").1
    }
}

impl Memory {
    pub fn tenant(&self) -> MutexGuard<'_, Tenant> {
        self.0.lock().unwrap()
    }

    /// Newest first.
    fn runs_of(&self, flow: &FlowRef) -> Result<Vec<SourceRun>> {
        let tenant = self.tenant();
        let mut runs: Vec<_> =
            tenant.runs.iter().filter(|(id, _)| *id == flow.id).map(|(_, run)| run.clone()).collect();
        runs.sort_by(|a, b| b.position().cmp(&a.position()));
        tenant.read_error.clone().map_or(Ok(runs), Err)
    }
}

fn missing<T>() -> Result<T> {
    Err(Kind::NotFound.because("Not found."))
}

#[async_trait]
impl RunSource for Memory {
    fn name(&self) -> &'static str {
        "memory"
    }

    fn portal_url(&self, _: &FlowRef, _: &str) -> Option<String> {
        None
    }

    fn flow_url(&self, _: &FlowRef) -> Option<String> {
        None
    }

    async fn ready_to_write(&self, _: &Access) -> Result<()> {
        Ok(())
    }

    async fn environments(&self, _: &Access) -> Result<Vec<Environment>> {
        Ok(vec![Environment { id: "env".into(), name: "Test".into(), is_default: true, source: self.kind() }])
    }

    async fn flows(&self, _: &Access, _: &str) -> Result<Partial<Flow>> {
        Ok(self.tenant().flows.clone().into())
    }

    async fn flow(&self, _: &Access, _: &str, id: &str) -> Result<Flow> {
        self.tenant().flows.iter().find(|flow| flow.id == id).cloned().map_or_else(missing, Ok)
    }

    async fn flow_details(&self, access: &Access, environment: &str, id: &str) -> Result<FlowDetails> {
        self.flow(access, environment, id).await.map(FlowDetails::from)
    }

    async fn runs(
        &self,
        _: &Access,
        flow: &FlowRef,
        filter: &RunFilter,
        page: Option<&str>,
    ) -> Result<Page<SourceRun>> {
        let mut runs = self.runs_of(flow)?;
        runs.retain(|run| filter.status.as_ref().is_none_or(|status| run.status == *status));
        runs.retain(|run| filter.since.is_none_or(|since| run.started >= since));
        runs.retain(|run| filter.until.is_none_or(|until| run.started < until));
        let first = page.map_or(0, |page| page.parse().unwrap());
        let next = (first + PAGE < runs.len()).then(|| (first + PAGE).to_string());
        Ok(Page { items: runs.into_iter().skip(first).take(PAGE).collect(), next })
    }

    async fn run(&self, _: &Access, flow: &FlowRef, id: &str) -> Result<SourceRun> {
        self.runs_of(flow)?.into_iter().find(|run| run.id == id).map_or_else(missing, Ok)
    }

    async fn actions(&self, _: &Access, _: &FlowRef, _: &str) -> Result<Partial<Action>> {
        Ok(Vec::new().into())
    }

    async fn iterations(&self, _: &Access, _: &FlowRef, _: &str, _: &str, _: Option<&str>) -> Result<Page<Action>> {
        Ok(Page { items: Vec::new(), next: None })
    }

    /// A link is its own content.
    async fn content(&self, _: &Access, link: &Link, _: usize) -> Result<Output> {
        Ok(Output { text: link.uri.clone(), is_whole: true })
    }

    async fn trigger_checks(&self, _: &Access, _: &FlowRef, _: Option<&str>) -> Result<Vec<Action>> {
        Ok(Vec::new())
    }

    async fn callback(&self, _: &Access, _: &FlowRef, _: &str) -> Result<Link> {
        missing()
    }

    /// The new run's id is the old one's with a `+`.
    async fn start(&self, _: &Access, flow: &FlowRef, how: &Start) -> Result<Option<String>> {
        let Start::Resubmission(run) = how else { return missing() };
        let mut tenant = self.tenant();
        tenant.sent.push(run.id.clone());
        if let Some(error) = tenant.write_error.clone() {
            return Err(error);
        }
        let rerun = tenant.reruns.iter().find(|(id, _)| *id == flow.id);
        let status = rerun.map_or(Status::Succeeded, |(_, status)| status.clone());
        let new_run = tenant.add(&flow.id, &format!("{}+", run.id), status, 0);
        new_run.resubmit_of = Some(run.id.clone());
        new_run.error = Some(Failure { code: "BadRequest".into(), message: "The invoice is closed.".into() });
        Ok(None)
    }

    /// Agrees, and leaves the run as it is.
    async fn cancel(&self, _: &Access, _: &FlowRef, _: &str) -> Result<()> {
        Ok(())
    }

    /// Agrees, and leaves the flow as it is.
    async fn switch(&self, _: &Access, _: &FlowRef, _: bool) -> Result<()> {
        Ok(())
    }
}
