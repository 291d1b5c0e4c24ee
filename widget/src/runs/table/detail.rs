//! An expanded row: the real cause, and the steps that led to it.

use flowdesk_shared::runs::{Cause, RunDetail};

use super::Runs;
use super::state::Row;
use crate::host;
use crate::runs::labels;
use crate::ui::parts::{badge, button, dotted, failure, gaps, joined, keyed, note, or_empty, retry, skeleton};
use crate::ui::{Node, Text, el};

pub fn view(runs: Runs, row: &Row) -> Node {
    if !row.is_open {
        return Node::default();
    }
    let id = row.run.id.clone();
    let retry = retry(&keyed("retry", &id), &row.reading).on_click(move || runs.read_row(&id));
    let content = match &row.detail {
        Some(detail) => diagnosis(detail),
        None => skeleton().only_if(row.reading.error.is_none()),
    };
    el("tr detail").child(el("td").attr("colspan", "5").child(failure(&row.reading).child(retry)).child(content))
}

fn diagnosis(detail: &RunDetail) -> Node {
    let steps = detail.steps.iter().map(|step| {
        let status = el("span hidden").text(labels::status_name(&step.status));
        el("li").child(badge(labels::tone(&step.status), &labels::step(&step.name)).class("small")).child(status)
    });
    el("div diagnosis")
        .child(detail.cause.as_ref().map(|found| cause(detail, found)).unwrap_or_default())
        .child(el("ol steps").label(Text::Steps.get()).children(steps).unless_empty())
        .child(gaps(&detail.incomplete))
        .child(labels::history(&detail.history))
        .child(note(&detail.run.id))
}

fn cause(detail: &RunDetail, cause: &Cause) -> Node {
    let error = joined(": ", &[&cause.code, &cause.message]);
    let step = Text::FailingStep.with(&[&dotted(&[&labels::step(&cause.action), or_empty(&cause.iteration)])]);
    let question = host::fill_quoted(Text::Question.get(), &[&detail.run.id, &detail.run.flow, &cause.action, &error]);
    let ask = button(&keyed("ask", &detail.run.id), Text::AskCopilot).on_click(move || host::send_message(&question));
    el("div cause")
        .child(el("p name").text(&step).only_if(!cause.action.is_empty()))
        .child(el("p message").text(&error))
        .child(
            el("div actions spread")
                .child(labels::advice(cause.advice))
                .child(ask.only_if(host::can_send_messages() && host::can_read())),
        )
}
