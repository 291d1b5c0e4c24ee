//! Flows that run away, have become much slower or are far quieter than usual, each against its own history.
//!
//! That takes weeks of runs. So many flows are judged in the background, and a call gets the latest judgements.

mod hours;
mod judge;
mod rules;
#[cfg(test)]
mod simulation;

use std::collections::HashMap;
use std::time::Duration;

use flowdesk_shared::answer::{Omission, Part};
use flowdesk_shared::findings::Finding;
use tokio::time::Instant;

use self::judge::judge;
use crate::automation::Context;
use crate::automation::history::Scope;
use crate::automation::history::queries::{FlowNumber, KnownFlow};
use crate::support::error::Result;
use crate::support::omission::OmissionBuilder;
use crate::support::text::counted;
use crate::support::time::now_ms;

/// So many flows are judged at once.
const PORTION: usize = 500;
/// After so many watch intervals, many flows are judged again.
const RENEWED_AFTER: i64 = 5;
/// How long a call waits for flows that have no judgement.
const PATIENCE: Duration = Duration::from_millis(300);

type Found = HashMap<FlowNumber, Vec<Finding>>;

/// By flow. An omission stands for the flows that are yet to be judged.
pub async fn in_scope(context: &Context, scope: &Scope) -> Result<(Found, Option<Omission>)> {
    if scope.flows().len() <= PORTION {
        return Ok((judge(context, scope, !scope.is_whole()).await?, None));
    }
    let (found, unjudged, oldest) = latest(context, scope).await;
    if unjudged == 0 && oldest > now_ms() - RENEWED_AFTER * context.history.settings.beat_ms() {
        return Ok((found, None));
    }
    let work = judge_all(context.clone(), portions(scope).collect());
    let progress = context.judgements.work.join_unfinished(scope.viewer().into(), work).await;
    if unjudged == 0 {
        return Ok((found, None));
    }
    progress.wait(Instant::now() + PATIENCE, |()| false).await;
    progress.deliver(|()| ())?;
    let (found, unjudged, _) = latest(context, scope).await;
    let missing = OmissionBuilder::new(Part::Findings, format!("Unusual runs of {}", counted(unjudged, "flow")));
    Ok((found, (unjudged > 0).then(|| missing.loading())))
}

/// Also how many flows have no judgement, and the time of the oldest that there is.
async fn latest(context: &Context, scope: &Scope) -> (Found, usize, i64) {
    let (mut found, mut unjudged, mut oldest) = (Found::new(), 0, i64::MAX);
    for flow in scope.readable().filter(|flow| flow.is_on()) {
        match context.judgements.latest.get(&(flow.viewer.clone(), flow.number)).await {
            Some((at, findings)) => {
                oldest = oldest.min(at);
                found.insert(flow.number, findings);
            }
            None => unjudged += 1,
        }
    }
    (found, unjudged, oldest)
}

async fn judge_all(context: Context, portions: Vec<Scope>) -> Result<()> {
    for portion in portions {
        let (at, mut found) = (now_ms(), judge(&context, &portion, false).await?);
        for KnownFlow { viewer, number, .. } in portion.flows() {
            context
                .judgements
                .latest
                .insert((viewer.clone(), *number), (at, found.remove(number).unwrap_or_default()))
                .await;
        }
    }
    Ok(())
}

/// Of the flows that are on. Each is a sample of all, so that it has peers that show a holiday.
fn portions(scope: &Scope) -> impl Iterator<Item = Scope> {
    let judged = Vec::from_iter(scope.readable().filter(|flow| flow.is_on()).map(|flow| flow.number));
    let count = judged.len().div_ceil(PORTION);
    (0..count)
        .map(move |portion| scope.part(|flow| judged.binary_search(&flow.number).is_ok_and(|it| it % count == portion)))
}
