//! Running one run again, at most once.

use std::sync::Arc;
use std::time::Duration;

use flowdesk_shared::runs::{Outcome, Phase, Resubmission, ResubmitArgs, Resubmitted};
use tokio::time::{Instant, sleep, timeout_at};

use super::chains::{Chains, Standing};
use super::check::{self, Check};
use super::doubts;
use super::send::{outcome_of_other, send_for_outcome};
use super::way::Way;
use crate::automation::Context;
use crate::automation::history::Naming;
use crate::automation::records::ledger::{AttemptKey, AttemptState};
use crate::automation::recovery::view;
use crate::automation::sources::{Access, SourceRun, too_slow};
use crate::platform::identity::Caller;
use crate::support::error::Result;

/// The whole call's time. What is not known by then is `unknown`.
pub(super) const TIME_LIMIT: Duration = Duration::from_secs(9);
/// From the call's beginning: how long later runs are read.
const DOUBT_PATIENCE: Duration = Duration::from_secs(5);
/// The waits before each look for the new run.
pub(super) const LOOKS_MS: [u64; 4] = [0, 300, 700, 1000];

pub async fn resubmit(context: &Context, caller: &Caller, mut args: ResubmitArgs) -> Result<Resubmitted> {
    let way = args.from_step.take().map_or(Way::Whole, Way::FromStep);
    repeat(context, &Access::new(caller), args, way).await
}

pub(super) async fn repeat(context: &Context, access: &Access, args: ResubmitArgs, way: Way) -> Result<Resubmitted> {
    let (after_attempt, is_checked) = (args.after_attempt.map(i64::from), args.checked == Some(true));
    let (own, is_again) = (context.clone(), args.again == Some(true));
    let check = |access: Access| async move {
        let flow = own
            .directory
            .locate(&access, &args.run_id, args.flow.as_deref(), args.environment.as_deref(), Naming::Whole)
            .await?;
        check::check(&own, &access, &flow, args.run_id.trim(), false).await
    };
    let check = access.in_time(&context.jobs, check).await?;
    let standing = if is_again { check.chains.standing_again(&check.run) } else { check.chains.standing(&check.run) };
    if let Some(objection) = check.objection(&standing) {
        return Err(objection);
    }
    if !is_checked && matches!(standing, Standing::Free) && check.run.phase() != Phase::Succeeded {
        check_doubts(context, access, &check).await?;
    }
    let limit = access.began + TIME_LIMIT;
    let mut key = check.next_attempt.clone();
    let outcome = match standing {
        Standing::Sent(earlier)
            if earlier.state() != AttemptState::Unknown || after_attempt != Some(earlier.attempt) =>
        {
            key.attempt = earlier.attempt;
            timeout_at(limit, outcome_of_other(context, &key)).await
        }
        Standing::Superseded => {
            key.attempt = check.chains.attempt(&check.run.id).map_or(0, |earlier| earlier.attempt);
            Ok(Ok((Outcome::Duplicate, None)))
        }
        _ => {
            let prepared = timeout_at(access.deadline(), way.prepare(context, access, &check)).await;
            timeout_at(limit, send_for_outcome(context, access, prepared.map_err(|_| too_slow())??)).await
        }
    };
    let (outcome, named) = outcome.unwrap_or(Ok((Outcome::Unknown, None)))?;
    report(context, access, check, key, outcome, named, limit).await
}

async fn check_doubts(context: &Context, access: &Access, check: &Check) -> Result<()> {
    let doubts = doubts::afresh(context, access, check, (i64::MAX, 0), access.began + DOUBT_PATIENCE).await?;
    match doubts.into_iter().find(|doubt| doubt.asks_for_check()) {
        Some(doubt) => Err(doubts::refusal(doubt)
            .and("Only if the user has made sure that the work is still to be done, call again with checked: true.")),
        None => Ok(()),
    }
}

/// Nothing in here may fail the call, since a request may have gone out.
async fn report(
    context: &Context,
    access: &Access,
    check: Check,
    key: AttemptKey,
    outcome: Outcome,
    named: Option<String>,
    limit: Instant,
) -> Result<Resubmitted> {
    let Check { flow, run, chains, .. } = &check;
    let named = named.or(chains.successor_id(&run.id).map(Into::into));
    let new_run = match chains.successor(&run.id) {
        Some(known) => Some(known.clone()),
        None => {
            timeout_at(limit, look_for_new_run(context, access, &check, named.as_deref())).await.unwrap_or_default()
        }
    };
    let new_run_id = new_run.as_ref().map(|new_run| new_run.id.clone()).or(named);
    let version = new_run.as_ref().and_then(|new_run| new_run.version.clone());
    let outcome = match outcome {
        Outcome::Accepted | Outcome::Unknown if new_run.is_some() => Outcome::Started,
        unchanged => unchanged,
    };
    let resubmission = Resubmission { run_id: run.id.clone(), attempt: key.attempt as u32, outcome, new_run_id };

    let mut old = view::show(context, access, flow, run, chains).await;
    old.resubmitted_as.clone_from(&resubmission.new_run_id);
    let open = if outcome == Outcome::Unknown { outcome } else { Outcome::Accepted };
    old.resubmission = old.resubmitted_as.is_none().then(|| Resubmission { outcome: open, ..resubmission.clone() });
    let mut runs = vec![old];
    if let Some(new_run) = new_run {
        let settle = context.store.settle_attempt(&key, AttemptState::Accepted, Some(&new_run.id), None);
        drop(timeout_at(limit, settle).await);
        let mut new = view::show(context, access, flow, &new_run, chains).await;
        new.resubmit_of = Some(run.id.clone());
        runs[0].recovered |= new.phase() == Phase::Succeeded && run.phase() != Phase::Succeeded;
        runs.insert(0, new);
    }
    drop(timeout_at(limit, view::complete(context, access, &mut runs)).await);
    Ok(Resubmitted { runs, resubmission, version, original_version: run.version.clone() })
}

async fn look_for_new_run(
    context: &Context,
    access: &Access,
    check: &Check,
    named: Option<&str>,
) -> Option<Arc<SourceRun>> {
    let Check { flow, run, .. } = check;
    for wait in LOOKS_MS {
        sleep(Duration::from_millis(wait)).await;
        let runs = context.live.newest(access, flow, run.started, false).await.unwrap_or_default().0;
        let by_name = runs.iter().find(|run| Some(&*run.id) == named).cloned();
        let found = by_name.or_else(|| Chains::new([run].into_iter().chain(&runs), &[]).successor(&run.id).cloned());
        if found.is_some() {
            context.history.note_write(flow).await;
            return found;
        }
    }
    None
}
