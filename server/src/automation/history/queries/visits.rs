//! The background reader's queue, which replicas share.

use sqlx::{query, query_scalar};

use super::{HistoryStore, built, list};
use crate::support::error::Result;
use crate::support::time::now_ms;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum VisitKind {
    /// For new and unfinished runs. Each listed flow always has one.
    Recent,
    /// For all the rest, while there is any.
    Backlog,
}

impl VisitKind {
    fn name(self) -> &'static str {
        match self {
            Self::Recent => "recent",
            Self::Backlog => "backlog",
        }
    }
}

impl HistoryStore {
    /// Takes the visits that have been due the longest, and keeps others from them until `until`. Gives their flows.
    pub async fn lease_visits(&self, viewer: &str, kind: VisitKind, most: usize, until: i64) -> Result<Vec<i64>> {
        let due = format!("viewer = $1 AND kind = $2 AND due_at <= {}", now_ms());
        let select = format!("SELECT flow FROM history_visits WHERE {due} ORDER BY due_at, flow LIMIT {most}");
        let flows = self.numbers(select, &[viewer, kind.name()]).await?;
        if flows.is_empty() {
            return Ok(flows);
        }
        let _turn = (self.writers.acquire().await, self.store.turn_to_write().await?);
        let update = format!(
            "UPDATE history_visits SET due_at = {until} WHERE {due} AND flow IN ({}) RETURNING flow",
            list(&flows)
        );
        self.numbers(update, &[viewer, kind.name()]).await
    }

    pub async fn has_unvisited_flows(&self, viewer: &str) -> Result<bool> {
        let select = query_scalar::<_, i64>(
            "SELECT flow FROM history_visits WHERE viewer = $1 AND kind = 'recent' AND due_at = 0 LIMIT 1",
        );
        Ok(select.bind(viewer).fetch_optional(&self.store.pool).await?.is_some())
    }

    /// Renews leases, or sets the next visits. Without a time, there are none.
    pub async fn schedule_visits(&self, viewer: &str, kind: VisitKind, flows: &[i64], at: Option<i64>) -> Result<()> {
        let change =
            at.map_or("DELETE FROM history_visits".into(), |at| format!("UPDATE history_visits SET due_at = {at}"));
        let statement = built(format!("{change} WHERE viewer = $1 AND kind = $2 AND flow IN ({})", list(flows)));
        self.change(statement.bind(viewer).bind(kind.name())).await.map(drop)
    }

    pub async fn queue_backlog(&self, viewer: &str, flow: i64) -> Result<()> {
        let insert = query(
            "INSERT INTO history_visits (viewer, kind, flow, due_at) VALUES ($1, 'backlog', $2, $3) ON CONFLICT DO NOTHING",
        );
        self.change(insert.bind(viewer).bind(flow).bind(now_ms())).await.map(drop)
    }

    /// For a server that starts with a shorter interval than the last. A pause after a failure stands.
    pub async fn advance_visits(&self, viewer: &str, latest: i64) -> Result<()> {
        let update = query(
            "UPDATE history_visits SET due_at = $3 WHERE viewer = $1 AND kind = 'recent' AND due_at > $2
             AND flow IN (SELECT flow FROM history_rights WHERE viewer = $1 AND problem_json IS NULL)",
        );
        self.change(update.bind(viewer).bind(latest).bind(now_ms())).await.map(drop)
    }
}
