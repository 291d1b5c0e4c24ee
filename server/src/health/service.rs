//! Has the history read what health lacks, the most useful first: all flows' runs, and then triggers and causes.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use flowdesk_shared::health::{Health, HealthArgs, HealthCoverage, Timeline};
use jiff::Timestamp;

use super::causes::Causes;
use super::report::{self, Planned};
use super::tally::tallies;
use crate::error::{Error, Result, refuse};
use crate::findings::Findings;
use crate::history::{History, Need, Scope};
use crate::identity::Caller;
use crate::recovery::plans::PlanReports;
use crate::sources::{Access, IN_FLIGHT, PATIENCE};
use crate::store::history::{END_OF_TIME, Slices};
use crate::{cursor, time};

/// After this long, a few slow flows no longer hold up the others' causes.
const COUNT_PATIENCE: Duration = Duration::from_secs(3);

/// Health reads the trigger data of up to this many runs to see which failures are superseded.
const SUCCESSORS_READ: i64 = 200;

pub struct HealthReports {
    history: Arc<History>,
    findings: Arc<Findings>,
    reports: Arc<PlanReports>,
}

impl HealthReports {
    pub fn new(history: &Arc<History>, findings: &Arc<Findings>, reports: &Arc<PlanReports>) -> Self {
        Self { history: history.clone(), findings: findings.clone(), reports: reports.clone() }
    }

    pub async fn report(&self, caller: &Caller, args: HealthArgs) -> Result<Health> {
        let access = &Access::new(caller);
        let shown = cursor::decode(report::LIST, args.cursor.as_deref())?.unwrap_or_default();
        let (since, until) = read_period(&args)?;
        let first = since.as_millisecond();
        let period = first..until.map_or(END_OF_TIME, Timestamp::as_millisecond);
        let mut scope = self.history.scope(access, args.environment.as_deref(), args.flow.as_deref()).await?;
        // As given, because `24h` is another time at each call.
        let purpose = format!("health {:?} {:?}", args.since, args.until);
        let environment = scope.environment.clone();
        let (environment_name, cause_error) = tokio::join!(
            self.history.environment_name(access, &environment),
            self.read(access, &mut scope, &period, &purpose)
        );
        let cause_error = cause_error?;

        let (planned, found, successors) = tokio::join!(
            self.planned(access, &scope),
            self.findings.in_scope(access, &scope),
            self.history.demand.successors(access, &scope, &period, SUCCESSORS_READ, COUNT_PATIENCE)
        );
        let (findings, mut incomplete) = found?;
        // A plan looks further, and says what it has not seen.
        incomplete.extend(successors?.into_iter().filter(|omission| omission.loading));
        let unsent = planned.as_ref().map(|planned| planned.unsent.clone()).unwrap_or_default();
        let slices = Slices { shown_until: period.end.min(time::now_ms()), period };
        let tallies = tallies(&self.history.store, &scope, &slices, &unsent).await?;
        let causes = Causes::of(&self.history, &scope, &tallies, first, cause_error).await?;
        let health = Health {
            environment,
            environment_name,
            since,
            until,
            as_of: scope.as_of(),
            coverage: scope.whole_from().map(|from| HealthCoverage { from }),
            timeline: Timeline { until: Some(time::from_ms(slices.shown_until)), ..Timeline::default() },
            findings,
            incomplete,
            ..Health::default()
        };
        Ok(report::page(health, &scope, &tallies, causes, planned, shown))
    }

    /// Gives what has kept causes from being read.
    async fn read(
        &self,
        access: &Access,
        scope: &mut Scope,
        period: &Range<i64>,
        purpose: &str,
    ) -> Result<Option<Error>> {
        let (demand, need) = (&self.history.demand, Need::Failures(period.start));
        demand.runs(access, scope, &need, purpose, COUNT_PATIENCE).await?;
        let loading = scope.loading();
        if loading > 0 {
            if loading <= IN_FLIGHT {
                demand.begin_causes(access, scope, period, purpose).await?;
            }
            demand.runs(access, scope, &need, purpose, PATIENCE).await?;
        }
        scope.check_any_read()?;
        // While many flows' runs are coming in, they keep the service to themselves.
        if scope.loading() > IN_FLIGHT && scope.loading() < loading {
            return Ok(None);
        }
        demand.causes(access, scope, period, purpose).await
    }

    async fn planned(&self, access: &Access, scope: &Scope) -> Result<Planned> {
        let mut planned = Planned::default();
        for environment in &scope.environments {
            let (plans, count) = self.reports.active(access, environment).await?;
            planned.plans.extend(plans);
            planned.count += count;
            planned.unsent.extend(self.reports.unsent(access, environment).await?);
        }
        planned.plans.sort_by_key(|plan| std::cmp::Reverse(plan.created_at));
        Ok(planned)
    }
}

fn read_period(args: &HealthArgs) -> Result<(Timestamp, Option<Timestamp>)> {
    let (since, until) = time::window(args.since.as_deref(), args.until.as_deref())?;
    time::check_has_begun(since)?;
    let since = since.unwrap_or_else(time::default_since);
    if until.is_some_and(|until| until <= since) {
        refuse!(InvalidPeriod, "until is more than 24 hours ago, which is the default for since. Give since too.");
    }
    Ok((since, until))
}
