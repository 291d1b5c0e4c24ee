//! Delivers events to a webhook: at least once, and in order for each subject. What they say is their sender's affair.

mod chat;
pub mod queries;
mod retry;
mod served;
mod webhook;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use futures_util::future::join_all;
use tokio::sync::Notify;

use self::webhook::{Failure, ReceiverRequest};
use crate::platform::jobs::Job;
use crate::platform::outbox::queries::{Backlog, Delivery, Destination, FOR_EVER, OutboxEvent};
use crate::platform::store::{Store, Write};
use crate::support::error::Result;
use crate::support::time::{ms_after, now_ms};

pub use chat::Format;
pub use served::{Served, queue_if_served};
pub use webhook::Webhook;

const BATCH: usize = 16;
/// After this long, another replica sends an event that this one took.
const CLAIM: Duration = webhook::TIMEOUT.saturating_add(Duration::from_secs(5));
const LOOK_INTERVAL: Duration = Duration::from_millis(500);

/// The events for one destination. Each destination is a job of its own, so none holds up another.
pub struct Outbox {
    store: Store,
    destination: Destination,
    webhook: Webhook,
    queued: Notify,
}

impl Outbox {
    /// `name` is stored with each event, so events outlast a change of the URL.
    pub fn new(store: Store, name: &str, webhook: Webhook) -> Arc<Self> {
        let destination =
            Destination { name: name.into(), url_hash: webhook.url_hash(), is_paced: webhook.format == Format::Teams };
        Arc::new(Self { store, destination, webhook, queued: Notify::new() })
    }

    /// Makes the event part of the sender's transaction, so that neither is stored without the other.
    pub async fn queue(&self, write: &mut Write, subject: &str, body: &serde_json::Value) -> Result<()> {
        write.queue_event(&self.destination, subject, &new_id(), &body.to_string()).await
    }

    /// Sends an event once, past the queue. Gives the cause if it was not taken.
    pub async fn send_now(&self, body: &serde_json::Value) -> Result<Option<String>> {
        let failure = self.webhook.send(&new_id(), &body.to_string()).await.err().map(|failure| failure.cause);
        self.store.note_delivery(&self.destination, failure.as_deref()).await.map(|()| failure)
    }

    /// Without its URL.
    pub fn describe(&self) -> String {
        format!("{} ({:?})", self.destination.name, self.webhook.format).to_lowercase()
    }

    pub fn format(&self) -> Format {
        self.webhook.format
    }

    pub fn warning(&self) -> Option<String> {
        self.webhook.warning()
    }

    pub async fn standing(&self) -> Result<(Backlog, Option<Delivery>)> {
        let backlog = self.store.outbox_backlog(Some(&self.destination.name)).await?;
        Ok((backlog, self.store.last_delivery(&self.destination).await?))
    }

    /// Once that transaction is committed, spares its events the wait for the next look.
    pub fn wake(&self) {
        self.queued.notify_one();
    }

    async fn deliver(&self, event: &OutboxEvent) -> Result<()> {
        let OutboxEvent { id, subject, .. } = event;
        let sent = self.webhook.send(id, &event.body).await;
        metrics::counter!("flowdesk_webhook_deliveries_total", "delivered" => sent.is_ok().to_string()).increment(1);
        let Err(Failure { cause, asked }) = sent else {
            self.store.remove_delivered_event(&self.destination, id).await?;
            return self.store.note_delivery(&self.destination, None).await;
        };
        self.store.note_delivery(&self.destination, Some(&cause)).await?;
        match asked {
            Some(ReceiverRequest::Stop) => {
                self.store.pause_destination(&self.destination, FOR_EVER).await?;
                tracing::error!(
                    event = id,
                    subject,
                    cause,
                    "webhook stopped until its URL changes, or `flowdesk webhooks resend`"
                );
                return self.store.postpone_event(id, &cause, now_ms()).await;
            }
            Some(ReceiverRequest::Pause(pause)) => {
                self.store.pause_destination(&self.destination, ms_after(pause)).await?
            }
            None => {}
        }
        let Some(backoff) = retry::backoff(event.attempts + 1, fastrand::f64()) else {
            tracing::error!(event = id, subject, cause, "webhook given up; `flowdesk webhooks resend` tries it again");
            return self.store.give_up_event(id, &cause).await;
        };
        tracing::warn!(event = id, subject, cause, ?backoff, ?asked, "webhook not delivered");
        self.store.postpone_event(id, &cause, ms_after(backoff)).await
    }
}

fn new_id() -> String {
    format!("msg_{}", uuid::Uuid::new_v4().simple())
}

#[async_trait]
impl Job for Outbox {
    const NAME: &'static str = "outbox";

    async fn round(&self) -> Result<Duration> {
        let events = self.store.claim_events(&self.destination, BATCH, ms_after(CLAIM)).await?;
        // If the outcome cannot be stored, the claim runs out and the event is sent again.
        join_all(events.iter().map(|event| self.deliver(event))).await;
        Ok(if events.is_empty() { LOOK_INTERVAL } else { Duration::ZERO })
    }

    async fn woken(&self) {
        self.queued.notified().await;
    }
}

/// Keeps the metrics of what is undelivered. They come from the database, so every replica reports the same.
pub struct BacklogGauges(pub Store);

#[async_trait]
impl Job for BacklogGauges {
    const NAME: &'static str = "outbox gauges";

    async fn round(&self) -> Result<Duration> {
        let Backlog { waiting, given_up, stopped } = self.0.outbox_backlog(None).await?;
        metrics::gauge!("flowdesk_webhook_events", "state" => "waiting").set(waiting as f64);
        metrics::gauge!("flowdesk_webhook_events", "state" => "given_up").set(given_up as f64);
        metrics::gauge!("flowdesk_webhooks_stopped").set(stopped as f64);
        Ok(Duration::from_secs(2))
    }
}
