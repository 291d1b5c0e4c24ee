//! Counts stored runs. Each count is a range of an index, so no run is loaded and nothing is sorted.

use std::ops::Range;

use super::numbers::{END_OF_TIME, within};
use super::{FieldsState, HistoryStore, ReadableFlows, RunSelection};
use crate::platform::store::build::{ExprTrait, Select, built, col, filled, nested, select, sql};
use crate::support::error::Result;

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
}
