//! Who did what to a run, as text.

use flowdesk_shared::runs::{Event, Handled};

use crate::support::lines::{Lines, Quoted, quote, say};

pub fn history(lines: &mut Lines, events: &[Event]) {
    for event in events {
        say!(lines, "History: {} at {:.0}", event.what, event.at).and("by ", event.by.as_ref());
    }
}

pub fn handled(Handled { by, at, note }: &Handled) -> String {
    format!("{} at {at:.0}{}", Quoted(by), quote(note).map_or(String::new(), |note| format!(", note (data) {note}")))
}
