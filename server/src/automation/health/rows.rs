//! The flows of one page of health.

use std::cmp::Reverse;

use flowdesk_shared::health::{FlowHealth, Timeline};
use flowdesk_shared::runs::ALL_ENVIRONMENTS;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::tally::{Tally, sums};
use crate::automation::history::Scope;
use crate::automation::history::queries::{Counts, HistoryStore, KnownFlow, Slices};
use crate::support::error::Result;
use crate::support::{cursor, size};

pub const LIST: &str = "health";

/// How many flows earlier pages have shown: of those that cannot run, and of the others.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Shown(usize, usize);

pub struct Rows {
    /// The next ones, each with its rank among all flows. The first `broken` cannot run.
    next: Vec<(usize, FlowHealth)>,
    broken: usize,
    /// How many flows no earlier page has shown.
    left: usize,
    shown: Shown,
}

impl Rows {
    /// A flow that cannot run has no failures to rank it by, so such flows get their places first.
    pub async fn read(
        store: &HistoryStore,
        scope: &Scope,
        tallies: &[Tally<'_>],
        slices: &Slices,
        shown: Shown,
    ) -> Result<Self> {
        let mut ranked = Vec::from_iter(tallies);
        ranked.sort_by_cached_key(|tally| rank(tally));
        let (broken, others): (Vec<_>, Vec<_>) = (0..).zip(ranked).partition(|(_, tally)| cannot_run(tally.flow));
        let mut next = Vec::from_iter(broken.into_iter().skip(shown.0).chain(others.into_iter().skip(shown.1)));
        let left = next.len();
        next.truncate(size::MAX_ITEMS);

        let broken = next.iter().filter(|(_, tally)| cannot_run(tally.flow)).count();
        let flows = scope.readable_flows().among(next.iter().map(|(_, tally)| tally.flow.number));
        let (mut counts, successes) =
            tokio::try_join!(store.counts_by_flow(&flows, slices), store.last_successes(&flows))?;
        let next = next.into_iter().map(|(rank, tally)| {
            let counts = counts.remove(&tally.flow.number).unwrap_or_else(|| slices.without_runs());
            let last_success = successes.get(&tally.flow.number).copied();
            (rank, row(tally, &counts, last_success, scope.environment == ALL_ENVIRONMENTS))
        });
        Ok(Self { next: next.collect(), broken, left, shown })
    }

    /// Those that fit into `room` bytes, and the cursor for the rest.
    pub fn fitting(self, room: usize) -> (Vec<FlowHealth>, Option<String>) {
        let Self { mut next, broken, left, shown } = self;
        next.truncate(size::fitting(&Vec::from_iter(next.iter().map(|(_, row)| row)), room));
        next.sort_by_key(|(rank, _)| *rank);
        let broken = broken.min(next.len());
        let shown = Shown(shown.0.saturating_add(broken), shown.1.saturating_add(next.len() - broken));
        let cursor = (next.len() < left).then(|| cursor::encode(LIST, shown));
        (next.into_iter().map(|(_, row)| row).collect(), cursor)
    }
}

fn rank<'a>(tally: &Tally<'a>) -> impl Ord + use<'a> {
    let (known, unrecovered) = (tally.flow, sums(tally.open()).count.max(sums(tally.in_period()).count));
    let trouble = (unrecovered, cannot_run(known), tally.backlog.failed, !known.is_on());
    (Reverse(trouble), known.flow.name.to_lowercase(), &known.flow.id, &known.environment)
}

fn cannot_run(flow: &KnownFlow) -> bool {
    flow.is_suspended() || trigger_error(flow).is_some()
}

fn trigger_error(flow: &KnownFlow) -> Option<&String> {
    flow.trigger.as_ref().filter(|_| flow.is_on())?.failure.as_ref().ok()?.as_ref()
}

fn row(tally: &Tally, counts: &Counts, last_success: Option<Timestamp>, names_environment: bool) -> FlowHealth {
    let known = tally.flow;
    FlowHealth {
        id: known.flow.id.clone(),
        name: known.flow.name.clone(),
        environment: names_environment.then(|| known.environment.clone()),
        state: known.flow.state.clone(),
        suspension_reason: known.flow.suspension_reason.clone(),
        cannot_switch: known.flow.cannot_switch,
        stateless: known.flow.stateless,
        open: sums(tally.open()).count,
        running: tally.running,
        runs: counts.runs,
        failed: tally.backlog.failed,
        unrecovered: sums(tally.in_period()).count,
        resubmittable: sums(tally.shown()).resubmittable,
        last_success,
        trigger_error: trigger_error(known).cloned(),
        timeline: strip(&counts.timeline),
    }
}

/// One character for each slice of time.
fn strip(timeline: &Timeline) -> String {
    let mark = |counts| match counts {
        (&0, &0) => '.',
        (_, &0) => 'o',
        (&0, _) => 'x',
        _ => 'm',
    };
    timeline.succeeded.iter().zip(&timeline.failed).map(mark).collect()
}
