//! Why a call to a tool came to nothing.

use flowdesk_shared::problem::{Code, META_KEY, Problem};
use mcp_app_bridge::{Error, ToolResult};
use serde::Deserialize;

#[derive(Clone, Debug, PartialEq)]
pub enum Failure {
    /// The tool said no. `text` is what it wrote for the model.
    Refused {
        problem: Problem,
        text: String,
    },
    /// The call may or may not have arrived.
    NoAnswer,
    /// The answer is late, and may still come.
    Overdue,
    NoTools,
    Unreadable,
}

impl Failure {
    pub fn of_result(result: ToolResult) -> Self {
        let text = result.text();
        Self::Refused { problem: Problem::deserialize(&result.meta[META_KEY]).unwrap_or_default(), text }
    }

    pub fn code(&self) -> Option<Code> {
        match self {
            Self::Refused { problem, .. } => Some(problem.code),
            _ => None,
        }
    }

    /// Whether the same read may work later, with nobody doing anything.
    pub fn is_outage(&self) -> bool {
        *self == Self::NoAnswer || self.code().is_some_and(Code::is_outage)
    }

    /// Whether a write may have had its effect all the same.
    pub fn is_unclear(&self) -> bool {
        matches!(self, Self::NoAnswer | Self::Overdue | Self::Unreadable) || self.code() == Some(Code::OutcomeUnclear)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        if error == Error::Unsupported { Self::NoTools } else { Self::NoAnswer }
    }
}
