//! The sums that tell what is usual for a flow.

use std::collections::HashMap;
use std::ops::Range;

use flowdesk_shared::runs::Status;

use super::numbers::{FlowNumber, RunNumber, StoredPhase::Succeeded};
use super::{HistoryStore, ReadableFlows, RunSelection};
use crate::platform::store::build::{Asc, Desc, Expr, ExprTrait, all, built, col, nested, select};
use crate::support::error::Result;
use crate::support::time::{DAY_MS, HOUR_MS};

/// The runs that succeeded on one day. Days are counted from 1970, in UTC.
#[derive(Clone, Copy, Debug, sqlx::FromRow)]
pub struct DayDurations {
    pub day: i64,
    pub mean_ms: i64,
    pub longest_ms: i64,
}

impl HistoryStore {
    /// By flow: each hour since 1970 in which runs started, and how many. Resubmissions are people's doing, and do not count.
    pub async fn runs_by_hour(
        &self,
        flows: &ReadableFlows,
        period: Range<i64>,
    ) -> Result<HashMap<FlowNumber, Vec<(i64, i64)>>> {
        let selection = RunSelection { flows: flows.clone(), period, status: None };
        let repeats = all![
            flows.have(col("r.flow")),
            col("resubmit_of").is_not_null(),
            selection.is_before("r.number", RunNumber::TOP)
        ];
        let mut by_flow = HashMap::<_, Vec<_>>::new();
        // Two counts over indexes are quicker than one that reads the rows.
        for (condition, sign) in [(selection.condition(), 1), (repeats, -1)] {
            let mut hours = select("r.flow, COUNT(*)", "history_runs r", condition);
            hours.expr_as(unit_of_start(HOUR_MS), "hour").group_by_columns(["flow", "hour"]);
            for (flow, count, hour) in self.store.rows::<(_, i64, i64)>(built(&hours)).await? {
                by_flow.entry(flow).or_default().push((hour, sign * count));
            }
        }
        Ok(by_flow)
    }

    /// By flow: how long the quickest of its latest `count` successes took, and the oldest of them.
    pub async fn latest_durations(
        &self,
        flows: &ReadableFlows,
        count: u64,
    ) -> Result<Vec<(FlowNumber, Option<i64>, Option<RunNumber>)>> {
        let mut latest =
            select("r.number", "history_runs r", col("r.flow").eq(col("f.number")).and(col("r.phase").eq(Succeeded)));
        let latest = latest.order_by(("r", "number"), Desc).limit(count);
        let least = |column| nested(&select(column, "history_runs", col("number").in_subquery(latest.clone())));
        let mut by_flow = select("f.number", "history_flows f", flows.have(col("f.number")));
        self.store
            .rows(built(by_flow.exprs([least("MIN(ended_ns - started_ns) / 1000000"), least("MIN(number)")])))
            .await
    }

    /// Oldest first.
    pub async fn durations_by_day(&self, flow: &ReadableFlows, period: Range<i64>) -> Result<Vec<DayDurations>> {
        let selection = RunSelection { flows: flow.clone(), period, status: Some(Status::Succeeded) };
        let columns = "CAST(AVG(ended_ns - started_ns) / 1000000 AS BIGINT) AS mean_ms, MAX(ended_ns - started_ns) / 1000000 AS longest_ms";
        let mut days = select(columns, "history_runs r", selection.condition().add(col("ended_ns").is_not_null()));
        days.expr_as(unit_of_start(DAY_MS), "day").group_by_col("day").order_by("day", Asc);
        self.store.rows(built(&days)).await
    }
}

/// How many units of this length lie before a run's start.
fn unit_of_start(unit_ms: i64) -> Expr {
    col("r.number").div(RunNumber::at(unit_ms))
}
