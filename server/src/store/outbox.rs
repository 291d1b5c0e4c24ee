//! Order events that the webhook has not acknowledged yet.

use sqlx::{query, query_as};

use super::{Store, Write};
use crate::error::Result;
use crate::time::now_ms;

#[derive(Clone, Debug, sqlx::FromRow)]
pub struct OutboxEvent {
    pub id: String,
    pub body: String,
    pub attempts: i64,
}

impl Write {
    /// Queues an event behind the order's earlier ones. The caller holds the order's row.
    pub async fn queue_event(&mut self, order_id: i64, id: &str, body: &str) -> Result<()> {
        let insert = query(
            "INSERT INTO outbox (order_id, position, id, body, attempts, due_at)
             SELECT $1, COALESCE(MAX(position), 0) + 1, $2, $3, 0, $4 FROM outbox WHERE order_id = $1",
        );
        self.change(insert.bind(order_id).bind(id).bind(body).bind(now_ms())).await.map(drop)
    }
}

impl Store {
    /// Takes events that are due and first in line for their order. Nobody else gets them
    /// before `until`, when a dead replica's events fall due again.
    pub async fn claim_events(&self, limit: usize, until: i64) -> Result<Vec<OutboxEvent>> {
        let due = query_as(
            "SELECT id, body, attempts FROM outbox event WHERE due_at <= $1 AND NOT EXISTS
                 (SELECT 1 FROM outbox WHERE order_id = event.order_id AND position < event.position)
             ORDER BY due_at LIMIT $2",
        );
        let mut due: Vec<OutboxEvent> = due.bind(now_ms()).bind(limit as i64).fetch_all(&self.pool).await?;
        if due.is_empty() {
            return Ok(due);
        }
        // Replicas lock rows in the same order, or they could deadlock.
        due.sort_by(|a, b| a.id.cmp(&b.id));
        let mut write = self.write().await?;
        let mut claimed = Vec::new();
        for event in due {
            let claim = query("UPDATE outbox SET due_at = $1, attempts = attempts + 1 WHERE id = $2 AND attempts = $3");
            if write.change(claim.bind(until).bind(&event.id).bind(event.attempts)).await? {
                claimed.push(event);
            }
        }
        write.commit().await?;
        Ok(claimed)
    }

    pub async fn postpone_event(&self, id: &str, due_at: i64) -> Result<()> {
        self.change(query("UPDATE outbox SET due_at = $1 WHERE id = $2").bind(due_at).bind(id)).await.map(drop)
    }

    pub async fn remove_event(&self, id: &str) -> Result<()> {
        self.change(query("DELETE FROM outbox WHERE id = $1").bind(id)).await.map(drop)
    }
}
