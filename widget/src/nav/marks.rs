//! What a screen remembers of marking failures.

use flowdesk_shared::decisions::Marked;
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct MarkingState {
    /// The id of the question that the next four answer.
    pub question: String,
    pub note: String,
    /// How long to mute. Empty until the person has chosen.
    pub span: String,
    /// The start of a maintenance window, in the person's zone. Empty for now.
    pub start: String,
    /// `me`, `nobody` or what has been typed. `None` until the person has chosen, which stands for `me`.
    pub assignee: Option<String>,
    /// The answer to the last mark, by which it can be undone.
    pub last: Option<Marked>,
}

impl MarkingState {
    /// A note outlasts a failed call and a reload, but does not go out with another mark than it was written for.
    pub fn begin_draft(&mut self, question: String) {
        if self.question != question {
            *self = Self { question, last: self.last.take(), ..Self::default() };
        }
    }
}
