//! Reads who did what, newest first.

use std::ops::Range;

use flowdesk_shared::decisions::ActivityKind;
use flowdesk_shared::findings::FindingKind;
use serde::{Deserialize, Serialize};

use super::ReadableFlows;
use super::numbers::FlowNumber;
use super::{HistoryStore, of_flow};
use crate::automation::records::ledger::AttemptState;
use crate::platform::store::Named;
use crate::platform::store::build::{ExprTrait, col, filled, sql};
use crate::support::error::Result;

/// An entry's time, and what orders the entries of one time.
#[derive(Clone, Serialize, Deserialize)]
pub struct ActivityPosition(i64, String);

#[derive(sqlx::FromRow)]
pub struct StoredActivity {
    pub at: i64,
    id: String,
    pub what: Named<ActivityKind>,
    pub by_name: Option<String>,
    /// The number of the flow, if the history knows it.
    pub flow: Option<FlowNumber>,
    /// Both in lower case.
    pub environment: String,
    pub flow_id: Option<String>,
    pub run_id: Option<String>,
    pub finding: Option<Named<FindingKind>>,
    pub note: Option<String>,
    pub muted_until: Option<i64>,
    pub attempt_state: Option<Named<AttemptState>>,
    pub new_run_id: Option<String>,
    pub plan_id: Option<String>,
    pub plan_owner: Option<String>,
}

impl StoredActivity {
    pub fn position(&self) -> ActivityPosition {
        ActivityPosition(self.at, self.id.clone())
    }
}

impl HistoryStore {
    /// Of `flows` and of the plans that have runs of them. Without `flows`, all that the database has.
    pub async fn activity(
        &self,
        flows: Option<&ReadableFlows>,
        period: &Range<i64>,
        after: Option<&ActivityPosition>,
        most: usize,
    ) -> Result<Vec<StoredActivity>> {
        let (last_at, last_id) = after.map_or((period.end, ""), |after| (std::cmp::min(after.0, period.end), &after.1));
        let is_shown = flows.map_or(true.into(), |flows| flows.have(col("f.number")));
        let has_shown_run = "EXISTS (SELECT 1 FROM plan_items i JOIN history_flows f ON f.flow_key = LOWER(i.flow_id)
            WHERE i.plan_id = p.id AND f.source = i.source AND f.environment_key = LOWER(i.environment) AND $1)";
        let is_plan_shown = flows.map_or(true.into(), |_| sql(has_shown_run, [is_shown.clone()]));
        let in_period = col("a.at").between(period.start, last_at);
        let is_next = col("at").lt(last_at).or(col("id").lt(last_id));
        let entries = "SELECT * FROM (
            SELECT a.at, a.id, a.what, a.by_name, f.number AS flow, a.environment, a.flow_id, a.run_id, a.finding,
                   a.note, a.muted_until, CAST(NULL AS TEXT) AS attempt_state, CAST(NULL AS TEXT) AS new_run_id,
                   CAST(NULL AS TEXT) AS plan_id, CAST(NULL AS TEXT) AS plan_owner
            FROM activity a LEFT JOIN history_flows f ON $1 WHERE $2 AND $4
            UNION ALL
            SELECT a.at, a.run_id || ' ' || CAST(a.attempt AS TEXT),
                   CASE WHEN a.state = 'refused' THEN 'refused' ELSE 'resubmitted' END, a.by_name, f.number,
                   a.environment, a.flow_id, a.run_id, NULL, NULL, NULL, a.state, a.new_run_id, a.plan_id, a.by_id
            FROM resubmissions a LEFT JOIN history_flows f ON $1 WHERE $2 AND $4
            UNION ALL
            SELECT a.at, p.id, 'plan' || UPPER(SUBSTR(a.what, 1, 1)) || SUBSTR(a.what, 2), a.by_name, NULL,
                   LOWER(p.environment), NULL, NULL, NULL, NULL, NULL, NULL, NULL, p.id, p.owner
            FROM plan_events a JOIN plans p ON p.id = a.plan_id
            WHERE a.what <> 'planned' AND p.started_at IS NOT NULL AND $3 AND $4
            ) entries WHERE $5 ORDER BY at DESC, id DESC LIMIT $6";
        let parts = [of_flow(), is_shown, is_plan_shown, in_period, is_next, (most as u64).into()];
        self.store.rows(filled(entries, parts)).await
    }
}
