//! Reads who did what, newest first.

use std::ops::Range;

use flowdesk_shared::decisions::ActivityKind;
use flowdesk_shared::findings::FindingKind;
use serde::{Deserialize, Serialize};

use super::ReadableFlows;
use super::{HistoryStore, list, of_flow};
use crate::automation::records::ledger::AttemptState;
use crate::platform::store::Named;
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
    pub flow: Option<i64>,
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
        let (last_at, last_id) = after.map_or((period.end, ""), |after| (after.0.min(period.end), &after.1));
        let in_period = format!("a.at >= {} AND a.at <= {last_at}", period.start);
        let (is_shown, is_plan_shown) = match flows.map(|flows| list(flows)) {
            None => ("1 = 1".into(), "1 = 1".into()),
            Some(flows) => (
                format!("f.number IN ({flows})"),
                format!(
                    "EXISTS (SELECT 1 FROM plan_items i JOIN history_flows f ON f.flow_key = LOWER(i.flow_id)
                             WHERE i.plan_id = p.id AND f.source = i.source AND f.environment_key = LOWER(i.environment)
                             AND f.number IN ({flows}))"
                ),
            ),
        };
        let (text, joined) = ("CAST(NULL AS TEXT)", format!("LEFT JOIN history_flows f ON {}", of_flow("a")));
        let select = format!(
            "SELECT * FROM (
                SELECT a.at, a.id, a.what, a.by_name, f.number AS flow, a.environment, a.flow_id, a.run_id, a.finding,
                       a.note, a.muted_until, {text} AS attempt_state, {text} AS new_run_id, {text} AS plan_id,
                       {text} AS plan_owner
                FROM activity a {joined} WHERE {is_shown} AND {in_period}
                UNION ALL
                SELECT a.at, a.run_id || ' ' || CAST(a.attempt AS TEXT),
                       CASE WHEN a.state = 'refused' THEN 'refused' ELSE 'resubmitted' END, a.by_name, f.number,
                       a.environment, a.flow_id, a.run_id, NULL, NULL, NULL, a.state, a.new_run_id, a.plan_id, a.by_id
                FROM resubmissions a {joined} WHERE {is_shown} AND {in_period}
                UNION ALL
                SELECT a.at, p.id, 'plan' || UPPER(SUBSTR(a.what, 1, 1)) || SUBSTR(a.what, 2), a.by_name, NULL,
                       LOWER(p.environment), NULL, NULL, NULL, NULL, NULL, NULL, NULL, p.id, p.owner
                FROM plan_events a JOIN plans p ON p.id = a.plan_id
                WHERE a.what <> 'planned' AND p.started_at IS NOT NULL AND {is_plan_shown} AND {in_period}
             ) entries WHERE at < {last_at} OR id < $1 ORDER BY at DESC, id DESC LIMIT {most}"
        );
        self.rows(select, &[last_id]).await
    }
}
