//! Failures, in words that a user can act on.

use std::sync::Arc;
use std::time::Duration;

use flowdesk_shared::problem::{Code, Problem};

use crate::support::text::tidy;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: Kind,
    /// For the model, and for the log.
    pub message: String,
    /// For the widget, which words it in the person's language.
    pub problem: Problem,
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
        let code = match self {
            Self::Refused => Code::InvalidArguments,
            Self::NotFound => Code::NotAvailable,
            Self::Credential => Code::SignInRequired,
            Self::Throttled(_) => Code::Throttled,
            Self::Slow => Code::Slow,
            Self::Unreachable => Code::Unreachable,
            Self::Unclear => Code::ServiceError,
            Self::Database => Code::DatabaseUnavailable,
        };
        Error { kind: self, message: message.into(), problem: code.into() }
    }
}

impl Error {
    /// Replaces the code that the error has from its kind.
    pub fn coded(mut self, code: Code) -> Self {
        self.problem.code = code;
        self
    }

    /// Adds the name or id concerned, or the service's own words.
    pub fn about(mut self, detail: impl AsRef<str>) -> Self {
        self.problem.detail = Some(tidy(detail.as_ref(), 300)).filter(|detail| !detail.is_empty());
        self
    }

    /// The service gave no usable answer, so this says nothing about what it has or allows.
    pub fn is_outage(&self) -> bool {
        matches!(self.kind, Kind::Throttled(_) | Kind::Slow | Kind::Unreachable | Kind::Unclear)
    }

    /// Adds a sentence to the message.
    pub fn and(self, sentence: impl std::fmt::Display) -> Self {
        Self { message: format!("{} {sentence}", self.message), ..self }
    }
}

/// A cache shares one error among all who waited for the same read.
impl From<Arc<Error>> for Error {
    fn from(error: Arc<Error>) -> Self {
        Arc::unwrap_or_clone(error)
    }
}

/// Returns early with a refusal. The arguments are those of `format!`, after a [`Code`] and its detail if there are
/// any: `refuse!(FlowOff, "…")`, `refuse!(UnknownArticle(sku), "…")`. With none, the code is `InvalidArguments`.
macro_rules! refuse {
    ($code:ident $(($detail:expr))?, $($message:tt)+) => {
        return Err($crate::support::error::Kind::Refused
            .because(format!($($message)+))
            .coded(flowdesk_shared::problem::Code::$code)
            $(.about($detail))?)
    };
    ($($message:tt)+) => {
        return Err($crate::support::error::Kind::Refused.because(format!($($message)+)))
    };
}
pub(crate) use refuse;
