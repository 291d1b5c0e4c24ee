//! Deletes the short-lived records behind resubmitting and cancelling, also on a server that does neither.

use std::time::Duration;

use async_trait::async_trait;
use tokio::time::sleep;

use crate::platform::cache::HOUR;
use crate::platform::jobs::Job;
use crate::platform::store::Store;
use crate::support::error::Result;
use crate::support::time::now_ms;

/// So that a start has the database to itself.
const DELAY: Duration = Duration::from_secs(60);
/// Beyond this, a call names a run's flow too.
const LISTED_KEPT_MS: i64 = 31 * 24 * 3_600_000;
/// For so long, a plan that was never started can be made afresh.
const UNSTARTED_KEPT_MS: i64 = 7 * 24 * 3_600_000;

pub struct Expiry(pub Store);

#[async_trait]
impl Job for Expiry {
    const NAME: &'static str = "expiry";

    async fn round(&self) -> Result<Duration> {
        sleep(DELAY).await;
        self.0.remove_unstarted_plans_before(now_ms() - UNSTARTED_KEPT_MS).await?;
        self.0.forget_runs_listed_before(now_ms() - LISTED_KEPT_MS).await?;
        self.0.forget_cancellations_before(now_ms() - LISTED_KEPT_MS).await?;
        Ok(HOUR)
    }
}
