//! Counts stored runs. Each count is a range of an index, so no run is loaded and nothing is sorted.

use std::ops::Range;

use flowdesk_shared::health::{TIMELINE_SLICES, Timeline};
use sqlx::Row;

use super::ReadableFlows;
use super::causes::failed_in;
use super::{HistoryStore, RunSelection, built, list, within};
use crate::support::error::Result;

/// A period, and the part of it that a timeline shows. The last slice takes whatever comes after that.
#[derive(Clone, Debug)]
pub struct Slices {
    pub period: Range<i64>,
    pub shown_until: i64,
}

/// A flow's runs in a period.
pub struct FlowCounts {
    pub flow: i64,
    pub timeline: Timeline,
    /// Those that neither succeeded nor failed.
    pub others: u32,
    /// Those that are under way, whenever they started.
    pub running: u32,
    /// The start of the latest run that succeeded, in any period.
    pub last_success_ns: Option<i64>,
}

impl Slices {
    pub(super) fn all(&self) -> impl Iterator<Item = Range<i64>> {
        let (start, length) = (self.period.start, self.shown_until - self.period.start);
        let border = move |slice: usize| match slice {
            TIMELINE_SLICES => self.period.end,
            _ => start + length * slice as i64 / TIMELINE_SLICES as i64,
        };
        (0..TIMELINE_SLICES).map(move |slice| border(slice)..border(slice + 1))
    }
}

impl HistoryStore {
    pub async fn count(&self, selection: &RunSelection) -> Result<i64> {
        Ok(self.numbers(format!("SELECT COUNT(*) FROM history_runs r WHERE {}", selection.condition()), &[]).await?[0])
    }

    /// How many runs started in a period, and how many of those have had their fields read.
    pub async fn coverage(&self, flows: &ReadableFlows, period: &Range<i64>, middle: i64) -> Result<(i64, i64)> {
        // A long period is quicker counted by what lies outside it.
        if period.start > middle || period.end < middle {
            return self.coverage_of(flows, period.clone()).await;
        }
        let select = format!(
            "SELECT CAST(COALESCE(SUM(runs), 0) AS BIGINT), CAST(COALESCE(SUM(searched), 0) AS BIGINT)
             FROM history_flows WHERE number IN ({})",
            list(flows)
        );
        let (mut runs, mut searched) = self.rows::<(i64, i64)>(select, &[]).await?[0];
        for outside in [0..period.start, period.end..i64::MAX].into_iter().filter(|period| !period.is_empty()) {
            let outside = self.coverage_of(flows, outside).await?;
            (runs, searched) = (runs - outside.0, searched - outside.1);
        }
        Ok((runs, searched))
    }

    async fn coverage_of(&self, flows: &ReadableFlows, period: Range<i64>) -> Result<(i64, i64)> {
        let condition = RunSelection { flows: flows.clone(), period, status: None }.condition();
        let select =
            format!("SELECT COUNT(*), COUNT(*) FILTER (WHERE fields_state = 1) FROM history_runs r WHERE {condition}");
        Ok(self.rows(select, &[]).await?[0])
    }

    /// Failures count by their end, and the others by their start.
    pub async fn flow_counts(&self, flows: &ReadableFlows, slices: &Slices) -> Result<Vec<FlowCounts>> {
        let count = |condition: String| {
            format!("(SELECT COUNT(*) FROM history_runs r WHERE r.flow = f.number AND {condition})")
        };
        let succeeded = slices.all().map(|slice| count(format!("r.phase = 1 AND {}", within("r.number", &slice))));
        let failed = slices.all().map(|slice| {
            let end = if slice.end == slices.period.end { i64::MAX } else { slice.end };
            count(format!("{} AND r.failed_at < {end}", failed_in(&(slice.start..slices.period.end))))
        });
        let others = count(format!("r.phase IN (0, 3, 4) AND {}", within("r.number", &slices.period)));
        let running = count("r.phase = 0".into());
        let select = format!(
            "SELECT f.number, {others}, {running},
                (SELECT started_ns FROM history_runs r WHERE r.flow = f.number AND r.phase = 1 ORDER BY r.number DESC LIMIT 1),
                {}
             FROM history_flows f WHERE f.number IN ({})",
            succeeded.chain(failed).collect::<Vec<_>>().join(", "),
            list(flows)
        );
        let rows = built(select).fetch_all(&self.store.pool).await?;
        let counts = rows.iter().map(|row| {
            let slices = |first: usize| {
                (first..first + TIMELINE_SLICES).map(|column| row.get::<i64, _>(column) as u32).collect()
            };
            FlowCounts {
                flow: row.get(0),
                others: row.get::<i64, _>(1) as u32,
                running: row.get::<i64, _>(2) as u32,
                last_success_ns: row.get(3),
                timeline: Timeline { until: None, succeeded: slices(4), failed: slices(4 + TIMELINE_SLICES) },
            }
        });
        Ok(counts.collect())
    }
}
