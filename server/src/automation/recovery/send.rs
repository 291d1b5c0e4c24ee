//! The one place from which a resubmission leaves.
//!
//! The service has no idempotency key, so the ledger's row is committed first, and only its owner sends.

use std::time::Duration;

use super::check::{Check, is_handled};
use crate::automation::Context;
use crate::automation::records::ledger::{AttemptKey, AttemptState};
use crate::automation::sources::Access;
use crate::support::error::{Error, Kind, Result};
use crate::support::time::ms_after;

/// Outlasts the request. A claim that is not settled by then counts as unknown.
const CLAIM: Duration = Duration::from_secs(8);
/// A user who clicked sits out a pause of this length.
const SHORT_PAUSE: Duration = Duration::from_secs(5);

pub enum Sent {
    Accepted {
        new_run_id: Option<String>,
    },
    Unknown(Error),
    /// Somebody else claimed the attempt first.
    Overtaken,
}

/// An error means that nothing happened. It runs as a task of its own, so that a caller who
/// goes away cannot leave a claim unsent or an answer unrecorded.
pub async fn send(context: &Context, access: &Access, check: &Check, plan_id: Option<&str>) -> Result<Sent> {
    let (context, access, plan_id) = (context.clone(), access.clone(), plan_id.map(str::to_owned));
    let (flow, run, key) = (check.flow.clone(), check.run.clone(), check.next_attempt.clone());
    let task = context.jobs.clone().spawn_to_end("resubmission", async move {
        context.source.ready_to_write(&access).await?;
        if !context.store.claim_attempt(&key, &access.caller, plan_id.as_deref(), ms_after(CLAIM)).await? {
            // It may have been marked since the check.
            let handled = context.store.handled_in_flow(&key.flow).await?;
            let handled = handled.iter().find(|handled| handled.target == key.run_id);
            return handled.map_or(Ok(Sent::Overtaken), |run| Err(is_handled(&run.handled())));
        }
        let mut answer = context.source.resubmit(&access, &flow, &run).await;
        // A 429 is a clear no, so asking once more cannot run anything twice.
        if let (Err(Error { kind: Kind::Throttled(pause), .. }), None) = (&answer, &plan_id)
            && *pause <= SHORT_PAUSE
            && context.store.extend_claim(&key, ms_after(*pause + CLAIM)).await.is_ok()
        {
            tokio::time::sleep(*pause).await;
            answer = context.source.resubmit(&access, &flow, &run).await;
        }
        context.history.note_write(&flow).await;
        record(&context, &key, answer).await
    });
    task.result().await
}

async fn record(context: &Context, key: &AttemptKey, answer: Result<Option<String>>) -> Result<Sent> {
    let state = match &answer {
        Ok(_) => AttemptState::Accepted,
        Err(error) if error.kind == Kind::Unclear => AttemptState::Unknown,
        Err(_) => AttemptState::Refused,
    };
    tracing::info!(run = key.run_id, attempt = key.attempt, ?state, "resubmission");
    metrics::counter!("flowdesk_resubmissions_total", "state" => format!("{state:?}").to_lowercase()).increment(1);
    let (new_run_id, why) = (answer.as_ref().ok().and_then(Option::as_deref), answer.as_ref().err());
    // If this fails, the claim runs out and counts as unknown, which is safe.
    context.store.settle_attempt(key, state, new_run_id, why).await.ok();
    match answer {
        Ok(new_run_id) => Ok(Sent::Accepted { new_run_id }),
        Err(error) if state == AttemptState::Unknown => Ok(Sent::Unknown(error)),
        Err(error) => Err(error),
    }
}
