//! Advice in English, for the model and for alerts.

use flowdesk_shared::runs::Advice;

pub fn advice_text(advice: Advice, is_uncertain: bool) -> String {
    let words = match advice {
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
