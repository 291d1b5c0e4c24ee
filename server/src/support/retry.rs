//! The one rule for trying again: each wait is twice the last, up to a limit.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};

/// Without end, unless the caller sets one.
pub const fn doubling(first: Duration, longest: Duration) -> ExponentialBuilder {
    ExponentialBuilder::new().with_min_delay(first).with_max_delay(longest).without_max_times()
}

/// The wait after so many failures in a row, for work whose count is kept elsewhere. `None` gives up.
pub fn wait_after(policy: ExponentialBuilder, failures: usize) -> Option<Duration> {
    policy.build().nth(failures.saturating_sub(1))
}
