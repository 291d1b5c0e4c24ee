//! Whoever collects or sends a plan holds its lease. A lease that has run out shows that they are gone.

use std::pin::pin;
use std::time::Duration;

use tokio::time::sleep;

use crate::automation::recovery::plans::queries::plans::COLLECTOR;
use crate::platform::store::Store;
use crate::support::error::Result;
use crate::support::time::ms_after;

/// A dead replica's plans are taken over after this long. The lease only saves work: it is the
/// ledger that keeps two runners from sending one run.
pub const LENGTH: Duration = Duration::from_secs(6);

/// Renews the lease until another worker has it.
pub async fn keep(store: &Store, plan_id: &str, worker: &str) -> Result<()> {
    sleep(LENGTH / 3).await;
    while store.lease_plan(plan_id, worker, ms_after(LENGTH)).await? {
        sleep(LENGTH / 3).await;
    }
    Ok(())
}

/// Holds a new plan's lease during `work`. That only informs, so a renewal that fails does not end the work.
pub async fn while_collecting<T>(store: &Store, plan_id: &str, work: impl Future<Output = T>) -> T {
    let mut work = pin!(work);
    loop {
        tokio::select! {
            done = &mut work => return done,
            _ = keep(store, plan_id, COLLECTOR) => {}
        }
    }
}
