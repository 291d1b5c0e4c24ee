//! A trigger's `recurrence`, in all the ways that it may be written.

use std::ops::RangeInclusive;

use flowdesk_shared::flows::{Frequency, Occurrence, Schedule};
use icu_time::zone::WindowsParser;
use icu_time::zone::iana::IanaParserExtended;
use jiff::civil::{DateTime, Weekday};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};
use serde_json::Value;

use super::{items, members, number};
use crate::support::text::tidy;

const FIXED_TIMES: [&str; 5] = ["hours", "minutes", "weekDays", "monthDays", "monthlyOccurrences"];

#[derive(Clone, Debug)]
pub struct Recurrence {
    pub frequency: Frequency,
    pub interval: u32,
    start: Option<Moment>,
    end: Option<Moment>,
    zone_name: Option<String>,
    /// These four are sorted, and empty where the maker has fixed none.
    pub hours: Vec<i8>,
    pub minutes: Vec<i8>,
    pub week_days: Vec<Weekday>,
    pub month_days: Vec<i8>,
    /// Such as a month's first Friday. -1 is its last.
    pub occurrences: Vec<(Weekday, i8)>,
}

#[derive(Clone, Copy, Debug)]
enum Moment {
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
        let moment = |name: &str| match text(&recurrence[name]) {
            Some(time) => time.parse().map(Moment::Exact).or_else(|_| time.parse().map(Moment::InZone)).ok().map(Some),
            None => Some(None),
        };
        let mut week_days: Vec<_> = items(&fixed["weekDays"]).iter().map(week_day).collect::<Option<_>>()?;
        week_days.sort_by_key(|day| day.to_monday_zero_offset());
        week_days.dedup();
        let occurrence = |it: &Value| Some((week_day(&it["day"])?, *numbers(&it["occurrence"], -5..=5)?.first()?));
        let (unit, interval) = (text(&recurrence["frequency"])?, number(&recurrence["interval"])?);
        let (frequency, interval) = match unit.eq_ignore_ascii_case("year") {
            true => (Frequency::Month, interval.checked_mul(12)?),
            false => (unit.parse().ok()?, interval),
        };
        Some(Self {
            frequency,
            interval: interval.try_into().ok().filter(|&interval| interval > 0)?,
            start: moment("startTime")?,
            end: moment("endTime")?,
            zone_name: text(&recurrence["timeZone"]).map(|name| tidy(name, 60)),
            hours: numbers(&fixed["hours"], 0..=23)?,
            minutes: numbers(&fixed["minutes"], 0..=59)?,
            week_days,
            month_days: numbers(&fixed["monthDays"], -31..=31)?,
            occurrences: items(&fixed["monthlyOccurrences"]).iter().map(occurrence).collect::<Option<_>>()?,
        })
    }

    /// The ways in which the service may read it. Microsoft documents that a start in UTC overrides the zone, but its
    /// own solutions count on the zone.
    pub fn readings(&self) -> Vec<Self> {
        let may_be_utc = self.zone_name.is_some() && matches!(self.start, Some(Moment::Exact(_)));
        [Some(self.clone()), may_be_utc.then(|| Self { zone_name: None, ..self.clone() })]
            .into_iter()
            .flatten()
            .collect()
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
            occurrences: self
                .occurrences
                .iter()
                .map(|&(day, number)| Occurrence { day: format!("{day:?}"), number })
                .collect(),
            conditional,
        }
    }

    /// There is none for a name that is neither Windows' nor IANA's.
    pub fn zone(&self) -> Option<TimeZone> {
        let Some(name) = &self.zone_name else { return Some(TimeZone::UTC) };
        // Windows still offers these two, which Unicode's table has dropped.
        let name = match &**name {
            "Kamchatka Standard Time" => "Asia/Kamchatka",
            "Mid-Atlantic Standard Time" => "Etc/GMT+2",
            name => name,
        };
        let of_windows = WindowsParser::new().parse(name, None);
        let iana = of_windows.and_then(|zone| IanaParserExtended::new().iter().find(|iana| iana.time_zone == zone));
        TimeZone::get(iana.map_or(name, |iana| iana.canonical)).ok()
    }

    pub fn start_in(&self, zone: &TimeZone) -> Option<ZonedDateTime> {
        self.start?.in_zone(zone)
    }

    pub fn end_in(&self, zone: &TimeZone) -> Option<ZonedDateTime> {
        self.end?.in_zone(zone)
    }

    pub fn has_fixed_times(&self) -> bool {
        let has_none = self.hours.is_empty() && self.minutes.is_empty() && !self.has_fixed_days();
        !(has_none || matches!(self.frequency, Frequency::Second | Frequency::Minute))
    }

    pub fn has_fixed_days(&self) -> bool {
        !(self.week_days.is_empty() && self.month_days.is_empty() && self.occurrences.is_empty())
    }
}

impl Moment {
    fn in_zone(self, zone: &TimeZone) -> Option<ZonedDateTime> {
        match self {
            Self::Exact(time) => Some(time.to_zoned_datetime(zone.clone())),
            Self::InZone(time) => time.to_zoned_datetime(zone.clone()).ok(),
        }
    }
}

fn text(value: &Value) -> Option<&str> {
    value.as_str().map(str::trim).filter(|text| !text.is_empty())
}

fn numbers(list: &Value, range: RangeInclusive<i8>) -> Option<Vec<i8>> {
    let parts = |item: &Value| text(item).map_or(vec![item.clone()], |list| list.split(',').map(Into::into).collect());
    let in_range = |item| number(&item)?.try_into().ok().filter(|number| range.contains(number));
    let mut numbers: Vec<_> = items(list).iter().flat_map(parts).map(in_range).collect::<Option<_>>()?;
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
            "schedule": {"hours": ["17, 8", 8, "08"], "minutes": 30, "weekDays": ["sunday", "Friday"]},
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
            ("schedule", json!({"monthlyOccurrences": [{"day": "Friday", "occurrence": 9}]})),
        ] {
            let mut recurrence = json!({"frequency": "Month", "interval": 1});
            assert!(Recurrence::read(&recurrence).is_some());
            recurrence[name] = value;
            assert!(Recurrence::read(&recurrence).is_none(), "{recurrence}");
        }
    }
}
