//! The latest checks of a demo flow's trigger.

use flowdesk_shared::runs::Status;

use super::model::{DemoFlow, Trigger};
use super::world::World;
use crate::automation::sources::{Action, Failure};
use crate::support::time::from_ms;

const CHECKS: i64 = 10;

/// Newest first. A trigger that polls has looked in vain since its last run.
pub fn of(flow: &DemoFlow, world: &World) -> Vec<Action> {
    let check = |minutes_ago, status| Action {
        started: Some(from_ms(world.minutes_before_epoch(minutes_ago))),
        has_fired: status == Status::Succeeded,
        status,
        ..Action::default()
    };
    let is_polling = matches!(flow.trigger, Trigger::Polling(..));
    let in_vain = (0..CHECKS).filter(|_| is_polling).map(|index| index * flow.latest / CHECKS).filter(|&ago| ago > 0);
    let in_vain = in_vain.map(|minutes_ago| match flow.trigger_error {
        Some((code, message)) => Action {
            error: Some(Failure { code: code.into(), message: message.into() }),
            ..check(minutes_ago, Status::Failed)
        },
        None => check(minutes_ago, Status::Skipped),
    });
    let mut checks =
        Vec::from_iter(in_vain.chain(flow.starts().map(|ago| check(ago, Status::Succeeded))).take(CHECKS as usize));
    checks.dedup_by_key(|check| check.started);
    checks
}
