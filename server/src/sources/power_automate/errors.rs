//! The service's refusals, in plain words.

use std::time::Duration;

use flowdesk_shared::problem::Code;
use reqwest::StatusCode;
use serde_json::Value;

use crate::error::{Error, Kind};
use crate::secrets::showable;
use crate::text::tidy;

pub fn throttled(wait: Duration) -> Error {
    let seconds = wait.as_secs_f64().ceil();
    Kind::Throttled(wait).because(format!("Power Automate is throttling requests (429). Try again in {seconds} s."))
}

pub fn explain(status: StatusCode, body: &[u8]) -> Error {
    let (code, message) = code_and_message(&String::from_utf8_lossy(body));
    let (kind, problem, meaning) = match &*code {
        _ if status.is_server_error() || status == StatusCode::REQUEST_TIMEOUT => {
            (Kind::Unclear, Code::ServiceError, "Power Automate had an error of its own.")
        }
        "EnvironmentAccessDenied" => (
            Kind::Refused,
            Code::EnvironmentNotFound,
            "The environment does not exist, or this account has no access to it. list_environments shows those that it has.",
        ),
        // Its message speaks of a connection, which would send the user looking for a broken one.
        "ConnectionAuthorizationFailed" if message.contains("shared_logicflows") => {
            return Kind::Refused.because(
                "The flow does not exist, or this account has no access to it. Ask its owner to make you a co-owner.",
            ).coded(Code::AccessDenied);
        }
        "FlowNotFound" => (Kind::NotFound, Code::FlowNotFound, "The flow was not found."),
        "WorkflowRunNotFound" => (
            Kind::NotFound,
            Code::RunNotFound,
            "The run was not found. Check its id and its flow; runs are kept for 28 days.",
        ),
        "WorkflowTriggerIsNotEnabled" => {
            (Kind::Refused, Code::FlowOff, "The flow is switched off. Switch it on first.")
        }
        "ClientScopeAuthorizationFailed" => (
            Kind::Refused,
            Code::AccessDenied,
            "The token is an app's own, or lacks the Power Automate permissions. Sign in as a user.",
        ),
        _ => match status {
            StatusCode::UNAUTHORIZED => (
                Kind::Credential,
                Code::SignInRequired,
                "Power Automate did not accept the token; it may have expired.",
            ),
            StatusCode::FORBIDDEN => (Kind::Refused, Code::AccessDenied, "Power Automate denied this account access."),
            StatusCode::NOT_FOUND => (Kind::NotFound, Code::NotAvailable, "Power Automate has not found it."),
            StatusCode::CONFLICT => (
                Kind::Refused,
                Code::Conflict,
                "Somebody else is changing the same thing, or its present state forbids this. Nothing was changed; look at its state, and try again.",
            ),
            _ if status.is_client_error() => {
                (Kind::Refused, Code::ServiceRefused, "Power Automate refused the request.")
            }
            _ => (
                Kind::Unclear,
                Code::ServiceError,
                "Power Automate answered with a redirect. A proxy may be in the way.",
            ),
        },
    };
    let message = showable(&message);
    let said = tidy(&format!("HTTP {} {code} {message}", status.as_u16()), 300);
    let error = kind.because(format!("{meaning} ({said})")).coded(problem);
    match problem {
        Code::ServiceRefused | Code::Conflict | Code::AccessDenied => {
            error.about(if message.is_empty() { said } else { message })
        }
        _ => error,
    }
}

/// The workflow engine's errors arrive as JSON inside another error's message.
fn code_and_message(text: &str) -> (String, String) {
    let first_value = serde_json::Deserializer::from_str(text).into_iter::<Value>().next();
    let body = first_value.and_then(Result::ok).unwrap_or_default();
    let error = body.get("error").unwrap_or(&body);
    let [code, message] = ["code", "message"].map(|key| error[key].as_str().unwrap_or_default().to_owned());
    let wrapped = message.find('{').filter(|_| code == "AzureResourceManagerRequestFailed");
    wrapped.map(|at| code_and_message(&message[at..])).filter(|(code, _)| !code.is_empty()).unwrap_or((code, message))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_wrapped_error_is_unwrapped_with_or_without_its_closing_quote() {
        for ending in ["'.", ""] {
            let inner = json!({"error": {"code": "WorkflowRunNotFound", "message": "Gone."}});
            let outer = json!({"error": {"code": "AzureResourceManagerRequestFailed", "message": format!("Failed: '{inner}{ending}")}});
            let error = explain(StatusCode::BAD_REQUEST, outer.to_string().as_bytes());
            assert_eq!(error.kind, Kind::NotFound);
            assert!(error.message.ends_with("(HTTP 400 WorkflowRunNotFound Gone.)"), "{error}");
        }
    }

    #[test]
    fn a_server_error_is_unclear_whatever_it_says() {
        let body = br#"{"code":"WorkflowRunNotFound"}"#;
        assert_eq!(explain(StatusCode::BAD_GATEWAY, body).kind, Kind::Unclear);
        assert_eq!(explain(StatusCode::NOT_FOUND, b"").kind, Kind::NotFound);
    }
}
