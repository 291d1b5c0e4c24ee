//! Lets a server without a destination's address queue events for the servers on its database that have it.

use std::time::Duration;

use async_trait::async_trait;

use super::new_id;
use crate::platform::cache::HOUR;
use crate::platform::jobs::Job;
use crate::platform::outbox::queries::Destination;
use crate::platform::store::{Store, Write};
use crate::support::error::Result;
use crate::support::time::{DAY_MS, now_ms};

/// After so long without a server that has its address, a destination counts as removed.
const REMOVED_AFTER_MS: i64 = 7 * DAY_MS;

/// Keeps saying that this server has the address.
pub struct Served {
    pub store: Store,
    pub destination: &'static str,
}

#[async_trait]
impl Job for Served {
    const NAME: &'static str = "served destination";

    async fn round(&self) -> Result<Duration> {
        self.store.note_served(self.destination).await.map(|()| HOUR)
    }
}

pub async fn queue_if_served(write: &mut Write, name: &str, subject: &str, body: &serde_json::Value) -> Result<()> {
    if write.was_served_since(name, now_ms() - REMOVED_AFTER_MS).await? {
        let destination = Destination { name: name.into(), ..Destination::default() };
        write.queue_event(&destination, subject, &new_id(), &body.to_string()).await?;
    }
    Ok(())
}
