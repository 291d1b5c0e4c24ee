//! One request to a receiver, as Standard Webhooks specifies. A chat's needs no signature.

use std::time::Duration;

use anyhow::Context;
use aws_lc_rs::{digest, hmac};
use base64::{Engine, prelude::BASE64_STANDARD};
use reqwest::StatusCode;
use url::Url;

use super::chat::{CONNECTOR_DOMAINS, Format, is_within};
use crate::platform::net;
use crate::support::time;

pub const TIMEOUT: Duration = Duration::from_secs(20);
const SHORTEST_GOOD_KEY: usize = 24;
/// After a 429 that names no time.
const DEFAULT_PAUSE: Duration = Duration::from_secs(5);
const LONGEST_PAUSE: Duration = Duration::from_secs(24 * 3600);

/// Not `Debug`: the URL of a Power Automate trigger holds its key.
pub struct Webhook {
    url: Url,
    pub(super) format: Format,
    /// With its length in bytes.
    key: Option<(hmac::Key, usize)>,
}

pub(super) struct Failure {
    pub cause: String,
    pub asked: Option<ReceiverRequest>,
}

/// What the receiver asks of all deliveries, not only of the one that failed.
#[derive(Clone, Copy, Debug)]
pub(super) enum ReceiverRequest {
    Pause(Duration),
    Stop,
}

impl Webhook {
    pub fn new(url: Url, secret: &str) -> anyhow::Result<Self> {
        let key = BASE64_STANDARD.decode(secret.trim().trim_start_matches("whsec_")).ok().filter(|key| !key.is_empty());
        let key = key.context("FLOWDESK_WEBHOOK_SECRET must be whsec_ followed by 24 to 64 random bytes in base64")?;
        Ok(Self { url, format: Format::Webhook, key: Some((hmac::Key::new(hmac::HMAC_SHA256, &key), key.len())) })
    }

    pub fn of_chat(url: Url, format: Format) -> Self {
        Self { url, format, key: None }
    }

    pub fn warning(&self) -> Option<String> {
        if is_within(&self.url, CONNECTOR_DOMAINS) {
            return Some(
                "An address is that of an Office 365 connector, which Microsoft has deprecated. Replace it with a \
                 Workflows webhook."
                    .into(),
            );
        }
        // A short secret works, but could be guessed.
        let (_, bytes) = self.key.as_ref()?;
        (*bytes < SHORTEST_GOOD_KEY).then(|| {
            format!(
                "FLOWDESK_WEBHOOK_SECRET is too short: its key has {bytes} bytes, and should have {SHORTEST_GOOD_KEY} to 64. \
                 `openssl rand -base64 32` makes one."
            )
        })
    }

    pub(super) fn url_hash(&self) -> String {
        BASE64_STANDARD.encode(digest::digest(&digest::SHA256, self.url.as_str().as_bytes()))
    }

    pub(super) async fn send(&self, id: &str, event: &str) -> Result<(), Failure> {
        let (timestamp, body) = (time::now().as_second(), self.format.body(event));
        let mut request =
            net::CLIENT.post(self.url.clone()).timeout(TIMEOUT).header("content-type", "application/json");
        if let Some((key, _)) = &self.key {
            let signature = hmac::sign(key, format!("{id}.{timestamp}.{body}").as_bytes());
            request = request
                .header("webhook-id", id)
                .header("webhook-timestamp", timestamp)
                .header("webhook-signature", format!("v1,{}", BASE64_STANDARD.encode(signature)));
        }
        let response = request.body(body).send().await;
        let response = response.map_err(|error| Failure { cause: net::describe(error), asked: None })?;
        let pause = net::retry_after(response.headers()).map(|pause| pause.min(LONGEST_PAUSE));
        let status = match response.status() {
            StatusCode::OK if self.format == Format::Teams => status_in_body(response).await,
            status => status,
        };
        let asked = match status {
            status if status.is_success() => return Ok(()),
            StatusCode::GONE => Some(ReceiverRequest::Stop),
            StatusCode::TOO_MANY_REQUESTS => Some(ReceiverRequest::Pause(pause.unwrap_or(DEFAULT_PAUSE))),
            _ => pause.map(ReceiverRequest::Pause),
        };
        Err(Failure { cause: format!("HTTP {status}"), asked })
    }
}

/// An Office 365 connector answers 200 also when Teams has refused the message, and says so only in the body.
async fn status_in_body(mut response: reqwest::Response) -> StatusCode {
    let start = response.chunk().await.ok().flatten().unwrap_or_default();
    let text = String::from_utf8_lossy(&start).to_lowercase();
    let named = text.split_once("http error ").and_then(|(_, rest)| rest.get(..3)?.parse().ok());
    named.unwrap_or(if text.contains("failed") { StatusCode::BAD_GATEWAY } else { StatusCode::OK })
}
