//! Tells a run's children from those of other runs with its tracking id.
//!
//! A child is certain if a call's answer names it, or if no other run can have started it and the calls account for it.

use std::sync::Arc;

use flowdesk_shared::answer::{Omission, Part};
use flowdesk_shared::problem::Code;
use futures_util::future::{join_all, try_join_all};
use jiff::SignedDuration;
use serde_json::Value;

use super::{Families, Relative, is_within, may_be_child};
use crate::automation::inspect::run_data::MAX_CONTENT_BYTES;
use crate::automation::sources::{Access, Action, Content, FlowRef, RunFilter, SourceRun};
use crate::model::definition::Definition;
use crate::support::error::{Kind, Result};
use crate::support::omission::OmissionBuilder;

/// Calls of one flow whose answers are read. Each costs a request.
const MAX_ANSWERS: usize = 30;
/// The runs of a batch start within this time of each other.
const BATCH_SPREAD: SignedDuration = SignedDuration::from_mins(5);
/// Other runs of a batch whose calls are read. Any further one may have called at any time.
const MAX_RIVALS: usize = 5;

/// The runs that one run has started in one flow.
pub struct Children {
    pub flow: Arc<FlowRef>,
    /// The certain ones, oldest first.
    pub children: Vec<Relative>,
    /// There is a child for each call.
    pub is_whole: bool,
    /// Runs were left out that may be children too.
    has_doubtful: bool,
    /// Each time that a step called the flow.
    calls: Vec<Action>,
}

/// A run, and one of the flows that its definition calls.
#[derive(Clone, Copy)]
struct Caller<'a> {
    access: &'a Access,
    flow: &'a FlowRef,
    run: &'a SourceRun,
    definition: &'a Definition,
    reference: &'a str,
}

impl Families {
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
        omissions
            .extend(steps.error.map(|error| OmissionBuilder::new(Part::Relatives, "Some child runs").after(&error)));
        for (step, brood) in self.broods(access, flow, run, &definition, &steps.items).await {
            let missing = OmissionBuilder::new(Part::Relatives, format!("Child runs of {step}"));
            match brood {
                Ok(brood) => {
                    omissions.extend(brood.lack().map(|why| missing.because(Code::NotAvailable, why)));
                    children.extend(brood.children);
                }
                Err(error) => omissions.push(missing.after(&error)),
            }
        }
        children.sort_by(|a, b| a.run.position().cmp(&b.run.position()));
        Ok((children, omissions))
    }

    /// One for each flow that the run has called, with the name of a step that called it.
    pub async fn broods(
        &self,
        access: &Access,
        flow: &FlowRef,
        run: &SourceRun,
        definition: &Definition,
        steps: &[Action],
    ) -> Vec<(String, Result<Children>)> {
        let mut reads = Vec::new();
        let mut references = Vec::new();
        for step in steps.iter().filter(|step| !step.was_skipped() || definition.has_iterations(step, steps)) {
            if let Some(reference) = definition.callee_of(&step.name).filter(|it| !references.contains(it)) {
                references.push(reference);
                let brood = self.brood(Caller { access, flow, run, definition, reference }, steps);
                reads.push(async move { Some((step.name.clone(), brood.await.transpose()?)) });
            }
        }
        join_all(reads).await.into_iter().flatten().collect()
    }

    /// Those of a run's children that one step, or one iteration of it, may have started.
    pub async fn started_by<'a>(
        &self,
        access: &Access,
        definition: &Definition,
        brood: &'a Children,
        step: &Action,
    ) -> Result<Vec<&'a Relative>> {
        let mut children: Vec<_> = brood.children.iter().collect();
        if brood.calls.len() < 2 && children.len() < 2 {
            return Ok(children);
        }
        let call = brood.calls.iter().find(|call| call.name == step.name && call.iteration == step.iteration);
        match (self.run_named_by(access, definition, step).await?, call) {
            (Some(id), _) => children.retain(|child| child.run.id.eq_ignore_ascii_case(&id)),
            (None, Some(call)) => children.retain(|child| {
                let began_in = |call| began_during(&child.run, call);
                began_in(call) || brood.is_whole && !brood.calls.iter().any(began_in)
            }),
            (None, None) => {}
        }
        Ok(children)
    }

    /// There is none if no call was made.
    async fn brood(&self, caller: Caller<'_>, steps: &[Action]) -> Result<Option<Children>> {
        let Caller { access, run, .. } = caller;
        let (mut calls, are_all_calls) = self.calls(caller, steps).await?;
        if calls.is_empty() && are_all_calls {
            return Ok(None);
        }
        calls.sort_by_key(|call| !call.has_failed());
        let callee = self.callee(access, caller.flow, caller.reference).await?;
        let until = run.ended.map(|ended| ended + SignedDuration::from_secs(1));
        let period = RunFilter { status: None, since: Some(run.started), until };
        let fits = |child: &SourceRun| may_be_child(child, run);
        let (mut candidates, _) =
            self.runs_where(access, &callee, &period, fits, |_, oldest| oldest < run.started).await?;
        let (rivals, are_all_rivals) = self.rivals(caller, &candidates).await?;
        let is_alone = rivals.is_empty() && are_all_rivals;

        // Each with the most runs that it may have started beside one that it names.
        let mut open: Vec<_> = calls.iter().map(|call| (call, 1 + call.retries)).collect();
        let mut children = Vec::new();
        if !is_alone || candidates.len() != calls.len() {
            let answers = calls.iter().take(MAX_ANSWERS).map(|call| self.run_named_by(access, caller.definition, call));
            let named = try_join_all(answers.collect::<Vec<_>>()).await?;
            for ((_, most), id) in open.iter_mut().zip(named) {
                let Some(id) = id.filter(|id| !id.eq_ignore_ascii_case(&run.id)) else { continue };
                *most -= 1;
                match candidates.iter().position(|child| child.id.eq_ignore_ascii_case(&id)) {
                    Some(index) => children.push(candidates.swap_remove(index)),
                    None => match self.source.run(access, &callee, &id).await {
                        Err(error) if error.kind == Kind::NotFound => {}
                        child => children.push(child?),
                    },
                }
            }
            open.retain(|(_, most)| *most > 0);
        }

        let (most, unnamed) = (open.iter().map(|(_, most)| most).sum::<usize>(), candidates.len());
        if !is_alone || unnamed > most {
            candidates.retain(|child| open.iter().any(|(call, _)| began_during(child, call)));
        }
        if candidates.len() > most || !are_all_rivals {
            candidates.clear();
        }
        for (index, rival) in rivals.iter().enumerate() {
            if candidates.iter().any(|child| may_be_child(child, rival)) {
                let calls = if index < MAX_RIVALS { self.calls_of_rival(caller, rival).await? } else { None };
                let in_a_call =
                    |child: &_| calls.as_ref().is_none_or(|all| all.iter().any(|it| began_during(child, it)));
                candidates.retain(|child| !(may_be_child(child, rival) && in_a_call(child)));
            }
        }
        let has_left_out = candidates.len() < unnamed;
        children.extend(candidates);
        children.sort_by(|a, b| a.position().cmp(&b.position()));
        children.dedup_by(|a, b| a.id == b.id);
        let is_whole = are_all_calls && children.len() >= calls.len();
        Ok(Some(Children {
            children: children.into_iter().map(|run| Relative { flow: callee.clone(), run }).collect(),
            has_doubtful: has_left_out && (most > 0 || !are_all_calls),
            flow: callee,
            is_whole,
            calls,
        }))
    }

    /// Also says whether they are all.
    async fn calls(&self, caller: Caller<'_>, steps: &[Action]) -> Result<(Vec<Action>, bool)> {
        let Caller { access, flow, run, definition, reference } = caller;
        let (mut calls, mut are_all) = (Vec::new(), true);
        for step in steps.iter().filter(|step| definition.callee_of(&step.name) == Some(reference)) {
            let is_in_loop = definition.has_iterations(step, steps);
            let (executions, is_whole) = self.source.executions(access, flow, &run.id, step, is_in_loop).await?;
            calls.extend(executions);
            are_all &= is_whole;
        }
        Ok((calls, are_all))
    }

    /// The other runs of the caller's batch that may have started one of the candidates, and whether those are all.
    async fn rivals(&self, caller: Caller<'_>, candidates: &[SourceRun]) -> Result<(Vec<SourceRun>, bool)> {
        let Caller { access, flow, run, .. } = caller;
        let Some(last) = candidates.iter().map(|child| child.started).max() else { return Ok((Vec::new(), true)) };
        let period = RunFilter { until: Some(last + SignedDuration::from_secs(1)), ..RunFilter::default() };
        let is_rival = |other: &SourceRun| {
            !other.id.eq_ignore_ascii_case(&run.id) && candidates.iter().any(|child| may_be_child(child, other))
        };
        self.runs_where(access, flow, &period, is_rival, |_, oldest| oldest < run.started - BATCH_SPREAD).await
    }

    /// `None` if not all of them are known.
    async fn calls_of_rival(&self, caller: Caller<'_>, rival: &SourceRun) -> Result<Option<Vec<Action>>> {
        let steps = self.source.actions(caller.access, caller.flow, &rival.id).await?;
        let (calls, are_all) = self.calls(Caller { run: rival, ..caller }, &steps.items).await?;
        Ok((are_all && steps.error.is_none() && rival.has_ended()).then_some(calls))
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

impl Children {
    /// Why children may be missing.
    fn lack(&self) -> Option<&'static str> {
        if self.is_whole {
            None
        } else if self.has_doubtful {
            Some("Possible ones are left out, since another run with the same tracking id may have started them.")
        } else {
            self.calls.iter().all(|call| call.ended.is_some()).then_some("Not every call's run was found.")
        }
    }
}

fn began_during(run: &SourceRun, call: &Action) -> bool {
    is_within(run.started, call.started, call.ended)
}
