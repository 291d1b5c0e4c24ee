//! Whether a cause is new, has gone on since before the period, or is back.

use flowdesk_shared::health::Trend;
use flowdesk_shared::runs::Status;

use crate::automation::history::queries::ReadableFlows;
use crate::automation::history::queries::RunNumber;
use crate::automation::history::queries::{FailureGroup, HistoryStore, ReadableChildren, RunSelection};
use crate::support::error::Result;
use crate::support::time::DAY_MS;

const LOOKED_BACK_MS: i64 = 90 * DAY_MS;
/// A cause that stays away for less has not been mended.
const AWAY_MS: i64 = DAY_MS;

/// The failures from before a period.
pub struct Earlier<'a> {
    store: &'a HistoryStore,
    children: &'a ReadableChildren,
    groups: Vec<FailureGroup>,
}

impl<'a> Earlier<'a> {
    pub async fn read(
        store: &'a HistoryStore,
        flows: &ReadableFlows,
        since: i64,
        children: &'a ReadableChildren,
    ) -> Result<Self> {
        Ok(Self { store, children, groups: store.ended_failure_groups(flows, &(since - LOOKED_BACK_MS..since)).await? })
    }

    pub async fn trend(&self, cause: &str, flows: ReadableFlows, first_seen: i64) -> Result<Trend> {
        let is_alike =
            |group: &&FailureGroup| flows.contains(&group.flow) && group.cause_id(self.children) == Some(cause);
        let Some(before) = self.groups.iter().filter(is_alike).map(|group| group.last_at).max() else {
            return Ok(Trend::New);
        };
        let successes = RunSelection { flows, period: before..first_seen, status: Some(Status::Succeeded) };
        let was_mended =
            first_seen - before >= AWAY_MS && !self.store.newest(&successes, RunNumber::TOP, 1).await?.is_empty();
        Ok(if was_mended { Trend::Regressed } else { Trend::Ongoing })
    }
}
