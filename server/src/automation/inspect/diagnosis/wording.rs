//! Advice in English, for the model and for alerts.

use flowdesk_shared::runs::Advice;
use flowdesk_shared::source::Source;

pub fn advice_text(advice: Advice, is_uncertain: bool, source: Source) -> String {
    let words = match advice {
        Advice::FixFlow if source.runs_original_version() => {
            "A resubmission runs the original version of the workflow, so editing it does not help these runs. Fix \
             the data or the system that it calls; or edit it, and send the item to its trigger anew."
        }
        Advice::FixConnection if source.runs_original_version() => {
            "Repair the existing connection first. A resubmission runs the original version of the workflow, and \
             so does not use a new one."
        }
        Advice::Retry => "A retry is likely to help.",
        Advice::WaitThenRetry => "Wait until the quota is refilled; a retry before that will fail again.",
        Advice::FixFlow => "Fix the flow or its data first; a retry is likely to fail again.",
        Advice::FixConnection => "Fix the flow's connection first; a retry is likely to fail again.",
        Advice::WorkDone => {
            "Do not resubmit: the work was done and only its answer was late, so it would be done twice."
        }
        Advice::CheckChildFlow => {
            "A child flow failed or did not answer. Look at its runs of that time before any retry."
        }
        Advice::Unknown => "It is not clear whether a retry will help.",
    };
    let doubt = if is_uncertain { " The evidence is thin, so the step or this advice may be wrong." } else { "" };
    [words, doubt].concat()
}
