//! What a failed run had already done to the world, and would do again.

use flowdesk_shared::plans::Repeat;
use flowdesk_shared::runs::Status;

use crate::definition::Definition;
use crate::sources::Action;
use crate::text::tidy;

/// A step that the definition lacks counts as having a side effect. A loop's count is the most that can have succeeded.
pub fn of(steps: &[Action], definition: &Definition) -> Vec<Repeat> {
    let repeat = |step: &Action| {
        let count = match step.status {
            Status::Succeeded => step.iterations.unwrap_or(1),
            _ if step.has_failed() => step.iterations?.checked_sub(1)?,
            _ => 0,
        };
        let has_effect = definition.step(&step.name).is_none_or(|step| step.has_side_effect);
        (has_effect && count > 0).then(|| Repeat { step: tidy(&step.name, 60), count })
    };
    steps.iter().filter_map(repeat).collect()
}
