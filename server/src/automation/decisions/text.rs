//! Decisions as text.

use flowdesk_shared::decisions::{Mark, Marked};

use crate::support::lines::{Lines, say};

pub fn marked(Marked { marked, mark, unmuted, decision, muted_until, incomplete, .. }: &Marked) -> Lines {
    let mut lines = Lines::default();
    match mark {
        _ if *marked == 0 => say!(lines, "Nothing has changed: it already was so."),
        Mark::Handled => {
            say!(lines, "Marked as handled: {marked}. A handled run is never resubmitted, by no plan either.")
        }
        Mark::Muted => say!(lines, "Muted, so it raises no alert").and("until ", *muted_until),
        Mark::Open if muted_until.is_some() => {
            say!(lines, "Undone. The earlier muting holds again").and("until ", *muted_until)
        }
        Mark::Open if *unmuted => say!(lines, "Unmuted, so it raises alerts again."),
        Mark::Open => say!(lines, "Open again: {marked}."),
    };
    if let Some(id) = decision {
        say!(lines, "mark_failures with mark: open and decision: {id} undoes this.");
    }
    lines.omissions(incomplete);
    lines
}
