//! Has the history read what health lacks, the most useful first: all flows' runs, and then triggers and causes.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use flowdesk_shared::answer::Omission;
use flowdesk_shared::findings::Finding;
use flowdesk_shared::health::{Health, HealthArgs, HealthCoverage, Timeline};
use flowdesk_shared::runs::ALL_ENVIRONMENTS;
use futures_util::future::join_all;
use jiff::Timestamp;

use super::causes::Causes;
use super::report::{self, Planned};
use super::tally::tallies;
use crate::error::{Error, Result, refuse};
use crate::findings::Findings;
use crate::history::{History, Need, Scope};
use crate::identity::Caller;
use crate::omission::answered;
use crate::recovery::plans::PlanReports;
use crate::sources::{Access, IN_FLIGHT, PATIENCE};
use crate::store::history::{END_OF_TIME, ReadableFlows, Slices};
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

/// What has been read of one source.
struct Part<'a> {
    service: &'a HealthReports,
    scope: Scope,
    environment_name: Option<String>,
    cause_error: Option<Error>,
    findings: Vec<Finding>,
    omissions: Vec<Omission>,
}

impl HealthReports {
    pub fn new(history: &Arc<History>, findings: &Arc<Findings>, reports: &Arc<PlanReports>) -> Self {
        Self { history: history.clone(), findings: findings.clone(), reports: reports.clone() }
    }

    pub async fn report(sources: &[&Self], caller: &Caller, args: HealthArgs) -> Result<Health> {
        let access = &Access::new(caller);
        let shown = cursor::decode(report::LIST, args.cursor.as_deref())?.unwrap_or_default();
        let (since, until) = read_period(&args)?;
        let period = since.as_millisecond()..until.map_or(END_OF_TIME, Timestamp::as_millisecond);
        let reads: Vec<_> = sources.iter().map(|it| it.part(access, &args, &period)).collect();
        let (parts, down) = answered(sources.iter().map(|it| it.history.source()).zip(join_all(reads).await))?;
        let scope = Scope::joined(&Vec::from_iter(parts.iter().map(|part| &part.scope)), down);
        let slices = Slices { shown_until: period.end.min(time::now_ms()), period };
        let mut health = Health {
            environment: scope.environment.clone(),
            environment_name: parts[0].environment_name.clone(),
            since,
            until,
            as_of: scope.as_of(),
            coverage: scope.whole_from().map(|from| HealthCoverage { from }),
            timeline: Timeline { until: Some(time::from_ms(slices.shown_until)), ..Timeline::default() },
            ..Health::default()
        };

        let (mut all, mut children, mut planned) = (Vec::new(), ReadableFlows::new(), Planned::default());
        for Part { service, scope, findings, omissions, .. } in &parts {
            health.findings.extend_from_slice(findings);
            health.incomplete.extend_from_slice(omissions);
            planned.error = service.add_plans(access, scope, &mut planned).await.err().or(planned.error.take());
            let own = tallies(&service.history.store, scope, &slices, &planned.unsent).await?;
            let has_children =
                own.iter().flat_map(|tally| &tally.unrecovered).any(|each| each.group.child_flow.is_some());
            children.extend(service.history.readable_children(scope, has_children).await?);
            all.extend(own);
        }
        let (store, cause_error) = (&sources[0].history.store, parts.iter().find_map(|part| part.cause_error.clone()));
        let causes = Causes::of(store, &all, &children, slices.period.start, cause_error).await?;
        if health.environment == ALL_ENVIRONMENTS {
            health.environments = report::environments(&all, &causes);
            for environment in &mut health.environments {
                let Some(source) = sources.iter().find(|it| it.history.source() == environment.source) else {
                    continue;
                };
                environment.name = source.history.environment_name(access, &environment.id).await;
            }
        }
        Ok(report::page(health, &scope, &all, causes, planned, shown))
    }

    async fn part(&self, access: &Access, args: &HealthArgs, period: &Range<i64>) -> Result<Part<'_>> {
        let mut scope = self.history.scope(access, args.environment.as_deref(), args.flow.as_deref()).await?;
        // As given, because `24h` is another time at each call.
        let purpose = format!("health {:?} {:?}", args.since, args.until);
        let environment = scope.environment.clone();
        let (environment_name, cause_error) = tokio::join!(
            self.history.environment_name(access, &environment),
            self.read(access, &mut scope, period, &purpose)
        );
        let cause_error = cause_error?;
        let ((findings, mut omissions), successors) = tokio::try_join!(
            self.findings.in_scope(access, &scope),
            self.history.demand.successors(access, &scope, period, SUCCESSORS_READ, COUNT_PATIENCE)
        )?;
        // A plan looks further, and says what it has not seen.
        omissions.extend(successors.into_iter().filter(|omission| omission.loading));
        Ok(Part { service: self, scope, environment_name, cause_error, findings, omissions })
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

    async fn add_plans(&self, access: &Access, scope: &Scope, planned: &mut Planned) -> Result<()> {
        for environment in &scope.environments {
            let (plans, count) = self.reports.active(access, environment).await?;
            planned.plans.extend(plans);
            planned.count += count;
            planned.unsent.extend(self.reports.unsent(access, environment).await?);
        }
        Ok(())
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
