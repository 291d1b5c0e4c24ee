//! A run as callers see it: with its real cause, and with what has been done about it.

use std::sync::Arc;
use std::time::Duration;

use flowdesk_shared::Run;
use flowdesk_shared::answer::{Omission, Part};
use flowdesk_shared::runs::{Cause, InPlan, Phase, Status};
use flowdesk_shared::source::Source;

use super::chains::Chains;
use crate::automation::Context;
use crate::automation::history::listed_queries::ListedRun;
use crate::automation::history::queries::LaterRuns;
use crate::automation::history::{Addition, Remembered};
use crate::automation::records::decisions::Decided;
use crate::automation::records::ledger::Attempt;
use crate::automation::sources::{Access, Failure, FlowRef, SourceRun};
use crate::support::error::Result;
use crate::support::omission::OmissionBuilder;
use crate::support::time::now_ms;

/// A run that still goes on this long after it was cancelled shows as running again.
const CANCELLING_MS: i64 = 3_600_000;
/// An answer about a run that was read from the service is still good without what the history adds.
const HISTORY_PATIENCE: Duration = Duration::from_millis(400);

/// The database's part of a flow's chains: what was sent, and what was marked or assigned.
pub async fn records(context: &Context, flow: &FlowRef) -> Result<(Vec<Attempt>, Vec<Decided>)> {
    let key = context.source.key_of(flow);
    tokio::try_join!(context.store.attempts_in_flow(&key), context.store.decided_in_flow(&key))
}

/// A run that the caller has just read from the service.
pub async fn show(context: &Context, access: &Access, flow: &Arc<FlowRef>, run: &SourceRun, chains: &Chains) -> Run {
    let stored = tokio::time::timeout(HISTORY_PATIENCE, context.history.addition_to(flow, &run.id)).await;
    let Addition { subject, cause, superseded_by, later } = stored.ok().and_then(Result::ok).unwrap_or_default();
    let flow_off = run.phase() == Phase::Failed && context.directory.is_off(access, &flow.id);
    with_later_runs(
        Run { subject, flow_off, ..row(context, access, flow, run, cause, chains).await },
        superseded_by,
        later,
    )
}

pub async fn show_remembered(context: &Context, access: &Access, stored: &Remembered, chains: &Chains) -> Run {
    // The history finds that out only in time. A logic app's owner can choose to keep runs for longer.
    let is_too_old = context.source.kind() != Source::LogicApps
        && stored.run.ended.is_some_and(|ended| ended.as_millisecond() < now_ms() - context.source.retention().gone_ms);
    let run = Run {
        subject: stored.subject.clone(),
        flow_off: stored.run.phase() == Phase::Failed && !stored.is_flow_on && !stored.is_flow_deleted,
        flow_deleted: stored.is_flow_deleted,
        forgotten: stored.is_forgotten || is_too_old,
        ..row(context, access, &stored.flow, &stored.run, stored.cause.clone(), chains).await
    };
    with_later_runs(run, stored.superseded_by.clone(), stored.later.clone())
}

/// Its error is the real cause, if that has been read.
async fn row(
    context: &Context,
    access: &Access,
    flow: &Arc<FlowRef>,
    run: &SourceRun,
    stored: Option<Cause>,
    chains: &Chains,
) -> Run {
    let has_failed = run.phase() == Phase::Failed;
    let cause = if has_failed { context.diagnoses.known_cause(access, flow, &run.id).await.or(stored) } else { None };
    let cause = cause.map(|cause| Failure { code: cause.code, message: cause.message });
    Run {
        id: run.id.clone(),
        source: context.source.kind(),
        environment: flow.environment.clone(),
        flow: flow.name.clone(),
        flow_id: flow.id.clone(),
        status: run.status.clone(),
        started: run.started,
        ended: run.ended,
        error: cause.as_ref().or(run.error.as_ref()).map(Failure::line),
        url: context.source.portal_url(flow, &run.id),
        resubmit_of: chains.parent(&run.id).or(run.resubmit_of.as_deref()).map(Into::into),
        resubmitted_as: chains.successor_id(&run.id).map(Into::into),
        recovered: run.phase() != Phase::Succeeded && chains.has_succeeded(&run.id),
        resubmission: chains.open_resubmission(&run.id),
        handled: chains.handled(&run.id).filter(|_| has_failed).cloned(),
        assignee: chains.assignment(&run.id).cloned().flatten().filter(|_| has_failed),
        ..Run::default()
    }
}

/// Adds what the database knows of the runs of one answer, and remembers their flows.
pub async fn complete(context: &Context, access: &Access, runs: &mut [Run]) -> Option<Omission> {
    let listed = |run: &Run| ListedRun {
        run_id: run.id.clone(),
        environment: run.environment.clone(),
        flow_id: run.flow_id.clone(),
    };
    context.listed.remember(access, runs.iter().map(listed).collect()).await;
    let error = mark(context, access, runs).await.err()?;
    Some(OmissionBuilder::new(Part::Plans, "Plans and cancellations").after(&error))
}

async fn mark(context: &Context, access: &Access, runs: &mut [Run]) -> Result<()> {
    let ids = |keep: fn(&Run) -> bool| -> Vec<_> { runs.iter().filter(|run| keep(run)).map(|run| &*run.id).collect() };
    let (running, free) = (ids(|run| run.phase() == Phase::Running), ids(Run::can_run_again));
    let cancelled = context.store.cancelled_among(context.source.name(), &running, now_ms() - CANCELLING_MS).await?;
    let planned = context.store.unsent_among(&access.caller.id, &free).await?;
    for run in runs {
        if cancelled.contains(&run.id) {
            run.status = Status::Cancelling;
        }
        let item = planned.iter().find(|item| item.run_id == run.id);
        run.in_plan = item.map(|item| InPlan { plan_id: item.plan_id.clone(), held: item.is_held() });
    }
    Ok(())
}

/// They no longer matter once the run's own chain has succeeded.
fn with_later_runs(run: Run, superseded_by: Option<String>, later: LaterRuns) -> Run {
    let LaterRuns { maybe_superseded_by, redelivered_as } = later;
    match superseded_by {
        _ if run.recovered => run,
        Some(_) => Run { superseded_by, ..run },
        None if run.resubmitted_as.is_some() => Run { maybe_superseded_by, ..run },
        None => Run { maybe_superseded_by, redelivered_as, ..run },
    }
}
