//! Counts a period's runs by slices of time: failures by their end, and the others by their start.

use std::collections::HashMap;
use std::ops::Range;

use flowdesk_shared::health::Timeline;

use super::causes::failed_in;
use super::numbers::StoredPhase::{Cancelled, Other, Running, Succeeded};
use super::numbers::{FlowNumber, RunNumber, within};
use super::statistics::slices_of;
use super::{HistoryStore, ReadableFlows};
use crate::platform::store::build::{Expr, ExprTrait, all, built, col, select};
use crate::support::error::Result;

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
        let has_started =
            col("r.phase").is_in([Running, Succeeded, Cancelled, Other]).and(within(col("r.number"), period));
        let by_start = col("r.number").sub(RunNumber::at(period.start)).div(RunNumber::at(slices.length()).0 / count);
        let by_end = col("r.failed_at").sub(period.start).mul(count).div(slices.length());
        let failures = read(failed_in(period), by_end, "COUNT(*)").await?;
        let others = read(has_started, by_start, "COUNT(*) FILTER (WHERE r.phase = 1)").await?;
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
