//! The report: how a period went for each team, beside the period before.

use std::collections::{BTreeMap, HashMap};
use std::io::Write;
use std::ops::Range;
use std::time::Duration;

use flowdesk_shared::answer::{Omission, Part};
use flowdesk_shared::health::HealthArgs;
use flowdesk_shared::report::{PeriodFigures, Report, TeamReport};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};

use crate::automation::history::queries::{KnownFlow, Outage};
use crate::automation::history::{History, Need, Scope};
use crate::automation::sources::Access;
use crate::model::team;
use crate::support::error::Result;
use crate::support::lines::{Lines, Quoted, duration, say};
use crate::support::spreadsheet::{Separator, as_text};
use crate::support::time::{DAY_MS, HOUR_MS, from_ms, now_ms};

const SHORTEST_OPEN_PERIOD_MS: i64 = 7 * DAY_MS;
/// A cause that is back within this time is the same incident.
const RELAPSE_MS: i64 = HOUR_MS;
/// Failures are looked at from this long before, to tell an incident that goes on from one that begins.
const LOOKED_BACK_MS: i64 = 7 * DAY_MS;
/// No zone is further from UTC.
const LARGEST_OFFSET_MS: i64 = 14 * HOUR_MS;
const PATIENCE: Duration = Duration::from_secs(3);

/// One team's part of both periods, the earlier first.
#[derive(Default)]
struct Gathered {
    name: Option<String>,
    figures: [PeriodFigures; 2],
    /// By cause: when each began and ended, the earliest first. One that goes on ends at `i64::MAX`.
    outages: HashMap<Option<String>, Vec<Range<i64>>>,
}

/// There is none unless the call is for a report: of a period with an end, or of a long one.
pub fn period_before(args: &HealthArgs, period: &Range<i64>) -> Option<Range<i64>> {
    let length = period.end.min(now_ms()) - period.start;
    let is_report = args.since.is_some() && (args.until.is_some() || length >= SHORTEST_OPEN_PERIOD_MS);
    let start = month_before(period).unwrap_or(period.start - length);
    (is_report && args.assignee.is_none()).then(|| start.max(0)..period.start)
}

/// Its start, if the period is a calendar month in some zone.
fn month_before(period: &Range<i64>) -> Option<i64> {
    let first = from_ms(period.start + LARGEST_OFFSET_MS)
        .to_zoned_datetime(TimeZone::UTC)
        .first_of_month()
        .ok()?
        .start_of_day()
        .ok()?;
    let [before, own, next] =
        [-1, 0, 1].map(|months| first.saturating_add(months.months()).timestamp().as_millisecond());
    let offset = period.start - own;
    // Summer time may begin or end in it.
    (offset.abs() <= LARGEST_OFFSET_MS && (period.end - next - offset).abs() <= HOUR_MS).then_some(before + offset)
}

/// What is not read in time makes the figures `partial`.
pub async fn read_before(history: &History, access: &Access, scope: &mut Scope, before: &Range<i64>) -> Result<()> {
    let mut part = scope.part(|flow| flow.may_read());
    history.on_demand.runs(access, &mut part, &Need::Runs(before.clone()), "period before", PATIENCE).await?;
    history.on_demand.reload(scope).await
}

pub async fn report(sources: &[(&History, &Scope)], period: &Range<i64>, before: &Range<i64>) -> Result<Report> {
    let (periods, mut teams) = ([before, period], BTreeMap::new());
    for (History { store, .. }, scope) in sources {
        let flows = scope.readable_flows();
        for (index, period) in periods.into_iter().enumerate() {
            for (flow, succeeded, failed) in store.outcomes(&flows, period).await? {
                let Some(flow) = scope.flow(flow) else { continue };
                let figures = &mut team_of(&mut teams, flow).figures[index];
                (figures.runs, figures.failed) =
                    (figures.runs + (succeeded + failed) as u32, figures.failed + failed as u32);
                figures.partial |=
                    !flow.is_deleted && flow.read_periods.whole_from().is_none_or(|from| from > period.start);
            }
        }
        for Outage { flow, cause_id, first_at, next_success } in
            store.outages(&flows, &(before.start - LOOKED_BACK_MS..period.end)).await?
        {
            let Some(flow) = scope.flow(flow) else { continue };
            let end = next_success.map_or(i64::MAX, |run| run.started().max(first_at));
            team_of(&mut teams, flow).outages.entry(cause_id).or_default().push(first_at..end);
        }
    }
    let report = |Gathered { name, figures: [earlier, own], outages }| {
        let incidents = Vec::from_iter(outages.into_values().flat_map(incidents));
        TeamReport {
            team: name,
            period: completed(own, &incidents, period),
            before: completed(earlier, &incidents, before),
        }
    };
    Ok(Report { before_since: from_ms(before.start), teams: teams.into_values().map(report).collect() })
}

/// The flows of no team come last.
fn team_of<'a>(teams: &'a mut BTreeMap<(bool, Option<String>), Gathered>, flow: &KnownFlow) -> &'a mut Gathered {
    let name = flow.flow.team.as_ref();
    let new = || Gathered { name: name.cloned(), ..Gathered::default() };
    teams.entry((name.is_none(), name.map(|name| team::key(name)))).or_insert_with(new)
}

/// Joins the outages of one cause that touch.
fn incidents(mut outages: Vec<Range<i64>>) -> Vec<Range<i64>> {
    outages.sort_by_key(|outage| outage.start);
    let mut incidents = Vec::<Range<i64>>::new();
    for outage in outages {
        match incidents.last_mut().filter(|last| outage.start - RELAPSE_MS <= last.end) {
            Some(last) => last.end = last.end.max(outage.end),
            None => incidents.push(outage),
        }
    }
    incidents
}

fn completed(counts: PeriodFigures, incidents: &[Range<i64>], period: &Range<i64>) -> PeriodFigures {
    let own = || incidents.iter().filter(|incident| period.contains(&incident.start));
    let mut lengths = Vec::from_iter(own().filter(|it| it.end != i64::MAX).map(|it| (it.end - it.start) as u64));
    lengths.sort_unstable();
    let permille = (u64::from(counts.runs - counts.failed) * 1000).checked_div(counts.runs.into());
    PeriodFigures {
        success_rate: permille.map(|rate| rate as f64 / 10.0),
        incidents: own().count() as u32,
        ongoing: (own().count() - lengths.len()) as u32,
        recovery_ms: lengths.get(lengths.len() / 2).map(|upper| upper.midpoint(lengths[(lengths.len() - 1) / 2])),
        ..counts
    }
}

pub(super) fn describe(lines: &mut Lines, report: &Report) {
    let told = |figures: &PeriodFigures| {
        let rate = figures.success_rate.map_or("-".into(), |rate| format!("{rate}%"));
        let recovery = figures.recovery_ms.map_or("-".into(), |ms| duration(ms as i64));
        let ongoing = if figures.ongoing > 0 { format!(" ({} not over)", figures.ongoing) } else { String::new() };
        let partial = if figures.partial { " (the history lacks some of it)" } else { "" };
        format!("{}, {rate}, {}{ongoing}, {recovery}{partial}", figures.runs, figures.incidents)
    };
    say!(
        lines,
        "Report (team | runs, success rate, incidents, median time to recovery | the same from {:.0})",
        report.before_since
    );
    for TeamReport { team, period, before } in &report.teams {
        let name = team.as_ref().map_or("no team".into(), |name| Quoted(name).to_string());
        say!(lines, "- {name} | {} | {}", told(period), told(before));
    }
}

pub fn bears_on_report(omission: &Omission) -> bool {
    matches!(omission.part, Part::Flows | Part::Runs | Part::OlderRuns)
}

/// As CSV for Excel: two rows for each team.
pub fn export(report: &Report, period: Range<Timestamp>, separator: Separator, out: impl Write) -> anyhow::Result<()> {
    let mut csv = separator.writer(out)?;
    csv.write_record([
        "team",
        "since",
        "until",
        "runs",
        "failed",
        "successPercent",
        "incidents",
        "notOver",
        "recoveryMinutes",
        "partial",
    ])?;
    let decimal =
        |number: Option<f64>| number.map(|number| separator.decimal(&format!("{number:.1}"))).unwrap_or_default();
    for TeamReport { team, period: own, before } in &report.teams {
        for (figures, since, until) in [(own, period.start, period.end), (before, report.before_since, period.start)] {
            csv.write_record([
                as_text(team.as_deref().unwrap_or_default()),
                since.to_string(),
                until.to_string(),
                figures.runs.to_string(),
                figures.failed.to_string(),
                decimal(figures.success_rate),
                figures.incidents.to_string(),
                figures.ongoing.to_string(),
                decimal(figures.recovery_ms.map(|ms| ms as f64 / 60_000.0)),
                if figures.partial { "yes" } else { "no" }.into(),
            ])?;
        }
    }
    Ok(csv.flush()?)
}
