//! Reads who did what, newest first.

use std::ops::Range;

use flowdesk_shared::decisions::ActivityKind;
use flowdesk_shared::findings::FindingKind;
use flowdesk_shared::problem::Code;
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
    pub muted_from: Option<i64>,
    pub muted_until: Option<i64>,
    pub assignee: Option<String>,
    pub attempt_state: Option<Named<AttemptState>>,
    pub new_run_id: Option<String>,
    pub plan_id: Option<String>,
    pub plan_owner: Option<String>,
    /// Its id.
    pub cause: Option<String>,
    /// The mark through that cause, while it stands.
    pub decision: Option<String>,
    pub code: Option<Named<Code>>,
    pub group_id: Option<String>,
    pub group_cause: Option<String>,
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
                   CAST(NULL AS TEXT) AS plan_id, CAST(NULL AS TEXT) AS plan_owner, a.cause,
                   (SELECT MAX(d.id) FROM decisions d
                       WHERE a.what = 'handled' AND d.target = a.run_id AND d.cause = a.cause) AS decision,
                   CAST(NULL AS TEXT) AS code, CAST(NULL AS TEXT) AS group_id, CAST(NULL AS TEXT) AS group_cause,
                   a.muted_from, a.assignee
            FROM activity a LEFT JOIN history_flows f ON $1 WHERE $2 AND $4
            UNION ALL
            SELECT a.at, a.run_id || ' ' || CAST(a.attempt AS TEXT),
                   CASE WHEN a.state <> 'refused' THEN
                           CASE a.kind WHEN 'fromStep' THEN 'resubmittedFromStep' WHEN 'again' THEN 'repeated'
                               WHEN 'correct' THEN 'corrected' WHEN 'start' THEN 'started' ELSE 'resubmitted' END
                       WHEN a.code = 'throttled' AND a.plan_id IS NOT NULL THEN 'postponed' ELSE 'refused' END,
                   a.by_name, f.number,
                   a.environment, a.flow_id, CASE a.kind WHEN 'start' THEN a.new_run_id ELSE a.run_id END,
                   NULL, a.note, NULL, a.state, a.new_run_id, a.plan_id, a.by_id,
                   NULL, NULL, a.code, NULL, NULL, NULL, NULL
            FROM resubmissions a LEFT JOIN history_flows f ON $1 WHERE a.kind <> 'cancel' AND $2 AND $4
            UNION ALL
            SELECT a.at, p.id,
                   CASE WHEN p.cancels = 1 AND a.what = 'started' THEN 'emergencyStop'
                       ELSE 'plan' || UPPER(SUBSTR(a.what, 1, 1)) || SUBSTR(a.what, 2) END,
                   a.by_name, NULL,
                   LOWER(p.environment), NULL, NULL, NULL, NULL, NULL, NULL, NULL, p.id, p.owner,
                   NULL, NULL, NULL, g.id, g.cause, NULL, NULL
            FROM plan_events a JOIN plans p ON p.id = a.plan_id
            LEFT JOIN plan_groups g ON g.plan_id = p.id AND g.id = a.group_id
            WHERE a.what <> 'planned' AND p.started_at IS NOT NULL AND $3 AND $4
            ) entries WHERE $5 ORDER BY at DESC, id DESC LIMIT $6";
        let parts = [of_flow(), is_shown, is_plan_shown, in_period, is_next, (most as u64).into()];
        self.store.rows(filled(entries, parts)).await
    }

    /// How many runs a plan has in each of these flows, or one of its groups has besides its trial. The most come first.
    pub async fn planned_runs(
        &self,
        flows: &ReadableFlows,
        plan_id: &str,
        group_id: Option<&str>,
    ) -> Result<Vec<(FlowNumber, i64)>> {
        let counts = "SELECT f.number, COUNT(*) FROM plan_items i
            JOIN history_flows f ON f.source = i.source AND f.environment_key = LOWER(i.environment)
                AND f.flow_key = LOWER(i.flow_id)
            LEFT JOIN plan_groups g ON g.plan_id = i.plan_id AND g.id = i.group_id
            WHERE i.plan_id = $1 AND $2 AND $3 GROUP BY f.number ORDER BY COUNT(*) DESC, f.number";
        let is_no_trial = col("i.position").ne(col("g.trial_position").if_null(-1));
        let in_group = group_id.map_or(true.into(), |id| col("g.id").eq(id).and(is_no_trial));
        self.store.rows(filled(counts, [plan_id.into(), flows.have(col("f.number")), in_group])).await
    }

    /// When each flow last had a resubmission, if that was from `since` on.
    pub async fn last_sent(&self, flows: &ReadableFlows, since: i64) -> Result<Vec<(FlowNumber, i64)>> {
        let latest = "SELECT f.number, MAX(a.at) FROM resubmissions a JOIN history_flows f ON $1
            WHERE a.at >= $2 AND a.kind NOT IN ('start', 'cancel') AND $3 GROUP BY f.number";
        self.store.rows(filled(latest, [of_flow(), since.into(), flows.have(col("f.number"))])).await
    }
}
