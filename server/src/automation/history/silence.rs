//! Whether a flow has missed a run that its schedule or `expectEvery` promises.

use jiff::Timestamp;

use super::{HOUR_MS, Settings};
use crate::automation::history::queries::KnownFlow;
use crate::model::definition::Past;
use crate::model::expectation::Expectation;
use crate::support::time::from_ms;

/// When the first missed run was due. `last_run` is the start of the latest that was no resubmission. Before
/// `blocked_until`, runs that were under way kept the next from starting.
///
/// It goes by when the flow's runs were last read, not by the clock, so a Flowdesk that cannot read finds no silence.
pub fn missed_run(
    flow: &KnownFlow,
    last_run: Option<i64>,
    blocked_until: Option<i64>,
    settings: &Settings,
) -> Option<i64> {
    let seen_until = flow.read_periods.seen_until().filter(|_| !flow.is_suspended() && !flow.flow.stateless)?;
    let quiet_since = last_run.max(flow.read_periods.whole_from()).max(flow.switched_at.filter(|_| flow.is_on()))?;
    if let Some(expected) = flow.expect_every.as_deref().and_then(Expectation::read) {
        return Some(expected.due_after(from_ms(quiet_since))?.as_millisecond()).filter(|&due| due < seen_until);
    }
    // A schedule promises nothing while its flow is off, but `expectEvery` does.
    let setup = flow.setup.as_ref().filter(|_| flow.is_on())?;
    // The schedule may have been another before the flow was last saved.
    let after = from_ms(quiet_since.max(blocked_until.unwrap_or(0))).max(setup.last_modified.unwrap_or(Timestamp::MIN));
    let past = Past { last_run: last_run.map(from_ms), last_saved: setup.last_modified };
    let (due, next) = setup.schedule.as_ref()?.due_after(after, past)?;
    let (due, next) = (due.as_millisecond(), next.as_millisecond());
    // The service starts and lists runs late at times.
    let grace = (next - due).min(HOUR_MS).max(2 * settings.beat_ms());
    (due + grace < seen_until).then_some(due)
}
