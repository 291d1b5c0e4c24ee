//! Keeps one credential's background requests to their rate, over all replicas, and out of people's way.

use std::num::NonZeroU32;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use tokio::sync::{Mutex, Semaphore};
use tokio::time::sleep;

use super::IN_FLIGHT;
use crate::platform::store::Store;
use crate::support::error::Result;
use crate::support::time::{ms_after, now_ms, until_ms};

/// Each turn is a write, so at a high rate one turn is for several requests.
const MAX_TURNS_A_MINUTE: u32 = 300;
/// The service does not say whether it throttles one flow or all. That flow waits for as long as it asks.
const LONGEST_COMMON_PAUSE: Duration = Duration::from_secs(60);

pub struct Pace {
    store: Store,
    name: String,
    requests_a_turn: u32,
    turn_ms: i64,
    queue: Mutex<()>,
    /// Only one request that is not urgent stands in the queue, among the few urgent ones that may.
    others: Mutex<()>,
    /// Of the current turn.
    requests_left: AtomicU32,
}

impl Pace {
    /// `rate` is in requests a minute, for all who use this `name`.
    pub fn new(store: &Store, name: String, rate: NonZeroU32) -> Self {
        let requests_a_turn = rate.get().div_ceil(MAX_TURNS_A_MINUTE);
        let turn_ms = (60_000 * u64::from(requests_a_turn)).div_ceil(rate.get().into()) as i64;
        Self {
            store: store.clone(),
            name,
            requests_a_turn,
            turn_ms,
            queue: Mutex::default(),
            others: Mutex::default(),
            requests_left: 0.into(),
        }
    }

    /// Waits until a request may leave. Half of the user's `places` are always left to their calls.
    pub(super) async fn wait(&self, places: &Semaphore, is_urgent: bool) -> Result<()> {
        let _first_of_others = if is_urgent { None } else { Some(self.others.lock().await) };
        let _first_in_queue = self.queue.lock().await;
        loop {
            if places.available_permits() <= IN_FLIGHT / 2 {
                sleep(Duration::from_millis(5)).await;
            } else if self
                .requests_left
                .fetch_update(Ordering::Relaxed, Ordering::Relaxed, |left| left.checked_sub(1))
                .is_ok()
            {
                return Ok(());
            } else if self.store.take_turn(&self.name, self.turn_ms, now_ms()).await?.is_some() {
                self.requests_left.store(self.requests_a_turn, Ordering::Relaxed);
            } else {
                sleep(until_ms(self.store.next_turn(&self.name).await?)).await;
            }
        }
    }

    /// The service has asked for this pause.
    pub(super) async fn pause(&self, wait: Duration) -> Result<()> {
        self.requests_left.store(0, Ordering::Relaxed);
        self.store.postpone_turns(&self.name, ms_after(wait.min(LONGEST_COMMON_PAUSE))).await
    }
}
