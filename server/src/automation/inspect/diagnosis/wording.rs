//! Advice in English, for the model and for alerts.

use flowdesk_shared::runs::Advice;
use flowdesk_shared::source::Source;

pub fn advice_text(advice: Advice, is_uncertain: bool, source: Source) -> String {
    let words = match advice {
        Advice::FixFlow if source.may_run_original_version() => {
            "Fix the workflow or its data first. A resubmission may run the original version of the workflow, \
             without the edit: resubmit one run, whose answer names the version, or send the item to its trigger anew."
        }
        Advice::FixConnection if source.may_run_original_version() => {
            "Repair the existing connection first. A resubmission may run the original version of the workflow, \
             which does not use a new one."
        }
        Advice::Retry => "A retry is likely to help.",
        Advice::WaitThenRetry => "Wait until the quota is refilled; a retry before that will fail again.",
        Advice::FixFlow => "Fix the flow or its data first; a retry is likely to fail again.",
        Advice::FixConnection => "Fix the flow's connection first; a retry is likely to fail again.",
        Advice::WorkDone => {
            "Do not resubmit, or the work is done twice. Either only the answer to the caller was late, or only \
             settling the queue's message failed, and the message will be delivered again."
        }
        Advice::CheckChildFlow => {
            "A child flow failed or did not answer. Look at its runs of that time before any retry."
        }
        Advice::Unknown => "It is not clear whether a retry will help.",
    };
    let doubt = if is_uncertain { " The evidence is thin, so the step or this advice may be wrong." } else { "" };
    [words, doubt].concat()
}
