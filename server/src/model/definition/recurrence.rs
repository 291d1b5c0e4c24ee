//! A trigger's `recurrence`, in all the ways that it may be written.

use std::ops::RangeInclusive;

use flowdesk_shared::flows::{Frequency, Schedule};
use icu_time::zone::WindowsParser;
use icu_time::zone::iana::IanaParserExtended;
use jiff::civil::{DateTime, Weekday};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};
use serde_json::Value;

use super::{items, members};
use crate::support::text::tidy;

const FIXED_TIMES: [&str; 4] = ["hours", "minutes", "weekDays", "monthDays"];

#[derive(Debug)]
pub struct Recurrence {
    pub frequency: Frequency,
    pub interval: u32,
    start: Option<Start>,
    zone_name: Option<String>,
    /// These four are sorted, and empty where the maker has fixed none.
    pub hours: Vec<i8>,
    pub minutes: Vec<i8>,
    pub week_days: Vec<Weekday>,
    pub month_days: Vec<i8>,
}

#[derive(Clone, Copy, Debug)]
enum Start {
    Exact(Timestamp),
    InZone(DateTime),
}

impl Recurrence {
    /// There is none if a part is an expression, out of range or unknown here, since the rest would mislead.
    pub fn read(recurrence: &Value) -> Option<Self> {
        let fixed = &recurrence["schedule"];
        if members(fixed).any(|(name, list)| !FIXED_TIMES.contains(&name.as_str()) && !items(list).is_empty()) {
            return None;
        }
        let start_time = text(&recurrence["startTime"]);
        let start = match start_time {
            Some(time) => Some(time.parse().map(Start::Exact).or_else(|_| time.parse().map(Start::InZone)).ok()?),
            None => None,
        };
        // Microsoft documents that a start in UTC overrides the zone.
        let starts_in_utc = start_time.is_some_and(|time| time.ends_with(['Z', 'z']));
        let mut week_days: Vec<_> = items(&fixed["weekDays"]).iter().map(week_day).collect::<Option<_>>()?;
        week_days.sort_by_key(|day| day.to_monday_zero_offset());
        week_days.dedup();
        Some(Self {
            frequency: text(&recurrence["frequency"])?.parse().ok()?,
            interval: number(&recurrence["interval"])?.try_into().ok().filter(|&interval| interval > 0)?,
            start,
            zone_name: text(&recurrence["timeZone"]).filter(|_| !starts_in_utc).map(|name| tidy(name, 60)),
            hours: numbers(&fixed["hours"], 0..=23)?,
            minutes: numbers(&fixed["minutes"], 0..=59)?,
            week_days,
            month_days: numbers(&fixed["monthDays"], -31..=31)?,
        })
    }

    pub fn schedule(&self, conditional: bool) -> Schedule {
        Schedule {
            frequency: self.frequency,
            interval: self.interval,
            time_zone: self.zone_name.clone(),
            hours: self.hours.clone(),
            minutes: self.minutes.clone(),
            week_days: self.week_days.iter().map(|day| format!("{day:?}")).collect(),
            month_days: self.month_days.clone(),
            conditional,
        }
    }

    /// There is none for a name that CLDR does not know.
    pub fn zone(&self) -> Option<TimeZone> {
        let Some(name) = &self.zone_name else { return Some(TimeZone::UTC) };
        let zone = WindowsParser::new().parse(name, None)?;
        TimeZone::get(IanaParserExtended::new().iter().find(|iana| iana.time_zone == zone)?.canonical).ok()
    }

    pub fn start_in(&self, zone: &TimeZone) -> Option<ZonedDateTime> {
        match self.start? {
            Start::Exact(time) => Some(time.to_zoned_datetime(zone.clone())),
            Start::InZone(time) => time.to_zoned_datetime(zone.clone()).ok(),
        }
    }

    pub fn has_fixed_times(&self) -> bool {
        let has_none = [&self.hours, &self.minutes, &self.month_days].iter().all(|list| list.is_empty());
        !(has_none && self.week_days.is_empty() || matches!(self.frequency, Frequency::Second | Frequency::Minute))
    }
}

fn text(value: &Value) -> Option<&str> {
    value.as_str().map(str::trim).filter(|text| !text.is_empty())
}

/// The designer writes some numbers as strings.
fn number(value: &Value) -> Option<i64> {
    value.as_i64().or_else(|| text(value)?.parse().ok())
}

fn numbers(list: &Value, range: RangeInclusive<i8>) -> Option<Vec<i8>> {
    let in_range = |item| number(item)?.try_into().ok().filter(|number| range.contains(number));
    let mut numbers: Vec<_> = items(list).iter().map(in_range).collect::<Option<_>>()?;
    numbers.sort_unstable();
    numbers.dedup();
    Some(numbers)
}

fn week_day(name: &Value) -> Option<Weekday> {
    jiff::fmt::strtime::parse("%A", text(name)?).ok()?.weekday()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn strings_single_values_and_any_order_give_one_schedule() {
        let written = json!({
            "frequency": "week", "interval": "2", "timeZone": "Tokyo Standard Time",
            "schedule": {"hours": ["17", 8, "08"], "minutes": 30, "weekDays": ["sunday", "Friday"]},
        });
        let read = json!({
            "frequency": "Week", "interval": 2, "timeZone": "Tokyo Standard Time",
            "hours": [8, 17], "minutes": [30], "weekDays": ["Friday", "Sunday"],
        });
        assert_eq!(json!(Recurrence::read(&written).unwrap().schedule(false)), read);
    }

    #[test]
    fn a_recurrence_is_read_whole_or_not_at_all() {
        for (name, value) in [
            ("interval", json!("@parameters('every')")),
            ("interval", json!(0)),
            ("frequency", json!("Fortnight")),
            ("startTime", json!("@{utcNow()}")),
            ("schedule", json!({"hours": [6, 24]})),
            ("schedule", json!({"weekDays": "Payday"})),
            ("schedule", json!({"monthlyOccurrences": [{"day": "Friday", "occurrence": 1}]})),
        ] {
            let mut recurrence = json!({"frequency": "Month", "interval": 1});
            assert!(Recurrence::read(&recurrence).is_some());
            recurrence[name] = value;
            assert!(Recurrence::read(&recurrence).is_none(), "{recurrence}");
        }
    }
}
