//! What a person is told of the steps that would happen again.

use flowdesk_shared::answer::Part;
use flowdesk_shared::plans::Repeat;
use flowdesk_shared::runs::RunDetail;

use super::labels;
use crate::words::{Text, joined};

/// Of a run whose `detail` may not have been read. It is sent whole, or `from_step`: from its failed one on.
pub fn sentence(detail: Option<&RunDetail>, from_step: bool) -> String {
    let name = |repeat: &Repeat| match repeat {
        Repeat { step, count: 1, estimate: false, .. } => labels::step_name(step),
        Repeat { step, .. } => format!("{} ({})", labels::step_name(step), labels::times(repeat)),
    };
    let Some((detail, repeats)) = detail.and_then(|detail| Some((detail, detail.repeats.as_ref()?))) else {
        return Text::AllStepsRepeat.into();
    };
    let names: Vec<_> = repeats.iter().filter(|repeat| !(from_step && repeat.spared)).map(name).collect();
    let is_partial = detail.incomplete.iter().any(|omission| omission.part == Part::Repeats);
    let known = match names.is_empty() {
        true if from_step => Text::EarlierStepsStay.into(),
        true if is_partial => Text::AllStepsRepeat.into(),
        true => Text::NothingHappensAgain.into(),
        false => Text::StepsRepeat.with(&[&names.join(", ")]),
    };
    joined(" ", &[&known, if is_partial { Text::MoreMayRepeat.get() } else { "" }])
}
