//! The health of all flows in an environment.

mod report;
mod survey;
mod tally;

use std::time::Duration;

use flowdesk_shared::health::{Health, HealthArgs};
use jiff::{SignedDuration, Timestamp};
use tokio::time::Instant;

use crate::error::{Result, refuse};
use crate::runs::reading::{LIST_LIFETIME, WATCHED_LIFETIME, WATCHING};
use crate::runs::{Desk, PATIENCE, too_slow};
use crate::{cursor, time};

pub use survey::Survey;

/// From a survey's beginning: how long its first answer waits for triggers and causes.
const DETAIL_PATIENCE: Duration = Duration::from_millis(4200);
/// How long each later answer waits for them.
const REPEAT_PATIENCE: Duration = Duration::from_millis(600);

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Query {
    environment: Option<String>,
    since: Option<Timestamp>,
}

pub fn default_since() -> Timestamp {
    time::now() - SignedDuration::from_hours(24)
}

impl Desk {
    pub async fn health(&self, args: HealthArgs) -> Result<Health> {
        let first = cursor::decode(report::LIST, args.cursor.as_deref())?.unwrap_or(0);
        let query = Query { environment: args.environment, since: time::argument("since", args.since.as_deref())? };
        if query.since.is_some_and(|since| since >= time::now()) {
            refuse!(InvalidPeriod, "since must be in the past. It is now {}.", time::now());
        }
        let is_watched = self.last_write().is_some_and(|write| write.elapsed() < WATCHING);
        let lifetime = |survey: &Survey| match survey.has_gaps() {
            true => Duration::ZERO,
            false if is_watched => WATCHED_LIFETIME,
            false => LIST_LIFETIME,
        };
        let work = |job| self.clone().survey(query.clone(), job);
        let job = self.caches().surveys.join((self.user(), query.clone()), self.last_write(), lifetime, work).await;

        let at_least = (Instant::now() + REPEAT_PATIENCE).min(self.deadline());
        job.wait((job.began() + PATIENCE).clamp(at_least, self.deadline()), Survey::has_all_counts).await;
        job.wait((job.began() + DETAIL_PATIENCE).max(at_least), |_| false).await;
        let active_plans = self.active_plans().await;
        job.deliver(|survey| survey.report(first, active_plans))?.ok_or_else(too_slow)
    }
}
