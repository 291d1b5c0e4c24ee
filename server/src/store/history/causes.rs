//! Why stored runs failed.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;

use flowdesk_shared::plans::Repeat;
use flowdesk_shared::problem::Code;
use flowdesk_shared::runs::Cause;
use serde::{Deserialize, Serialize};
use sqlx::query;

use super::subjects::SUCCESSOR;
use super::{BY_KEY, HistoryStore, KnownFlow, StoredRun, list, number_at};
use crate::error::Result;
use crate::store::ledger::FlowKey;
use crate::store::{from_json, to_json};
use crate::time::now_ms;

const ALIKE: &str = "flow, cause_id, child_flow, own_cause_id, is_forgotten, is_superseded";

/// What came of looking into a failure.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Explanation {
    /// With the child flow in which the cause lies, if it does.
    Found(Identified, Option<Box<Child>>),
    /// No cause was found, and why not.
    Missing(Code, String),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Identified {
    pub id: String,
    pub cause: Cause,
    /// Of the failed run. Kept only where the cause lies in the run itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repeats: Option<Vec<Repeat>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Child {
    /// Its id, in lower case.
    pub flow: String,
    /// What the parent's own steps say, for those who may not read the child's runs.
    pub own: Option<Identified>,
}

/// The ids, in lower case, of the flows whose runs a viewer may read.
pub type ReadableFlows = HashSet<String>;

/// Failures of one flow that are alike.
#[derive(Clone, Debug, sqlx::FromRow)]
pub struct FailureGroup {
    pub flow: i64,
    cause_id: Option<String>,
    pub child_flow: Option<String>,
    own_cause_id: Option<String>,
    pub is_forgotten: i64,
    pub is_superseded: i64,
    pub count: i64,
    pub first_at: i64,
    pub last_at: i64,
    /// The number of the newest.
    pub example: i64,
}

impl Explanation {
    pub fn cause(&self, readable: &ReadableFlows) -> Option<&Cause> {
        match self {
            Self::Found(_, Some(child)) if !readable.contains(&child.flow) => child.own.as_ref().map(|own| &own.cause),
            Self::Found(found, _) => Some(&found.cause),
            Self::Missing(..) => None,
        }
    }

    pub fn child(&self) -> Option<&Child> {
        if let Self::Found(_, child) = self { child.as_deref() } else { None }
    }

    /// The columns `cause_id`, `child_flow` and `own_cause_id`.
    fn columns(&self) -> [Option<String>; 3] {
        let id = if let Self::Found(found, _) = self { &found.id } else { "" };
        let child = self.child();
        [
            Some(id.into()),
            child.map(|child| child.flow.clone()),
            child.and_then(|child| Some(child.own.as_ref()?.id.clone())),
        ]
    }
}

impl FailureGroup {
    /// One failure, as a group of its own.
    pub fn of(stored: &StoredRun) -> Self {
        let [cause_id, child_flow, own_cause_id] =
            stored.explanation.as_ref().map(Explanation::columns).unwrap_or_default();
        let at = stored.run.failed_at().unwrap_or_default().as_millisecond();
        let (flow, example, is_forgotten) = (stored.flow, stored.number, stored.is_forgotten.into());
        let is_superseded = stored.superseded_by.is_some().into();
        Self {
            flow,
            cause_id,
            child_flow,
            own_cause_id,
            is_forgotten,
            is_superseded,
            count: 1,
            first_at: at,
            last_at: at,
            example,
        }
    }

    /// `None` until they have been looked into, and empty if no cause was found.
    pub fn cause_id(&self, readable: &ReadableFlows) -> Option<&str> {
        match &self.child_flow {
            Some(child) if !readable.contains(child) => Some(self.own_cause_id.as_deref().unwrap_or_default()),
            _ => self.cause_id.as_deref(),
        }
    }
}

/// As in a plan, a failure is in a period if it ended after the beginning and started before the end.
pub(super) fn failed_in(period: &Range<i64>) -> String {
    format!("r.failed_at >= {} AND r.number + 0 < {}", period.start, number_at(period.end))
}

impl HistoryStore {
    /// The failures of a period, except for the runs numbered `except`.
    pub async fn failure_groups(
        &self,
        flows: &[i64],
        period: &Range<i64>,
        except: &[i64],
    ) -> Result<Vec<FailureGroup>> {
        let condition = format!("{} AND r.number NOT IN ({})", failed_in(period), list(except));
        self.groups_where(flows, &condition, &format!("CASE WHEN {SUCCESSOR} IS NULL THEN 0 ELSE 1 END")).await
    }

    /// The failures that ended in a period. None of them counts as superseded.
    pub async fn ended_failure_groups(&self, flows: &[i64], period: &Range<i64>) -> Result<Vec<FailureGroup>> {
        self.groups_where(flows, &format!("r.failed_at >= {} AND r.failed_at < {}", period.start, period.end), "0")
            .await
    }

    async fn groups_where(&self, flows: &[i64], condition: &str, is_superseded: &str) -> Result<Vec<FailureGroup>> {
        let select = format!(
            "SELECT {ALIKE}, COUNT(*) AS count, MIN(failed_at) AS first_at, MAX(failed_at) AS last_at,
                    MAX(number) AS example
             FROM (SELECT flow, cause_id, child_flow, own_cause_id, is_forgotten, failed_at, number,
                          CAST({is_superseded} AS BIGINT) AS is_superseded
                   FROM history_runs r WHERE r.flow IN ({}) AND {condition}) failures
             GROUP BY {ALIKE}",
            list(flows)
        );
        self.rows(select, &[]).await
    }

    /// The failures of a period that have this cause for some viewer.
    pub async fn failures_with(
        &self,
        flows: &[i64],
        period: &Range<i64>,
        cause: &str,
        most: usize,
    ) -> Result<Vec<StoredRun>> {
        let condition =
            format!("r.flow IN ({}) AND {} AND $1 IN (cause_id, own_cause_id)", list(flows), failed_in(period));
        self.runs_where(&format!("{condition} LIMIT {most}"), &[cause]).await
    }

    /// The flows with failures to look into by `time`, and for each whether one has never been.
    pub async fn flows_to_diagnose(&self, flows: &[i64], period: &Range<i64>, time: i64) -> Result<Vec<(i64, bool)>> {
        let select = format!(
            "SELECT flow, MIN(diagnoses) FROM history_runs r WHERE r.flow IN ({}) AND {} GROUP BY flow",
            list(flows),
            to_diagnose(period, time)
        );
        Ok(self.rows::<(i64, i64)>(select, &[]).await?.into_iter().map(|(flow, tries)| (flow, tries == 0)).collect())
    }

    /// Those never looked into come first, and the newest of them.
    pub async fn runs_to_diagnose(
        &self,
        flow: i64,
        period: &Range<i64>,
        time: i64,
        most: usize,
    ) -> Result<Vec<StoredRun>> {
        let order = "r.diagnose_at, r.number DESC";
        self.runs_where(
            &format!("r.flow = {flow} AND {} ORDER BY {order} LIMIT {most}", to_diagnose(period, time)),
            &[],
        )
        .await
    }

    /// With each run's number, and whether looking again would give the same.
    pub async fn save_explanations(&self, flow: &KnownFlow, all: &[(i64, Explanation, bool)]) -> Result<()> {
        let (mut write, _turn) = self.write().await?;
        write.lock_flow(flow.number).await?;
        for (run, explanation, is_final) in all {
            // One that lacks something is repeated at once, then after 15 s, and then four times as seldom each time.
            let update = query(
                "UPDATE history_runs SET cause_id = $2, child_flow = $3, own_cause_id = $4, cause_json = $5,
                 diagnose_at = CASE WHEN diagnoses < 8 THEN $6 + 5000 * ((1 << CAST(2 * diagnoses AS INTEGER)) - 1) END,
                 diagnoses = diagnoses + 1 WHERE number = $1 AND diagnose_at IS NOT NULL",
            );
            let update = explanation.columns().into_iter().fold(update.bind(run), |update, column| update.bind(column));
            write.change(update.bind(to_json(explanation)).bind((!is_final).then(now_ms))).await?;
        }
        // To find a cause in a child, the viewer has read that flow's runs.
        for child in BTreeSet::from_iter(all.iter().filter_map(|(_, explanation, _)| Some(&explanation.child()?.flow)))
        {
            let allow = query(
                "UPDATE history_rights SET read_at = 0 WHERE viewer = $1 AND read_at IS NULL AND problem_json IS NULL
                 AND flow IN (SELECT number FROM history_flows WHERE source = $2 AND environment_key = $3 AND flow_key = $4)",
            );
            write
                .change(allow.bind(&*flow.viewer).bind(self.source).bind(flow.environment.to_lowercase()).bind(child))
                .await?;
        }
        write.commit().await
    }

    /// Puts a final explanation in the place of a stored one that says something else.
    pub async fn replace_explanation(&self, stored: &StoredRun, explanation: &Explanation) -> Result<()> {
        if stored.explanation.as_ref().map(Explanation::columns) == Some(explanation.columns()) {
            return Ok(());
        }
        let update = query(
            "UPDATE history_runs SET cause_id = $2, child_flow = $3, own_cause_id = $4, cause_json = $5, diagnose_at = NULL
             WHERE number = $1 AND phase = 2",
        );
        let columns = explanation.columns().into_iter();
        let update = columns.fold(update.bind(stored.number), |update, column| update.bind(column));
        self.change(update.bind(to_json(explanation))).await.map(drop)
    }

    /// By run id: the final causes that lie in the flow itself, of the failures that ended from `since` on.
    pub async fn own_causes(&self, flow: &FlowKey, since: i64) -> Result<HashMap<String, Identified>> {
        let select = format!(
            "SELECT run_id, cause_json FROM history_runs WHERE flow = {BY_KEY} AND failed_at >= {since}
             AND cause_id <> '' AND child_flow IS NULL AND diagnose_at IS NULL"
        );
        let mut causes = HashMap::new();
        for (id, json) in
            self.rows::<(String, String)>(select, &[flow.source, &flow.environment, &flow.flow_id]).await?
        {
            if let Explanation::Found(found, _) = from_json(&json)? {
                causes.insert(id, found);
            }
        }
        Ok(causes)
    }
}

fn to_diagnose(period: &Range<i64>, time: i64) -> String {
    format!(
        "r.diagnose_at < {time} AND r.failed_at + 0 >= {} AND r.number + 0 < {}",
        period.start,
        number_at(period.end)
    )
}
