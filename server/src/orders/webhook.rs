//! Tells purchasing of each order event, as Standard Webhooks specifies: at least once, and in order for each order.

use std::time::Duration;

use anyhow::Context;
use async_trait::async_trait;
use aws_lc_rs::hmac;
use base64::{Engine, prelude::BASE64_STANDARD};
use futures_util::future::join_all;
use tokio::sync::Notify;
use url::Url;

use super::{Orders, view};
use crate::error::Result;
use crate::jobs::Job;
use crate::store::orders::StoredOrder;
use crate::store::outbox::OutboxEvent;
use crate::store::{Store, Write};
use crate::{net, time};

const BATCH: usize = 16;
const TIMEOUT: Duration = Duration::from_secs(10);
/// After this long, another replica sends an event that this one took.
const CLAIM: Duration = Duration::from_secs(15);
const LOOK_INTERVAL: Duration = Duration::from_millis(500);
const LONGEST_BACKOFF: Duration = Duration::from_secs(3600);

/// Not `Debug`: the URL of a Power Automate trigger holds its key.
pub struct Webhook {
    url: Url,
    key: hmac::Key,
    queued: Notify,
}

impl Orders {
    /// The events are part of the order's transaction, so neither is stored without the other.
    pub(super) async fn commit_with_events(
        &self,
        mut write: Write,
        order: &StoredOrder,
        events: &[&str],
    ) -> Result<()> {
        for event in events.iter().filter(|_| self.webhook.is_some()) {
            let body = serde_json::json!({"type": format!("order.{event}"), "timestamp": time::now(), "data": view::plain(order)});
            write.queue_event(order.id, &format!("msg_{}", uuid::Uuid::new_v4().simple()), &body.to_string()).await?;
        }
        write.commit().await?;
        tracing::info!(order = view::number(order), ?events, "order stored");
        self.webhook.iter().for_each(|webhook| webhook.queued.notify_one());
        Ok(())
    }
}

#[async_trait]
impl Job for Orders {
    const NAME: &'static str = "outbox";

    async fn round(&self) -> Result<Duration> {
        let Some(webhook) = &self.webhook else { return Ok(Duration::MAX) };
        let events = self.store.claim_events(BATCH, time::ms_after(CLAIM)).await?;
        // If the outcome cannot be stored, the claim runs out and the event is sent again.
        join_all(events.iter().map(|event| webhook.deliver(&self.store, event))).await;
        Ok(if events.is_empty() { LOOK_INTERVAL } else { Duration::ZERO })
    }

    async fn woken(&self) {
        match &self.webhook {
            Some(webhook) => webhook.queued.notified().await,
            None => std::future::pending().await,
        }
    }
}

impl Webhook {
    pub fn new(url: Url, secret: &str) -> anyhow::Result<Self> {
        let key = BASE64_STANDARD.decode(secret.trim().trim_start_matches("whsec_")).ok().filter(|key| !key.is_empty());
        let key = key.context("FLOWDESK_WEBHOOK_SECRET must be whsec_ followed by 24 to 64 random bytes in base64")?;
        Ok(Self { url, key: hmac::Key::new(hmac::HMAC_SHA256, &key), queued: Notify::new() })
    }

    async fn deliver(&self, store: &Store, event: &OutboxEvent) -> Result<()> {
        let sent = self.send(event).await;
        metrics::counter!("flowdesk_webhook_deliveries_total", "delivered" => sent.is_ok().to_string()).increment(1);
        let Err(cause) = sent else { return store.remove_event(&event.id).await };
        let backoff = Duration::from_secs(1 << event.attempts.clamp(0, 12)).min(LONGEST_BACKOFF);
        tracing::warn!(event = event.id, cause, retry_in = ?backoff, "webhook not delivered");
        store.postpone_event(&event.id, time::ms_after(backoff)).await
    }

    async fn send(&self, event: &OutboxEvent) -> Result<(), String> {
        let timestamp = time::now().as_second();
        let signature = hmac::sign(&self.key, format!("{}.{timestamp}.{}", event.id, event.body).as_bytes());
        let request = net::CLIENT
            .post(self.url.clone())
            .timeout(TIMEOUT)
            .header("content-type", "application/json")
            .header("webhook-id", &event.id)
            .header("webhook-timestamp", timestamp)
            .header("webhook-signature", format!("v1,{}", BASE64_STANDARD.encode(signature)));
        let status = request.body(event.body.clone()).send().await.map_err(net::describe)?.status();
        if status.is_success() { Ok(()) } else { Err(format!("HTTP {status}")) }
    }
}
