//! The one place from which a request leaves that starts a run, or cancels one for a plan.
//!
//! The service has no idempotency key, so the ledger's row is committed first, and only its owner sends.

use std::sync::Arc;
use std::time::Duration;

use flowdesk_shared::problem::Code;
use flowdesk_shared::runs::Outcome;
use tokio::time::sleep;

use super::check::is_handled;
use crate::automation::Context;
use crate::automation::records::decisions::TargetKind;
use crate::automation::records::ledger::{AttemptKey, AttemptKind, AttemptState, Purpose};
use crate::automation::sources::{Access, FlowRef, Start};
use crate::support::error::{Error, Kind, Result};
use crate::support::time::ms_after;

/// Outlasts any request but one that a flow answers itself. A claim that is not settled by then counts as unknown.
const CLAIM: Duration = Duration::from_secs(8);
/// A user who clicked sits out a pause of this length.
const SHORT_PAUSE: Duration = Duration::from_secs(5);

pub struct Sending {
    pub flow: Arc<FlowRef>,
    pub key: AttemptKey,
    pub purpose: Purpose,
    pub request: Request,
}

pub enum Request {
    Start(Start),
    /// With the run's id.
    Cancel(String),
}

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
pub async fn send(context: &Context, access: &Access, sending: Sending) -> Result<Sent> {
    let (context, access) = (context.clone(), access.clone());
    let task = context.jobs.clone().spawn_to_end("resubmission", async move {
        let Sending { flow, key, purpose, .. } = &sending;
        context.source.ready_to_write(&access).await?;
        if !context.store.claim_attempt(key, &access.caller, purpose, ms_after(CLAIM)).await? {
            // It may have been marked since the check.
            let handled = context.store.decided_in_flow(&key.flow).await?;
            let handled =
                handled.iter().find(|handled| handled.kind.0 == TargetKind::Run && handled.target == key.run_id);
            return handled.map_or(Ok(Sent::Overtaken), |run| Err(is_handled(&run.handled())));
        }
        let mut answer = ask(&context, &access, &sending).await;
        // A 429 is a clear no, so asking once more cannot run anything twice.
        if let (Err(Error { kind: Kind::Throttled(pause), .. }), None) = (&answer, &purpose.plan_id)
            && *pause <= SHORT_PAUSE
            && context.store.extend_claim(key, ms_after(*pause + CLAIM)).await.is_ok()
        {
            sleep(*pause).await;
            answer = ask(&context, &access, &sending).await;
        }
        context.history.note_write(flow).await;
        record(&context, &sending, answer).await
    });
    task.result().await
}

/// For a person who waits: the outcome, and the new run's id if the service has named it.
pub async fn send_for_outcome(
    context: &Context,
    access: &Access,
    sending: Sending,
) -> Result<(Outcome, Option<String>)> {
    let key = sending.key.clone();
    match send(context, access, sending).await? {
        Sent::Accepted { new_run_id } => Ok((Outcome::Accepted, new_run_id)),
        Sent::Unknown(_) => Ok((Outcome::Unknown, None)),
        Sent::Overtaken => outcome_of_other(context, &key).await,
    }
}

/// Waits for the attempt that another call has claimed.
pub async fn outcome_of_other(context: &Context, key: &AttemptKey) -> Result<(Outcome, Option<String>)> {
    loop {
        let attempts = context.store.attempts_for_run(&key.flow, &key.run_id).await?;
        let Some(attempt) = attempts.into_iter().find(|attempt| attempt.attempt == key.attempt) else {
            return Ok((Outcome::Unknown, None));
        };
        match attempt.state() {
            AttemptState::Sending => sleep(Duration::from_millis(50)).await,
            AttemptState::Accepted => return Ok((Outcome::Duplicate, attempt.new_run_id)),
            AttemptState::Unknown => return Ok((Outcome::Unknown, None)),
            AttemptState::Refused => {
                return Err(Kind::Refused.because(attempt.detail.unwrap_or_default()).coded(Code::ServiceRefused));
            }
        }
    }
}

async fn ask(context: &Context, access: &Access, Sending { flow, request, .. }: &Sending) -> Result<Option<String>> {
    let answer = async {
        match request {
            Request::Start(how) => context.source.start(access, flow, how).await,
            Request::Cancel(run_id) => context.source.cancel(access, flow, run_id).await.map(|()| None),
        }
    };
    let shutdown = async {
        context.jobs.stopping().cancelled().await;
        sleep(CLAIM).await;
    };
    tokio::select! {
        answer = answer => answer,
        () = shutdown => Err(Kind::Unclear.because("The server ended before the answer came.").coded(Code::OutcomeUnclear)),
    }
}

async fn record(
    context: &Context,
    Sending { key, purpose, .. }: &Sending,
    answer: Result<Option<String>>,
) -> Result<Sent> {
    let state = match &answer {
        Ok(_) => AttemptState::Accepted,
        Err(error) if error.kind == Kind::Unclear => AttemptState::Unknown,
        Err(_) => AttemptState::Refused,
    };
    tracing::info!(run = key.run_id, attempt = key.attempt, kind = ?purpose.kind, ?state, "resubmission");
    if purpose.kind != AttemptKind::Cancel {
        metrics::counter!("flowdesk_resubmissions_total", "state" => format!("{state:?}").to_lowercase()).increment(1);
    }
    let (new_run_id, why) = (answer.as_ref().ok().and_then(Option::as_deref), answer.as_ref().err());
    // If this fails, the claim runs out and counts as unknown, which is safe.
    context.store.settle_attempt(key, state, new_run_id, why).await.ok();
    match answer {
        Ok(new_run_id) => Ok(Sent::Accepted { new_run_id }),
        Err(error) if state == AttemptState::Unknown => Ok(Sent::Unknown(error)),
        Err(error) => Err(error),
    }
}
