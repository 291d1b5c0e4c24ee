//! The emergency stop: counts a flow's running runs, or switches it off and makes the plan that cancels them.

use std::collections::HashMap;
use std::time::Duration;

use flowdesk_shared::answer::{Omission, Part};
use flowdesk_shared::mend::{CancelArgs, Cancellation};
use flowdesk_shared::plans::{MAX_PLAN_RUNS, PlanState, PlannedFlow};
use flowdesk_shared::problem::Code;
use flowdesk_shared::runs::{Flow, Phase, Status};
use flowdesk_shared::status::FlowState;
use tokio::time::{Instant, timeout_at};

use super::Plans;
use super::queries::items::NewItem;
use super::queries::plans::{LIFETIME_MS, NewPlan, PlanSummary, StoredPlan};
use crate::automation::Context;
use crate::automation::history::Naming;
use crate::automation::inspect::diagnosis::short_hash;
use crate::automation::recovery::switch;
use crate::automation::sources::{Access, FlowRef, Paging, RunFilter, SourceRun, too_slow};
use crate::platform::identity::Caller;
use crate::support::error::{Result, refuse};
use crate::support::omission::OmissionBuilder;
use crate::support::text::clip;
use crate::support::time::{from_ms, now_ms};

/// For listing the runs. The rest of the call's time is for switching the flow off.
const LISTING_PATIENCE: Duration = Duration::from_secs(5);

impl Plans {
    pub async fn stop_all(&self, context: &Context, caller: &Caller, args: CancelArgs) -> Result<Cancellation> {
        let CancelArgs { flow, environment, expected_count, any_count, keep_on, .. } = args;
        context.check_can_act()?;
        let Some(given) = flow else { refuse!("allRunning needs flow: its id or its name.") };
        let (access, directory) = (&Access::new(caller), context.directory.clone());
        let find = |access: Access| async move {
            directory.flow(&access, environment.as_deref(), &given, Naming::Whole).await
        };
        let flow = access.in_time(&context.jobs, find).await?;
        let target = &FlowRef::new(&flow.environment, &flow.id, &flow.name);
        let Some(expected) = expected_count else {
            let (runs, lack) = running(context, access, target).await?;
            return Ok(Cancellation {
                running: Some(runs.len() as u32),
                incomplete: Vec::from_iter(lack),
                ..Cancellation::default()
            });
        };

        // Calls that have seen the same earlier plan make the same id, and so one plan.
        let prefix = format!("plan-{}-", short_hash(&format!("{} {} {}", caller.id, flow.environment, flow.id)));
        let earlier = context.store.latest_plan_like(&prefix).await?;
        let switch_off = async || if keep_on == Some(true) { None } else { switch_off(context, access, &flow).await };
        // While the flow is on, it starts runs that the list would lack.
        let mut not_switched_off = if any_count == Some(true) { switch_off().await } else { None };
        let (runs, lack) = running(context, access, target).await?;
        let latest = context.store.latest_plan_like(&prefix).await?;
        let is_repeated_call = |plan: &StoredPlan| {
            let is_new = earlier.as_ref().is_none_or(|earlier| earlier.id != plan.id);
            let has_just_done_it = runs.is_empty() && expected > 0 && plan.created_at > now_ms() - LIFETIME_MS;
            plan.state.0 == PlanState::Running || is_new || has_just_done_it
        };
        if let Some(plan) = latest.filter(is_repeated_call) {
            return self.answer(access, &plan).await;
        }
        if any_count != Some(true) {
            if runs.len() != expected as usize {
                refuse!(
                    PlanChanged,
                    "The flow has {} running runs, not {expected}. Nothing was changed. Confirm the new number with the \
                     user, or give anyCount if they want all cancelled.",
                    runs.len()
                );
            }
            not_switched_off = switch_off().await;
        }

        let id = format!("{prefix}{}", earlier.map_or(0, |plan| plan.created_at));
        let summary =
            PlanSummary { not_switched_off, incomplete: Vec::from_iter(lack), ..summary(context, target, runs.len()) };
        let plan = NewPlan {
            id: &id,
            owner: caller,
            sources: &[context.source.name()],
            environment: &flow.environment,
            summary: &summary,
            leased_until: 0,
        };
        let items = Vec::from_iter(runs.into_iter().map(|run| item(context, target, run)));
        context.store.add_cancelling_plan(plan, &items).await?;
        self.answer(access, &self.reports.own_plan(access, &id).await?).await
    }

    async fn answer(&self, access: &Access, stored: &StoredPlan) -> Result<Cancellation> {
        self.lend_credential(access, stored).await;
        self.dispatcher.wake();
        let (plan, incomplete) = (self.reports.counts(stored).await?, stored.summary()?.incomplete);
        Ok(Cancellation { runs: Vec::new(), running: Some(plan.count), plan: Some(plan), incomplete })
    }
}

/// Gives the reason if the flow may still be on. Its runs are cancelled all the same.
async fn switch_off(context: &Context, access: &Access, flow: &Flow) -> Option<Code> {
    // The listed state may be old.
    let today = timeout_at(access.deadline(), context.source.flow(access, &flow.environment, &flow.id)).await;
    if matches!(today, Ok(Ok(flow)) if flow.state != FlowState::Started) {
        return None;
    }
    match switch(context, access, flow.clone(), false).await {
        Ok(after) => (after.state == FlowState::Started).then_some(Code::ServiceRefused),
        Err(error) => Some(error.problem.code),
    }
}

/// Newest first, since those have done the least. Also says if there may be more.
async fn running(context: &Context, access: &Access, flow: &FlowRef) -> Result<(Vec<SourceRun>, Option<Omission>)> {
    let (until, mut found) = (access.deadline().min(Instant::now() + LISTING_PATIENCE), HashMap::new());
    let read = async {
        // No filter finds the runs that wait their turn. They are the newest, so those are read while they have some.
        let newest = RunFilter {
            since: Some(from_ms(now_ms() - context.source.retention().longest_run_ms)),
            ..RunFilter::default()
        };
        for filter in [newest.clone(), RunFilter { status: Some(Status::Running), ..newest }] {
            let (mut paging, mut goes_on) = (Paging::default(), true);
            while !paging.has_ended() && goes_on && found.len() <= MAX_PLAN_RUNS {
                let page = context.source.runs(access, flow, &filter, paging.link()?.as_deref()).await?;
                let runs = paging.take(page, |run| &run.id);
                let is_running = |run: &SourceRun| run.phase() == Phase::Running;
                goes_on = filter.status.is_some() || runs.is_empty() || runs.iter().any(is_running);
                found.extend(runs.into_iter().filter(is_running).map(|run| (run.id.clone(), run)));
            }
        }
        Result::<_>::Ok(())
    };
    let error = timeout_at(until, read).await.unwrap_or_else(|_| Err(too_slow())).err();
    let rest = OmissionBuilder::new(Part::Runs, "More running runs").in_flow(&flow.name);
    let advice = "Stop the flow once more when these are cancelled.";
    let lack = match error {
        Some(error) if found.is_empty() => return Err(error),
        Some(error) => Some(rest.because(error.problem.code, format!("They could not be listed. {advice}"))),
        None => (found.len() > MAX_PLAN_RUNS)
            .then(|| rest.because(Code::PlanTooLarge, format!("A plan holds 10,000. {advice}"))),
    };
    let mut runs = Vec::from_iter(found.into_values());
    runs.sort_by(|a, b| b.position().cmp(&a.position()));
    runs.truncate(MAX_PLAN_RUNS);
    Ok((runs, lack))
}

fn summary(context: &Context, flow: &FlowRef, count: usize) -> PlanSummary {
    let source = context.source.kind();
    let flow = PlannedFlow {
        id: flow.id.clone(),
        name: clip(&flow.name, 60),
        source,
        count: count as u32,
        ..PlannedFlow::default()
    };
    PlanSummary { flow_count: 1, flows: vec![flow], source: Some(source), ..PlanSummary::default() }
}

fn item(context: &Context, flow: &FlowRef, run: SourceRun) -> NewItem {
    NewItem {
        source: context.source.name(),
        environment: flow.environment.clone(),
        flow_id: flow.id.clone(),
        flow_name: flow.name.clone(),
        run_id: run.id,
        started: run.started,
        group: None,
    }
}
