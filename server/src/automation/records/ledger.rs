//! The record of every request that starts a run, or cancels one for a plan. It belongs to no user.

use serde::{Deserialize, Serialize};
use sqlx::{query, query_as};

use crate::model::flow_key::FlowKey;
use crate::model::source_run::Retention;
use crate::platform::identity::Caller;
use crate::platform::store::build::{filled, sql};
use crate::platform::store::{Named, Store, name_of};
use crate::support::error::{Error, Result};
use crate::support::time::now_ms;

impl FlowKey {
    /// Binds the next three parameters.
    pub fn bound_to<'q>(
        &self,
        statement: crate::platform::store::Statement<'q>,
    ) -> crate::platform::store::Statement<'q> {
        statement.bind(self.source).bind(&self.environment).bind(&self.flow_id)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum AttemptState {
    Sending,
    Accepted,
    Unknown,
    /// The service said no, so the run is free to be tried again.
    Refused,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum AttemptKind {
    #[default]
    Resubmit,
    FromStep,
    /// Of a run that succeeded.
    Again,
    Correct,
    Start,
    Cancel,
}

impl AttemptKind {
    /// Starts and cancellations belong to no chain, so their rows stand under a name that no run has.
    pub fn in_place_of_run(self, id: &str) -> String {
        format!("{} {id}", name_of(self))
    }
}

/// The condition for the rows that repeat a run.
pub const IS_IN_CHAIN: &str = "kind NOT IN ('start', 'cancel')";

/// What is recorded with a claim.
#[derive(Clone, Default)]
pub struct Purpose {
    pub kind: AttemptKind,
    /// The step, or the names of the corrected fields. Never a value.
    pub note: Option<String>,
    pub request_id: Option<String>,
    pub plan_id: Option<String>,
}

#[derive(Clone, Debug, sqlx::FromRow)]
pub struct Attempt {
    pub run_id: String,
    pub attempt: i64,
    pub kind: Named<AttemptKind>,
    state: Named<AttemptState>,
    claimed_until: i64,
    pub new_run_id: Option<String>,
    pub detail: Option<String>,
    pub plan_id: Option<String>,
    pub by_name: String,
    pub at: i64,
}

impl Attempt {
    /// A claim that its sender abandoned counts as unknown.
    pub fn state(&self) -> AttemptState {
        match self.state.0 {
            AttemptState::Sending if self.claimed_until < now_ms() => AttemptState::Unknown,
            state => state,
        }
    }
}

/// Names one row of the ledger.
#[derive(Clone, Debug)]
pub struct AttemptKey {
    pub flow: FlowKey,
    pub run_id: String,
    pub attempt: i64,
}

impl AttemptKey {
    /// Binds `$1` to `$5`.
    fn statement(&self, sql: &'static str) -> crate::platform::store::Statement<'static> {
        self.flow.bound_to(query(sql)).bind(&self.run_id).bind(self.attempt)
    }
}

impl Store {
    /// Each run's attempts, oldest first.
    pub async fn attempts_in_flow(&self, flow: &FlowKey) -> Result<Vec<Attempt>> {
        let select = "SELECT * FROM resubmissions WHERE source = $1 AND environment = $2 AND flow_id = $3 AND at > $4
            AND $5 ORDER BY run_id, attempt";
        let since = now_ms() - Retention::of(flow.source).guarded_ms;
        let [source, environment, id] = [flow.source, &flow.environment, &flow.flow_id].map(Into::into);
        self.rows(filled(select, [source, environment, id, since.into(), sql(IS_IN_CHAIN, [])])).await
    }

    /// The attempt that has used this id, and may have had an effect.
    pub async fn attempt_of_request(&self, flow: &FlowKey, request_id: &str) -> Result<Option<Attempt>> {
        let select = query_as(
            "SELECT * FROM resubmissions WHERE source = $1 AND environment = $2 AND flow_id = $3 AND request_id = $4
             AND state <> 'refused'",
        );
        let select = select.bind(flow.source).bind(&flow.environment).bind(&flow.flow_id);
        Ok(select.bind(request_id).fetch_optional(&self.pool).await?)
    }

    /// Oldest first.
    pub async fn attempts_for_run(&self, flow: &FlowKey, run_id: &str) -> Result<Vec<Attempt>> {
        let select = query_as(
            "SELECT * FROM resubmissions WHERE source = $1 AND environment = $2 AND flow_id = $3 AND LOWER(run_id) = LOWER($4)
             ORDER BY attempt",
        );
        let select = select.bind(flow.source).bind(&flow.environment).bind(&flow.flow_id);
        Ok(select.bind(run_id).fetch_all(&self.pool).await?)
    }

    /// When the database was last restored from a backup. The ledger may lack what was sent before that.
    pub async fn restored_at(&self) -> Result<Option<i64>> {
        Ok(sqlx::query_scalar("SELECT MAX(at) FROM restores").fetch_one(&self.pool).await?)
    }

    /// True for exactly one of all who claim this attempt. Only that one may send. False for all if the run is handled.
    pub async fn claim_attempt(&self, key: &AttemptKey, by: &Caller, purpose: &Purpose, until: i64) -> Result<bool> {
        let insert = key.statement(
            "INSERT INTO resubmissions (source, environment, flow_id, run_id, attempt, state, claimed_until,
                                        plan_id, by_id, by_name, at, kind, note, request_id)
             SELECT $1, $2, $3, $4, $5, 'sending', $6, $7, $8, $9, $10, $11, $12, $13
             WHERE NOT EXISTS (SELECT 1 FROM decisions
                 WHERE source = $1 AND environment = $2 AND flow_id = $3 AND kind = 'run' AND LOWER(target) = LOWER($4))
             ON CONFLICT DO NOTHING",
        );
        let Purpose { kind, note, request_id, plan_id } = purpose.clone();
        let insert = insert.bind(until).bind(plan_id).bind(&*by.id).bind(&by.name).bind(now_ms());
        self.change(insert.bind(name_of(kind)).bind(note).bind(request_id)).await
    }

    pub async fn extend_claim(&self, key: &AttemptKey, until: i64) -> Result<()> {
        let update = key.statement(
            "UPDATE resubmissions SET claimed_until = $6
             WHERE source = $1 AND environment = $2 AND flow_id = $3 AND LOWER(run_id) = LOWER($4) AND attempt = $5",
        );
        self.change(update.bind(until)).await.map(drop)
    }

    /// Records what is known of an attempt. Once its new run is known, that stands.
    pub async fn settle_attempt(
        &self,
        key: &AttemptKey,
        state: AttemptState,
        new_run_id: Option<&str>,
        why: Option<&Error>,
    ) -> Result<()> {
        let update = key.statement(
            "UPDATE resubmissions SET state = $6, new_run_id = $7, detail = $8, code = $9
             WHERE source = $1 AND environment = $2 AND flow_id = $3 AND LOWER(run_id) = LOWER($4) AND attempt = $5
             AND new_run_id IS NULL",
        );
        let (detail, code) = why.map(|why| (why.message.clone(), name_of(why.problem.code))).unzip();
        self.change(update.bind(name_of(state)).bind(new_run_id).bind(detail).bind(code)).await.map(drop)
    }
}
