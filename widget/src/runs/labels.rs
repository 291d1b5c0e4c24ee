//! The server's words for statuses, advice and events, in the user's.

use flowdesk_shared::runs::{Advice, Event, Phase};

use crate::ui::parts::{Tone, badge, dotted, note, or_empty};
use crate::ui::{Node, Text, el, format};

pub const STATUSES: [(&str, Text); 7] = [
    ("Failed", Text::Failed),
    ("Succeeded", Text::Succeeded),
    ("Running", Text::Running),
    ("Cancelled", Text::Cancelled),
    ("Waiting", Text::Waiting),
    ("Cancelling", Text::Cancelling),
    ("TimedOut", Text::TimedOut),
];

const EVENTS: [(&str, Text); 8] = [
    ("planned", Text::Created),
    ("started", Text::Started),
    ("stopped", Text::Stopped),
    ("released", Text::Released),
    ("done", Text::Done),
    ("accepted", Text::Accepted),
    ("refused", Text::Refused),
    ("unknown", Text::Unknown),
];

/// A word that is not known is shown as it is.
fn translated<'a>(words: &[(&str, Text)], word: &'a str) -> &'a str {
    words.iter().find(|known| known.0 == word).map_or(word, |known| known.1.get())
}

pub fn tone(status: &str) -> Tone {
    match Phase::of(status) {
        Phase::Succeeded => Tone::Good,
        Phase::Failed => Tone::Bad,
        Phase::Running => Tone::Busy,
        Phase::Cancelled => Tone::Off,
        Phase::Other => Tone::Info,
    }
}

pub fn status_name(status: &str) -> &str {
    translated(&STATUSES, status)
}

pub fn status(status: &str) -> Node {
    badge(tone(status), status_name(status))
}

pub fn advice(advice: Advice) -> Node {
    let (tone, text) = match advice {
        Advice::Retry => (Tone::Good, Text::AdviceRetry),
        Advice::FixFlow => (Tone::Warning, Text::AdviceFlow),
        Advice::FixConnection => (Tone::Warning, Text::AdviceConnection),
        Advice::Unknown => (Tone::Info, Text::AdviceUnknown),
    };
    badge(tone, text.get()).class("small")
}

/// The designer shows a step's name with spaces.
pub fn step(name: &str) -> String {
    name.chars().map(|c| if c == '_' { ' ' } else { c }).collect()
}

pub fn history(events: &[Event]) -> Node {
    let line = |event: &Event| {
        note(&dotted(&[translated(&EVENTS, &event.what), or_empty(&event.by), &format::time(&event.at)]))
    };
    el("div history").children(events.iter().map(line)).unless_empty()
}
