//! Reads what the rules need of some flows, and applies them.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use flowdesk_shared::findings::Finding;

use super::hours::Hours;
use super::rules::{self, LATEST_RUNS, SLOWER_BY_MS, WEEKS};
use super::{Found, portions};
use crate::automation::Context;
use crate::automation::history::Scope;
use crate::automation::history::queries::{END_OF_TIME, FlowNumber, KnownFlow};
use crate::support::error::Result;
use crate::support::time::{DAY_MS, HOUR_MS, now_ms};

/// One query counts the earlier weeks of so many flows.
const COUNTED_TOGETHER: usize = 50;

/// The flows are each other's peers, unless they `need_others`.
pub async fn judge(context: &Context, scope: &Scope, need_others: bool) -> Result<Found> {
    let (hours, mut all) = (read_hours(context, scope).await?, HashMap::<_, Vec<_>>::new());
    let mut others = None;
    for flow in scope.readable() {
        let Some(own) = hours.get(&flow.number) else { continue };
        all.entry(flow.number).or_default().extend(rules::runaway(own));
        if is_watched_for_quiet(flow) && rules::quiet(own, &[]).is_some() {
            // A holiday shows in the caller's other flows, also where the call is about one.
            if others.is_none() && need_others {
                let widened = context.history.widened(scope).await?;
                others = Some(read_hours(context, &portions(&widened).next().unwrap_or_else(|| scope.clone())).await?);
            }
            let peers = others.as_ref().unwrap_or(&hours).iter().filter(|(number, _)| **number != flow.number);
            let peers = Vec::from_iter(peers.map(|(_, hours)| hours));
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

/// `expectEvery` says exactly what is expected.
fn is_watched_for_quiet(flow: &KnownFlow) -> bool {
    flow.expect_every.is_none() && flow.setup.as_ref().is_some_and(|setup| setup.is_event_driven)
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
