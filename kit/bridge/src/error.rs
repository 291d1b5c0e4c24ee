use std::fmt;

use serde_json::Value;

pub(crate) const METHOD_NOT_FOUND: i32 = -32601;
pub(crate) const INTERNAL_ERROR: i32 = -32603;

/// Why a request to the host came to nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    /// The host does not know this request.
    Unsupported,
    /// The host or its user chose not to do it.
    Declined,
    /// No answer came within a minute. The request may still have had its effect.
    Timeout,
    /// The tool was called and has failed, or its answer does not fit its type.
    Tool(String),
    /// The host or the server answered with an error.
    Failed {
        /// The JSON-RPC error code.
        code: i32,
        /// The host's own words.
        message: String,
    },
}

impl Error {
    /// The cause, in English or in the host's own words.
    pub fn message(&self) -> &str {
        match self {
            Error::Unsupported => "The host does not support this.",
            Error::Declined => "The host declined.",
            Error::Timeout => "The host did not answer.",
            Error::Tool(message) | Error::Failed { message, .. } => message,
        }
    }

    pub(crate) fn read(error: &Value) -> Error {
        match error["code"].as_i64().map(|code| code as i32) {
            Some(METHOD_NOT_FOUND) => Error::Unsupported,
            code => Error::Failed {
                code: code.unwrap_or(INTERNAL_ERROR),
                message: error["message"].as_str().unwrap_or_default().to_owned(),
            },
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.message())
    }
}

impl std::error::Error for Error {}
