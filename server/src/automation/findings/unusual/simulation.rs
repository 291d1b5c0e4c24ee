//! A year of 100 ordinary flows, and faults planted in them. `cargo test simulation -- --nocapture` prints the figures.

use flowdesk_shared::findings::FindingKind;
use jiff::civil::{Date, Weekday, date};
use proptest::test_runner::{RngAlgorithm, TestRng};

use super::hours::{DAY, Hours, WEEK};
use super::rules::{self, LATEST_RUNS, WEEKS};
use crate::automation::history::queries::DayDurations;
use crate::support::time::{HOUR_MS, from_ms};

const FLOWS: usize = 100;
const YEAR: i64 = 365 * DAY;
/// Germany's public holidays of 2026, with Christmas Eve and New Year's Eve.
const HOLIDAYS: [(i8, i8); 11] =
    [(1, 1), (4, 3), (4, 6), (5, 1), (5, 14), (5, 25), (10, 3), (12, 24), (12, 25), (12, 26), (12, 31)];

struct Dice(TestRng);

impl Dice {
    fn uniform(&mut self) -> f64 {
        (f64::from(proptest::prelude::Rng::next_u32(&mut self.0)) + 0.5) / 2_f64.powi(32)
    }

    fn normal(&mut self) -> f64 {
        (-2.0 * self.uniform().ln()).sqrt() * (std::f64::consts::TAU * self.uniform()).cos()
    }

    /// Around 1, by a factor whose logarithm has this deviation.
    fn factor(&mut self, deviation: f64) -> f64 {
        (self.normal() * deviation).exp()
    }

    fn count(&mut self, mean: f64) -> i64 {
        if mean > 30.0 {
            return (mean + self.normal() * mean.sqrt()).max(0.0) as i64;
        }
        let mut left = mean;
        std::iter::from_fn(|| {
            left += self.uniform().ln();
            (left > 0.0).then_some(())
        })
        .count() as i64
    }
}

/// The number of its runs, and the first few's durations in milliseconds.
type Hour = (i64, Vec<i64>);

#[derive(Clone)]
struct Flow {
    runs: Vec<Hour>,
    is_event_driven: bool,
}

/// The first hour of 2026, less the history that the rules look at.
fn first_hour() -> i64 {
    date(2026, 1, 1).in_tz("UTC").unwrap().timestamp().as_millisecond() / HOUR_MS - WEEKS * WEEK
}

/// Each hour's date and hour in Berlin, whose clocks change twice.
fn calendar() -> Vec<(Date, i8)> {
    let local = |hour| from_ms(hour * HOUR_MS).in_tz("Europe/Berlin").unwrap();
    (first_hour()..first_hour() + WEEKS * WEEK + YEAR).map(local).map(|time| (time.date(), time.hour())).collect()
}

/// Half follow office hours, a fifth run round the clock, a tenth get batches, and a fifth have a schedule. Every third
/// has three times the runs and twice the durations on a month's last three days, and all grow by half in the year.
fn ordinary(number: usize, calendar: &[(Date, i8)], dice: &mut Dice) -> Flow {
    let (rate, typical_ms, kind) = (4.0 * dice.factor(1.3), 8_000.0 * dice.factor(1.2), number % 10);
    let (mut of_day, mut pace) = (1.0, 1.0);
    let hour = |(index, &(day, hour)): (usize, &(Date, i8))| {
        if hour == 0 {
            (of_day, pace) = (dice.factor(0.3), dice.factor(0.2));
        }
        let is_off = matches!(day.weekday(), Weekday::Saturday | Weekday::Sunday)
            || HOLIDAYS.contains(&(day.month(), day.day()));
        let is_working = !is_off && (8..17).contains(&hour);
        let is_month_end = number.is_multiple_of(3) && day.days_in_month() - day.day() < 3;
        let mean = rate * of_day * (1.0 + 0.5 * index as f64 / YEAR as f64) * if is_month_end { 3.0 } else { 1.0 };
        let count = match kind {
            0..5 if is_working => dice.count(mean),
            0..5 => dice.count(if kind < 2 { mean / 50.0 } else { 0.0 }),
            5 | 6 => dice.count(if (7..23).contains(&hour) { mean } else { mean / 4.0 }),
            7 if is_working && dice.uniform() < 0.15 => {
                let size = 8.0 * mean * dice.factor(0.5);
                dice.count(size)
            }
            8 => 4,
            9 => (hour == 2).into(),
            _ => 0,
        };
        let slowness = typical_ms * pace * if is_month_end { 2.0 } else { 1.0 };
        // Every fourth flow mostly finds nothing to do, and is then quick.
        let took = |_| {
            (slowness * dice.factor(0.5) / if number.is_multiple_of(4) && dice.uniform() < 0.7 { 20.0 } else { 1.0 })
                as i64
        };
        (count, (0..count.min(10)).map(took).collect())
    };
    Flow { runs: calendar.iter().enumerate().map(hour).collect(), is_event_driven: kind < 8 }
}

impl Flow {
    fn hours(&self) -> Hours {
        let counts = (first_hour()..).zip(self.runs.iter().map(|(count, _)| *count));
        Hours::new(first_hour()..first_hour() + self.runs.len() as i64, counts).unwrap()
    }

    fn days(&self) -> Vec<DayDurations> {
        let day = |(day, hours): (i64, &[Hour])| {
            let all = Vec::from_iter(hours.iter().flat_map(|(_, durations)| durations));
            Some(DayDurations {
                day,
                longest_ms: **all.iter().max()?,
                mean_ms: all.iter().copied().sum::<i64>() / all.len() as i64,
            })
        };
        (first_hour() / DAY..).zip(self.runs.chunks(DAY as usize)).filter_map(day).collect()
    }

    /// What is found at the end of an hour. `peers` is asked only where it matters.
    fn findings(&self, hours: &Hours, days: &[DayDurations], hour: i64, peers: &[Hours]) -> [bool; 3] {
        let known = |hours: &Hours| hours.part(hour - WEEKS * WEEK, hour);
        let hours = known(hours);
        let is_quiet = self.is_event_driven && rules::quiet(&hours, &[]).is_some() && {
            let peers = Vec::from_iter(peers.iter().map(known));
            rules::quiet(&hours, &Vec::from_iter(&peers)).is_some()
        };
        let past = self.runs[..=(hour - first_hour()) as usize].iter().enumerate().rev();
        let latest =
            past.flat_map(|(index, (_, durations))| durations.iter().map(move |ms| (index as i64 + first_hour(), *ms)));
        let (starts, durations): (Vec<_>, Vec<_>) = latest.take(LATEST_RUNS as usize).unzip();
        let is_slower = starts.last().zip(durations.iter().min()).is_some_and(|(began, &quickest)| {
            let [from, to] = [hour / DAY - WEEKS * 7, began / DAY].map(|day| days.partition_point(|it| it.day < day));
            quickest >= rules::SLOWER_BY_MS
                && rules::slower(&days[from.min(to)..to], quickest, began * HOUR_MS).is_some()
        });
        [rules::runaway(&hours).is_some(), is_slower, is_quiet]
    }
}

const KINDS: [FindingKind; 3] = [FindingKind::Runaway, FindingKind::Slower, FindingKind::Quiet];

fn tenant() -> (Vec<Flow>, Vec<Hours>) {
    let seed = std::env::var("SEED").map_or(1, |seed| seed.parse().unwrap());
    let (calendar, mut dice) = (calendar(), Dice(TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32])));
    let flows = Vec::from_iter((0..FLOWS).map(|number| ordinary(number, &calendar, &mut dice)));
    let hours = flows.iter().map(Flow::hours).collect();
    (flows, hours)
}

#[test]
#[ignore = "takes a minute"]
fn ordinary_flows_raise_under_one_false_alarm_a_month() {
    let ((flows, hours), year, mut alarms) = (tenant(), first_hour() + WEEKS * WEEK, [0; 3]);
    for (number, flow) in flows.iter().enumerate() {
        let (days, mut before) = (flow.days(), [false; 3]);
        for hour in year..year + YEAR {
            let found = flow.findings(&hours[number], &days, hour, &hours);
            for kind in (0..3).filter(|&kind| found[kind] && !before[kind]) {
                println!("{:?} in flow {number} at {}", KINDS[kind], from_ms(hour * HOUR_MS));
                alarms[kind] += 1;
            }
            before = found;
        }
    }
    println!("False alarms in a year: {:?}", Vec::from_iter(KINDS.iter().zip(alarms)));
    assert!(alarms.iter().sum::<u32>() < 12);
}

/// Each fault begins in each flow on a Tuesday at 10:00, and lasts two weeks.
#[test]
fn planted_faults_are_found() {
    let (flows, hours) = tenant();
    let faults: [fn(&mut Hour); 3] = [
        |hour| hour.0 += 1_000,
        |hour| hour.1.iter_mut().for_each(|ms| *ms = *ms * 10 + 10_000),
        |hour| *hour = (0, Vec::new()),
    ];
    for (kind, fault) in faults.into_iter().enumerate() {
        let eligible =
            flows.iter().enumerate().filter(|(_, flow)| KINDS[kind] != FindingKind::Quiet || flow.is_event_driven);
        let delay = |(number, flow): (usize, &Flow)| {
            // The year began on a Thursday.
            let (mut flow, index) = (flow.clone(), (WEEKS + number as i64 % 48) * WEEK + 5 * DAY + 9);
            flow.runs[index as usize..].iter_mut().for_each(fault);
            let (own, days) = (flow.hours(), flow.days());
            (1..=2 * WEEK).find(|after| flow.findings(&own, &days, first_hour() + index + after - 1, &hours)[kind])
        };
        let delays: Vec<_> = eligible.map(delay).collect();
        let mut found = Vec::from_iter(delays.iter().flatten());
        found.sort();
        let [median, late] = [50, 90].map(|percent| found[found.len() * percent / 100]);
        println!(
            "{:?}: {} of {} found, half within {median} h and nine in ten within {late} h",
            KINDS[kind],
            found.len(),
            delays.len()
        );
        assert!(found.len() * 4 >= delays.len() * 3 && *median <= [1, 6, 48][kind]);
    }
}
