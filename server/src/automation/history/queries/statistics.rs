//! How many runs one flow had in a period, and how long they took.

use flowdesk_shared::flows::{Durations, FlowTimeline, RunCounts};
use flowdesk_shared::health::TIMELINE_SLICES;
use flowdesk_shared::runs::Phase;

use super::ReadableFlows;
use super::{HistoryStore, RunSelection, phase_code};
use crate::support::error::Result;
use crate::support::time::now_ms;

#[derive(Default)]
pub struct Statistics {
    pub counts: RunCounts,
    pub durations: Option<Durations>,
    pub timeline: FlowTimeline,
}

impl HistoryStore {
    /// Of the runs that started from `since` on.
    pub(in crate::automation::history) async fn statistics(&self, flow: i64, since: i64) -> Result<Statistics> {
        let (last, length) = (TIMELINE_SLICES - 1, (now_ms() - since).max(1));
        let slice = format!("(started_ns / 1000000 - {since}) * {TIMELINE_SLICES} / {length}");
        let runs = format!(
            "(SELECT phase, CASE WHEN {slice} < {last} THEN {slice} ELSE {last} END AS slice, (ended_ns - started_ns) / 1000000 AS ms
              FROM history_runs r WHERE {}) runs",
            RunSelection { flows: ReadableFlows(vec![flow]), period: since..i64::MAX, status: None }.condition()
        );
        let (mut counts, mut timeline) = (RunCounts::default(), empty_timeline());
        let by_phase = format!("SELECT phase, slice, COUNT(*) FROM {runs} GROUP BY phase, slice");
        for (phase, slice, count) in self.rows::<(i64, i64, i64)>(by_phase, &[]).await? {
            let count_if = |wanted| if phase == phase_code(wanted) { count as u32 } else { 0 };
            counts.runs += count as u32;
            counts.succeeded += count_if(Phase::Succeeded);
            counts.failed += count_if(Phase::Failed);
            counts.cancelled += count_if(Phase::Cancelled);
            counts.running += count_if(Phase::Running);
            timeline.succeeded[slice as usize] += count_if(Phase::Succeeded);
            timeline.failed[slice as usize] += count_if(Phase::Failed);
        }
        for (slice, median, ..) in self.durations_by("slice", &runs).await? {
            timeline.median_ms[slice as usize] = median as u64;
        }
        let durations = self.durations_by("slice * 0", &runs).await?.pop();
        let durations = durations.map(|(_, median, p95, max)| Durations {
            median_ms: median as u64,
            p95_ms: p95 as u64,
            max_ms: max as u64,
        });
        Ok(Statistics { counts, durations, timeline })
    }

    /// Each group with its median, 95th percentile and maximum, by nearest rank.
    async fn durations_by(&self, group: &str, runs: &str) -> Result<Vec<(i64, i64, i64, i64)>> {
        let select = format!(
            "SELECT part, MIN(ms) FILTER (WHERE place * 2 >= total), MIN(ms) FILTER (WHERE place * 100 >= total * 95), MAX(ms)
             FROM (SELECT {group} AS part, ms, ROW_NUMBER() OVER (PARTITION BY {group} ORDER BY ms) AS place,
                          COUNT(*) OVER (PARTITION BY {group}) AS total
                   FROM {runs} WHERE phase IN (1, 2) AND ms >= 0) ranked
             GROUP BY part"
        );
        self.rows(select, &[]).await
    }
}

fn empty_timeline() -> FlowTimeline {
    FlowTimeline {
        succeeded: vec![0; TIMELINE_SLICES],
        failed: vec![0; TIMELINE_SLICES],
        median_ms: vec![0; TIMELINE_SLICES],
    }
}
