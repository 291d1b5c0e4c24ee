//! Times as callers write them and as the database keeps them.

use std::time::Duration;

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Span, SpanRelativeTo, Timestamp};

use crate::support::error::{Result, refuse};
use crate::support::text::quoted;

pub const MINUTE_MS: i64 = 60_000;
pub const HOUR_MS: i64 = 60 * MINUTE_MS;
pub const DAY_MS: i64 = 24 * HOUR_MS;

pub fn now_ms() -> i64 {
    Timestamp::now().as_millisecond()
}

pub fn ms_after(wait: Duration) -> i64 {
    now_ms().saturating_add(wait.as_millis().try_into().unwrap_or(i64::MAX))
}

pub fn ms_before(age: Duration) -> i64 {
    now_ms() - age.as_millis() as i64
}

pub fn from_ms(ms: i64) -> Timestamp {
    Timestamp::from_millisecond(ms).unwrap_or_default()
}

/// The present, without the nanoseconds that would only lengthen an answer.
pub fn now() -> Timestamp {
    from_ms(now_ms())
}

/// Where a period begins unless the caller says so.
pub fn default_since() -> Timestamp {
    now() - SignedDuration::from_hours(24)
}

pub fn check_has_begun(since: Option<Timestamp>) -> Result<()> {
    if since.is_some_and(|since| since >= now()) {
        refuse!(InvalidPeriod, "since must be in the past. It is now {}.", now());
    }
    Ok(())
}

/// Zero for a time that has passed.
pub fn until_ms(time: i64) -> Duration {
    Duration::from_millis((time - now_ms()).try_into().unwrap_or(0))
}

/// Reads an IANA name.
pub fn zone(name: &str) -> Result<TimeZone> {
    match TimeZone::get(name.trim()) {
        Ok(zone) if !zone.is_unknown() => Ok(zone),
        _ => refuse!("The time zone must be an IANA name such as Europe/Berlin, not {}.", quoted(name)),
    }
}

/// The time for a text that needs a zone: `today`, `yesterday`, a date, or a time without an offset. A day begins at
/// its midnight.
pub fn local(text: &str, zone: &TimeZone) -> Option<Timestamp> {
    let today = zone.to_datetime(now()).date();
    let time = match &*text.trim().to_lowercase() {
        "today" => today.into(),
        "yesterday" => today.yesterday().ok()?.into(),
        text if text.parse::<Timestamp>().is_ok() => return None,
        text => text.parse::<DateTime>().ok()?,
    };
    zone.to_timestamp(time).ok()
}

/// Reads the argument `name`. What needs a zone is taken as UTC.
pub fn argument(name: &str, value: Option<&str>) -> Result<Option<Timestamp>> {
    let Some(value) = value.map(str::trim) else { return Ok(None) };
    match timestamp(value).or_else(|| now().checked_sub(duration(value)?).ok()) {
        Some(time) => Ok(Some(time)),
        None => refuse!(
            "{name} must be a time such as 2026-03-01T08:00:00Z, today, yesterday, or how long ago, such as 90m, 24h or 7d, not {}.",
            quoted(value)
        ),
    }
}

/// As [`argument`], for a time that is yet to come.
pub fn future_argument(name: &str, value: &str) -> Result<Timestamp> {
    let value = value.trim();
    let is_ago = value.starts_with('-') || value.ends_with("ago");
    match timestamp(value).or_else(|| now().checked_add(duration(value).filter(|_| !is_ago)?).ok()) {
        Some(time) if time > now() => Ok(time),
        _ => refuse!(
            "{name} must be a time after {}, or how long from now, such as 4h or 7d, not {}.",
            now(),
            quoted(value)
        ),
    }
}

pub fn timestamp(text: &str) -> Option<Timestamp> {
    text.parse().ok().or_else(|| local(text, &TimeZone::UTC))
}

/// `90m`, `7d`, `2 hours ago`, `-24h`, `PT6H`.
pub fn duration(text: &str) -> Option<SignedDuration> {
    // jiff would read a time of day as a duration. `M` stays as it is, and is refused: it may mean months.
    if text.contains([':', '+']) {
        return None;
    }
    let span: Span = text.replace('H', "h").replace('D', "d").parse().ok()?;
    span.abs().to_duration(SpanRelativeTo::days_are_24_hours()).ok()
}

/// Reads the arguments `since` and `until`.
pub fn window(since: Option<&str>, until: Option<&str>) -> Result<(Option<Timestamp>, Option<Timestamp>)> {
    match (argument("since", since)?, argument("until", until)?) {
        (Some(since), Some(until)) if since >= until => {
            refuse!(
                InvalidPeriod,
                "since ({since}) must be earlier than until ({until}). A day stands for its beginning."
            )
        }
        window => Ok(window),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn offsets_dates_and_bare_times_are_read() {
        for text in ["2026-03-01T01:00:00+01:00", "2026-03-01", " 2026-03-01 00:00 "] {
            let time = argument("since", Some(text)).unwrap().unwrap();
            assert_eq!(time.to_string(), "2026-03-01T00:00:00Z");
        }
        assert!(argument("since", Some("last week")).unwrap_err().message.starts_with("since must"));
    }

    #[test]
    fn a_duration_is_read_only_if_its_length_is_certain() {
        for (text, minutes) in
            [("90m", 90), ("24H", 1440), ("7d", 10_080), ("-1h30m", 90), ("2 days ago", 2880), ("P1D", 1440)]
        {
            assert_eq!(duration(text), Some(SignedDuration::from_mins(minutes)), "{text}");
        }
        for text in ["24", "1M", "1mo", "08:00:00", "+1h", "99999999999d"] {
            assert_eq!(duration(text), None, "{text}");
        }
    }
}
