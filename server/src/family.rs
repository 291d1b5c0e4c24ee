//! A run's children and its parent, read with the caller's own credential.
//!
//! The service does not link them. A child is a run of a flow that the parent's definition calls, has the parent's
//! tracking id, and began while the parent ran. The runs of one batch share a tracking id, so where several fit, the
//! calling step's output and times decide.

use std::sync::Arc;
use std::time::Duration;

use flowdesk_shared::answer::{Omission, Part};
use flowdesk_shared::problem::Code;
use futures_util::future::{join_all, try_join_all};
use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use crate::cache::{Cache, cache};
use crate::definition::Definition;
use crate::error::{Kind, Result, refuse};
use crate::omission::Missing;
use crate::run_data::{Definitions, MAX_CONTENT_BYTES};
use crate::sources::{Access, Action, Content, FlowHandle, FlowRef, Paging, RunFilter, RunSource, SourceRun};

const HANDLES_LIFETIME: Duration = Duration::from_secs(300);
/// Of one flow's runs, for one relative.
const MAX_PAGES: usize = 5;
/// Calling steps that are followed from one run.
const MAX_CALLS: usize = 10;
/// Flows that are searched for a parent at one time.
const MAX_CALLERS: usize = 30;
/// Runs of one batch that are told apart to find a parent.
const MAX_RIVALS: usize = 5;

#[derive(Clone)]
pub struct Relative {
    pub flow: Arc<FlowRef>,
    pub run: SourceRun,
}

pub struct Families {
    source: Arc<dyn RunSource>,
    definitions: Arc<Definitions>,
    /// By user and environment.
    handles: Cache<(Arc<str>, String), Arc<Vec<FlowHandle>>>,
}

impl Families {
    pub fn new(source: &Arc<dyn RunSource>, definitions: &Arc<Definitions>) -> Self {
        Self { source: source.clone(), definitions: definitions.clone(), handles: cache(1_000, HANDLES_LIFETIME) }
    }

    /// Oldest first. A flow that calls no other costs no request but that for its definition.
    pub async fn children(
        &self,
        access: &Access,
        flow: &FlowRef,
        run: &SourceRun,
    ) -> Result<(Vec<Relative>, Vec<Omission>)> {
        let definition = self.definitions.of(access, flow).await?;
        let (mut children, mut omissions) = (Vec::new(), Vec::new());
        if definition.callees().next().is_none() {
            return Ok((children, omissions));
        }
        let steps = self.source.actions(access, flow, &run.id).await?;
        omissions.extend(steps.error.map(|error| Missing::new(Part::Relatives, "Some child runs").after(&error)));
        let mut calls = steps.items;
        calls.retain(|step| !step.was_skipped() && definition.callee_of(&step.name).is_some());
        if calls.len() > MAX_CALLS {
            let why = format!("Only {MAX_CALLS} calls of child flows are followed, the failed ones first.");
            omissions.push(Missing::new(Part::Relatives, "Some child runs").because(Code::TooMany, why));
            calls.sort_by_key(|call| (!call.has_failed(), call.started));
            calls.truncate(MAX_CALLS);
        }
        let found = join_all(calls.iter().map(|call| self.called_by(access, flow, run, &definition, call))).await;
        for (call, found) in calls.iter().zip(found) {
            let missing = Missing::new(Part::Relatives, format!("The child run of {}", call.name));
            match found {
                Ok(found) if found.is_empty() && call.ended.is_some() => omissions
                    .push(missing.because(Code::NotAvailable, "No run of the child flow was found for this call.")),
                Ok(found) => children.extend(found),
                Err(error) => omissions.push(missing.after(&error)),
            }
        }
        children.sort_by(|a, b| a.run.position().cmp(&b.run.position()));
        children.dedup_by(|a, b| a.run.id == b.run.id);
        Ok((children, omissions))
    }

    /// The runs that one step, or one iteration of it, may have started; oldest first.
    pub async fn called_by(
        &self,
        access: &Access,
        flow: &FlowRef,
        run: &SourceRun,
        definition: &Definition,
        call: &Action,
    ) -> Result<Vec<Relative>> {
        let Some(reference) = definition.callee_of(&call.name) else { return Ok(Vec::new()) };
        let handles = self.handles(access, flow).await?;
        let Some(callee) = handles.iter().find(|handle| handle.is_called(&flow.id, reference)) else {
            refuse!(
                NotAvailable,
                "The child flow is not shared with this account, is in another environment, or was deleted."
            );
        };
        let callee = FlowRef::new(&flow.environment, &callee.id, &callee.name);
        let until = run.ended.map(|ended| ended + SignedDuration::from_secs(1));
        let period = RunFilter { status: None, since: Some(run.started), until };
        let mut runs = self.runs_where(access, &callee, &period, |child| may_be_child(child, run), false).await?;
        // The record of a step in a loop has the times of one iteration only.
        let is_in_loop = definition.is_in_loop(&call.name);
        if runs.len() != 1 && (call.iteration.is_some() || !is_in_loop) {
            match self.run_named_by(access, definition, call).await? {
                Some(id) => match runs.iter().position(|child| child.id == id) {
                    Some(index) => runs = vec![runs.swap_remove(index)],
                    None if id != run.id => runs = vec![self.source.run(access, &callee, &id).await?],
                    None => {}
                },
                None => prefer(&mut runs, |child| !is_in_loop && is_within(child.started, call.started, call.ended)),
            }
        }
        Ok(runs.into_iter().rev().map(|run| Relative { flow: callee.clone(), run }).collect())
    }

    /// Costs requests only for a run that was started by a call and has another run's tracking id.
    pub async fn parent(&self, access: &Access, flow: &FlowRef, run: &SourceRun) -> Result<Option<Relative>> {
        if run.tracking_id.as_ref().is_none_or(|id| *id == run.id)
            || !self.definitions.of(access, flow).await?.can_be_called()
        {
            return Ok(None);
        }
        let handles = self.handles(access, flow).await?;
        let Some(own) = handles.iter().find(|handle| handle.id.eq_ignore_ascii_case(&flow.id)) else { return Ok(None) };
        let in_caller = |caller: &&FlowHandle| {
            self.parents_in(access, FlowRef::new(&flow.environment, &caller.id, &caller.name), own, run)
        };
        // It is not known that a list's summary names every step, so the other flows of solutions come second.
        let (likely, mut unlikely): (Vec<_>, Vec<_>) = handles.iter().partition(|handle| handle.may_call_flows);
        unlikely.retain(|handle| handle.entity_id.is_some() && handle.id != own.id);
        let mut parents = Vec::new();
        for callers in likely.chunks(MAX_CALLERS).chain(unlikely.chunks(MAX_CALLERS).take(1)) {
            parents = try_join_all(callers.iter().map(in_caller)).await?.concat();
            if !parents.is_empty() {
                break;
            }
        }
        if parents.len() < 2 {
            return Ok(parents.pop());
        }
        let mut claimants = Vec::new();
        for parent in parents.into_iter().take(MAX_RIVALS) {
            if self.children(access, &parent.flow, &parent.run).await?.0.iter().any(|child| child.run.id == run.id) {
                claimants.push(parent);
            }
        }
        match claimants.pop() {
            Some(parent) if claimants.is_empty() => Ok(Some(parent)),
            _ => refuse!(NotAvailable, "Several runs with the same tracking id were under way, and any may be it."),
        }
    }

    /// There are none among runs that the caller may not read.
    async fn parents_in(
        &self,
        access: &Access,
        flow: Arc<FlowRef>,
        callee: &FlowHandle,
        child: &SourceRun,
    ) -> Result<Vec<Relative>> {
        if !self.definitions.of(access, &flow).await?.callees().any(|reference| callee.is_called(&flow.id, reference)) {
            return Ok(Vec::new());
        }
        let before = RunFilter { until: Some(child.started + SignedDuration::from_secs(1)), ..RunFilter::default() };
        match self.runs_where(access, &flow, &before, |parent| may_be_child(child, parent), true).await {
            Ok(runs) => Ok(runs.into_iter().map(|run| Relative { flow: flow.clone(), run }).collect()),
            Err(error) if error.problem.code == Code::AccessDenied => Ok(Vec::new()),
            Err(error) => Err(error),
        }
    }

    async fn handles(&self, access: &Access, flow: &FlowRef) -> Result<Arc<Vec<FlowHandle>>> {
        let read = async { self.source.flow_handles(access, &flow.environment).await.map(Arc::new) };
        Ok(self.handles.try_get_with((access.user(), flow.environment.clone()), read).await?)
    }

    /// Newest first. With `one_page_will_do`, reading ends at the first page that has any.
    async fn runs_where(
        &self,
        access: &Access,
        flow: &FlowRef,
        period: &RunFilter,
        fits: impl Fn(&SourceRun) -> bool,
        one_page_will_do: bool,
    ) -> Result<Vec<SourceRun>> {
        let (mut paging, mut found) = (Paging::default(), Vec::new());
        for _ in 0..MAX_PAGES {
            let page = self.source.runs(access, flow, period, paging.link()?.as_deref()).await?;
            let runs = paging.take(page, |run| &run.id);
            let is_past = runs.last().is_some_and(|run| Some(run.started) < period.since);
            found.extend(runs.into_iter().filter(&fits));
            if paging.has_ended() || is_past || one_page_will_do && !found.is_empty() {
                break;
            }
        }
        Ok(found)
    }

    /// The header in which a child's answer names its run.
    async fn run_named_by(&self, access: &Access, definition: &Definition, call: &Action) -> Result<Option<String>> {
        let Some(Content::Link(link)) = call.output.as_ref().filter(|_| !definition.secured(&call.name).outputs) else {
            return Ok(None);
        };
        if link.size > Some(MAX_CONTENT_BYTES as u64) {
            return Ok(None);
        }
        let output: Value = match self.source.content(access, link, MAX_CONTENT_BYTES).await {
            Ok(output) => serde_json::from_str(&output.text).unwrap_or_default(),
            Err(error) if error.kind == Kind::NotFound => Value::Null,
            Err(error) => return Err(error),
        };
        let mut headers = output["headers"].as_object().into_iter().flatten();
        let named = headers.find(|(name, _)| name.eq_ignore_ascii_case("x-ms-workflow-run-id"));
        Ok(named.and_then(|(_, id)| id.as_str()).map(Into::into))
    }
}

fn may_be_child(child: &SourceRun, parent: &SourceRun) -> bool {
    child.id != parent.id
        && child.tracking_id.is_some()
        && child.tracking_id == parent.tracking_id
        && is_within(child.started, Some(parent.started), parent.ended)
}

fn is_within(time: Timestamp, from: Option<Timestamp>, to: Option<Timestamp>) -> bool {
    Some(time) >= from && to.is_none_or(|to| time <= to)
}

/// Keeps only the runs that fit, if any does.
fn prefer(runs: &mut Vec<SourceRun>, fits: impl Fn(&SourceRun) -> bool) {
    if runs.iter().any(&fits) {
        runs.retain(fits);
    }
}
