//! When a failed event is tried again.

use std::time::Duration;

use backon::ExponentialBuilder;

use crate::support::retry::{doubling, wait_after};

/// Counted and not timed, so that a server which was off for a week gives up nothing for that.
const RETRIES: ExponentialBuilder = doubling(Duration::from_secs(1), Duration::from_secs(3600)).with_max_times(84);
/// Spreads the events of one outage, which would otherwise all come back together.
const JITTER: f64 = 0.25;

/// The wait after so many attempts, or `None` to give up. `chance` is from 0 to 1.
pub fn backoff(attempts: i64, chance: f64) -> Option<Duration> {
    wait_after(RETRIES, attempts as usize).map(|wait| wait.mul_f64(1.0 + JITTER * chance))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waits_double_up_to_an_hour_and_vary_by_a_quarter() {
        let seconds = |chance| [1, 2, 3, 50].map(|attempts| backoff(attempts, chance).unwrap().as_secs_f64());
        assert_eq!([seconds(0.0), seconds(1.0)], [[1.0, 2.0, 4.0, 3600.0], [1.25, 2.5, 5.0, 4500.0]]);
    }

    #[test]
    fn an_event_is_given_up_after_three_to_four_days() {
        for chance in [0.0, 1.0] {
            let total: Duration = (1..1000).map_while(|attempts| backoff(attempts, chance)).sum();
            assert_eq!(total.as_secs() / 86_400, 3);
        }
    }
}
