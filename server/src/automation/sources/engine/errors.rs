//! A service's refusals, in plain words.

use std::time::Duration;

use flowdesk_shared::problem::Code;
use flowdesk_shared::source::Source;
use reqwest::StatusCode;
use serde_json::Value;

use super::without_half_pairs;
use crate::support::error::{Error, Kind};
use crate::support::secrets::showable;
use crate::support::text::tidy;

/// Whose errors they are.
#[derive(Clone, Copy)]
pub struct Service {
    pub name: &'static str,
    pub source: Source,
    /// Explains the refusals that only this service has.
    pub meaning: fn(&Refusal) -> Option<Error>,
}

/// An answer that is neither a success nor a fault of the service.
pub struct Refusal<'a> {
    pub status: StatusCode,
    pub code: String,
    pub message: String,
    /// Of the request.
    pub path: &'a str,
}

impl Refusal<'_> {
    /// Our explanation, followed by the service's own words.
    pub fn means(&self, kind: Kind, problem: Code, meaning: &str) -> Error {
        let message = showable(&self.message);
        let said = tidy(&format!("HTTP {} {} {message}", self.status.as_u16(), self.code), 300);
        let error = kind.because(format!("{meaning} ({said})")).coded(problem);
        match problem {
            Code::ServiceRefused | Code::Conflict | Code::AccessDenied => {
                error.about(if message.is_empty() { said } else { message })
            }
            _ => error,
        }
    }
}

impl Service {
    pub(super) fn throttled(&self, wait: Duration) -> Error {
        let (name, seconds) = (self.name, wait.as_secs_f64().ceil());
        Kind::Throttled(wait).because(format!("{name} is throttling requests (429). Try again in {seconds} s."))
    }

    pub(super) fn explain(&self, status: StatusCode, path: &str, body: &str) -> Error {
        let (code, message) = code_and_message(body);
        let (name, refusal) = (self.name, Refusal { status, code, message, path });
        if status.is_server_error() || status == StatusCode::REQUEST_TIMEOUT {
            return refusal.means(Kind::Unclear, Code::ServiceError, &format!("{name} had an error of its own."));
        }
        if let Some(error) = (self.meaning)(&refusal) {
            return error;
        }
        let (kind, problem, meaning) = match (&*refusal.code, status) {
            ("WorkflowRunNotFound", _) => {
                let days = self.source.kept_days();
                let meaning =
                    format!("The run was not found. Check its id and its flow; runs are kept for {days} days.");
                (Kind::NotFound, Code::RunNotFound, meaning)
            }
            ("WorkflowTriggerIsNotEnabled", _) => {
                (Kind::Refused, Code::FlowOff, "The flow is switched off. Switch it on first.".into())
            }
            (_, StatusCode::UNAUTHORIZED) => (
                Kind::Credential,
                Code::SignInRequired,
                format!("{name} did not accept the token; it may have expired."),
            ),
            (_, StatusCode::FORBIDDEN) => {
                (Kind::Refused, Code::AccessDenied, format!("{name} denied this account access."))
            }
            (_, StatusCode::NOT_FOUND) => (Kind::NotFound, Code::NotAvailable, format!("{name} has not found it.")),
            (_, StatusCode::CONFLICT) => (
                Kind::Refused,
                Code::Conflict,
                "Somebody else is changing the same thing, or its present state forbids this. Nothing was changed; \
                 look at its state, and try again."
                    .into(),
            ),
            _ if status.is_client_error() => {
                (Kind::Refused, Code::ServiceRefused, format!("{name} refused the request."))
            }
            _ => (
                Kind::Unclear,
                Code::ServiceError,
                format!("{name} answered with a redirect. A proxy may be in the way."),
            ),
        };
        refusal.means(kind, problem, &meaning)
    }
}

/// The status for `404` or `NotFound`.
pub fn status_named(code: &str) -> Option<u16> {
    let letters = |text: &str| text.replace(|c: char| !c.is_alphanumeric(), "").to_lowercase();
    let code = letters(code);
    // The engine has .NET's names, some of which are older than the standard's.
    let renamed = [("requestentitytoolarge", 413), ("unprocessableentity", 422), ("redirect", 302)];
    let standard =
        (300..512).filter_map(|status| Some((StatusCode::from_u16(status).ok()?.canonical_reason()?, status)));
    let by_name = || standard.chain(renamed).find(|(name, _)| letters(name) == code).map(|(_, status)| status);
    code.parse().ok().filter(|status| (300..600).contains(status)).or_else(by_name)
}

/// Power Automate gives the engine's errors as JSON inside another error's message. App Service capitalises its keys.
fn code_and_message(text: &str) -> (String, String) {
    let text = without_half_pairs(text);
    let first_value = serde_json::Deserializer::from_str(&text).into_iter::<Value>().next();
    let body = first_value.and_then(Result::ok).unwrap_or_default();
    let error = body.get("error").unwrap_or(&body);
    let [code, message] = [["code", "Code"], ["message", "Message"]]
        .map(|keys| keys.iter().find_map(|key| error[key].as_str()).unwrap_or_default().to_owned());
    let wrapped = message.find('{').filter(|_| code == "AzureResourceManagerRequestFailed");
    wrapped.map(|at| code_and_message(&message[at..])).filter(|(code, _)| !code.is_empty()).unwrap_or((code, message))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn explain(status: StatusCode, body: &str) -> Error {
        Service { name: "Power Automate", source: Source::PowerAutomate, meaning: |_| None }.explain(status, "/", body)
    }

    #[test]
    fn a_wrapped_error_is_unwrapped_with_or_without_its_closing_quote() {
        for ending in ["'.", ""] {
            let inner = json!({"error": {"code": "WorkflowRunNotFound", "message": "Gone."}});
            let outer = json!({"error": {"code": "AzureResourceManagerRequestFailed", "message": format!("Failed: '{inner}{ending}")}});
            let error = explain(StatusCode::BAD_REQUEST, &outer.to_string());
            assert_eq!(error.kind, Kind::NotFound);
            assert!(error.message.ends_with("(HTTP 400 WorkflowRunNotFound Gone.)"), "{error}");
        }
    }

    #[test]
    fn a_server_error_is_unclear_whatever_it_says() {
        let body = r#"{"code":"WorkflowRunNotFound"}"#;
        assert_eq!(explain(StatusCode::BAD_GATEWAY, body).kind, Kind::Unclear);
        assert_eq!(explain(StatusCode::NOT_FOUND, "").kind, Kind::NotFound);
    }
}
