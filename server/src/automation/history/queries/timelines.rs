//! Counts a period's runs by slices of time: failures by their end, and the others by their start.

use std::collections::HashMap;
use std::ops::Range;

use flowdesk_shared::health::Timeline;

use super::causes::failed_in;
use super::numbers::StoredPhase::{Cancelled, Failed, Other, Running, Succeeded};
use super::numbers::{FlowNumber, RunNumber, within};
use super::statistics::slices_of;
use super::{HistoryStore, ReadableFlows};
use crate::platform::store::build::{Expr, ExprTrait, all, built, col, select};
use crate::support::error::Result;
use crate::support::time::DAY_MS;

const PIECE_MS: i64 = 4 * DAY_MS;

/// A period, and the part of it that a timeline shows. The last slice takes whatever comes after that.
#[derive(Clone, Debug)]
pub struct Slices {
    pub period: Range<i64>,
    pub shown_until: i64,
}

#[derive(Clone)]
pub struct Counts {
    pub runs: u32,
    pub timeline: Timeline,
}

impl Slices {
    fn length(&self) -> i64 {
        Ord::max(self.shown_until - self.period.start, 1)
    }

    /// A query for a long period of a large tenant would outlast the database's deadline.
    fn pieces(&self) -> Vec<Range<i64>> {
        let step = Ord::max(PIECE_MS, self.length() / slices_of(self.length()));
        let starts = (0..self.length()).step_by(step as usize).map(|offset| self.period.start + offset);
        let ends = starts.clone().skip(1).chain([self.period.end]);
        starts.zip(ends).map(|(start, end)| start..end).collect()
    }

    pub fn without_runs(&self) -> Counts {
        let zeros = vec![0; slices_of(self.length()) as usize];
        Counts { runs: 0, timeline: Timeline { until: None, succeeded: zeros.clone(), failed: zeros } }
    }
}

impl HistoryStore {
    /// Of all these flows together.
    pub async fn counts(&self, flows: &ReadableFlows, slices: &Slices) -> Result<Counts> {
        let mut all = self.counts_by("CAST(0 AS BIGINT) AS part", flows, slices).await?;
        Ok(all.remove(&FlowNumber(0)).unwrap_or_else(|| slices.without_runs()))
    }

    /// Of those flows that have runs in the period.
    pub async fn counts_by_flow(&self, flows: &ReadableFlows, slices: &Slices) -> Result<HashMap<FlowNumber, Counts>> {
        self.counts_by("r.flow AS part", flows, slices).await
    }

    async fn counts_by(
        &self,
        part: &'static str,
        flows: &ReadableFlows,
        slices: &Slices,
    ) -> Result<HashMap<FlowNumber, Counts>> {
        let (period, count) = (&slices.period, slices_of(slices.length()));
        let read = |condition: Expr, slice: Expr, shown: &'static str| {
            let mut runs = select(part, "history_runs r", all![flows.have(col("r.flow")), condition]);
            runs.expr_as(slice, "slice").exprs(["COUNT(*)", shown].map(Expr::cust)).group_by_columns(["part", "slice"]);
            self.store.rows::<(FlowNumber, i64, i64, i64)>(built(&runs))
        };
        // SQLite needs the list for one index, and the inequality for the other.
        let is_other = col("r.phase").is_in([Running, Succeeded, Cancelled, Other]).and(col("r.phase").ne(Failed));
        let slice_of = |time: Expr| time.sub(period.start).div(Ord::max(slices.length() / count, 1));
        let (by_start, by_end) = (slice_of(col("r.number").div(RunNumber::at(1))), slice_of(col("r.failed_at")));
        let failures = read(failed_in(period), by_end, "COUNT(*)").await?;
        let mut others = Vec::new();
        for piece in slices.pieces() {
            let has_started = is_other.clone().and(within(col("r.number"), &piece));
            others.extend(read(has_started, by_start.clone(), "COUNT(*) FILTER (WHERE r.phase = 1)").await?);
        }
        let mut all = HashMap::new();
        for (rows, have_failed) in [(others, false), (failures, true)] {
            for (part, slice, runs, shown) in rows {
                let Counts { runs: sum, timeline } = all.entry(part).or_insert_with(|| slices.without_runs());
                let line = if have_failed { &mut timeline.failed } else { &mut timeline.succeeded };
                line[Ord::min(slice, count - 1) as usize] += shown as u32;
                *sum += runs as u32;
            }
        }
        Ok(all)
    }
}
