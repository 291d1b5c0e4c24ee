//! Failures, in words that a user can act on.

use std::sync::Arc;
use std::time::Duration;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: Kind,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Understood and turned down, here or upstream. Nothing happened.
    Refused,
    NotFound,
    /// There is no usable token for the service.
    Credential,
    Throttled(Duration),
    /// A read has not ended in time, and goes on.
    Slow,
    /// The request never left.
    Unreachable,
    /// The request left, but no usable answer came back. It may have had its effect.
    Unclear,
    Database,
}

impl Kind {
    pub fn because(self, message: impl Into<String>) -> Error {
        Error { kind: self, message: message.into() }
    }
}

/// A cache shares one error among all who waited for the same read.
impl From<Arc<Error>> for Error {
    fn from(error: Arc<Error>) -> Self {
        Arc::unwrap_or_clone(error)
    }
}

/// Returns early with a refusal; the arguments are those of `format!`.
macro_rules! refuse {
    ($($message:tt)+) => {
        return Err($crate::error::Kind::Refused.because(format!($($message)+)))
    };
}
pub(crate) use refuse;
