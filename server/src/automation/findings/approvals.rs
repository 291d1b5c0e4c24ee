//! Approvals that are about to time out.

use flowdesk_shared::findings::{Finding, FindingKind};
use flowdesk_shared::runs::Status;
use flowdesk_shared::steps::Waiting;
use futures_util::future::try_join_all;

use super::latest::LatestRuns;
use super::rules::found;
use crate::automation::Context;
use crate::automation::history::queries::{KnownFlow, RunSelection, StoredRun};
use crate::automation::history::{Scope, flow_ref};
use crate::automation::sources::Access;
use crate::support::error::{Error, Kind, Result};
use crate::support::time::{DAY_MS, now_ms};

/// A day before the last one. An approval with less than twice as long is warned of at half its time.
const WARNING_MS: i64 = 2 * DAY_MS;
/// Each costs a request now and then.
const RUNS_LOOKED_AT: u64 = 10;

/// The service is asked only about runs that are old enough for it.
pub async fn expiring(
    context: &Context,
    access: &Access,
    scope: &Scope,
    flow: &KnownFlow,
    latest_runs: &LatestRuns,
) -> Result<Option<Finding>> {
    let Some(limit) = flow.setup.as_ref().and_then(|setup| setup.approval_limit_ms).filter(|_| flow.sweep.is_none())
    else {
        return Ok(None);
    };
    let (store, old_before) = (&context.history.store, now_ms() - limit + WARNING_MS.min(limit / 2));
    if latest_runs.under_way.is_none_or(|runs| runs.oldest.started() >= old_before) {
        return Ok(None);
    }
    let flows = scope.readable_one(flow.number);
    let old = RunSelection { flows, period: 0..old_before, status: Some(Status::Running) };
    let runs = store.runs_numbered(&old.flows, &store.oldest(&old, RUNS_LOOKED_AT).await?).await?;
    let reads: Vec<_> = runs.iter().map(|run| waiting(context, access, flow, run)).collect();
    let warned = |(run, waiting): (&StoredRun, Option<Waiting>)| {
        let Waiting { since, expires, .. } = waiting.filter(|waiting| waiting.approval)?;
        let end = expires?.as_millisecond();
        let warned_from = end - WARNING_MS.min((end - since.as_millisecond()) / 2);
        (warned_from <= now_ms()).then(|| (expires, warned_from, run.run.id.clone()))
    };
    let expiring: Vec<_> = runs.iter().zip(try_join_all(reads).await?).filter_map(warned).collect();
    // From the latest warning on, so that marking one approval as handled hides no later one.
    let since = expiring.iter().map(|(_, warned_from, _)| *warned_from).max();
    Ok(expiring.iter().min().zip(since).map(|((expires, _, run_id), since)| Finding {
        run_id: Some(run_id.clone()),
        count: Some(expiring.len() as u32),
        expires: *expires,
        ..found(FindingKind::ApprovalExpiring, since)
    }))
}

async fn waiting(context: &Context, access: &Access, flow: &KnownFlow, stored: &StoredRun) -> Result<Option<Waiting>> {
    let (known, run_data, flow, run) =
        (context.waiting.clone(), context.run_data.clone(), flow_ref(flow), stored.run.clone());
    let number = stored.number;
    let read = |access: Access| async move {
        let read = async {
            match run_data.waiting_step(&access, &flow, &run).await {
                Err(error) if error.kind == Kind::NotFound => Ok(None),
                step => Ok::<_, Error>(step?.map(|(waiting, _)| waiting)),
            }
        };
        Ok(known.try_get_with(number, read).await?)
    };
    access.in_time(&context.jobs, read).await
}
