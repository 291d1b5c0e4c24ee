//! Why stored runs failed.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use flowdesk_shared::plans::Repeat;
use flowdesk_shared::problem::Code;
use flowdesk_shared::runs::Cause;
use flowdesk_shared::source::Source;
use serde::{Deserialize, Serialize};
use sqlx::query;

use super::ReadableFlows;
use super::erase::erased;
use super::items;
use super::numbers::{FlowNumber, RunNumber};
use super::runs::runs_where;
use super::{HistoryStore, KnownFlow, StoredRun};
use crate::model::source_run::Failure;
use crate::platform::store::build::flag;
use crate::platform::store::build::{
    Asc, Cond, Desc, Expr, ExprTrait, Select, all, built, col, select, sql, unindexed,
};
use crate::platform::store::to_json;
use crate::support::error::Result;
use crate::support::time::now_ms;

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
    /// The step from which the service can resubmit it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from_step: Option<String>,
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
    pub flow: FlowNumber,
    cause_id: Option<String>,
    pub child_flow: Option<String>,
    own_cause_id: Option<String>,
    pub is_forgotten: i64,
    pub is_superseded: i64,
    pub is_redelivered: i64,
    /// A resubmission of each has succeeded.
    pub is_recovered: i64,
    pub is_in_period: i64,
    pub count: i64,
    pub first_at: i64,
    pub last_at: i64,
    /// The number of the newest.
    pub example: RunNumber,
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

    pub fn step_to_resubmit(&self) -> Option<&str> {
        if let Self::Found(found, _) = self { found.from_step.as_deref() } else { None }
    }

    pub fn failed_children(&self) -> &[String] {
        if let Self::Found(found, _) = self { &found.failed_children } else { &[] }
    }

    /// Without the words of the error, which may be about a person.
    pub(super) fn erase(&mut self) {
        if let Self::Found(found, child) = self {
            for Identified { cause, .. } in child.iter_mut().flat_map(|child| &mut child.own).chain([found]) {
                Failure { code: cause.code, message: cause.message } = erased();
            }
        }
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
            is_recovered: 0,
            is_in_period: 0,
            count: 1,
            first_at: at,
            last_at: at,
            example,
        }
    }

    /// For one viewer or another.
    pub fn may_have_cause(&self, id: &str) -> bool {
        [&self.cause_id, &self.own_cause_id].into_iter().flatten().any(|own| own == id)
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
pub(super) fn failed_in(period: &Range<i64>) -> Expr {
    col("r.failed_at").gte(period.start).and(unindexed("r.number").lt(RunNumber::at(period.end)))
}

/// A resubmission of the run `r` has succeeded. Without the test for NULL, PostgreSQL may read every stored run.
pub(super) fn is_recovered() -> Expr {
    Expr::cust(
        "EXISTS (SELECT 1 FROM history_runs s WHERE s.resubmit_of IS NOT NULL
            AND s.resubmit_of = r.run_id AND s.flow + 0 = r.flow AND s.phase + 0 = 1)",
    )
}

impl HistoryStore {
    /// The failures of a period, and all others that the service still has, except for the runs numbered `except`.
    pub async fn failure_groups(
        &self,
        flows: &ReadableFlows,
        period: &Range<i64>,
        except: &[RunNumber],
    ) -> Result<Vec<FailureGroup>> {
        let is_wanted = col("r.is_forgotten").eq(0).or(failed_in(period));
        let condition = all![col("r.failed_at").gte(0), is_wanted, col("r.number").is_not_in(except.to_vec())];
        if Source::named(self.source).only_records() {
            // Such runs have no items and no resubmissions, so the index has all that is needed.
            return self
                .groups_where(flows, condition, [false.into(), false.into(), false.into(), failed_in(period)])
                .await;
        }
        let flags = [
            items::superseded_by().is_not_null(),
            items::redelivered_as().is_not_null(),
            is_recovered(),
            failed_in(period),
        ];
        self.groups_where(flows, condition, flags).await
    }

    /// The failures that ended in a period. None of them counts as superseded, redelivered or recovered.
    pub async fn ended_failure_groups(&self, flows: &ReadableFlows, period: &Range<i64>) -> Result<Vec<FailureGroup>> {
        let condition = all![col("r.failed_at").gte(period.start), col("r.failed_at").lt(period.end)];
        self.groups_where(flows, condition, [false, false, false, true].map(Expr::from)).await
    }

    async fn groups_where(
        &self,
        flows: &ReadableFlows,
        condition: Cond,
        flags: [Expr; 4],
    ) -> Result<Vec<FailureGroup>> {
        let columns = "flow, cause_id, child_flow, own_cause_id, is_forgotten, failed_at, number";
        let mut failures = select(columns, "history_runs r", all![flows.have(col("r.flow")), condition]);
        let names = ["is_superseded", "is_redelivered", "is_recovered", "is_in_period"];
        for (holds, name) in flags.into_iter().zip(names) {
            failures.expr_as(flag(holds), name);
        }
        let alike = [&["flow", "cause_id", "child_flow", "own_cause_id", "is_forgotten"][..], &names].concat();
        let sums = "COUNT(*) AS count, MIN(failed_at) AS first_at, MAX(failed_at) AS last_at, MAX(number) AS example";
        let mut groups = Select::new();
        groups.columns(alike.clone()).expr(sql(sums, [])).from_subquery(failures, "failures").group_by_columns(alike);
        self.store.rows(built(&groups)).await
    }

    /// When the oldest failure that the service still has ended.
    pub async fn oldest_failure(&self, flows: &ReadableFlows) -> Result<Option<i64>> {
        let condition = all![flows.have(col("flow")), col("failed_at").gte(0), col("is_forgotten").eq(0)];
        Ok(self.store.values(built(&select("MIN(failed_at + 0)", "history_runs", condition))).await?[0])
    }

    /// The failures of a period. With `cause`, those that have it for some viewer, or may yet get it.
    pub async fn failures(
        &self,
        flows: &ReadableFlows,
        period: &Range<i64>,
        cause: Option<&str>,
    ) -> Result<Vec<StoredRun>> {
        self.runs(&failures_in(flows, period, cause)).await
    }

    /// The same among those that the service still has. The recovered ones, which only ever become more, are not
    /// loaded but given as groups, of any cause.
    pub async fn kept_failures(
        &self,
        flows: &ReadableFlows,
        period: &Range<i64>,
        cause: Option<&str>,
    ) -> Result<(Vec<StoredRun>, Vec<FailureGroup>)> {
        let is_kept = col("r.is_forgotten").eq(0);
        let recovered = all![failed_in(period), is_kept.clone(), is_recovered()];
        let recovered = self.groups_where(flows, recovered, [false, false, true, true].map(Expr::from)).await?;
        let mut others = failures_in(flows, period, cause);
        Ok((self.runs(others.and_where(is_kept).and_where(is_recovered().not())).await?, recovered))
    }

    /// The flows with failures to look into by `time`, and for each whether one has never been.
    pub async fn flows_to_diagnose(
        &self,
        flows: &ReadableFlows,
        period: &Range<i64>,
        time: i64,
    ) -> Result<Vec<(FlowNumber, bool)>> {
        let condition = to_diagnose(period, time).add(flows.have(col("r.flow")));
        let mut tries = select("flow, MIN(diagnoses)", "history_runs r", condition);
        let tries: Vec<(_, i64)> = self.store.rows(built(tries.group_by_col("flow"))).await?;
        Ok(tries.into_iter().map(|(flow, tries)| (flow, tries == 0)).collect())
    }

    /// Those never looked into come first, and the newest of them.
    pub(in crate::automation::history) async fn runs_to_diagnose(
        &self,
        flow: FlowNumber,
        period: &Range<i64>,
        time: i64,
        most: usize,
    ) -> Result<Vec<StoredRun>> {
        let mut runs = runs_where(to_diagnose(period, time).add(col("r.flow").eq(flow)));
        self.runs(runs.order_by("diagnose_at", Asc).order_by("number", Desc).limit(most as u64)).await
    }

    /// With each run's number, and whether looking again would give the same.
    pub async fn save_explanations(&self, flow: &KnownFlow, all: &[(RunNumber, Explanation, bool)]) -> Result<()> {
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
        write.index_errors(&Vec::from_iter(all.iter().map(|(run, ..)| *run))).await?;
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
             WHERE number = $1 AND failed_at IS NOT NULL",
        );
        let columns = explanation.columns().into_iter();
        let update = columns.fold(update.bind(stored.number), |update, column| update.bind(column));
        let (mut write, _turn) = self.write().await?;
        write.lock_flow(stored.flow).await?;
        if write.change(update.bind(to_json(explanation))).await? {
            write.add_children(stored.number, explanation.failed_children()).await?;
            write.index_errors(&[stored.number]).await?;
        }
        write.commit().await
    }
}

fn failures_in(flows: &ReadableFlows, period: &Range<i64>, cause: Option<&str>) -> Select {
    let may_have = |cause: &str| sql("$1 IN (cause_id, own_cause_id) OR diagnose_at IS NOT NULL", [cause.into()]);
    runs_where(flows.have(col("r.flow")).and(failed_in(period))).and_where_option(cause.map(may_have)).take()
}

fn to_diagnose(period: &Range<i64>, time: i64) -> Cond {
    let has_begun = unindexed("r.number").lt(RunNumber::at(period.end));
    all![col("r.diagnose_at").lt(time), unindexed("r.failed_at").gte(period.start), has_begun]
}
