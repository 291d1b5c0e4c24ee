//! When a schedule runs next.

use flowdesk_shared::flows::Frequency;
use jiff::civil::{Date, DateTime, Weekday};
use jiff::{SignedDuration, Timestamp, ToSpan, Unit, ZonedDateTime};

use super::recurrence::Recurrence;

/// A run can start before its time.
pub const EARLINESS: SignedDuration = SignedDuration::from_mins(2);
/// Ends the search for a day that never comes, such as the 30th of every twelfth month from February.
const HORIZON_DAYS: usize = 5 * 366;

/// What a schedule leaves open follows from these.
#[derive(Clone, Copy, Default)]
pub struct Past {
    /// The start of the latest run that was no resubmission.
    pub last_run: Option<Timestamp>,
    pub last_saved: Option<Timestamp>,
}

/// The reading that the flow's latest run bears out. Without such a run, the one that the maker most likely meant.
pub fn likeliest(recurrence: &Recurrence, past: Past) -> Recurrence {
    let is_borne_out = |reading: &Recurrence| {
        let run = reading.zone().zip(past.last_run).map(|(zone, run)| zone.to_datetime(run));
        run.and_then(|run| scheduled_for(reading, run))
            .is_some_and(|time| reading.minutes.is_empty() || reading.minutes.contains(&time.minute()))
    };
    recurrence.readings().into_iter().find(is_borne_out).unwrap_or_else(|| recurrence.clone())
}

/// What the schedule leaves open follows from its latest run, and else from its start.
pub fn find(recurrence: &Recurrence, after: Timestamp, past: Past) -> Option<Timestamp> {
    let zone = recurrence.zone()?;
    let in_zone = |time: Timestamp| time.to_zoned_datetime(zone.clone());
    let (start, after) = (recurrence.start_in(&zone), in_zone(after));
    let is_before_end = |run: &Timestamp| recurrence.end_in(&zone).is_none_or(|end| *run <= end.timestamp());
    // A run before the start was a test, or followed an earlier schedule.
    let last_run = past.last_run.map(in_zone).filter(|run| start.as_ref().is_none_or(|start| run >= start));
    if !recurrence.has_fixed_times() {
        return drifting(recurrence, &last_run.or(start)?, &after).filter(is_before_end);
    }
    let on_schedule = last_run.and_then(|run| scheduled_for(recurrence, run.datetime()));
    let model = on_schedule.or(start.as_ref().map(ZonedDateTime::datetime));
    let times = FixedTimes::new(recurrence, model, past.last_saved.map(|saved| in_zone(saved).minute()))?;

    let first_day = start.as_ref().map_or(after.date(), |start| start.date().max(after.date()));
    let days = first_day.series(1.day()).take(HORIZON_DAYS);
    // A time that daylight saving skips comes an hour later, and one that it repeats comes once.
    let mut runs = days.flat_map(|day| times.on(day)).filter_map(|time| time.to_zoned_datetime(zone.clone()).ok());
    let next = runs.find(|run| *run > after && start.as_ref().is_none_or(|start| run >= start));
    next.map(|run| run.timestamp()).filter(is_before_end)
}

/// Without fixed times, each run follows the one before it by the interval. Missed ones are not made up.
fn drifting(recurrence: &Recurrence, from: &ZonedDateTime, after: &ZonedDateTime) -> Option<Timestamp> {
    let (unit, one) = match recurrence.frequency {
        Frequency::Second => (Unit::Second, 1.second()),
        Frequency::Minute => (Unit::Minute, 1.minute()),
        Frequency::Hour => (Unit::Hour, 1.hour()),
        Frequency::Day => (Unit::Day, 1.day()),
        Frequency::Week => (Unit::Week, 1.week()),
        Frequency::Month => (Unit::Month, 1.month()),
    };
    let interval = i64::from(recurrence.interval);
    let passed = from.until((unit, after.max(from))).ok()?;
    let first = passed.total((unit, from)).ok()? as i64 / interval;
    let mut runs = (first..).map_while(|count| from.checked_add(one.checked_mul(count * interval).ok()?).ok());
    runs.find(|run| run > after).map(|run| run.timestamp())
}

/// The time for which the schedule can have started this run. People also start runs by hand.
fn scheduled_for(recurrence: &Recurrence, run: DateTime) -> Option<DateTime> {
    let Recurrence { hours, minutes, .. } = recurrence;
    let fits =
        |time: &DateTime| is_listed(recurrence, time.date()) && (hours.is_empty() || hours.contains(&time.hour()));
    let times = || (0..=EARLINESS.as_mins()).filter_map(|early| run.checked_add(early.minutes()).ok()).filter(fits);
    times().find(|time| minutes.contains(&time.minute())).or_else(|| times().next())
}

fn is_listed(Recurrence { week_days, month_days, occurrences, .. }: &Recurrence, day: Date) -> bool {
    let from_the_end = day.day() - day.days_in_month() - 1;
    let is_that_day =
        |&(week_day, number): &(Weekday, i8)| day.nth_weekday_of_month(number, week_day).is_ok_and(|it| it == day);
    (week_days.is_empty() || week_days.contains(&day.weekday()))
        && (month_days.is_empty() || month_days.contains(&day.day()) || month_days.contains(&from_the_end))
        && (occurrences.is_empty() || occurrences.iter().any(is_that_day))
}

/// A schedule with fixed times, with what it leaves open filled in.
struct FixedTimes<'a> {
    recurrence: &'a Recurrence,
    hours: Vec<i8>,
    minutes: Vec<i8>,
    /// The start or a run, from which the intervals count. There is none if the schedule needs none.
    model: Option<DateTime>,
}

impl<'a> FixedTimes<'a> {
    /// There are none if the schedule leaves something open that neither `model` nor `minute_saved` tells.
    fn new(recurrence: &'a Recurrence, model: Option<DateTime>, minute_saved: Option<i8>) -> Option<Self> {
        let hours = match &recurrence.hours[..] {
            [] if recurrence.frequency == Frequency::Hour => (0..24).collect(),
            [] if recurrence.frequency == Frequency::Day && !recurrence.minutes.is_empty() => (0..24).collect(),
            [] => vec![model?.hour()],
            hours => hours.into(),
        };
        let minutes = match &recurrence.minutes[..] {
            [] => vec![model.map(DateTime::minute).or(minute_saved)?],
            minutes => minutes.into(),
        };
        let needs_model = recurrence.interval > 1 || leaves_day_open(recurrence);
        Some(Self { recurrence, hours, minutes, model: if needs_model { Some(model?) } else { None } })
    }

    fn on(&self, day: Date) -> impl Iterator<Item = DateTime> {
        let hours = self.hours.iter().filter(move |&&hour| self.includes(day.at(hour, 0, 0, 0)));
        hours.flat_map(move |&hour| self.minutes.iter().map(move |&minute| day.at(hour, minute, 0, 0)))
    }

    fn includes(&self, hour: DateTime) -> bool {
        let Recurrence { frequency, interval, .. } = *self.recurrence;
        let follows = |model: DateTime| {
            let is_same_day = match frequency {
                Frequency::Week => hour.weekday() == model.weekday(),
                _ => hour.day() == model.day(),
            };
            periods_between(model, hour, frequency) % i64::from(interval) == 0
                && (is_same_day || !leaves_day_open(self.recurrence))
        };
        is_listed(self.recurrence, hour.date()) && self.model.is_none_or(follows)
    }
}

fn leaves_day_open(recurrence: &Recurrence) -> bool {
    matches!(recurrence.frequency, Frequency::Week | Frequency::Month) && !recurrence.has_fixed_days()
}

/// How many hours, days, weeks or months of the calendar have begun since `from`. A week begins on Monday.
fn periods_between(from: DateTime, to: DateTime, frequency: Frequency) -> i64 {
    let days = to.date().duration_since(from.date()).as_hours() / 24;
    match frequency {
        Frequency::Month => i64::from(to.year() - from.year()) * 12 + i64::from(to.month() - from.month()),
        Frequency::Week => (days + i64::from(from.weekday().to_monday_zero_offset())).div_euclid(7),
        Frequency::Day => days,
        _ => days * 24 + i64::from(to.hour() - from.hour()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    const BERLIN: &str = "W. Europe Standard Time";

    /// Times are in UTC, to the minute, and empty where there is none.
    fn next_with(recurrence: &Value, after: &str, last_run: &str, last_saved: &str) -> String {
        let time = |text: &str| format!("{text}Z").parse().ok();
        let past = Past { last_run: time(last_run), last_saved: time(last_saved) };
        let next = find(&Recurrence::read(recurrence).unwrap(), time(after).unwrap(), past);
        next.map_or(String::new(), |next| next.strftime("%F %R").to_string())
    }

    fn next(recurrence: &Value, after: &str) -> String {
        next_with(recurrence, after, "", "")
    }

    fn daily(zone: &str, hour: &str, minute: i8) -> Value {
        json!({"frequency": "Day", "interval": 1, "timeZone": zone, "schedule": {"hours": [hour], "minutes": minute}})
    }

    #[test]
    fn fixed_hours_are_in_the_windows_zone_through_daylight_saving() {
        assert_eq!(next(&daily(BERLIN, "6", 0), "2026-03-27 05:00"), "2026-03-28 05:00");
        assert_eq!(next(&daily(BERLIN, "6", 0), "2026-03-28 05:00"), "2026-03-29 04:00");
        assert_eq!(next(&daily("India Standard Time", "0", 15), "2026-07-01 12:00"), "2026-07-01 18:45");
        assert_eq!(next(&daily("Pacific Standard Time", "23", 0), "2026-07-02 05:00"), "2026-07-02 06:00");
        assert_eq!(next(&daily("Kamchatka Standard Time", "6", 0), "2026-07-02 05:00"), "2026-07-02 18:00");
        assert_eq!(next(&daily("UTC", "6", 0), "2026-07-02 05:00"), "2026-07-02 06:00");
        assert_eq!(next(&daily("Atlantis Standard Time", "6", 0), "2026-07-02 05:00"), "");
    }

    #[test]
    fn a_skipped_time_comes_an_hour_later_and_a_repeated_one_once() {
        let night = daily(BERLIN, "2", 30);
        assert_eq!(next(&night, "2026-03-28 12:00"), "2026-03-29 01:30");
        assert_eq!(next(&night, "2026-10-24 12:00"), "2026-10-25 00:30");
        assert_eq!(next(&night, "2026-10-25 00:30"), "2026-10-26 01:30");
    }

    #[test]
    fn a_start_is_waited_for() {
        let mut recurrence = daily(BERLIN, "6", 0);
        recurrence["startTime"] = "2026-05-04T06:30:00".into();
        assert_eq!(next(&recurrence, "2026-01-01 00:00"), "2026-05-05 04:00");
        recurrence["startTime"] = "2026-05-04T05:30:00.000Z".into();
        assert_eq!(next(&recurrence, "2026-01-01 00:00"), "2026-05-05 04:00");
    }

    #[test]
    fn an_open_minute_is_that_of_a_scheduled_run_else_of_the_start_else_of_the_last_save() {
        let mut recurrence = json!({"frequency": "Day", "interval": 1, "schedule": {"hours": "9"}});
        let now = "2026-06-10 12:00";
        assert_eq!(next(&recurrence, now), "");
        assert_eq!(next_with(&recurrence, now, "2026-06-10 11:05", "2026-02-01 15:41"), "2026-06-11 09:41");
        assert_eq!(next_with(&recurrence, now, "2026-06-10 09:12", "2026-02-01 15:41"), "2026-06-11 09:12");
        recurrence["startTime"] = "2026-01-01T17:25:00Z".into();
        assert_eq!(next_with(&recurrence, now, "2026-06-10 11:05", ""), "2026-06-11 09:25");
    }

    #[test]
    fn week_days_are_those_of_the_zone() {
        let schedule = json!({"weekDays": ["Monday", "Friday"], "hours": [7], "minutes": [0, 30]});
        let recurrence =
            json!({"frequency": "Week", "interval": 1, "timeZone": "Tokyo Standard Time", "schedule": schedule});
        assert_eq!(next(&recurrence, "2026-06-11 22:00"), "2026-06-11 22:30");
        assert_eq!(next(&recurrence, "2026-06-11 22:30"), "2026-06-14 22:00");
    }

    #[test]
    fn every_second_week_needs_a_start_or_a_scheduled_run() {
        let mut recurrence = json!({"frequency": "Week", "interval": 2, "schedule": {"weekDays": "Tuesday"}});
        let now = "2026-06-10 12:00";
        assert_eq!(next_with(&recurrence, now, "", "2026-02-01 15:41"), "");
        assert_eq!(next_with(&recurrence, now, "2026-06-08 10:00", ""), "");
        assert_eq!(next_with(&recurrence, now, "2026-06-09 03:17", ""), "2026-06-23 03:17");
        recurrence["startTime"] = "2026-06-01T08:00:00Z".into();
        assert_eq!(next(&recurrence, now), "2026-06-16 08:00");
    }

    #[test]
    fn month_days_count_from_either_end_and_short_months_are_passed_over() {
        let monthly = |day: i8| json!({"frequency": "Month", "interval": 1, "schedule": {"monthDays": day, "hours": 18, "minutes": 0}});
        assert_eq!(next(&monthly(-1), "2028-02-01 00:00"), "2028-02-29 18:00");
        assert_eq!(next(&monthly(31), "2026-04-01 00:00"), "2026-05-31 18:00");
        let mut never = monthly(30);
        (never["interval"], never["startTime"]) = (12.into(), "2026-02-01T00:00:00Z".into());
        assert_eq!(next(&never, "2026-04-01 00:00"), "");
    }

    #[test]
    fn an_open_day_or_hour_is_that_of_the_start() {
        let from_start = |frequency: &str, interval: u32, schedule: Value| {
            let start = "2026-01-15T07:10:00Z";
            let all = json!({"frequency": frequency, "interval": interval, "startTime": start, "schedule": schedule});
            next(&all, "2026-02-20 12:00")
        };
        assert_eq!(from_start("Month", 3, json!({"hours": [5]})), "2026-04-15 05:10");
        assert_eq!(from_start("Week", 1, json!({"minutes": [45]})), "2026-02-26 07:45");
        assert_eq!(from_start("Day", 10, json!({"hours": [5]})), "2026-02-24 05:10");
        assert_eq!(from_start("Hour", 4, json!({"minutes": [45]})), "2026-02-20 15:45");
    }

    #[test]
    fn without_fixed_times_runs_drift_from_the_last_and_missed_ones_are_not_made_up() {
        let mut recurrence = json!({"frequency": "Minute", "interval": 20});
        let now = "2026-06-10 12:05";
        assert_eq!(next(&recurrence, now), "");
        recurrence["startTime"] = "2019-01-01T00:00:00Z".into();
        assert_eq!(next(&recurrence, now), "2026-06-10 12:20");
        assert_eq!(next_with(&recurrence, now, "2026-06-10 12:03", ""), "2026-06-10 12:23");
        assert_eq!(next_with(&recurrence, now, "2026-06-10 09:07", ""), "2026-06-10 12:07");
        recurrence["startTime"] = "2026-07-01T00:00:00Z".into();
        assert_eq!(next_with(&recurrence, now, "2026-06-10 12:03", ""), "2026-07-01 00:00");
    }

    #[test]
    fn days_and_months_keep_the_local_time_but_hours_their_length() {
        let every = |interval: u32, frequency: &str| json!({"frequency": frequency, "interval": interval, "timeZone": BERLIN, "startTime": "2026-01-31T08:00:00"});
        assert_eq!(next(&every(1, "Day"), "2026-04-10 12:00"), "2026-04-11 06:00");
        assert_eq!(next(&every(24, "Hour"), "2026-04-10 12:00"), "2026-04-11 07:00");
        assert_eq!(next(&every(1, "Month"), "2026-04-10 12:00"), "2026-04-30 06:00");
        assert_eq!(next(&every(u32::MAX, "Month"), "2026-04-10 12:00"), "");
    }
}
