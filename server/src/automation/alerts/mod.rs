//! Tells people of an incident when it opens and when it resolves.
//!
//! An *incident* is one cause of failures, in any number of flows, or one finding, for one channel. It is noted first, and opens a
//! little later if it is still worth an alert.

mod announce;
mod channel;
mod codes;
mod erase;
mod failures;
mod findings;
mod maintenance;
mod message;
mod rules;
mod watch;

pub use channel::Channel;
pub use erase::erase;
pub use message::{DESTINATION, test_event};
pub use watch::AlertWatch;

use flowdesk_shared::findings::FindingKind;
use serde::{Deserialize, Serialize};

/// How an incident's trouble stands now.
#[derive(Clone, Default)]
struct Observation {
    summary: Summary,
    /// Nobody has muted it, and something is left to do.
    is_worth_alert: bool,
    /// More of it is likely to be found in a moment.
    is_growing: bool,
    is_over: bool,
    /// When its latest failure was noticed.
    last_trouble: i64,
    /// Since when a failure has waited to be looked into. It may turn out to be this incident's.
    unexamined_since: Option<i64>,
    /// Only for the message; they are not stored with the incident.
    subjects: Vec<String>,
}

/// What an alert says of an incident.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Summary {
    finding: Option<FindingKind>,
    flows: Vec<AffectedFlow>,
    /// Failures that are not recovered, or flows with the finding.
    count: usize,
    since: i64,
    /// The cause, or the finding's particulars.
    what: String,
    advice: String,
    url: Option<String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct AffectedFlow {
    environment: String,
    id: String,
    name: String,
}
