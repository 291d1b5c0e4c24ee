//! Listing the events that were not delivered, and sending them again.

use std::io::Write;

use anyhow::ensure;
use clap::Subcommand;

use super::flags::DataFlags;
use crate::platform::outbox::queries::OutboxEvent;
use crate::platform::store::Store;
use crate::support::text::{counted, quoted};
use crate::support::time::from_ms;

#[derive(Subcommand)]
pub enum Webhooks {
    /// Print the events that are not delivered yet: id, subject, type, state and last failure
    List(DataFlags),
    /// Have the server send what it has given up, and go on after a 410
    Resend(DataFlags),
    /// Delete an event that was given up, so that those behind it are sent
    Discard {
        /// As `webhooks list` prints it
        id: String,
        #[command(flatten)]
        data: DataFlags,
    },
}

impl Webhooks {
    pub async fn run(self) -> anyhow::Result<()> {
        let (Self::List(data) | Self::Resend(data) | Self::Discard { data, .. }) = &self;
        let store = data.open_named().await?;
        match &self {
            Self::List(_) => list(&store).await?,
            Self::Resend(_) => {
                let backlog = store.outbox_backlog(None).await?;
                store.resend_events().await?;
                let queued = counted(backlog.waiting + backlog.given_up, "event");
                println!(
                    "{queued} queued, of which {} had been given up. A running server sends them.",
                    backlog.given_up
                );
            }
            Self::Discard { id, .. } => {
                let was_given_up = store.discard_event(id).await?;
                ensure!(
                    was_given_up,
                    "no event {} has been given up. `flowdesk webhooks list` shows those that have",
                    quoted(id)
                );
                println!("Discarded {id}.");
            }
        }
        store.close().await;
        Ok(())
    }
}

async fn list(store: &Store) -> anyhow::Result<()> {
    let stopped = store.stopped_destinations().await?;
    let mut out = std::io::stdout();
    for event in store.undelivered_events().await? {
        let OutboxEvent { destination, subject, id, body, attempts, last_failure, given_up_at } = event;
        let state = match given_up_at {
            Some(at) => format!("given up at {}", from_ms(at)),
            None if stopped.contains(&destination) => "stopped by a 410".into(),
            None => "waiting".into(),
        };
        let body: serde_json::Value = serde_json::from_str(&body)?;
        let kind = body["type"].as_str().unwrap_or(&destination);
        let failure = last_failure.map(|failure| format!("{}, last: {failure}", counted(attempts, "attempt")));
        writeln!(out, "{id}\t{subject}\t{kind}\t{state}\t{}", failure.unwrap_or_default())?;
    }
    Ok(())
}
