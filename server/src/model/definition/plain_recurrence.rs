//! A schedule that is sure to start runs, in a form that can be stored.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::next_run::{self, EARLINESS, Past};
use super::recurrence::Recurrence;
use super::trigger::recurrence_of;
use super::{Definition, members};

/// The trigger's `recurrence`, which has been read whole and so holds no expression.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PlainRecurrence(Value);

impl PlainRecurrence {
    pub fn of(definition: &Value) -> Option<Self> {
        Definition::read(definition).trigger?.schedule(Past::default()).filter(|schedule| !schedule.conditional)?;
        let recurrence = recurrence_of(members(&definition["triggers"]).next()?.1);
        // With a count, it ends after so many runs.
        recurrence["count"].is_null().then(|| Self(recurrence.clone()))
    }

    /// Of all ways to read the schedule, the earliest counts.
    pub fn next_after(&self, after: Timestamp, past: Past) -> Option<Timestamp> {
        Recurrence::read(&self.0)?.readings().iter().filter_map(|reading| next_run::find(reading, after, past)).min()
    }

    /// The first run that is due after `after`, and the one after that. Of all ways to read the schedule the latest
    /// counts, so that none of them makes a false alarm.
    pub fn due_after(&self, after: Timestamp, past: Past) -> Option<(Timestamp, Timestamp)> {
        let recurrence = Recurrence::read(&self.0)?;
        let (after, last_run) = match recurrence.has_fixed_times() {
            true => (after + EARLINESS, past.last_run),
            // Whenever its runs fall, one falls within an interval, unless the start is yet to come.
            false => (after, Some(after)),
        };
        let pasts = [Past { last_run, ..past }, Past { last_run: None, ..past }];
        let due = |reading: &Recurrence, past| {
            let first = next_run::find(reading, after, past)?;
            Some((first, next_run::find(reading, first, past).unwrap_or(Timestamp::MAX)))
        };
        recurrence.readings().iter().flat_map(|reading| pasts.map(|past| due(reading, past))).flatten().max()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn due(trigger: Value, after: &str) -> Option<String> {
        let after = format!("{after}Z").parse().unwrap();
        let promise = PlainRecurrence::of(&json!({"triggers": {"Start": trigger}}))?;
        Some(promise.due_after(after, Past::default())?.0.strftime("%a %R").to_string())
    }

    #[test]
    fn a_weekend_is_no_silence_and_an_early_run_counts_for_its_time() {
        let days = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday"];
        let schedule = json!({"weekDays": days, "hours": ["6"], "minutes": [0]});
        let recurrence =
            json!({"frequency": "Week", "interval": 1, "timeZone": "W. Europe Standard Time", "schedule": schedule});
        let trigger = json!({"type": "Recurrence", "recurrence": recurrence});
        assert_eq!(due(trigger, "2026-06-12 03:59:59").unwrap(), "Mon 04:00");
    }

    #[test]
    fn no_reading_of_a_schedule_makes_a_run_due_before_its_time() {
        let at = |hour: u8, minute: u8| json!({"hours": [hour], "minutes": [minute]});
        let zoned = |zone: &str| json!({"frequency": "Day", "timeZone": zone, "startTime": "2024-10-15T21:15:00Z", "schedule": at(6, 30)});
        let first_friday =
            json!({"monthlyOccurrences": [{"day": "Friday", "occurrence": 1}], "hours": 7, "minutes": 0});
        for (mut recurrence, last_run, expected) in [
            (zoned("India Standard Time"), "03-09 01:00:02", "03-10 01:00"),
            (zoned("India Standard Time"), "03-09 06:30:02", "03-10 06:30"),
            (zoned("Central Standard Time"), "03-09 06:30:02", "03-10 06:30"),
            (json!({"frequency": "Day", "schedule": at(6, 0)}), "03-09 05:59:05", "03-10 06:00"),
            (json!({"frequency": "Week", "schedule": at(0, 0)}), "03-08 23:59:05", "03-16 00:00"),
            (json!({"frequency": "Day", "schedule": {"minutes": [15]}}), "03-09 05:15:00", "03-09 06:15"),
            (
                json!({"frequency": "Day", "schedule": {"hours": 6}, "startTime": "2025-01-01T00:41:00Z"}),
                "03-09 06:05:00",
                "03-10 06:05",
            ),
            (json!({"frequency": "Month", "startTime": "2026-01-31T08:00:00Z"}), "02-28 08:00:01", "03-31 08:00"),
            (json!({"frequency": "Month", "schedule": first_friday}), "03-06 07:00:01", "04-03 07:00"),
            (json!({"frequency": "Year"}), "03-06 07:00:00", "03-06 07:00"),
            (json!({"frequency": "Hour", "endTime": "2026-03-09T06:00:00Z"}), "03-09 05:30:00", ""),
        ] {
            recurrence["interval"] = 1.into();
            let last_run = format!("2026-{last_run}Z").parse().unwrap();
            let due = PlainRecurrence(recurrence.clone())
                .due_after(last_run, Past { last_run: Some(last_run), last_saved: None });
            assert_eq!(
                due.map_or(String::new(), |(due, _)| due.strftime("%m-%d %R").to_string()),
                expected,
                "{recurrence}"
            );
        }
    }

    #[test]
    fn only_a_schedule_without_conditions_is_a_promise() {
        let (recurrence, after) = (json!({"frequency": "Hour", "interval": 2}), "2026-06-12 08:10");
        assert_eq!(due(json!({"type": "Recurrence", "recurrence": recurrence}), after).unwrap(), "Fri 10:10");
        assert_eq!(due(json!({"type": "OpenApiConnection", "recurrence": recurrence}), after), None);
        let conditions = json!([{"expression": "@false"}]);
        assert_eq!(due(json!({"type": "Recurrence", "recurrence": recurrence, "conditions": conditions}), after), None);
    }
}
