//! Events that their receiver has not acknowledged yet.

use sqlx::{query, query_as, query_scalar};

use crate::platform::store::{Store, Write};
use crate::support::error::Result;
use crate::support::time::now_ms;

/// The end of a pause that only a person ends.
pub const FOR_EVER: i64 = i64::MAX;
/// A paced destination gets so many events at once, and then one in each turn. That makes at most 22 in five minutes:
/// Teams accepts any number, but its Flow bot posts only 25.
const BURST: i64 = 10;
const TURN_MS: i64 = 25_000;

#[derive(Default)]
pub struct Destination {
    pub name: String,
    /// Tells one URL from the next. The URL itself is a secret.
    pub url_hash: String,
    pub is_paced: bool,
}

#[derive(Clone, Debug, sqlx::FromRow)]
pub struct OutboxEvent {
    pub destination: String,
    pub subject: String,
    pub id: String,
    pub body: String,
    /// In an event that was just claimed, those before this one.
    pub attempts: i64,
    pub last_failure: Option<String>,
    pub given_up_at: Option<i64>,
}

#[derive(Debug, PartialEq, sqlx::FromRow)]
pub struct Backlog {
    pub waiting: i64,
    pub given_up: i64,
    /// Destinations that have answered 410.
    pub stopped: i64,
}

#[derive(sqlx::FromRow)]
pub struct Delivery {
    pub delivered_at: Option<i64>,
    /// Of the latest request, if that was not taken.
    pub failure: Option<String>,
    pub tried_at: i64,
}

impl Write {
    /// Queues an event behind its subject's earlier ones. The caller holds the subject's row.
    pub async fn queue_event(&mut self, destination: &Destination, subject: &str, id: &str, body: &str) -> Result<()> {
        let insert = query(
            "INSERT INTO outbox_events (destination, subject, position, id, body, attempts, due_at)
             SELECT $1, $2, COALESCE(MAX(position), 0) + 1, $3, $4, 0, $5 FROM outbox_events
             WHERE destination = $1 AND subject = $2",
        );
        self.change(insert.bind(&destination.name).bind(subject).bind(id).bind(body).bind(now_ms())).await.map(drop)
    }

    /// Moves the end of the destination's pause on by one turn. An end in the past is credit for a burst. False
    /// while the pause lasts.
    async fn take_turn(&mut self, destination: &Destination) -> Result<bool> {
        let upsert = query(
            "INSERT INTO outbox_pauses (destination, url_hash, paused_until) VALUES ($1, $2, $3 + $4)
             ON CONFLICT (destination) DO UPDATE SET url_hash = $2, paused_until = $4 + CASE
                 WHEN outbox_pauses.url_hash = $2 AND outbox_pauses.paused_until > $3 THEN outbox_pauses.paused_until
                 ELSE $3 END
             WHERE outbox_pauses.url_hash <> $2 OR outbox_pauses.paused_until <= $5",
        );
        let (upsert, now) = (upsert.bind(&destination.name).bind(&destination.url_hash), now_ms());
        self.change(upsert.bind(now - (BURST - 1) * TURN_MS).bind(TURN_MS).bind(now)).await
    }

    /// Whether a server has had an address for the destination at `time` or later.
    pub async fn was_served_since(&mut self, destination: &str, time: i64) -> Result<bool> {
        let select = query("SELECT 1 FROM counters WHERE name = 'served ' || $1 AND value >= $2");
        Ok(select.bind(destination).bind(time).fetch_optional(self.connection()).await?.is_some())
    }
}

impl Store {
    pub async fn note_served(&self, destination: &str) -> Result<()> {
        let upsert = query(
            "INSERT INTO counters (name, value) VALUES ('served ' || $1, $2) ON CONFLICT (name) DO UPDATE SET value = $2",
        );
        self.change(upsert.bind(destination).bind(now_ms())).await.map(drop)
    }

    /// Takes events that are due and first in line for their subject. Nobody else gets them
    /// before `until`, when a dead replica's events fall due again.
    pub async fn claim_events(&self, destination: &Destination, limit: usize, until: i64) -> Result<Vec<OutboxEvent>> {
        let due = query_as(
            "SELECT * FROM outbox_events event WHERE destination = $1 AND due_at <= $3 AND given_up_at IS NULL
             AND NOT EXISTS (SELECT 1 FROM outbox_pauses WHERE destination = $1 AND url_hash = $2 AND paused_until > $3)
             AND NOT EXISTS
                 (SELECT 1 FROM outbox_events WHERE destination = $1 AND subject = event.subject AND position < event.position)
             ORDER BY due_at LIMIT $4",
        );
        let limit = if destination.is_paced { 1 } else { limit };
        let due = due.bind(&destination.name).bind(&destination.url_hash).bind(now_ms()).bind(limit as i64);
        let mut due: Vec<OutboxEvent> = due.fetch_all(&self.pool).await?;
        if due.is_empty() {
            return Ok(due);
        }
        // Replicas lock rows in the same order, or they could deadlock.
        due.sort_by(|a, b| a.id.cmp(&b.id));
        let mut write = self.write().await?;
        let mut claimed = Vec::new();
        for event in due {
            let claim =
                query("UPDATE outbox_events SET due_at = $1, attempts = attempts + 1 WHERE id = $2 AND attempts = $3");
            if write.change(claim.bind(until).bind(&event.id).bind(event.attempts)).await? {
                claimed.push(event);
            }
        }
        // Another replica may have taken the last turn. Without a commit, the claim is undone.
        if destination.is_paced && !claimed.is_empty() && !write.take_turn(destination).await? {
            return Ok(Vec::new());
        }
        write.commit().await?;
        Ok(claimed)
    }

    /// Also forgets what an earlier URL of the destination has answered.
    pub async fn remove_delivered_event(&self, destination: &Destination, id: &str) -> Result<()> {
        let mut write = self.write().await?;
        write.change(query("DELETE FROM outbox_events WHERE id = $1").bind(id)).await?;
        let forget = query("DELETE FROM outbox_pauses WHERE destination = $1 AND url_hash <> $2");
        write.change(forget.bind(&destination.name).bind(&destination.url_hash)).await?;
        write.commit().await
    }

    pub async fn replace_event(&self, id: &str, body: &str) -> Result<()> {
        self.change(query("UPDATE outbox_events SET body = $2 WHERE id = $1").bind(id).bind(body)).await.map(drop)
    }

    pub async fn postpone_event(&self, id: &str, failure: &str, due_at: i64) -> Result<()> {
        let update = query("UPDATE outbox_events SET last_failure = $1, due_at = $2 WHERE id = $3");
        self.change(update.bind(failure).bind(due_at).bind(id)).await.map(drop)
    }

    pub async fn give_up_event(&self, id: &str, failure: &str) -> Result<()> {
        let update = query("UPDATE outbox_events SET last_failure = $1, given_up_at = $2 WHERE id = $3");
        self.change(update.bind(failure).bind(now_ms()).bind(id)).await.map(drop)
    }

    /// Never shortens the same URL's pause.
    pub async fn pause_destination(&self, destination: &Destination, until: i64) -> Result<()> {
        let upsert = query(
            "INSERT INTO outbox_pauses (destination, url_hash, paused_until) VALUES ($1, $2, $3)
             ON CONFLICT (destination) DO UPDATE SET url_hash = $2, paused_until = $3
             WHERE outbox_pauses.url_hash <> $2 OR outbox_pauses.paused_until < $3",
        );
        self.change(upsert.bind(&destination.name).bind(&destination.url_hash).bind(until)).await.map(drop)
    }

    /// Ends every pause, and lets the events that were given up begin afresh.
    pub async fn resend_events(&self) -> Result<()> {
        let mut write = self.write().await?;
        let afresh = query(
            "UPDATE outbox_events SET given_up_at = NULL, attempts = 0, due_at = $1 WHERE given_up_at IS NOT NULL",
        );
        write.change(afresh.bind(now_ms())).await?;
        write.change(query("DELETE FROM outbox_pauses")).await?;
        write.commit().await
    }

    /// False unless the event had been given up.
    pub async fn discard_event(&self, id: &str) -> Result<bool> {
        self.change(query("DELETE FROM outbox_events WHERE id = $1 AND given_up_at IS NOT NULL").bind(id)).await
    }

    pub async fn undelivered_events(&self) -> Result<Vec<OutboxEvent>> {
        let select = query_as("SELECT * FROM outbox_events ORDER BY destination, subject, position");
        Ok(select.fetch_all(&self.pool).await?)
    }

    pub async fn stopped_destinations(&self) -> Result<Vec<String>> {
        let select = query_scalar("SELECT destination FROM outbox_pauses WHERE paused_until = $1");
        Ok(select.bind(FOR_EVER).fetch_all(&self.pool).await?)
    }

    /// Of one destination, or of all.
    pub async fn outbox_backlog(&self, destination: Option<&str>) -> Result<Backlog> {
        let select = query_as(
            "SELECT COUNT(*) - COUNT(given_up_at) AS waiting, COUNT(given_up_at) AS given_up,
                    (SELECT COUNT(*) FROM outbox_pauses WHERE paused_until = $1 AND $2 IN ('', destination)) AS stopped
             FROM outbox_events WHERE $2 IN ('', destination)",
        );
        Ok(select.bind(FOR_EVER).bind(destination.unwrap_or_default()).fetch_one(&self.pool).await?)
    }

    pub async fn note_delivery(&self, destination: &Destination, failure: Option<&str>) -> Result<()> {
        let upsert = query(
            "INSERT INTO outbox_deliveries (destination, url_hash, failure, tried_at, delivered_at) VALUES ($1, $2, $3, $4, $5)
             ON CONFLICT (destination) DO UPDATE SET url_hash = $2, failure = $3, tried_at = $4, delivered_at =
                 COALESCE($5, CASE WHEN outbox_deliveries.url_hash = $2 THEN outbox_deliveries.delivered_at END)",
        );
        let upsert = upsert.bind(&destination.name).bind(&destination.url_hash).bind(failure);
        self.change(upsert.bind(now_ms()).bind(failure.is_none().then(now_ms))).await.map(drop)
    }

    /// There is none if nothing has been sent to this URL.
    pub async fn last_delivery(&self, destination: &Destination) -> Result<Option<Delivery>> {
        let select = query_as("SELECT * FROM outbox_deliveries WHERE destination = $1 AND url_hash = $2");
        Ok(select.bind(&destination.name).bind(&destination.url_hash).fetch_optional(&self.pool).await?)
    }
}
