//! The one place from which a resubmission leaves.
//!
//! The service has no idempotency key, so the ledger's row is committed first, and only its owner sends.

use std::sync::Arc;
use std::time::Duration;

use super::check::{Check, is_handled};
use crate::error::{Error, Kind, Result};
use crate::history::History;
use crate::jobs::Jobs;
use crate::sources::{Access, FlowRef, RunSource};
use crate::store::Store;
use crate::store::ledger::{AttemptKey, AttemptState};
use crate::time::ms_after;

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

pub struct Sender {
    source: Arc<dyn RunSource>,
    store: Store,
    history: Arc<History>,
    jobs: Jobs,
}

impl Sender {
    pub fn new(source: &Arc<dyn RunSource>, store: &Store, history: &Arc<History>, jobs: &Jobs) -> Self {
        Self { source: source.clone(), store: store.clone(), history: history.clone(), jobs: jobs.clone() }
    }

    /// An error means that nothing happened. It runs as a task of its own, so that a caller who
    /// goes away cannot leave a claim unsent or an answer unrecorded.
    pub async fn send(self: &Arc<Self>, access: &Access, check: &Check, plan_id: Option<&str>) -> Result<Sent> {
        let (this, access, plan_id) = (self.clone(), access.clone(), plan_id.map(str::to_owned));
        let (flow, run, key) = (check.flow.clone(), check.run.clone(), check.next_attempt.clone());
        let task = self.jobs.spawn_to_end("resubmission", async move {
            this.source.ready_to_write(&access).await?;
            if !this.store.claim_attempt(&key, &access.caller, plan_id.as_deref(), ms_after(CLAIM)).await? {
                // It may have been marked since the check.
                let handled = this.store.handled_in_flow(&key.flow).await?;
                let handled = handled.iter().find(|handled| handled.target == key.run_id);
                return handled.map_or(Ok(Sent::Overtaken), |run| Err(is_handled(&run.handled())));
            }
            let mut answer = this.source.resubmit(&access, &flow, &run).await;
            // A 429 is a clear no, so asking once more cannot run anything twice.
            if let (Err(Error { kind: Kind::Throttled(pause), .. }), None) = (&answer, &plan_id)
                && *pause <= SHORT_PAUSE
                && this.store.extend_claim(&key, ms_after(*pause + CLAIM)).await.is_ok()
            {
                tokio::time::sleep(*pause).await;
                answer = this.source.resubmit(&access, &flow, &run).await;
            }
            this.history.note_write(&flow).await;
            this.record(&key, answer).await
        });
        task.result().await
    }

    /// To be called when a request's new run has been seen, so that lists show it too.
    pub async fn note_new_run(&self, flow: &FlowRef) {
        self.history.note_write(flow).await;
    }

    async fn record(&self, key: &AttemptKey, answer: Result<Option<String>>) -> Result<Sent> {
        let state = match &answer {
            Ok(_) => AttemptState::Accepted,
            Err(error) if error.kind == Kind::Unclear => AttemptState::Unknown,
            Err(_) => AttemptState::Refused,
        };
        tracing::info!(run = key.run_id, attempt = key.attempt, ?state, "resubmission");
        metrics::counter!("flowdesk_resubmissions_total", "state" => format!("{state:?}").to_lowercase()).increment(1);
        let (new_run_id, detail) = (answer.as_ref().ok().and_then(Option::as_deref), answer.as_ref().err());
        // If this fails, the claim runs out and counts as unknown, which is safe.
        self.store.settle_attempt(key, state, new_run_id, detail.map(|error| &*error.message)).await.ok();
        match answer {
            Ok(new_run_id) => Ok(Sent::Accepted { new_run_id }),
            Err(error) if state == AttemptState::Unknown => Ok(Sent::Unknown(error)),
            Err(error) => Err(error),
        }
    }
}
