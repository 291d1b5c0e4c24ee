//! Decisions as text.

use flowdesk_shared::decisions::{Mark, Marked};

use crate::support::lines::{Lines, quote, say};
use crate::support::text::counted;

pub fn marked(answer: &Marked) -> Lines {
    let Marked { marked, mark, unmuted, decision, muted_from, muted_until, flows, assignee, incomplete, .. } = answer;
    let mut lines = Lines::default();
    match mark {
        _ if *marked == 0 => say!(lines, "Nothing has changed: it already was so."),
        _ if assignee.is_some() => say!(lines, "Assigned: {marked}").and("to ", quote(assignee)),
        _ if answer.reassigned => say!(lines, "It is nobody's turn now."),
        Mark::Assigned => say!(lines, "Assigned: {marked}"),
        Mark::Muted if muted_from.is_some() => {
            say!(lines, "Maintenance for {}: failures are collected without alerts, and one message at its end says what is left open", counted(*flows, "flow"))
                .and("from ", *muted_from)
                .and("until ", *muted_until)
        }
        Mark::Handled => {
            say!(lines, "Marked as handled: {marked}. A handled run is never resubmitted, by no plan either.")
        }
        Mark::Muted => say!(lines, "Muted, so it raises no alert").and("until ", *muted_until),
        Mark::Open if muted_until.is_some() => {
            say!(lines, "Undone. The earlier muting holds again").and("until ", *muted_until)
        }
        Mark::Open if *unmuted => { say!(lines, "Unmuted. It raises alerts again, unless flow_health lists another muting that holds.") }
        Mark::Open => say!(lines, "Open again: {marked}."),
    };
    if let Some(id) = decision {
        say!(lines, "mark_failures with mark: open and decision: {id} undoes this.");
    }
    lines.omissions(incomplete);
    lines
}
