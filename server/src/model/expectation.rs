//! How long a flow may go without a run: `4h`, or in working time `4h Mon-Fri 08:00-17:00 Europe/Berlin`.

use jiff::civil::{Time, Weekday};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp, ToSpan};

use crate::support::time;

const MAX_CHARS: usize = 100;
const LONGEST: SignedDuration = SignedDuration::from_hours(366 * 24);
/// Ends the search where hardly any time counts.
const HORIZON_DAYS: usize = 10 * 366;

pub struct Expectation {
    length: SignedDuration,
    /// Empty for all.
    days: Vec<Weekday>,
    /// Hours that end before they begin go past midnight.
    hours: (Time, Time),
    zone: TimeZone,
}

impl Expectation {
    /// Days and hours need a zone, since nobody else can tell whose they are.
    pub fn read(text: &str) -> Option<Self> {
        let text = Some(text.replace('–', "-")).filter(|text| text.len() <= MAX_CHARS)?;
        let (mut length, mut days, mut hours, mut zone) = (Vec::new(), Vec::new(), None, None);
        for word in text.split([' ', ',']).filter(|word| !word.is_empty()) {
            let (first, last) = word.split_once('-').unwrap_or((word, word));
            if let Some((first, last)) = week_day(first).zip(week_day(last)) {
                days.extend(first.cycle_forward().take(last.since(first) as usize + 1));
            } else if let Some(both) = time_of_day(first).zip(time_of_day(last)).filter(|_| word.contains('-')) {
                hours.replace(both).is_none().then_some(())?;
            } else if let Ok(named) = TimeZone::get(word) {
                zone = Some(named);
            } else {
                length.push(word);
            }
        }
        Some(Self {
            length: time::duration(&length.join(" "))
                .filter(|it| (SignedDuration::from_secs(1)..=LONGEST).contains(it))?,
            zone: zone.or((days.is_empty() && hours.is_none()).then_some(TimeZone::UTC))?,
            hours: hours.unwrap_or_default(),
            days,
        })
    }

    /// When that much working time has passed.
    pub fn due_after(&self, last_run: Timestamp) -> Option<Timestamp> {
        let (mut left, (from, to)) = (self.length, self.hours);
        let days = self.zone.to_datetime(last_run).date().yesterday().ok()?.series(1.day()).take(HORIZON_DAYS);
        for day in days.filter(|day| self.days.is_empty() || self.days.contains(&day.weekday())) {
            let last_day = if to > from { day } else { day.tomorrow().ok()? };
            let start = self.zone.to_timestamp(day.to_datetime(from)).ok()?.max(last_run);
            let open = self.zone.to_timestamp(last_day.to_datetime(to)).ok()?.duration_since(start);
            if left < open {
                return start.checked_add(left).ok();
            }
            left -= open.max(SignedDuration::ZERO);
        }
        None
    }
}

fn week_day(name: &str) -> Option<Weekday> {
    ["%a", "%A"].into_iter().find_map(|form| jiff::fmt::strtime::parse(form, name).ok()?.weekday())
}

/// `8`, `8:30` or `24:00`.
fn time_of_day(text: &str) -> Option<Time> {
    let (hour, minute) = text.split_once(':').unwrap_or((text, "0"));
    Time::new(hour.parse::<i8>().ok().filter(|hour| *hour <= 24)? % 24, minute.parse().ok()?, 0, 0).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_working_time_counts() {
        for (expectation, last_run, due) in [
            ("4h", "Fri 03-06 15:00", "Fri 03-06 19:00"),
            ("3 days", "Fri 03-06 15:00", "Mon 03-09 15:00"),
            ("4h Mon-Fri 08:00-17:00 Europe/Berlin", "Fri 03-06 15:00", "Mon 03-09 10:00"),
            ("4h, mon–fri, 8-17, Europe/Berlin", "Fri 03-27 15:00", "Mon 03-30 09:00"),
            ("1d Sunday-Thursday UTC", "Thu 03-05 18:00", "Sun 03-08 18:00"),
            ("3h Fri 22:00-06:00 UTC", "Sat 03-07 04:00", "Fri 03-13 23:00"),
        ] {
            let last_run = format!("2026-{}Z", &last_run[4..]).parse().unwrap();
            let found = Expectation::read(expectation).unwrap().due_after(last_run).unwrap();
            assert_eq!(found.strftime("%a %m-%d %R").to_string(), due, "{expectation}");
        }
    }

    #[test]
    fn what_is_unclear_is_refused() {
        for text in
            ["often", "4h Mon-Fri", "4h 8-25 UTC", "Mon-Fri UTC", "4h 8-12 13-17 UTC", "4h Mon Mars/Base", "400d"]
        {
            assert!(Expectation::read(text).is_none(), "{text}");
        }
    }
}
