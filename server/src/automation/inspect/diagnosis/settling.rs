//! Failures in settling a queue's message: completing, abandoning, deferring or deleting it, or renewing its lock.

use std::sync::LazyLock;

use regex_lite::Regex;

use super::mentions;
use super::step_error::StepError;

/// Those of Service Bus and of storage queues for a message that is no longer the receiver's.
const LOST_LOCK_CODES: &str = "messagelocklost|sessionlocklost|popreceiptmismatch";
const LOCK_ENDINGS: &str = "expire|lost|invalid|not valid|no longer";

/// The names that the designer gives these steps.
static SETTLING_STEP: LazyLock<Regex> = LazyLock::new(|| {
    let settle = r"(?:complete|abandon|dead ?letter|defer|settle) (?:\w+ ){0,3}messages?(?:$| (?:in|on|from) | [\d(])";
    Regex::new(&format!(r"^(?:{settle}|renew .*(?:message|session)|renew (?:the )?lock$)")).expect("a valid pattern")
});
/// The built-in connector names its operation, and the managed one says what it could not do.
static SETTLING_ERROR: LazyLock<Regex> = LazyLock::new(|| {
    let operation =
        r"(?:complete|abandon|deadletter|defer|renew)(?:lock(?:on)?)?(?:queue|topic)?message(?:lock)?(?:v\d)?";
    let failure =
        r"(?:failed to|unable to|could not|cannot) (?:complete|abandon|dead-?letter|defer|settle) (?:the |a )?message";
    Regex::new(&format!(r"\b(?:{operation}|{failure})\b")).expect("a valid pattern")
});
/// A session's lock can be lost in these too, which leaves their work undone.
static WORKING_STEP: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^(?:get|peek|receive|read|send|put|post|call|http)\b").expect("a valid pattern"));

/// With `is_denied`, only a lost lock counts: a connection that may not settle needs mending.
pub fn has_failed(step: &str, error: &StepError, is_denied: bool) -> bool {
    let step = step.to_lowercase().replace(['_', '-'], " ");
    let message = error.message.as_deref().unwrap_or_default().to_lowercase();
    let said = format!("{} {message}", error.codes.join(" "));
    let has_word = |wanted: &str| message.split(|c: char| !c.is_alphanumeric()).any(|word| word == wanted);

    let is_lock_lost = mentions(&said, LOST_LOCK_CODES)
        || mentions(&message, "pop receipt|popreceipt")
        || has_word("lock") && mentions(&message, LOCK_ENDINGS) && (has_word("message") || has_word("queue"));
    // Mail and chat connectors delete messages too.
    let is_queue =
        mentions(&said, "messagenotfound|specified message") || mentions(&format!("{step} {}", error.body), "queue");
    let deletes = step.starts_with("delete") && step.contains("message") || said.contains("deletemessage");
    let settles = SETTLING_STEP.is_match(&step) || SETTLING_ERROR.is_match(&message) || deletes && is_queue;
    !WORKING_STEP.is_match(&step) && (is_lock_lost || settles && !is_denied)
}
