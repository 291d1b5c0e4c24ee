//! Changes in English, for the model and for alerts.

use flowdesk_shared::answer::{Omission, Part};
use flowdesk_shared::changes::{AfterChange, Change, ChangeKind, Changes};
use flowdesk_shared::problem::Code;

use crate::support::lines::{Lines, Quoted, quote, say};
use crate::support::omission::OmissionBuilder;
use crate::support::size::{MAX_ITEMS, fitting};
use crate::support::text::counted;

const CHANGES_BYTES: usize = 3_000;

/// Leaves the first few, and names the rest.
pub fn shorten(changes: &mut Changes, extra_room: usize) -> Option<Omission> {
    let most = if extra_room > 0 { usize::MAX } else { MAX_ITEMS };
    let rest = changes.items.split_off(fitting(&changes.items, CHANGES_BYTES + extra_room).min(most)).len();
    let missing = OmissionBuilder::new(Part::Changes, counted(rest, "more change")).count(rest);
    (rest > 0).then(|| missing.because(Code::TooMany, "full: true lists all."))
}

pub fn items(lines: &mut Lines, items: &[Change]) {
    for Change { step, path, kind, before, after, suspect } in items {
        let place = [quote(step), Some(Quoted(path)).filter(|_| !path.is_empty())].into_iter().flatten();
        let kind = match kind {
            ChangeKind::Added => "added",
            ChangeKind::Removed => "removed",
            ChangeKind::Changed => "changed",
            ChangeKind::Renamed => "renamed",
        };
        say!(lines, "  {} {kind}", Vec::from_iter(place.map(|part| part.to_string())).join(" "))
            .and("before ", quote(before))
            .and("after ", quote(after))
            .and("", suspect.then_some("suspect: the failing step, or read by it"));
    }
}

pub fn began_after(AfterChange { saved, step, .. }: &AfterChange) -> String {
    format!("began after the edit of {} to {}", saved.strftime("%F %R UTC"), Quoted(&step.replace('_', " ")))
}
