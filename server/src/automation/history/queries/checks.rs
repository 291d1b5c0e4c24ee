//! What was last read of a flow beside its runs.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sqlx::query;

use super::numbers::FlowNumber;
use super::{HistoryStore, Setback};
use crate::model::definition::PlainRecurrence;
use crate::platform::store::to_json;
use crate::support::error::Result;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TriggerCheck {
    pub at: i64,
    /// Why the trigger fails, if it does.
    pub failure: Result<Option<String>, Setback>,
    pub failing_since: Option<i64>,
}

/// The little of a flow's definition and details that findings need.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Setup {
    /// When the rest was read, and when that was last tried.
    pub read_at: i64,
    pub tried_at: i64,
    pub setback: Option<Setback>,
    #[serde(rename = "promise")]
    pub schedule: Option<PlainRecurrence>,
    pub max_runs: Option<i64>,
    /// Events start it, and not a clock or a person.
    pub is_event_driven: bool,
    /// A step of it waits on purpose, so a run's duration says nothing.
    pub waits: bool,
    /// The shortest time after which one of its approvals times out.
    pub approval_limit_ms: Option<i64>,
    pub last_modified: Option<Timestamp>,
    pub suspended_at: Option<Timestamp>,
    pub warning: Option<Warning>,
    pub connections: Vec<UsedConnection>,
    pub orphaned: Option<Orphaned>,
    /// No step of it handles a secret that a run's error could quote.
    pub tells_no_secret: bool,
}

/// Nobody who may change the flow has a working account.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Orphaned {
    /// The main owner's name, or else their id.
    pub owner: String,
    pub first_seen: i64,
}

/// The service expects to suspend the flow.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Warning {
    pub reason: String,
    pub time: Option<Timestamp>,
    pub first_seen: i64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct UsedConnection {
    pub id: Option<String>,
    /// The connector's.
    pub name: String,
}

impl HistoryStore {
    pub async fn set_trigger_check(&self, flow: FlowNumber, check: &TriggerCheck) -> Result<()> {
        let update = query("UPDATE history_flows SET trigger_json = $2 WHERE number = $1");
        self.change(update.bind(flow).bind(to_json(check))).await.map(drop)
    }

    pub async fn set_setup(&self, flow: FlowNumber, setup: &Setup) -> Result<()> {
        let update = query("UPDATE history_flows SET setup_json = $2 WHERE number = $1");
        self.change(update.bind(flow).bind(to_json(setup))).await.map(drop)
    }
}
