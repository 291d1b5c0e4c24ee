//! Times, numbers and money in the host's locale and time zone.

use flowdesk_shared::Timestamp;
use serde_json::json;

use super::Text;
use super::locale::{Kind, Locale};
use super::text::dotted;

const TIME: &str = r#"{"month":"short","day":"numeric","hour":"numeric","minute":"2-digit"}"#;
const TIME_WITH_YEAR: &str =
    r#"{"year":"numeric","month":"short","day":"numeric","hour":"numeric","minute":"2-digit"}"#;
/// The history can reach back over a year, so times older than this name theirs.
const HALF_A_YEAR_MS: f64 = 183.0 * 24.0 * 3_600_000.0;

pub fn number(value: u32) -> String {
    Locale::current().format(Kind::Number, "{}", value.into()).unwrap_or_default()
}

pub fn percent(value: f64) -> String {
    Locale::current()
        .format(Kind::Number, r#"{"style":"percent","maximumFractionDigits":1}"#, value / 100.0)
        .unwrap_or_default()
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
    let options = if js_sys::Date::now() - epoch_ms > HALF_A_YEAR_MS { TIME_WITH_YEAR } else { TIME };
    Locale::current().format(Kind::Time, options, epoch_ms).unwrap_or_default()
}

pub fn duration(started: Timestamp, ended: Option<Timestamp>) -> String {
    let ended = ended.filter(|_| started != Timestamp::default());
    let ms = ended.and_then(|ended| u64::try_from(ended.as_millisecond() - started.as_millisecond()).ok());
    ms.map(milliseconds).unwrap_or_default()
}

/// Words a span such as `4h`. One in another form stays as it is.
pub fn span(given: &str) -> String {
    let units = [('m', Text::Minutes), ('h', Text::Hours), ('d', Text::Days)];
    let worded = units.into_iter().find_map(|(unit, text)| Some(text.count(given.strip_suffix(unit)?.parse().ok()?)));
    worded.unwrap_or_else(|| given.into())
}

/// Words the arguments `since` and `until`.
pub fn period(since: Option<String>, until: Option<String>) -> String {
    match (since.as_deref(), until.as_deref()) {
        (Some("today"), None) => return Text::Today.into(),
        (Some("yesterday"), Some("today")) => return Text::Yesterday.into(),
        _ => {}
    }
    let time = |given: String| given.parse::<Timestamp>().map_or(given, time);
    let since = since.map(|since| last_span(&since).unwrap_or_else(|| Text::Since.with(&[&time(since)])));
    let until = until.map(|until| Text::Before.with(&[&time(until)]));
    dotted(&[&since.unwrap_or_default(), &until.unwrap_or_default()])
}

fn last_span(since: &str) -> Option<String> {
    let units = [('m', Text::LastMinutes), ('h', Text::LastHours), ('d', Text::LastDays)];
    units.into_iter().find_map(|(unit, text)| Some(text.count(since.strip_suffix(unit)?.parse().ok()?)))
}

pub fn milliseconds(ms: u64) -> String {
    let seconds = ms / 1000;
    match seconds {
        0 => format!("{ms} ms"),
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
        let spans = [250, 59_999, 60_000, 3_599_000, 90_061_000].map(milliseconds);
        assert_eq!(spans, ["250 ms", "59 s", "1 min 0 s", "59 min 59 s", "25 h 1 min"]);
    }
}
