//! Times, numbers and money in the host's locale and time zone.

use flowdesk_shared::Timestamp;
use serde_json::json;

use super::locale::{Kind, Locale};

const TIME: &str = r#"{"month":"short","day":"numeric","hour":"numeric","minute":"2-digit"}"#;

pub fn number(value: u32) -> String {
    Locale::current().format(Kind::Number, "{}", value.into()).unwrap_or_default()
}

pub fn money(cents: i64, currency: &str) -> String {
    let format = |options: &str| Locale::current().format(Kind::Number, options, cents as f64 / 100.0);
    format(&json!({"style": "currency", "currency": currency, "minimumFractionDigits": 2}).to_string())
        .or_else(|| Some(format!("{} {currency}", format(r#"{"minimumFractionDigits":2}"#)?)))
        .unwrap_or_default()
}

/// Empty for the default time, which stands for one that another server has left out.
pub fn time(time: Timestamp) -> String {
    if time == Timestamp::default() { String::new() } else { time_at(time.as_millisecond() as f64) }
}

pub fn time_at(epoch_ms: f64) -> String {
    Locale::current().format(Kind::Time, TIME, epoch_ms).unwrap_or_default()
}

pub fn duration(started: Timestamp, ended: Option<Timestamp>) -> String {
    let ended = ended.filter(|_| started != Timestamp::default());
    let seconds = ended.and_then(|ended| u32::try_from(ended.duration_since(started).as_secs()).ok());
    seconds.map(span).unwrap_or_default()
}

fn span(seconds: u32) -> String {
    match seconds {
        0 => "< 1 s".into(),
        1..60 => format!("{seconds} s"),
        60..3600 => format!("{} min {} s", seconds / 60, seconds % 60),
        _ => format!("{} h {} min", seconds / 3600, seconds / 60 % 60),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_span_shows_its_two_largest_units() {
        assert_eq!([0, 59, 60, 3599, 90_061].map(span), ["< 1 s", "59 s", "1 min 0 s", "59 min 59 s", "25 h 1 min"]);
    }
}
