//! The steps in which a run waits on purpose.

use jiff::{Span, SpanRelativeTo};
use serde_json::Value;

use super::lower_case;

/// In the operation's id or path: approvals, Outlook's mail with options, and a Teams card that awaits its answer.
const ASKING: [&str; 5] = ["approval", "mailwithoptions", "postcardandwait", "flowcontinuation", "messagewithoptions"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Wait {
    pub is_for_person: bool,
    /// The step's own limit.
    pub timeout_ms: Option<i64>,
}

impl Wait {
    pub(super) fn of(action: &Value) -> Option<Self> {
        let (kind, inputs) = (lower_case(&action["type"]), &action["inputs"]);
        let operation = lower_case(&inputs["host"]["operationId"]) + &lower_case(&inputs["path"]);
        let timeout = action["limit"]["timeout"].as_str().and_then(|text| text.parse::<Span>().ok());
        let timeout = timeout.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()).ok());
        (kind == "wait" || kind.ends_with("webhook")).then(|| Self {
            is_for_person: ASKING.iter().any(|mark| operation.contains(mark)),
            timeout_ms: timeout.and_then(|length| length.as_millis().try_into().ok()),
        })
    }
}

/// As in `@body('Create_an_approval')?['name']`.
pub(super) fn awaited_step(action: &Value) -> Option<String> {
    let expression = action["inputs"]["parameters"]["approvalName"].as_str()?;
    Some(expression.split_once("('")?.1.split_once("')")?.0.into())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_approval_is_told_in_both_services_with_its_timeout() {
        let approval = json!({
            "type": "OpenApiConnectionWebhook", "limit": {"timeout": "P1DT2H"},
            "inputs": {"host": {"operationId": "StartAndWaitForAnApproval"}},
        });
        assert_eq!(Wait::of(&approval), Some(Wait { is_for_person: true, timeout_ms: Some(26 * 3_600_000) }));
        let mail = json!({"type": "ApiConnectionWebhook", "inputs": {"path": "/approvalmail/$subscriptions"}});
        assert_eq!(Wait::of(&mail), Some(Wait { is_for_person: true, timeout_ms: None }));
        assert!(!Wait::of(&json!({"type": "Wait"})).unwrap().is_for_person);
        let unawaited = json!({"type": "OpenApiConnection", "inputs": {"host": {"operationId": "CreateAnApproval"}}});
        assert_eq!(Wait::of(&unawaited), None);
    }
}
