//! Sweeps each environment once in every interval, on one replica at a time.

use std::time::Duration;

use futures_util::future::try_join_all;
use tokio::time::sleep;

use super::watch::Watch;
use crate::automation::history::sweeper::Sweeper;
use crate::support::error::Result;
use crate::support::time::{now_ms, until_ms};

/// After this long, another replica takes over a dead one's sweep.
const LEASE_MS: i64 = 9_000;

impl Watch<'_> {
    pub(super) async fn keep_sweeping(&self) -> Result<()> {
        let environments = self.rights.source.environments(&self.access()).await?;
        try_join_all(environments.iter().map(|environment| self.keep_sweeping_in(&environment.id))).await.map(drop)
    }

    async fn keep_sweeping_in(&self, environment: &str) -> Result<()> {
        let (sweeper, beat) = (Sweeper { causes: self.visitor.causes.clone() }, self.rights.settings.beat_ms());
        let (turns, lease) = (format!("sweep {environment} {} every {beat}", self.viewer), beat.min(LEASE_MS));
        loop {
            if let Some(began) = self.database.take_turn(&turns, lease, now_ms()).await? {
                self.check_account().await?;
                // A request may wait a third of an interval for its turn.
                let (access, has_time) = (self.access(), || now_ms() < began + beat * 3 / 5);
                tokio::select! {
                    swept = sweeper.sweep(&access, &self.viewer, environment, &has_time) => swept?,
                    lost = self.keep_turn(&turns, lease) => lost?,
                }
                self.database.postpone_turns(&turns, began + beat).await?;
            }
            sleep(until_ms(self.database.next_turn(&turns).await?)).await;
        }
    }

    /// Ends only with an error.
    async fn keep_turn(&self, turns: &str, lease: i64) -> Result<()> {
        loop {
            sleep(Duration::from_millis(lease as u64 / 3)).await;
            self.database.postpone_turns(turns, now_ms() + lease).await?;
        }
    }
}
