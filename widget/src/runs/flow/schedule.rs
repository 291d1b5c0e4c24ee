//! A schedule in words.

use flowdesk_shared::flows::{Frequency, Occurrence, Schedule};

use crate::words::{Text, dotted, format, joined};

const WEEK_DAYS: [(&str, Text); 7] = [
    ("Monday", Text::Monday),
    ("Tuesday", Text::Tuesday),
    ("Wednesday", Text::Wednesday),
    ("Thursday", Text::Thursday),
    ("Friday", Text::Friday),
    ("Saturday", Text::Saturday),
    ("Sunday", Text::Sunday),
];

pub fn describe(schedule: &Schedule) -> String {
    let every = match schedule.frequency {
        Frequency::Second => Text::EverySecond,
        Frequency::Minute => Text::EveryMinute,
        Frequency::Hour => Text::EveryHour,
        Frequency::Day => Text::EveryDay,
        Frequency::Week => Text::EveryWeek,
        Frequency::Month => Text::EveryMonth,
    };
    let week_days = WEEK_DAYS.iter().filter(|(name, _)| schedule.week_days.iter().any(|day| day == name));
    let in_month =
        schedule.month_days.iter().copied().map(month_day).chain(schedule.occurrences.iter().map(occurrence));
    let days: Vec<_> = week_days.map(|(_, text)| (*text).into()).chain(in_month).collect();
    let times = times(&schedule.hours, &schedule.minutes);
    let zone = if schedule.hours.is_empty() { "" } else { schedule.time_zone.as_deref().unwrap_or("UTC") };
    let condition = if schedule.conditional { Text::OnlyIf.get() } else { "" };
    dotted(&[&every.count(schedule.interval), &days.join(", "), &joined(" ", &[&times, zone]), condition])
}

/// Words `expectEvery`, such as `4h Mon-Fri 08:00-17:00 Europe/Berlin`. One in another form stays as it is.
pub fn expectation(given: &str) -> String {
    let Some((length, time)) = given.split_once(' ').filter(|(length, _)| length.ends_with(['m', 'h', 'd'])) else {
        return format::span(given);
    };
    let day = |name: &str| {
        WEEK_DAYS.iter().find(|(day, _)| day[..3].eq_ignore_ascii_case(name) || day.eq_ignore_ascii_case(name))
    };
    let word = |word: &str| match word.contains('/') {
        true => word.to_owned(),
        false => Vec::from_iter(word.split('-').map(|part| day(part).map_or(part, |(_, text)| text.get()))).join("–"),
    };
    dotted(&[&format::span(length), &Vec::from_iter(time.split(' ').map(word)).join(" ")])
}

fn month_day(day: i8) -> String {
    if day < 0 { Text::DayFromEnd } else { Text::DayOfMonth }.count(day.unsigned_abs().into())
}

fn occurrence(Occurrence { day, number }: &Occurrence) -> String {
    let day = WEEK_DAYS.iter().find(|(name, _)| name == day).map_or("", |(_, text)| text.get());
    match number {
        -1 => Text::LastInMonth.with(&[day]),
        ..0 => Text::FromEndOfMonth.with(&[day, &number.abs().to_string()]),
        _ => Text::InMonth.with(&[day, &number.to_string()]),
    }
}

/// A part that the schedule leaves open stands as `xx`.
fn times(hours: &[i8], minutes: &[i8]) -> String {
    if hours.is_empty() && minutes.is_empty() {
        return String::new();
    }
    let digits = |values: &[i8]| match values {
        [] => vec!["xx".to_owned()],
        _ => values.iter().map(|value| format!("{value:02}")).collect(),
    };
    let (hours, minutes) = (digits(hours), digits(minutes));
    let all = hours.iter().flat_map(|hour| minutes.iter().map(move |minute| format!("{hour}:{minute}")));
    all.collect::<Vec<_>>().join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_hour_goes_with_each_minute() {
        assert_eq!(times(&[6, 18], &[0, 30]), "06:00, 06:30, 18:00, 18:30");
        assert_eq!(times(&[6], &[]), "06:xx");
        assert_eq!(times(&[], &[]), "");
    }
}
