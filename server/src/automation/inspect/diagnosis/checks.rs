//! Why a trigger's check failed.

use super::step_error::{StepError, needs_output};
use crate::automation::sources::{Access, Action, Content, Failure, RunSource};

const OUTPUT_BYTES: usize = 16 << 10;

/// Power Automate has the reason only in the check's content, which costs a request.
pub async fn check_error(source: &dyn RunSource, access: &Access, check: &Action) -> String {
    let output = match &check.output {
        Some(Content::Link(link)) if needs_output(check) => source.content(access, link, OUTPUT_BYTES).await.ok(),
        _ => None,
    };
    let StepError { code, message, .. } = StepError::of(check, output.as_ref().map(|output| &*output.text));
    Failure { code, message: message.unwrap_or_else(|| "The service gives no reason.".into()) }.line()
}
