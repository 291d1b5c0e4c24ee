//! What became of each run of a plan.

use flowdesk_shared::plans::{ItemState, PlanReport, RunOutcome};

use super::{Batch, State};
use crate::runs::labels;
use crate::ui::parts::{Tone, badge, note, or_empty, scroller, table};
use crate::ui::{Node, Text, el, format, paging};

pub fn view(batch: Batch, state: &State, report: &PlanReport) -> Node {
    let columns = [(Text::Outcome, ""), (Text::Flow, "main"), (Text::Started, "")];
    let table = table("stacking", &columns).child(el("tbody").children(report.outcomes.iter().map(row)));
    el("div")
        .child(scroller(state.pages.number(), Text::Runs).class("short").child(table))
        .child(paging::view(&state.pages, move |forward| batch.turn(forward)))
        .only_if(!report.outcomes.is_empty())
}

fn row(run: &RunOutcome) -> Node {
    let (tone, text) = match run.outcome {
        ItemState::Pending => (Tone::Waiting, Text::Pending),
        ItemState::Held => (Tone::Warning, Text::Held),
        ItemState::Accepted => (Tone::Busy, Text::Accepted),
        ItemState::Refused => (Tone::Off, Text::Refused),
        ItemState::Unknown => (Tone::Warning, Text::Unknown),
    };
    el("tr")
        .child(el("td state").child(run.result.as_deref().map_or_else(|| badge(tone, text.get()), labels::status)))
        .child(el("td main").child(el("p").text(&run.flow)).child(note(or_empty(&run.detail))))
        .child(el("td when").text(&format::time(&run.started)))
}
