//! How many runs one flow had in a period, and how long they took.

use flowdesk_shared::flows::{Durations, FlowTimeline, RunCounts};
use flowdesk_shared::runs::Phase;

use super::numbers::{
    FlowNumber,
    StoredPhase::{self, Failed, Succeeded},
};
use super::{HistoryStore, RunSelection};
use crate::platform::store::build::{Expr, ExprTrait, col, filled, nested, select};
use crate::support::error::Result;
use crate::support::time::{DAY_MS, now_ms};

const MOST_SLICES: i64 = 45;

#[derive(Default)]
pub struct Statistics {
    pub counts: RunCounts,
    pub durations: Option<Durations>,
    pub timeline: FlowTimeline,
}

impl HistoryStore {
    /// Of the runs that started from `since` on.
    pub(in crate::automation::history) async fn statistics(&self, flow: FlowNumber, since: i64) -> Result<Statistics> {
        let length = std::cmp::max(now_ms() - since, 1);
        let slices = slices_of(length);
        let slice = col("started_ns").div(1_000_000).sub(since).mul(slices).div(length);
        let condition = RunSelection::of(flow, since..i64::MAX, None).condition();
        let mut runs = select("phase, (ended_ns - started_ns) / 1000000 AS ms", "history_runs r", condition);
        let runs = nested(runs.expr_as(Expr::case(slice.clone().lt(slices), slice).finally(slices - 1), "slice"));
        let (mut counts, mut timeline) = (RunCounts::default(), empty_timeline(slices as usize));
        let by_phase = filled("SELECT phase, slice, COUNT(*) FROM $1 runs GROUP BY phase, slice", [runs.clone()]);
        for (phase, slice, count) in self.store.rows::<(i64, i64, i64)>(by_phase).await? {
            let count_if = |wanted| if phase == StoredPhase::from(wanted) as i64 { count as u32 } else { 0 };
            counts.runs += count as u32;
            counts.succeeded += count_if(Phase::Succeeded);
            counts.failed += count_if(Phase::Failed);
            counts.cancelled += count_if(Phase::Cancelled);
            counts.running += count_if(Phase::Running);
            timeline.succeeded[slice as usize] += count_if(Phase::Succeeded);
            timeline.failed[slice as usize] += count_if(Phase::Failed);
        }
        for (slice, median, ..) in self.durations_by(col("slice"), &runs).await? {
            timeline.median_ms[slice as usize] = median as u64;
        }
        let durations = self.durations_by(col("slice").mul(0), &runs).await?.pop();
        let durations = durations.map(|(_, median, p95, max)| Durations {
            median_ms: median as u64,
            p95_ms: p95 as u64,
            max_ms: max as u64,
        });
        Ok(Statistics { counts, durations, timeline })
    }

    /// Each group with its median, 95th percentile and maximum, by nearest rank.
    async fn durations_by(&self, group: Expr, runs: &Expr) -> Result<Vec<(i64, i64, i64, i64)>> {
        let ranks = "SELECT part, MIN(ms) FILTER (WHERE place * 2 >= total), MIN(ms) FILTER (WHERE place * 100 >= total * 95), MAX(ms)
             FROM (SELECT $1 AS part, ms, ROW_NUMBER() OVER (PARTITION BY $1 ORDER BY ms) AS place,
                          COUNT(*) OVER (PARTITION BY $1) AS total
                   FROM $2 runs WHERE $3 AND ms >= 0) ranked
             GROUP BY part";
        self.store.rows(filled(ranks, [group, runs.clone(), col("phase").is_in([Succeeded, Failed])])).await
    }
}

/// A long period is cut into whole days, or a daily flow would have two runs in some slices.
pub(super) fn slices_of(length_ms: i64) -> i64 {
    match (length_ms + DAY_MS / 2) / DAY_MS {
        ..7 => 24,
        days => days / ((days - 1) / MOST_SLICES + 1),
    }
}

fn empty_timeline(slices: usize) -> FlowTimeline {
    FlowTimeline { succeeded: vec![0; slices], failed: vec![0; slices], median_ms: vec![0; slices] }
}
