//! What a call has not said itself, and what it said in vain. Its answer has to tell both.

use flowdesk_shared::answer::Envelope;
use rmcp::model::JsonObject;
use serde_json::Value;

use super::unknown::Ignored;
use crate::support::text::quoted;

/// These name one thing wherever it is, so `--environment` does not narrow their calls.
const IDS: [&str; 5] = ["runId", "runIds", "fromPlan", "finding", "decision"];

pub struct Assumed {
    pub(super) ignored: Ignored,
    pub(super) time_zone: Option<String>,
    pub(super) only_environment: Option<String>,
}

pub(super) fn is_narrowed(arguments: &JsonObject, known: &Value) -> bool {
    let is_given = |name: &&str| arguments.contains_key(*name);
    known.get("environment").is_some() && !is_given(&"environment") && !IDS.iter().any(is_given)
}

impl Assumed {
    /// The text, below a line for each.
    pub fn noted_above(&self, text: String) -> String {
        let narrowed = self.only_environment.as_ref().map(|id| {
            format!(
                "Only the environment {} was looked at (--environment). environment: all covers the others.\n",
                quoted(id)
            )
        });
        let zone = self.time_zone.as_ref().map(|zone| format!("Days and dates were read in the time zone {zone}.\n"));
        self.ignored.noted_above(narrowed.into_iter().chain(zone).chain([text]).collect())
    }

    pub fn into_envelope(self) -> Envelope {
        let Self { ignored, time_zone, only_environment } = self;
        Envelope { ignored_arguments: ignored.names(), time_zone, only_environment, ..Envelope::default() }
    }
}
