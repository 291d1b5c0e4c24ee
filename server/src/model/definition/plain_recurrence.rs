//! A schedule that is sure to start runs, in a form that can be stored.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::next_run::{self, Past};
use super::recurrence::Recurrence;
use super::{Definition, members};

/// A run can start a moment before its time.
const EARLINESS: SignedDuration = SignedDuration::from_secs(30);

/// The trigger's `recurrence`, which has been read whole and so holds no expression.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PlainRecurrence(Value);

impl PlainRecurrence {
    pub fn of(definition: &Value) -> Option<Self> {
        Definition::read(definition).trigger?.schedule().filter(|schedule| !schedule.conditional)?;
        Some(Self(members(&definition["triggers"]).next()?.1["recurrence"].clone()))
    }

    /// The first run that is due after `after`, and the one after that.
    pub fn due_after(&self, after: Timestamp, mut past: Past) -> Option<(Timestamp, Timestamp)> {
        let recurrence = Recurrence::read(&self.0)?;
        let first = match recurrence.has_fixed_times() {
            true => next_run::find(&recurrence, after + EARLINESS, past)?,
            // Whenever its runs fall, one falls within an interval, unless the start is yet to come.
            false => {
                past.last_run = Some(after);
                next_run::find(&recurrence, after, past)?
            }
        };
        Some((first, next_run::find(&recurrence, first, past)?))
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
    fn only_a_schedule_without_conditions_is_a_promise() {
        let (recurrence, after) = (json!({"frequency": "Hour", "interval": 2}), "2026-06-12 08:10");
        assert_eq!(due(json!({"type": "Recurrence", "recurrence": recurrence}), after).unwrap(), "Fri 10:10");
        assert_eq!(due(json!({"type": "OpenApiConnection", "recurrence": recurrence}), after), None);
        let conditions = json!([{"expression": "@false"}]);
        assert_eq!(due(json!({"type": "Recurrence", "recurrence": recurrence, "conditions": conditions}), after), None);
    }
}
