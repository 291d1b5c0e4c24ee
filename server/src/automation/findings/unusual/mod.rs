//! Flows that run away, have become much slower or are far quieter than usual, each against its own history.
//!
//! That takes weeks of runs. A call judges one portion of flows itself; more are judged in the background.

mod hours;
mod judge;
mod rules;
#[cfg(test)]
mod simulation;

use std::collections::HashMap;
use std::time::Duration;

use flowdesk_shared::answer::{Omission, Part};
use flowdesk_shared::findings::Finding;
use tokio::sync::OwnedMutexGuard;
use tokio::time::timeout;

use self::judge::{Peers, judge};
use crate::automation::Context;
use crate::automation::history::Scope;
use crate::automation::history::queries::{FlowNumber, KnownFlow};
use crate::support::error::{Error, Result};
use crate::support::omission::OmissionBuilder;
use crate::support::text::counted;
use crate::support::time::now_ms;

/// How many flows are judged at once.
const PORTION: usize = 500;
/// The ages, in watch intervals, at which a judgement is renewed, and at which an answer says that it lacks one.
const RENEWED_AFTER: i64 = 5;
const OUTDATED_AFTER: i64 = 10;
/// How long a call waits for the flows that lack a judgement.
const PATIENCE: Duration = Duration::from_millis(300);

type Found = HashMap<FlowNumber, Vec<Finding>>;

/// What the background has found of some flows.
#[derive(Default)]
struct Latest {
    found: Found,
    is_due: bool,
    /// How many flows lack a judgement, and why, unless it is yet to come.
    lacking: usize,
    error: Option<Error>,
}

/// By flow. An omission stands for the flows that have not been judged of late.
pub async fn in_scope(context: &Context, scope: &Scope) -> Result<(Found, Option<Omission>)> {
    if scope.flows().len() <= PORTION {
        return Ok((judge(context, scope, &Peers::new()).await?, None));
    }
    let (mut latest, turn) = (Latest::of(context, scope).await, &context.judgements.turn);
    if latest.is_due {
        if let Ok(turn) = turn.clone().try_lock_owned() {
            context.jobs.spawn("unusual", judge_all(context.clone(), portions(scope), turn));
        }
        if latest.lacking > 0 {
            drop(timeout(PATIENCE, turn.lock()).await);
            latest = Latest::of(context, scope).await;
        }
    }
    let missing = OmissionBuilder::new(Part::Findings, format!("Unusual runs of {}", counted(latest.lacking, "flow")));
    let omission = match &latest.error {
        Some(error) => missing.after(error),
        None => missing.loading(),
    };
    Ok((latest.found, (latest.lacking > 0).then_some(omission)))
}

impl Latest {
    async fn of(context: &Context, scope: &Scope) -> Self {
        let mut latest = Self::default();
        for flow in scope.readable().filter(|flow| flow.is_on()) {
            let judgement = context.judgements.latest.get(&(flow.viewer.clone(), flow.number)).await;
            let (at, findings) = judgement.unwrap_or((0, Ok(Vec::new())));
            let age = (now_ms() - at) / context.history.settings.beat_ms();
            latest.is_due |= age >= RENEWED_AFTER;
            latest.lacking += usize::from(age >= OUTDATED_AFTER || findings.is_err());
            match findings {
                Ok(findings) => _ = latest.found.insert(flow.number, findings),
                Err(error) => latest.error = Some(error),
            }
        }
        latest
    }
}

async fn judge_all(context: Context, portions: Vec<Scope>, _turn: OwnedMutexGuard<()>) -> Result<()> {
    let peers = Peers::new();
    for portion in portions {
        let found = judge(&context, &portion, &peers).await;
        for KnownFlow { viewer, number, .. } in portion.flows() {
            let own = found.as_ref().map(|found| found.get(number).cloned().unwrap_or_default()).map_err(Error::clone);
            context.judgements.latest.insert((viewer.clone(), *number), (now_ms(), own)).await;
        }
    }
    Ok(())
}

/// Of the flows that are on.
fn portions(scope: &Scope) -> Vec<Scope> {
    let judged = scope.readable_where(KnownFlow::is_on);
    judged.chunks(PORTION).map(|portion| scope.part(|flow| portion.binary_search(&flow.number).is_ok())).collect()
}
