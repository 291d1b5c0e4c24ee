//! What a failed step's error and its output say, taken together.

use flowdesk_shared::runs::GENERIC_FAILURE;
use serde_json::Value;

use super::body::{self, Report, http_status, is_stock};
use super::mentions;
use crate::automation::sources::{Action, Failure, status_named};
use crate::support::secrets::{MESSAGE_CHARS, showable};
use crate::support::text::clip;

#[derive(Default)]
pub struct StepError {
    pub code: String,
    /// Safe to show.
    pub message: Option<String>,
    /// Of the answer that the step got.
    pub status: Option<u16>,
    /// Of the answer that a connector got, and wrapped.
    pub inner_status: Option<u16>,
    /// The codes at every level, and the names of the headers that tell who answered. Never shown.
    pub codes: Vec<String>,
    /// The start of the body, wherein a known exception may stand anywhere. Never shown.
    pub body: String,
}

/// Otherwise the output adds nothing, or is the flow's own data.
pub fn needs_output(step: &Action) -> bool {
    let error = step.error.as_ref().filter(|error| error.is_specific());
    error.is_none_or(|error| is_stock(&error.message) || error.code == "ValidationFailed")
}

impl StepError {
    /// `output` is untrusted text of any shape.
    pub fn of(step: &Action, output: Option<&str>) -> Self {
        let mut finding = step.error.as_ref().filter(|error| error.is_specific()).map(Self::from).unwrap_or_default();
        if finding.code.is_empty() {
            finding.code = step
                .error
                .iter()
                .map(|error| &error.code)
                .chain([&step.code])
                .find(|code| is_telling(code))
                .cloned()
                .unwrap_or_default();
        }
        finding.codes.push(step.code.clone());
        if let Some(output) = output {
            finding.add_output(output);
        }
        if finding.code.is_empty() {
            finding.code = step.code.clone();
        }
        finding
    }

    /// Keeps two statuses apart where the code does not.
    pub fn noting_status(&self, message: &str) -> String {
        match self.status.filter(|&status| status >= 300 && status_named(&self.code) != Some(status)) {
            Some(status) => format!("{} (HTTP {status})", clip(message, MESSAGE_CHARS - 11)),
            None => message.into(),
        }
    }

    fn add_output(&mut self, text: &str) {
        let output = parsed(text.trim_start_matches('\u{FEFF}'));
        self.status = http_status(&output["statusCode"]);
        let headers = output["headers"].as_object().into_iter().flatten();
        self.codes.extend(headers.filter_map(|(name, value)| match &*name.to_lowercase() {
            "x-ms-failure-cause" => value.as_str().map(Into::into),
            "x-ms-workflow-run-id" => Some(name.clone()),
            _ => None,
        }));
        // Parse JSON has its complaints beside the body, which is the flow's own data.
        let body = output.get("errors").filter(|_| self.message.is_some()).or(output.get("body")).unwrap_or(&output);
        self.body = clip(&body.as_str().map_or_else(|| body.to_string(), Into::into), 16_000);

        let Report { message, codes, status } = body::read(body);
        let message = message.or_else(|| body::outline(body).filter(|_| self.message.as_deref().is_none_or(is_stock)));
        let message = message.map(|message| showable(&message));
        self.message = match (self.message.take(), message) {
            (Some(summary), Some(detail)) if !is_stock(&summary) && !detail.contains(&summary) => {
                Some(clip(&format!("{summary} {detail}"), MESSAGE_CHARS))
            }
            (summary, detail) => detail.or(summary),
        };
        if self.code.is_empty() {
            let named = codes.first().map(|code| clip(&showable(code), 80));
            self.code = named.or(self.status.map(|status| status.to_string())).unwrap_or_default();
        }
        self.inner_status = status;
        self.codes.extend(codes);
    }
}

impl From<&Failure> for StepError {
    fn from(failure: &Failure) -> Self {
        let Report { message, mut codes, status } = body::read(&failure.message.as_str().into());
        codes.push(failure.code.clone());
        let message = message.map(|message| showable(&message));
        Self { code: failure.code.clone(), message, inner_status: status, codes, ..Self::default() }
    }
}

fn is_telling(code: &str) -> bool {
    !matches!(code, "" | "NotSpecified" | GENERIC_FAILURE)
}

/// Text that is not JSON, such as a web page, counts as a string. Of an envelope that was cut only the body does.
fn parsed(text: &str) -> Value {
    serde_json::from_str(text).unwrap_or_else(|_| match text.split_once("\"body\":") {
        Some((_, body)) => body.split("\"headers\"").next().into(),
        None if mentions(text, "\"headers\"") => Value::Null,
        None => text.into(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn message(code: &str, output: &str) -> String {
        let finding = StepError::of(&Action { code: code.into(), ..Action::default() }, Some(output));
        finding.noting_status(finding.message.as_deref().unwrap_or("none"))
    }

    #[test]
    fn headers_and_secret_members_are_never_shown() {
        for output in [
            r#"{"statusCode":500,"headers":{"Set-Cookie":"hush"}}"#,
            r#"{"headers":{"a":"hush"}}"#,
            r#"{"headers":{"a":"hush"},"body":"cut he"#,
            r#"{"statusCode":500,"headers":{"a":"hush","b":"cut he"#,
            r#"{"body":"x","headers":{"a":"hush","b":"cut he"#,
            r#"{"body":{"echo":{"headers":{"a":"hush"},"refreshToken":"hush","client_secret":"hush"}}}"#,
            r#"{"body":{"message":"Server=db;Password=hush;"}}"#,
        ] {
            assert!(!message("", output).contains("hush"), "{output}");
        }
    }

    #[test]
    fn a_status_that_the_code_does_not_tell_is_noted() {
        let output = r#"{"statusCode":"404","body":{"error":{"code":"Oops","message":"It failed."}}}"#;
        assert_eq!(message("NotFound", output), "It failed.");
        assert_eq!(message("NotSpecified", output), "It failed. (HTTP 404)");
    }
}
