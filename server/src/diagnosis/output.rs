//! Reads the error out of a failed step's output, which is untrusted text of any shape.

use serde_json::Value;

use crate::sources::Failure;
use crate::text::tidy;

const MESSAGE_CHARS: usize = 600;

pub struct Finding {
    pub failure: Failure,
    pub http_status: Option<u16>,
}

impl From<Failure> for Finding {
    fn from(failure: Failure) -> Self {
        Self { http_status: failure.code.parse().ok(), failure }
    }
}

pub fn read(text: &str, step_code: &str) -> Finding {
    let output = parsed(text);
    let status = &output["statusCode"];
    let http_status =
        status.as_u64().or_else(|| status.as_str()?.parse().ok()).and_then(|status| status.try_into().ok());
    let body = match output.get("body") {
        Some(Value::String(text)) => parsed(text),
        Some(body) => body.clone(),
        // The envelope's headers may hold secrets, so it is never shown in place of a body.
        None if http_status.is_some() => Value::Null,
        None => output.clone(),
    };
    let text_at = |path: &&str| body.pointer(path)?.as_str().filter(|text| !text.trim().is_empty());
    let paths = ["/error/innerError/message", "/error/message", "/message", "/error_description", "/error", ""];
    let message = match paths.iter().find_map(text_at) {
        Some(message) => message.to_owned(),
        None if body.is_null() || body.is_string() => "The service that the step called sent no message.".into(),
        None => body.to_string(),
    };
    let named =
        Some(step_code).filter(|code| !matches!(*code, "" | "NotSpecified")).or_else(|| text_at(&"/error/code"));
    let code = named.map(|code| tidy(code, 80)).or(http_status.map(|status: u16| status.to_string()));
    Finding { failure: Failure { code: code.unwrap_or_default(), message: tidy(&message, MESSAGE_CHARS) }, http_status }
}

/// Text that is not JSON, such as a cut or a web page, counts as a string; of a cut envelope, only its body does.
fn parsed(text: &str) -> Value {
    serde_json::from_str(text).unwrap_or_else(|_| text.split_once("\"body\":").map_or(text, |(_, body)| body).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_innermost_message_wins() {
        for (output, message) in [
            (r#"{"statusCode":"502","body":{"error":{"message":"outer","innerError":{"message":"inner"}}}}"#, "inner"),
            (r#"{"statusCode":400,"body":{"error":{"message":"outer"},"message":"flat"}}"#, "outer"),
            (r#"{"statusCode":400,"body":"{\"message\":\"in a string\"}"}"#, "in a string"),
            (r#"{"statusCode":400,"body":{"odd":1}}"#, r#"{"odd":1}"#),
            (r#""a bare string""#, "a bare string"),
            ("two\nlines", "two lines"),
        ] {
            assert_eq!(read(output, "BadRequest").failure.message, message);
        }
    }

    #[test]
    fn headers_are_never_shown() {
        for output in
            [r#"{"statusCode":500,"headers":{"Set-Cookie":"secret"}}"#, r#"{"headers":{"a":"secret"},"body":"cut he"#]
        {
            assert!(!read(output, "").failure.message.contains("secret"));
        }
    }
}
