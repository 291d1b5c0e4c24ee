//! Reads what the rules need of some flows, and applies them.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use flowdesk_shared::findings::Finding;
use tokio::sync::OnceCell;

use super::hours::Hours;
use super::rules::{self, LATEST_RUNS, SLOWER_BY_MS, WEEKS};
use super::{Found, PORTION};
use crate::automation::Context;
use crate::automation::history::Scope;
use crate::automation::history::queries::{END_OF_TIME, FlowNumber, KnownFlow};
use crate::support::error::Result;
use crate::support::time::{DAY_MS, HOUR_MS, now_ms};

/// One query counts the earlier weeks of so many flows.
const COUNTED_TOGETHER: usize = 50;

/// The hours of the flows in which a holiday shows. They are read when a flow first seems quiet.
pub type Peers = OnceCell<HashMap<FlowNumber, Hours>>;

pub async fn judge(context: &Context, scope: &Scope, peers: &Peers) -> Result<Found> {
    let (hours, mut all) = (read_hours(context, scope).await?, Found::new());
    for flow in scope.readable() {
        let Some(own) = hours.get(&flow.number) else { continue };
        all.entry(flow.number).or_default().extend(rules::runaway(own));
        if is_watched_for_quiet(flow) && rules::quiet(own, &[]).is_some() {
            let peers =
                if scope.is_whole() { &hours } else { peers.get_or_try_init(|| read_peers(context, scope)).await? };
            let peers =
                Vec::from_iter(peers.iter().filter(|(number, _)| **number != flow.number).map(|(_, hours)| hours));
            // It was not expected to run while it was off.
            let is_since_switch = |it: &Finding| flow.switched_at.is_none_or(|at| at < it.since.as_millisecond());
            all.entry(flow.number).or_default().extend(rules::quiet(own, &peers).filter(is_since_switch));
        }
    }
    for (flow, finding) in slower(context, scope).await? {
        all.entry(flow).or_default().push(finding);
    }
    Ok(all)
}

/// One portion of all the caller's flows. Those that events start tell most, and the busiest of them.
async fn read_peers(context: &Context, scope: &Scope) -> Result<HashMap<FlowNumber, Hours>> {
    let all = context.history.widened(scope).await?;
    let mut best = Vec::from_iter(all.readable().filter(|flow| flow.is_on()));
    best.sort_by_key(|flow| Reverse((is_event_driven(flow), flow.stored_runs)));
    let best: HashSet<_> = best.iter().take(PORTION).map(|flow| flow.number).collect();
    read_hours(context, &all.part(|flow| best.contains(&flow.number))).await
}

fn is_event_driven(flow: &KnownFlow) -> bool {
    flow.setup.as_ref().is_some_and(|setup| setup.is_event_driven)
}

/// `expectEvery` says exactly what is expected.
fn is_watched_for_quiet(flow: &KnownFlow) -> bool {
    flow.expect_every.is_none() && is_event_driven(flow)
}

/// Of the flows that are on, as far back as their history is whole. What lies before yesterday is counted once a day.
async fn read_hours(context: &Context, scope: &Scope) -> Result<HashMap<FlowNumber, Hours>> {
    let (store, yesterday) = (&context.history.store, (now_ms() / DAY_MS - 1) * DAY_MS);
    let whole_from = |flow: &KnownFlow| Some(flow.read_periods.whole_from()?.max(yesterday - WEEKS * 7 * DAY_MS));
    let flows = scope.readable().filter(|flow| flow.is_on()).filter_map(|flow| Some((flow, whole_from(flow)?)));
    let flows: Vec<_> = flows.filter(|(_, from)| *from < yesterday).collect();
    let (mut earlier, mut uncounted) = (HashMap::new(), Vec::new());
    for &(flow, from) in &flows {
        match context.judgements.hours.get(&flow.number).await.filter(|(period, _)| *period == (from..yesterday)) {
            Some((_, counts)) => _ = earlier.insert(flow.number, counts),
            None => uncounted.push((flow.number, from)),
        }
    }
    for some in uncounted.chunks(COUNTED_TOGETHER) {
        let from = some.iter().map(|(_, from)| *from).fold(yesterday, i64::min);
        let flows = scope.readable_flows().among(some.iter().map(|(flow, _)| *flow));
        let mut counted = store.runs_by_hour(&flows, from..yesterday).await?;
        for &(flow, from) in some {
            let counts = packed(from / HOUR_MS..yesterday / HOUR_MS, &counted.remove(&flow).unwrap_or_default());
            context.judgements.hours.insert(flow, (from..yesterday, Arc::clone(&counts))).await;
            earlier.insert(flow, counts);
        }
    }
    let recent =
        store.runs_by_hour(&scope.readable_flows().among(earlier.keys().copied()), yesterday..END_OF_TIME).await?;
    let hours = |(flow, from): (&KnownFlow, i64)| {
        // By when its runs were last read, so that a Flowdesk that cannot read finds no quiet.
        let period = from / HOUR_MS + 1..flow.read_periods.seen_until()? / HOUR_MS + 1;
        let earlier = (from / HOUR_MS..).zip(earlier[&flow.number].iter().map(|&runs| i64::from(runs)));
        let counts =
            earlier.filter(|(_, runs)| *runs > 0).chain(recent.get(&flow.number).into_iter().flatten().copied());
        Some((flow.number, Hours::new(period, counts)?))
    };
    Ok(flows.into_iter().filter_map(hours).collect())
}

/// Two bytes for each hour, since nine weeks of every flow are kept.
fn packed(hours: Range<i64>, counts: &[(i64, i64)]) -> Arc<[u16]> {
    let mut sums = vec![0; (hours.end - hours.start) as usize];
    for (hour, count) in counts.iter().filter(|(hour, _)| hours.contains(hour)) {
        sums[(hour - hours.start) as usize] += count;
    }
    sums.into_iter().map(|runs| runs.clamp(0, u16::MAX.into()) as u16).collect()
}

async fn slower(context: &Context, scope: &Scope) -> Result<Vec<(FlowNumber, Finding)>> {
    let (store, now, mut all) = (&context.history.store, now_ms(), Vec::new());
    let timed = scope.readable().filter(|flow| flow.is_on() && flow.setup.as_ref().is_some_and(|setup| !setup.waits));
    let flows = scope.readable_flows().among(timed.map(|flow| flow.number));
    for (flow, quickest, oldest) in store.latest_durations(&flows, LATEST_RUNS).await? {
        let Some((quickest @ SLOWER_BY_MS.., oldest)) = quickest.zip(oldest) else { continue };
        let period = (now / DAY_MS - WEEKS * 7) * DAY_MS..oldest.started() / DAY_MS * DAY_MS;
        let days = match context.judgements.durations.get(&flow).await.filter(|(counted, _)| *counted == period) {
            Some((_, days)) => days,
            None => {
                let days = Arc::from(store.durations_by_day(&flows.among([flow]), period.clone()).await?);
                if scope.flow(flow).is_some_and(|flow| flow.read_periods.cover(&period)) {
                    context.judgements.durations.insert(flow, (period, Arc::clone(&days))).await;
                }
                days
            }
        };
        all.extend(rules::slower(&days, quickest, oldest.started()).map(|finding| (flow, finding)));
    }
    Ok(all)
}
