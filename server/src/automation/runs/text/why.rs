//! What has changed before a failure, and whom a run is waiting for, as text.

use flowdesk_shared::changes::NotCompared;
use flowdesk_shared::runs::RunDetail;
use flowdesk_shared::steps::Waiting;

use crate::automation::inspect::versions::text::items;
use crate::support::lines::{Lines, Quoted, quote, say};

pub fn changes(lines: &mut Lines, detail: &RunDetail) {
    if let Some(changes) = &detail.changes {
        say!(lines, "The flow was edited since its last success")
            .and("run ", changes.last_good_run.as_ref())
            .time("saved ", changes.saved);
        items(lines, &changes.items);
    }
    if let Some(run) = &detail.unchanged_since {
        say!(lines, "Nothing changed in the flow's definition since its last success, run {run}.");
    }
    match detail.not_compared {
        Some(NotCompared::NoEarlierSuccess) => say!(lines, "No earlier success is known, so no version was compared."),
        Some(NotCompared::VersionNeverSeen) => say!(
            lines,
            "Whether the flow was edited is not known: the version of this run or of the last success was never seen."
        ),
        None => lines,
    };
}

pub fn waiting(lines: &mut Lines, Waiting { step, since, people, title, expires, approval }: &Waiting) {
    let people = Vec::from_iter(people.iter().map(|person| Quoted(person).to_string())).join(", ");
    say!(lines, "Waiting in step {} since {since:.0}", Quoted(step))
        .and("for ", Some(&people).filter(|people| !people.is_empty()))
        .and("", (*approval && people.is_empty()).then_some("who was asked cannot be read"))
        .and("title ", quote(title))
        .time("expires ", *expires);
    if *approval {
        say!(
            lines,
            "Some may have answered already, or reassigned it. Cancelling and resubmitting the run asks everybody again."
        );
    }
}
