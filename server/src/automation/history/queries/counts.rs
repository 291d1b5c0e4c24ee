//! Counts stored runs. Each count is a range of an index, so no run is loaded and nothing is sorted.

use std::ops::Range;

use flowdesk_shared::health::Timeline;
use sqlx::Row;

use super::FieldsState;
use super::ReadableFlows;
use super::causes::failed_in;
use super::latest::first_run;
use super::numbers::{
    END_OF_TIME, FlowNumber,
    StoredPhase::{self, Running, Succeeded},
    within,
};
use super::statistics::slices_of;
use super::{HistoryStore, RunSelection};
use crate::platform::store::build::{Desc, Expr, ExprTrait, Select, built, col, filled, nested, select, sql};
use crate::support::error::Result;

/// A period, and the part of it that a timeline shows. The last slice takes whatever comes after that.
#[derive(Clone, Debug)]
pub struct Slices {
    pub period: Range<i64>,
    pub shown_until: i64,
}

/// A flow's runs in a period.
pub struct FlowCounts {
    pub flow: FlowNumber,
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
        let count = slices_of(length);
        let border = move |slice| if slice == count { self.period.end } else { start + length * slice / count };
        (0..count).map(move |slice| border(slice)..border(slice + 1))
    }
}

impl HistoryStore {
    pub async fn count(&self, selection: &RunSelection) -> Result<i64> {
        Ok(self.store.values(built(&select("COUNT(*)", "history_runs r", selection.condition()))).await?[0])
    }

    pub(super) async fn count_up_to(&self, mut rows: Select, most: i64) -> Result<i64> {
        Ok(self.store.values(filled("SELECT COUNT(*) FROM $1 counted", [nested(rows.limit(most as u64))])).await?[0])
    }

    /// How many runs started in a period, and how many of those have had their fields read.
    pub async fn coverage(&self, flows: &ReadableFlows, period: &Range<i64>, middle: i64) -> Result<(i64, i64)> {
        // A long period is quicker counted by what lies outside it.
        if period.start > middle || period.end < middle {
            return self.coverage_of(flows, period.clone()).await;
        }
        let sums = "CAST(COALESCE(SUM(runs), 0) AS BIGINT), CAST(COALESCE(SUM(searched), 0) AS BIGINT)";
        let sums = built(&select(sums, "history_flows", flows.have(col("number"))));
        let (mut runs, mut searched) = self.store.rows::<(i64, i64)>(sums).await?[0];
        for outside in [0..period.start, period.end..END_OF_TIME] {
            // Mostly there is no such run at all, which is seen without a look at each flow.
            if self.count_up_to(select("1", "history_runs", within(col("number"), &outside)), 1).await? == 0 {
                continue;
            }
            let outside = self.coverage_of(flows, outside).await?;
            (runs, searched) = (runs - outside.0, searched - outside.1);
        }
        Ok((runs, searched))
    }

    async fn coverage_of(&self, flows: &ReadableFlows, period: Range<i64>) -> Result<(i64, i64)> {
        let condition = RunSelection { flows: flows.clone(), period, status: None }.condition();
        let searched = sql("COUNT(*) FILTER (WHERE $1)", [col("fields_state").eq(FieldsState::Read)]);
        Ok(self.store.rows(built(select("COUNT(*)", "history_runs r", condition).expr(searched))).await?[0])
    }

    /// Failures count by their end, and the others by their start.
    pub async fn flow_counts(&self, flows: &ReadableFlows, slices: &Slices) -> Result<Vec<FlowCounts>> {
        let count = |condition: Expr| {
            nested(&select("COUNT(*)", "history_runs r", col("r.flow").eq(col("f.number")).and(condition)))
        };
        let succeeded =
            slices.all().map(|slice| count(col("r.phase").eq(Succeeded).and(within(col("r.number"), &slice))));
        let failed = slices.all().map(|slice| {
            let end = if slice.end == slices.period.end { i64::MAX } else { slice.end };
            count(failed_in(&(slice.start..slices.period.end)).and(col("r.failed_at").lt(end)))
        });
        let is_other = col("r.phase").is_in([Running, StoredPhase::Cancelled, StoredPhase::Other]);
        let mut by_flow = select("f.number", "history_flows f", flows.have(col("f.number")));
        by_flow
            .expr(count(is_other.and(within(col("r.number"), &slices.period))))
            .expr(count(col("r.phase").eq(Running)))
            .expr(first_run("started_ns", col("r.phase").eq(Succeeded), Desc))
            .exprs(succeeded.chain(failed));
        let rows = built(&by_flow).fetch_all(&self.store.pool).await?;
        let length = Iterator::count(slices.all());
        let counts = rows.iter().map(|row| {
            let slices =
                |first: usize| (first..first + length).map(|column| row.get::<i64, _>(column) as u32).collect();
            FlowCounts {
                flow: row.get(0),
                others: row.get::<i64, _>(1) as u32,
                running: row.get::<i64, _>(2) as u32,
                last_success_ns: row.get(3),
                timeline: Timeline { until: None, succeeded: slices(4), failed: slices(4 + length) },
            }
        });
        Ok(counts.collect())
    }
}
