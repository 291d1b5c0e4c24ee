//! What a cost centre may spend in a month, a quarter or a year of the server's calendar.

use flowdesk_shared::orders::BudgetPeriod;
use jiff::Timestamp;
use jiff::civil::date;
use jiff::tz::TimeZone;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Budget {
    pub cents: i64,
    pub period: BudgetPeriod,
}

/// When the present period began, in milliseconds.
pub fn period_start(period: BudgetPeriod) -> i64 {
    start_before(Timestamp::now(), &TimeZone::system(), period)
}

fn start_before(now: Timestamp, zone: &TimeZone, period: BudgetPeriod) -> i64 {
    let months = match period {
        BudgetPeriod::Month => 1,
        BudgetPeriod::Quarter => 3,
        BudgetPeriod::Year => 12,
    };
    let today = zone.to_datetime(now).date();
    let first_day = date(today.year(), (today.month() - 1) / months * months + 1, 1);
    zone.to_timestamp(first_day.into()).map_or(0, |start| start.as_millisecond())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::time::from_ms;

    #[test]
    fn a_period_begins_at_the_zones_midnight() {
        let (now, zone) = ("2026-11-30T23:30:00Z".parse().unwrap(), TimeZone::get("Europe/Berlin").unwrap());
        let starts = [BudgetPeriod::Month, BudgetPeriod::Quarter, BudgetPeriod::Year]
            .map(|period| from_ms(start_before(now, &zone, period)).to_string());
        assert_eq!(starts, ["2026-11-30T23:00:00Z", "2026-09-30T22:00:00Z", "2025-12-31T23:00:00Z"]);
    }
}
