//! Counts each flow's runs in a period.
//!
//! The database counts the failures that stand alone. Only those in a chain or a plan, or marked, are loaded, to be judged by
//! the rule that plans use.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use flowdesk_shared::health::Timeline;
use flowdesk_shared::plans::SkipReason;
use jiff::Timestamp;

use crate::error::Result;
use crate::history::{Linked, Scope, linked};
use crate::recovery::{Chains, skips};
use crate::store::history::{FailureGroup, FlowCounts, HistoryStore, KnownFlow, Slices, StoredRun};

/// Between our clock, by which the ledger goes, and the service's.
const CLOCK_MARGIN_MS: i64 = 3_600_000;

pub struct Tally<'a> {
    pub flow: &'a KnownFlow,
    pub runs: u32,
    /// Chains with a failure.
    pub failed: u32,
    pub unrecovered: Vec<Unrecovered>,
    /// Chains that would be unrecovered, had nobody marked them.
    pub handled: u32,
    pub last_success: Option<Timestamp>,
    pub timeline: Timeline,
}

/// Failures that are alike. Each is the latest of a chain in which nothing has succeeded.
pub struct Unrecovered {
    pub group: FailureGroup,
    /// Why a plan would leave them out.
    pub skip: Option<SkipReason>,
    /// One of the caller's plans has yet to send them.
    pub is_planned: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Sums {
    pub count: u32,
    /// How many a plan would send, and how many of those are in a plan already.
    pub resubmittable: u32,
    pub in_plans: u32,
}

pub fn sums<'a>(failures: impl IntoIterator<Item = &'a Unrecovered>) -> Sums {
    failures.into_iter().fold(Sums::default(), |sums, Unrecovered { group, skip, is_planned }| {
        let count = group.count as u32;
        let sendable = if skip.is_none() { count } else { 0 };
        let planned = if *is_planned { sendable } else { 0 };
        Sums {
            count: sums.count + count,
            resubmittable: sums.resubmittable + sendable,
            in_plans: sums.in_plans + planned,
        }
    })
}

/// `unsent` are the ids of the runs that the caller's plans have yet to send.
pub async fn tallies<'a>(
    store: &HistoryStore,
    scope: &'a Scope,
    slices: &Slices,
    unsent: &HashSet<String>,
) -> Result<Vec<Tally<'a>>> {
    let (flows, period) = (scope.numbers(), &slices.period);
    let failures = async {
        let mut ids = store.repeat_ids(&flows, period.start).await?;
        ids.extend(unsent.iter().cloned());
        let handled = store.handled_since(&flows, period.start - CLOCK_MARGIN_MS).await?;
        ids.extend(handled.into_iter().map(|(_, decided)| decided.target));
        let linked = linked(store, &flows, ids, period.start - CLOCK_MARGIN_MS).await?;
        let loaded = linked.values().flat_map(|linked| &linked.runs).filter(|stored| has_failed_in(stored, period));
        let alone = store.failure_groups(&flows, period, &Vec::from_iter(loaded.map(|stored| stored.number))).await?;
        Ok((linked, alone))
    };
    let (counts, (linked, alone)) = tokio::try_join!(store.flow_counts(&flows, slices), failures)?;

    let tally = |counts: FlowCounts| Some((counts.flow, Tally::new(scope.flow(counts.flow)?, counts)));
    let mut tallies: HashMap<_, _> = counts.into_iter().filter_map(tally).collect();
    for group in alone {
        tallies.entry(group.flow).and_modify(|tally| tally.add_alone(group));
    }
    for (flow, linked) in &linked {
        tallies.entry(*flow).and_modify(|tally| tally.add_linked(linked, period, unsent));
    }
    let all = flows.iter().filter_map(|flow| tallies.remove(flow));
    Ok(all.filter(|tally| !tally.flow.is_deleted || tally.runs > 0 || flows.len() == 1).collect())
}

fn has_failed_in(stored: &StoredRun, period: &Range<i64>) -> bool {
    let has_ended_since = stored.run.failed_at().is_some_and(|time| time.as_millisecond() >= period.start);
    has_ended_since && stored.run.started.as_millisecond() < period.end
}

impl<'a> Tally<'a> {
    fn new(flow: &'a KnownFlow, FlowCounts { timeline, others, last_success_ns, .. }: FlowCounts) -> Self {
        Self {
            flow,
            runs: others + timeline.succeeded.iter().chain(&timeline.failed).sum::<u32>(),
            failed: 0,
            unrecovered: Vec::new(),
            handled: 0,
            last_success: last_success_ns.and_then(|time| Timestamp::from_nanosecond(time.into()).ok()),
            timeline,
        }
    }

    fn add_alone(&mut self, group: FailureGroup) {
        self.failed += group.count as u32;
        self.add_unrecovered(group, (!self.flow.is_on()).then_some(SkipReason::FlowOff), false);
    }

    fn add_linked(&mut self, linked: &Linked, period: &Range<i64>, unsent: &HashSet<String>) {
        let (chains, mut roots) = (Chains::of(linked), HashSet::new());
        let mut failures: Vec<_> = linked.runs.iter().filter(|stored| has_failed_in(stored, period)).collect();
        failures.sort_by(|a, b| b.run.position().cmp(&a.run.position()));
        for stored @ StoredRun { run, .. } in failures {
            if roots.insert(chains.root(&run.id)) && !chains.has_succeeded(&run.id) {
                match skips::reason(run, &chains, self.flow.is_on()) {
                    Some(SkipReason::Handled) => self.handled += 1,
                    skip => self.add_unrecovered(FailureGroup::of(stored), skip, unsent.contains(&run.id)),
                }
            }
        }
        self.failed += roots.len() as u32;
    }

    fn add_unrecovered(&mut self, group: FailureGroup, skip: Option<SkipReason>, is_planned: bool) {
        let is_gone = group.is_forgotten != 0 || self.flow.is_deleted;
        let skip = skip.or((group.is_superseded != 0).then_some(SkipReason::Superseded));
        self.unrecovered.push(Unrecovered {
            group,
            skip: if is_gone { Some(SkipReason::NotFound) } else { skip },
            is_planned,
        });
    }

    /// One character for each slice of time.
    pub fn strip(&self) -> String {
        let mark = |counts| match counts {
            (&0, &0) => '.',
            (_, &0) => 'o',
            (&0, _) => 'x',
            _ => 'm',
        };
        self.timeline.succeeded.iter().zip(&self.timeline.failed).map(mark).collect()
    }
}
