//! Remembers which flows this server has just written to, since whoever did so wants to watch the effect.

use std::time::Duration;

use tokio::sync::watch;
use tokio::time::Instant;

use crate::model::flow_key::FlowKey;
use crate::platform::cache::{Cache, cache};

use crate::support::time::now_ms;

const WATCHING: Duration = Duration::from_secs(120);

pub struct Writes {
    flows: Cache<FlowKey, i64>,
    last: watch::Sender<Option<Instant>>,
}

impl Writes {
    pub fn new() -> Self {
        Self { flows: cache(10_000, WATCHING), last: watch::Sender::default() }
    }

    pub async fn note(&self, flow: FlowKey) {
        self.flows.insert(flow, now_ms()).await;
        self.note_change();
    }

    pub fn note_change(&self) {
        self.last.send_replace(Some(Instant::now()));
    }

    pub fn last(&self) -> Option<Instant> {
        *self.last.borrow()
    }

    pub async fn last_to(&self, flow: &FlowKey) -> Option<i64> {
        self.flows.get(flow).await
    }
}
