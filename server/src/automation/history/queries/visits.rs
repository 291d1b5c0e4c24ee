//! The background reader's queue, which replicas share.

use sqlx::{query, query_scalar};

use super::HistoryStore;
use super::numbers::FlowNumber;
use crate::platform::store::build::{Asc, Cond, Expr, ExprTrait, all, built, col, delete, select, update};
use crate::platform::store::name_of;
use crate::support::error::Result;
use crate::support::time::now_ms;

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub enum VisitKind {
    /// For new and unfinished runs. Each listed flow always has one.
    Recent,
    /// The same visits, from the time at which a failure is likely.
    #[serde(rename = "recent")]
    Urgent,
    /// For all the rest, while there is any.
    Backlog,
}

#[derive(Clone, Copy)]
pub struct NextVisit {
    pub at: i64,
    pub urgent_at: Option<i64>,
}

impl From<i64> for NextVisit {
    fn from(at: i64) -> Self {
        Self { at, urgent_at: None }
    }
}

impl VisitKind {
    fn is_for(self, viewer: &str) -> Cond {
        all![col("viewer").eq(viewer), col("kind").eq(name_of(self))]
    }
}

impl HistoryStore {
    /// Takes the visits that have been due the longest, and keeps others from them until `until`. Gives their flows.
    pub async fn lease_visits(
        &self,
        viewer: &str,
        kind: VisitKind,
        most: usize,
        until: i64,
    ) -> Result<Vec<FlowNumber>> {
        let time = if kind == VisitKind::Urgent { "urgent_at" } else { "due_at" };
        let is_due = kind.is_for(viewer).add(col(time).lte(now_ms()));
        let mut due = select("flow", "history_visits", is_due.clone());
        let flows = self.store.values(built(due.order_by(time, Asc).order_by("flow", Asc).limit(most as u64))).await?;
        if flows.is_empty() {
            return Ok(flows);
        }
        let _turn = (self.writers.acquire().await, self.store.turn_to_write().await?);
        let mut lease = update("history_visits", is_due.add(col("flow").is_in(flows)));
        self.store
            .values(built(lease.value("due_at", until).value("urgent_at", Expr::null()).returning_col("flow")))
            .await
    }

    pub async fn has_unvisited_flows(&self, viewer: &str) -> Result<bool> {
        let select = query_scalar::<_, i64>(
            "SELECT flow FROM history_visits WHERE viewer = $1 AND kind = 'recent' AND due_at = 0 LIMIT 1",
        );
        Ok(select.bind(viewer).fetch_optional(&self.store.pool).await?.is_some())
    }

    /// When the recent visit that has waited longest fell due. That of a flow which has had none did at 0.
    pub async fn oldest_visit(&self, viewer: &str) -> Result<Option<i64>> {
        Ok(self.store.values(built(&select("MIN(due_at)", "history_visits", VisitKind::Recent.is_for(viewer)))).await?
            [0])
    }

    /// Renews leases, or sets the next visits. Without a time, there are none.
    pub async fn schedule_visits(
        &self,
        viewer: &str,
        kind: VisitKind,
        flows: &[FlowNumber],
        next: Option<NextVisit>,
    ) -> Result<()> {
        let which = kind.is_for(viewer).add(col("flow").is_in(flows.to_vec()));
        let change = match next {
            Some(NextVisit { at, urgent_at }) => {
                built(update("history_visits", which).value("due_at", at).value("urgent_at", urgent_at))
            }
            None => built(&delete("history_visits", which)),
        };
        self.change(change).await.map(drop)
    }

    pub async fn queue_backlog(&self, viewer: &str, flow: FlowNumber) -> Result<()> {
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
