//! Collects every run of a plan, from fresh data, before anything is sent.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use flowdesk_shared::answer::{Omission, Part};
use flowdesk_shared::plans::{PlannedFlow, SkipReason, Skipped};
use flowdesk_shared::problem::Code;
use flowdesk_shared::runs::{Cause, Phase};
use futures_util::{StreamExt, stream};

use super::selection::{Scope, Search, Selection, check_size};
use crate::diagnosis::{cause_id, short_hash};
use crate::error::Result;
use crate::omission::{Missing, few};
use crate::recovery::chains::{Chains, Standing};
use crate::runs::reading::Job;
use crate::runs::{Desk, IN_FLIGHT};
use crate::sources::{Failure, FlowRef, SourceRun};
use crate::store::ledger::AttemptState;
use crate::store::plan_items::{Group, NewItem};
use crate::store::plans::{NewPlan, PlanSummary};
use crate::text::{clip, counted};

const FLOWS_SHOWN: usize = 10;

/// A selected run, and why it is left out if it is.
struct Candidate {
    flow: Arc<FlowRef>,
    run: Arc<SourceRun>,
    skip: Option<SkipReason>,
}

/// The runs of a flow that failed for one reason share a trial run.
pub fn group_of(flow: &FlowRef, cause: Option<&Cause>) -> Group {
    let line = cause.map(|cause| Failure { code: cause.code.clone(), message: cause.message.clone() }.line());
    Group {
        id: short_hash(&format!("{} {}", flow.id, cause.map(cause_id).unwrap_or_default())),
        flow_name: flow.name.clone(),
        cause: clip(line.as_deref().unwrap_or("The cause could not be read."), 120),
    }
}

impl Desk {
    /// The plan is stored before it has its runs, so that any replica can say how it stands.
    pub(super) async fn make_plan(self, selection: Selection, job: Arc<Job<Option<String>>>) -> Result<()> {
        let scope = self.scope(&selection).await?;
        let id = format!("plan-{}", uuid::Uuid::new_v4().simple());
        let summary = &PlanSummary {
            incomplete: vec![Missing::new(Part::Runs, "The plan's runs").loading()],
            ..PlanSummary::default()
        };
        let (owner, source) = (&self.access.caller, self.source().name());
        self.store().add_plan(NewPlan { id: &id, owner, source, environment: &scope.environment, summary }).await?;
        job.update(|plan_id| *plan_id = Some(id.clone()));
        match self.collect(&selection, scope).await {
            Ok((summary, items)) => self.store().fill_plan(&id, &summary, &items).await,
            Err(error) => {
                let summary = PlanSummary {
                    incomplete: vec![Missing::new(Part::Runs, "The plan's runs").after(&error)],
                    ..PlanSummary::default()
                };
                self.store().fill_plan(&id, &summary, &[]).await.and(Err(error))
            }
        }
    }

    async fn collect(&self, selection: &Selection, scope: Scope) -> Result<(PlanSummary, Vec<NewItem>)> {
        let mut gaps: Vec<_> = scope.list_error.iter().map(|error| Missing::flows().after(error)).collect();
        let reads: Vec<_> = scope.searches.iter().map(|search| self.candidates(selection, search)).collect();
        let reads: Vec<_> = stream::iter(reads).buffered(IN_FLIGHT).collect().await;
        if let Some(Err(error)) = reads.first().filter(|_| reads.iter().all(Result::is_err)) {
            return Err(error.clone());
        }
        let mut candidates = Vec::new();
        for (search, read) in scope.searches.iter().zip(reads) {
            candidates.extend(
                read.map_err(|error| gaps.push(Missing::runs_of(&search.flow.name).after(&error))).unwrap_or_default(),
            );
        }
        let not_found = selection.run_ids.as_ref().map_or(0, |ids| ids.len().saturating_sub(candidates.len()));
        if let Some(cause) = &selection.cause {
            candidates = self.with_cause(candidates, cause.trim(), &mut gaps).await;
        }

        let mut skipped = Vec::<Skipped>::new();
        for reason in
            candidates.iter().filter_map(|each| each.skip).chain(std::iter::repeat_n(SkipReason::NotFound, not_found))
        {
            match skipped.iter_mut().find(|known| known.reason == reason) {
                Some(known) => known.count += 1,
                None => skipped.push(Skipped { reason, count: 1, flows: Vec::new() }),
            }
        }
        candidates.retain(|candidate| candidate.skip.is_none());
        check_size(candidates.len())?;
        candidates.sort_by(|a, b| a.run.position().cmp(&b.run.position()));
        let mut items = Vec::new();
        for Candidate { flow, run, .. } in candidates {
            let group = self.known_cause(&flow, &run.id).await.map(|cause| group_of(&flow, Some(&cause)));
            items.push(NewItem {
                flow_id: flow.id.clone(),
                flow_name: flow.name.clone(),
                run_id: run.id.clone(),
                started: run.started,
                group,
            });
        }
        let mut flows = planned_flows(&items);
        let flow_count = flows.len() as u32;
        flows.truncate(FLOWS_SHOWN);
        Ok((PlanSummary { flow_count, flows, skipped, incomplete: few(gaps) }, items))
    }

    async fn candidates(&self, selection: &Selection, search: &Search) -> Result<Vec<Candidate>> {
        let Some(since) = self.start_of(search).await? else { return Ok(Vec::new()) };
        let runs = self.history(&search.flow, since, Some(since), Duration::ZERO).await?;
        let chains = Chains::new(&runs, &self.store().attempts_in_flow(&self.ledger_key(&search.flow)).await?);
        let candidate = |run: &Arc<SourceRun>| {
            let skip = match chains.standing(run) {
                Standing::Succeeded => Some(SkipReason::NotFailed),
                _ if chains.has_succeeded(&run.id) => Some(SkipReason::Recovered),
                Standing::Running | Standing::Blocked(_) => Some(SkipReason::StillRunning),
                Standing::Sent(attempt) if attempt.state() == AttemptState::Unknown => Some(SkipReason::OutcomeUnknown),
                Standing::Sent(_) | Standing::Superseded => Some(SkipReason::AlreadyResubmitted),
                Standing::Free if run.phase() != Phase::Failed => Some(SkipReason::NotFailed),
                Standing::Free => (!search.is_on).then_some(SkipReason::FlowOff),
            };
            Candidate { flow: search.flow.clone(), run: run.clone(), skip }
        };
        Ok(runs.iter().filter(|run| selection.includes(run)).map(candidate).collect())
    }

    async fn with_cause(&self, candidates: Vec<Candidate>, wanted: &str, gaps: &mut Vec<Omission>) -> Vec<Candidate> {
        let reads: Vec<_> = candidates.iter().map(|each| self.diagnose(&each.flow, &each.run)).collect();
        let diagnoses: Vec<_> = stream::iter(reads).buffered(IN_FLIGHT).collect().await;
        let (mut matching, mut unread) = (Vec::new(), 0);
        for (candidate, diagnosis) in candidates.into_iter().zip(diagnoses) {
            match diagnosis {
                Ok(found) if found.cause.as_ref().is_some_and(|cause| cause_id(cause) == wanted) => {
                    matching.push(candidate)
                }
                Ok(found) if found.is_final => {}
                _ => unread += 1,
            }
        }
        if unread > 0 {
            let why = "Their causes could not be read, so they are left out.";
            gaps.push(
                Missing::new(Part::Causes, counted(unread, "failed run"))
                    .count(unread)
                    .because(Code::ServiceError, why),
            );
        }
        matching
    }
}

/// Those with the most runs first.
fn planned_flows(items: &[NewItem]) -> Vec<PlannedFlow> {
    let mut flows = HashMap::new();
    for item in items {
        let new = || PlannedFlow { id: item.flow_id.clone(), name: clip(&item.flow_name, 80), count: 0 };
        flows.entry(&item.flow_id).or_insert_with(new).count += 1;
    }
    let mut flows: Vec<_> = flows.into_values().collect();
    flows.sort_by(|a, b| (b.count, &a.name).cmp(&(a.count, &b.name)));
    flows
}
