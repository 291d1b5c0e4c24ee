//! Has the history read what health lacks, the most useful first: all flows' runs, and then triggers and causes.

use std::collections::HashSet;
use std::ops::Range;
use std::time::Duration;

use flowdesk_shared::answer::Omission;
use flowdesk_shared::findings::Finding;
use flowdesk_shared::health::{Health, HealthArgs, HealthCoverage, Timeline};
use flowdesk_shared::problem::Code;
use flowdesk_shared::runs::ALL_ENVIRONMENTS;
use futures_util::future::join_all;
use jiff::Timestamp;

use super::causes::Causes;
use super::mutings;
use super::page::{self, Planned};
use super::rows::{self, Rows};
use super::tally::{Counted, Tally, sums};
use super::teams;
use crate::automation::Context;
use crate::automation::findings;
use crate::automation::history::queries::{Counts, END_OF_TIME, ReadableChildren, Slices};
use crate::automation::history::{Need, Scope, flow_ref};
use crate::automation::recovery::Assignee;
use crate::automation::recovery::plans::Plans;
use crate::automation::sources::{Access, IN_FLIGHT, PATIENCE};
use crate::model::team;
use crate::platform::identity::Caller;
use crate::support::error::{Error, Result, refuse};
use crate::support::omission::answered;
use crate::support::{cursor, size, time};

/// After this long, a few slow flows no longer hold up the others' causes.
const COUNT_PATIENCE: Duration = Duration::from_secs(3);

/// Health reads the trigger data of up to this many runs to see which failures are superseded.
const LATER_RUNS_READ: i64 = 200;
const RECENT: Duration = Duration::from_secs(600);
const ALL_TIME: Range<i64> = 0..END_OF_TIME;

/// What has been read of one source.
struct Part<'a> {
    context: &'a Context,
    scope: Scope,
    environment_name: Option<String>,
    cause_error: Option<Error>,
    findings: Vec<Finding>,
    omissions: Vec<Omission>,
}

pub async fn health(sources: &[Context], plans: &Plans, caller: &Caller, args: HealthArgs) -> Result<Health> {
    let access = &Access::new(caller);
    let shown = cursor::decode(rows::LIST, args.cursor.as_deref())?.unwrap_or_default();
    let (since, until) = read_period(&args)?;
    let period = since.as_millisecond()..until.map_or(END_OF_TIME, Timestamp::as_millisecond);
    let before = teams::period_before(&args, &period);
    let slices = Slices { shown_until: period.end.min(time::now_ms()), period };
    let unsent = plans.reports.unsent(access).await;
    let (plans_error, unsent) = (unsent.as_ref().err().cloned(), unsent.unwrap_or_default());
    let reads: Vec<_> =
        sources.iter().map(|it| read_part(it, access, &args, &slices, before.as_ref(), &unsent)).collect();
    let (read, down) = answered(sources.iter().map(|it| it.history.source()).zip(join_all(reads).await))?;
    let (parts, counted): (Vec<_>, Vec<_>) = read.into_iter().unzip();
    let scope = Scope::joined(&Vec::from_iter(parts.iter().map(|part| &part.scope)), down);
    scope.check_team(args.team.as_deref())?;
    let assignee = args.assignee.as_ref().map(|given| Assignee::read(given, caller));
    let mut health = Health {
        environment: scope.environment.clone(),
        environment_name: parts[0].environment_name.clone(),
        since,
        until,
        team: scope.teams.iter().find(|team| team::is_same(args.team.as_deref(), team)).or(args.team.as_ref()).cloned(),
        teams: scope.teams.clone(),
        assignee: assignee.as_ref().map(|assignee| assignee.name().into()),
        backlog: is_backlog(&args),
        as_of: scope.as_of(),
        coverage: scope.whole_from().map(|from| HealthCoverage { from }),
        timeline: Timeline { until: Some(time::from_ms(slices.shown_until)), ..slices.without_runs().timeline },
        ..Health::default()
    };

    let planned = planned(plans, access, &scope, plans_error).await;
    let (mut all, mut children) = (Vec::new(), ReadableChildren::new());
    for (Part { context, scope, findings, omissions, .. }, counted) in parts.iter().zip(counted) {
        health.findings.extend(findings.iter().filter(|_| assignee.is_none()).cloned());
        health.mutings.extend(mutings::in_force(&context.history, scope).await?);
        health.incomplete.extend_from_slice(omissions);
        add_counts(&mut health, &counted.counts);
        let mut own = counted.tallies(scope, health.backlog);
        if let Some(assignee) = &assignee {
            own.iter_mut()
                .for_each(|tally| tally.backlog.unrecovered.retain(|each| assignee.is(each.assignee.as_deref())));
        }
        let has_children = own.iter().flat_map(Tally::shown).any(|each| each.group.child_flow.is_some());
        children.extend(context.history.readable_children(scope, has_children).await?);
        all.extend(own);
    }
    let me = Assignee::of(caller);
    health.totals.mine = sums(all.iter().flat_map(Tally::open).filter(|each| me.is(each.assignee.as_deref()))).count;
    if let Some(before) = &before {
        let read = Vec::from_iter(parts.iter().map(|part| (&*part.context.history, &part.scope)));
        health.report = Some(teams::report(&read, &slices.period, before).await?);
    }
    let (history, cause_error) = (&sources[0].history, parts.iter().find_map(|part| part.cause_error.clone()));
    let extra_room = size::extra_room(args.full);
    let causes =
        Causes::of(history, &scope.readable_flows(), &all, &children, slices.period.start, cause_error, extra_room > 0)
            .await?;
    if health.environment == ALL_ENVIRONMENTS {
        health.environments = page::environments(&all, &causes);
        for environment in &mut health.environments {
            let Some(source) = sources.iter().find(|it| it.history.source() == environment.source) else {
                continue;
            };
            environment.name = source.history.environment_name(access, &environment.id).await;
        }
    }
    let rows = Rows::read(&history.store, &scope, &all, &slices, shown).await?;
    Ok(page::page(health, &scope, &all, causes, planned, rows, extra_room))
}

fn add_counts(Health { totals, timeline, .. }: &mut Health, counts: &Counts) {
    totals.runs += counts.runs;
    let sums = timeline.succeeded.iter_mut().chain(&mut timeline.failed);
    sums.zip(counts.timeline.succeeded.iter().chain(&counts.timeline.failed)).for_each(|(sum, runs)| *sum += runs);
}

async fn read_part<'a>(
    context: &'a Context,
    access: &Access,
    args: &HealthArgs,
    slices: &Slices,
    before: Option<&Range<i64>>,
    unsent: &HashSet<String>,
) -> Result<(Part<'a>, Counted)> {
    let period = &slices.period;
    let scope = context.history.scope(access, args.environment.as_deref(), args.flow.as_deref()).await?;
    let mut scope = scope.of_team(args.team.as_deref());
    note_unseen_resubmissions(context, &scope).await?;
    // As given, because `24h` is another time at each call.
    let purpose = format!("health {:?} {:?}", args.since, args.until);
    let (environment, explained) = (scope.environment.clone(), if is_backlog(args) { &ALL_TIME } else { period });
    let (environment_name, read) = tokio::join!(
        context.history.environment_name(access, &environment),
        read_failures(context, access, &mut scope, period, explained, &purpose)
    );
    let (older_runs, cause_error) = read?;
    if let Some(before) = before {
        teams::read_before(&context.history, access, &mut scope, before).await?;
    }
    let count = async {
        let later_runs = read_later_runs(context, access, &scope, period).await?;
        Ok((later_runs, Counted::read(context, &scope, slices, unsent).await?))
    };
    let ((findings, mut omissions), (later_runs, counted)) =
        tokio::try_join!(findings::in_scope(context, access, &scope), count)?;
    omissions.extend(older_runs.into_iter().chain(later_runs));
    Ok((Part { context, scope, environment_name, cause_error, findings, omissions }, counted))
}

/// Another replica may have sent them, or this one before a restart. Their flows are then read again.
async fn note_unseen_resubmissions(Context { history, .. }: &Context, scope: &Scope) -> Result<()> {
    for (number, sent_at) in history.store.last_sent(&scope.readable_flows(), time::ms_before(RECENT)).await? {
        if let Some(flow) = scope.flow(number).filter(|flow| flow.setback.is_none() && flow.read_at <= Some(sent_at)) {
            history.note_write(&flow_ref(flow)).await;
        }
    }
    Ok(())
}

/// For all open failures or, if that is too much, for the period's. A plan looks further, and says what it has not seen.
async fn read_later_runs(
    context: &Context,
    access: &Access,
    scope: &Scope,
    period: &Range<i64>,
) -> Result<Vec<Omission>> {
    let read = |period| context.history.on_demand.later_runs(access, scope, period, LATER_RUNS_READ, COUNT_PATIENCE);
    let mut unread = read(&ALL_TIME).await?;
    if unread.iter().any(|omission| omission.code == Some(Code::TooMany)) {
        unread = read(period).await?;
    }
    unread.retain(|omission| omission.loading);
    Ok(unread)
}

/// Gives an omission for older runs, and what has kept the causes of the period `explained` from being read.
async fn read_failures(
    context: &Context,
    access: &Access,
    scope: &mut Scope,
    period: &Range<i64>,
    explained: &Range<i64>,
    purpose: &str,
) -> Result<(Option<Omission>, Option<Error>)> {
    let (on_demand, need) = (&context.history.on_demand, Need::Failures(period.start));
    on_demand.runs(access, scope, &need, purpose, COUNT_PATIENCE).await?;
    let loading = scope.loading();
    if loading > 0 {
        if loading <= IN_FLIGHT {
            on_demand.begin_causes(access, scope, explained, purpose).await?;
        }
        on_demand.runs(access, scope, &need, purpose, PATIENCE).await?;
    }
    scope.check_any_read()?;
    // While many flows' runs are coming in, they keep the service to themselves.
    if scope.loading() > IN_FLIGHT && scope.loading() < loading {
        return Ok((None, None));
    }
    let older_runs = on_demand.older_runs(access, scope, period.start).await?;
    Ok((older_runs, on_demand.causes(access, scope, explained, purpose).await?))
}

async fn planned(plans: &Plans, access: &Access, scope: &Scope, error: Option<Error>) -> Planned {
    let environment = Some(&*scope.environment).filter(|id| *id != ALL_ENVIRONMENTS);
    match plans.reports.active(access, environment).await {
        Ok((plans, count)) => Planned { plans, count, error },
        Err(error) => Planned { error: Some(error), ..Planned::default() },
    }
}

fn is_backlog(args: &HealthArgs) -> bool {
    args.since.is_none() && args.until.is_none()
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
