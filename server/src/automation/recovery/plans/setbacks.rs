//! The flows of a plan that cannot be read for now, and when each is tried again.

use std::collections::HashMap;
use std::time::Duration;

use tokio::time::Instant;

use crate::support::error::{Error, Kind};
use crate::support::retry::{doubling, wait_after};

const LONGEST_PAUSE: Duration = Duration::from_secs(15);
/// Between two retries, so that a service that is down gets few requests however many flows wait for it.
const SPACING: Duration = Duration::from_millis(500);
const TRIES_BEFORE_THE_LAST: u32 = 3;
/// A plan that is this much behind its rate says why.
pub const STALL: Duration = Duration::from_secs(3);

/// 1 s after the first failure, and twice as long after each further one.
pub fn backoff(failures: u32) -> Duration {
    wait_after(doubling(Duration::from_secs(1), LONGEST_PAUSE), failures as usize).unwrap_or(LONGEST_PAUSE)
}

/// The reason to give if any work that is under way has taken too long.
pub fn hanging<'a>(began: impl IntoIterator<Item = &'a Instant>) -> Option<Error> {
    let hangs = began.into_iter().any(|began| began.elapsed() > STALL);
    hangs.then(|| Kind::Slow.because("The service is slow to answer."))
}

struct Setback {
    failures: u32,
    error: Error,
    at: Instant,
    pause: Duration,
}

#[derive(Default)]
pub struct Setbacks {
    by_flow: HashMap<String, Setback>,
    last_retry: Option<Instant>,
}

impl Setbacks {
    pub fn add(&mut self, flow: String, error: Error) {
        let failures = self.by_flow.get(&flow).map_or(0, |earlier| earlier.failures) + 1;
        let pause = if let Kind::Throttled(pause) = error.kind { pause } else { backoff(failures) };
        self.by_flow.insert(flow, Setback { failures, error, at: Instant::now(), pause });
    }

    /// A flow that answers again suggests that an outage is over, so the others need not sit out their pauses.
    pub fn clear(&mut self, flow: &str) {
        if self.by_flow.remove(flow).is_some() {
            self.last_retry = None;
            for setback in self.by_flow.values_mut().filter(|setback| !matches!(setback.error.kind, Kind::Throttled(_)))
            {
                setback.pause = Duration::ZERO;
            }
        }
    }

    /// The flows that are not to be tried now.
    pub fn resting(&self) -> impl Iterator<Item = &str> {
        let is_too_soon = self.last_retry.is_some_and(|retry| retry.elapsed() < SPACING);
        let resting =
            self.by_flow.iter().filter(move |(_, setback)| is_too_soon || setback.at.elapsed() < setback.pause);
        resting.map(|(id, _)| &**id)
    }

    /// Notes that a flow is being tried. If that is a retry, says whether it may be the last for this run.
    pub fn retry(&mut self, flow: &str) -> Option<bool> {
        let failures = self.by_flow.get(flow)?.failures;
        self.last_retry = Some(Instant::now());
        Some(failures >= TRIES_BEFORE_THE_LAST)
    }

    pub fn latest(&self) -> Option<&Error> {
        self.by_flow.values().max_by_key(|setback| setback.at).map(|setback| &setback.error)
    }
}

#[cfg(test)]
mod tests {
    use tokio::time::advance;

    use super::*;

    fn resting(setbacks: &Setbacks) -> Vec<&str> {
        let mut flows: Vec<_> = setbacks.resting().collect();
        flows.sort();
        flows
    }

    #[tokio::test(start_paused = true)]
    async fn pauses_double_up_to_a_limit() {
        let mut setbacks = Setbacks::default();
        for (seconds, is_last) in [(1, false), (2, false), (4, true), (8, true), (15, true), (15, true)] {
            setbacks.add("flow".into(), Kind::Unclear.because("503"));
            advance(Duration::from_millis(seconds * 1000 - 1)).await;
            assert_eq!(resting(&setbacks), ["flow"]);
            advance(Duration::from_millis(1)).await;
            assert!(resting(&setbacks).is_empty());
            assert_eq!(setbacks.retry("flow"), Some(is_last));
        }
        assert_eq!(setbacks.retry("healthy"), None);
    }

    #[tokio::test(start_paused = true)]
    async fn one_recovery_wakes_the_others_but_not_a_throttled_flow() {
        let mut setbacks = Setbacks::default();
        setbacks.add("a".into(), Kind::Unclear.because("503"));
        setbacks.add("b".into(), Kind::Unclear.because("503"));
        setbacks.add("c".into(), Kind::Throttled(Duration::from_secs(60)).because("429"));
        setbacks.clear("healthy");
        assert_eq!(resting(&setbacks), ["a", "b", "c"]);
        setbacks.clear("a");
        assert_eq!(resting(&setbacks), ["c"]);
    }
}
