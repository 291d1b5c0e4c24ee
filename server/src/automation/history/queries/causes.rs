//! Why stored runs failed.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use flowdesk_shared::plans::Repeat;
use flowdesk_shared::problem::Code;
use flowdesk_shared::runs::Cause;
use serde::{Deserialize, Serialize};
use sqlx::query;

use super::ReadableFlows;
use super::items;
use super::{HistoryStore, KnownFlow, StoredRun, list, number_at};
use crate::platform::store::to_json;
use crate::support::error::Result;
use crate::support::time::now_ms;

const ALIKE: &str =
    "flow, cause_id, child_flow, own_cause_id, is_forgotten, is_superseded, is_redelivered, is_in_period";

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
    /// Of the failed run. Kept only if it called no other flow, whose steps not every viewer may see.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repeats: Option<Vec<Repeat>>,
    /// The ids of the runs that it is certain to have started, and that failed too.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failed_children: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Child {
    /// Its id, in lower case.
    pub flow: String,
    /// What the parent's own steps say, for those who may not read the child's runs.
    pub own: Option<Identified>,
}

/// The ids, in lower case, of the flows whose runs a viewer may read.
pub type ReadableChildren = HashSet<String>;

/// Failures of one flow that are alike.
#[derive(Clone, Debug, sqlx::FromRow)]
pub struct FailureGroup {
    pub flow: i64,
    cause_id: Option<String>,
    pub child_flow: Option<String>,
    own_cause_id: Option<String>,
    pub is_forgotten: i64,
    pub is_superseded: i64,
    pub is_redelivered: i64,
    pub is_in_period: i64,
    pub count: i64,
    pub first_at: i64,
    pub last_at: i64,
    /// The number of the newest.
    pub example: i64,
}

impl Explanation {
    pub fn cause(&self, readable: &ReadableChildren) -> Option<&Cause> {
        match self {
            Self::Found(_, Some(child)) if !readable.contains(&child.flow) => child.own.as_ref().map(|own| &own.cause),
            Self::Found(found, _) => Some(&found.cause),
            Self::Missing(..) => None,
        }
    }

    pub fn child(&self) -> Option<&Child> {
        if let Self::Found(_, child) = self { child.as_deref() } else { None }
    }

    pub fn failed_children(&self) -> &[String] {
        if let Self::Found(found, _) = self { &found.failed_children } else { &[] }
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
        Self {
            flow,
            cause_id,
            child_flow,
            own_cause_id,
            is_forgotten,
            is_superseded: stored.superseded_by.is_some().into(),
            is_redelivered: stored.later.redelivered_as.is_some().into(),
            is_in_period: 0,
            count: 1,
            first_at: at,
            last_at: at,
            example,
        }
    }

    /// `None` until they have been looked into, and empty if no cause was found.
    pub fn cause_id(&self, readable: &ReadableChildren) -> Option<&str> {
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
    /// The failures of a period, and all others that the service still has, except for the runs numbered `except`.
    pub async fn failure_groups(
        &self,
        flows: &ReadableFlows,
        period: &Range<i64>,
        except: &[i64],
    ) -> Result<Vec<FailureGroup>> {
        let (in_period, except) = (failed_in(period), list(except));
        let condition =
            format!("r.failed_at >= 0 AND (r.is_forgotten = 0 OR {in_period}) AND r.number NOT IN ({except})");
        let [is_superseded, is_redelivered] =
            [items::superseded_by(), items::redelivered_as()].map(|id| format!("{id} IS NOT NULL"));
        self.groups_where(flows, &condition, [&is_superseded, &is_redelivered, &in_period]).await
    }

    /// The failures that ended in a period. None of them counts as superseded or redelivered.
    pub async fn ended_failure_groups(&self, flows: &ReadableFlows, period: &Range<i64>) -> Result<Vec<FailureGroup>> {
        let condition = format!("r.failed_at >= {} AND r.failed_at < {}", period.start, period.end);
        self.groups_where(flows, &condition, ["1 = 0", "1 = 0", "1 = 1"]).await
    }

    async fn groups_where(
        &self,
        flows: &ReadableFlows,
        condition: &str,
        flags: [&str; 3],
    ) -> Result<Vec<FailureGroup>> {
        let [is_superseded, is_redelivered, is_in_period] =
            flags.map(|condition| format!("CAST(CASE WHEN {condition} THEN 1 ELSE 0 END AS BIGINT)"));
        let select = format!(
            "SELECT {ALIKE}, COUNT(*) AS count, MIN(failed_at) AS first_at, MAX(failed_at) AS last_at,
                    MAX(number) AS example
             FROM (SELECT flow, cause_id, child_flow, own_cause_id, is_forgotten, failed_at, number,
                          {is_superseded} AS is_superseded, {is_redelivered} AS is_redelivered,
                          {is_in_period} AS is_in_period
                   FROM history_runs r WHERE r.flow IN ({}) AND {condition}) failures
             GROUP BY {ALIKE}",
            list(flows)
        );
        self.rows(select, &[]).await
    }

    /// When the oldest failure that the service still has ended.
    pub async fn oldest_failure(&self, flows: &ReadableFlows) -> Result<Option<i64>> {
        let select = format!(
            "SELECT MIN(failed_at + 0) FROM history_runs WHERE flow IN ({}) AND failed_at >= 0 AND is_forgotten = 0",
            list(flows)
        );
        Ok(self.rows::<(Option<i64>,)>(select, &[]).await?[0].0)
    }

    /// The failures of a period. With `cause`, those that have it for some viewer, or may yet get it.
    pub async fn failures(
        &self,
        flows: &ReadableFlows,
        period: &Range<i64>,
        cause: Option<&str>,
    ) -> Result<Vec<StoredRun>> {
        let condition = format!("r.flow IN ({}) AND {}", list(flows), failed_in(period));
        let Some(cause) = cause else { return self.runs_where(&condition, &[]).await };
        let may_have_cause = "($1 IN (cause_id, own_cause_id) OR diagnose_at IS NOT NULL)";
        self.runs_where(&format!("{condition} AND {may_have_cause}"), &[cause]).await
    }

    /// The flows with failures to look into by `time`, and for each whether one has never been.
    pub async fn flows_to_diagnose(
        &self,
        flows: &ReadableFlows,
        period: &Range<i64>,
        time: i64,
    ) -> Result<Vec<(i64, bool)>> {
        let select = format!(
            "SELECT flow, MIN(diagnoses) FROM history_runs r WHERE r.flow IN ({}) AND {} GROUP BY flow",
            list(flows),
            to_diagnose(period, time)
        );
        Ok(self.rows::<(i64, i64)>(select, &[]).await?.into_iter().map(|(flow, tries)| (flow, tries == 0)).collect())
    }

    /// Those never looked into come first, and the newest of them.
    pub(in crate::automation::history) async fn runs_to_diagnose(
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
            if write.change(update.bind(to_json(explanation)).bind((!is_final).then(now_ms))).await? {
                write.add_children(*run, explanation.failed_children()).await?;
            }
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

    /// Puts a final explanation in the place of a stored one that is not final, or says something else.
    pub async fn replace_explanation(&self, stored: &StoredRun, explanation: &Explanation) -> Result<()> {
        if stored.is_diagnosed && stored.explanation.as_ref().map(Explanation::columns) == Some(explanation.columns()) {
            return Ok(());
        }
        let update = query(
            "UPDATE history_runs SET cause_id = $2, child_flow = $3, own_cause_id = $4, cause_json = $5, diagnose_at = NULL
             WHERE number = $1 AND phase = 2",
        );
        let columns = explanation.columns().into_iter();
        let update = columns.fold(update.bind(stored.number), |update, column| update.bind(column));
        let (mut write, _turn) = self.write().await?;
        if write.change(update.bind(to_json(explanation))).await? {
            write.add_children(stored.number, explanation.failed_children()).await?;
        }
        write.commit().await
    }
}

fn to_diagnose(period: &Range<i64>, time: i64) -> String {
    format!(
        "r.diagnose_at < {time} AND r.failed_at + 0 >= {} AND r.number + 0 < {}",
        period.start,
        number_at(period.end)
    )
}
