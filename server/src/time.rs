//! Times as callers write them and as the database keeps them.

use std::time::Duration;

use jiff::{Timestamp, civil::DateTime, tz::TimeZone};

use crate::error::{Result, refuse};
use crate::text::quoted;

pub fn now_ms() -> i64 {
    Timestamp::now().as_millisecond()
}

pub fn ms_after(wait: Duration) -> i64 {
    now_ms().saturating_add(wait.as_millis().try_into().unwrap_or(i64::MAX))
}

pub fn from_ms(ms: i64) -> Timestamp {
    Timestamp::from_millisecond(ms).unwrap_or_default()
}

/// The present, without the nanoseconds that would only lengthen an answer.
pub fn now() -> Timestamp {
    from_ms(now_ms())
}

/// Reads the argument `name`. A date, or a time with no offset, is taken as UTC.
pub fn argument(name: &str, value: Option<&str>) -> Result<Option<Timestamp>> {
    let Some(value) = value.map(str::trim) else { return Ok(None) };
    let in_utc = |_| TimeZone::UTC.to_timestamp(value.parse::<DateTime>()?);
    match value.parse().or_else(in_utc) {
        Ok(time) => Ok(Some(time)),
        Err(_) => refuse!("{name} must be a time such as 2026-03-01T08:00:00Z, not {}.", quoted(value)),
    }
}

/// Reads the arguments `since` and `until`.
pub fn window(since: Option<&str>, until: Option<&str>) -> Result<(Option<Timestamp>, Option<Timestamp>)> {
    match (argument("since", since)?, argument("until", until)?) {
        (Some(since), Some(until)) if since >= until => {
            refuse!(InvalidPeriod, "since ({since}) must be earlier than until ({until}).")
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
        assert!(argument("since", Some("yesterday")).unwrap_err().message.starts_with("since must"));
    }
}
