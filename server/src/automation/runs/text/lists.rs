//! Lists of runs, and what a search found, as text.

use std::collections::HashSet;

use flowdesk_shared::Run;
use flowdesk_shared::runs::{Coverage, RunList};

use super::row_with;
use crate::support::lines::{IS_DATA, Lines, Quoted, say};
use crate::support::text::counted;

const ONE_ENVIRONMENT: &str = "Only one environment was searched. With environment \"all\", the others are too.";

pub fn newest(list: &RunList, spans_environments: bool) -> Lines {
    let mut lines = Lines::default();
    match list.runs.is_empty() {
        true if list.incomplete.is_empty() => say!(lines, "No runs match."),
        true => say!(lines, "No matching runs among those that could be read."),
        false => heading(&mut lines, &list.runs, "newest first"),
    }
    .time("as of ", list.as_of)
    .time("the history is whole from ", list.coverage.and_then(|coverage| coverage.from));
    if list.runs.is_empty() && !spans_environments {
        say!(lines, "{ONE_ENVIRONMENT}");
    }
    rest(&mut lines, list);
    lines
}

pub fn found(list: &RunList, spans_environments: bool) -> Lines {
    let mut lines = Lines::default();
    match list.runs.is_empty() {
        true => say!(lines, "No match among the runs that were searched."),
        false => heading(&mut lines, &list.runs, "exact matches first, then newest first"),
    }
    .time("as of ", list.as_of);
    if let Some(Coverage { from, runs, searched }) = list.coverage {
        say!(lines, "Searched the trigger data of {searched} of the period's {}.", counted(runs, "stored run"))
            .time("the history is whole from ", from);
    }
    if list.runs.is_empty() {
        say!(
            lines,
            "Every word must match, so try the number or name alone. Of a trigger's data, at most 50 values are \
             searched: the first 200 characters of each, and the numbers and addresses in the rest. If no run \
             started, get_flow shows why: the trigger's conditions and latest checks."
        );
        if !spans_environments {
            say!(lines, "{ONE_ENVIRONMENT}");
        }
    }
    if !list.id_only_flows.is_empty() {
        let names: Vec<_> = list.id_only_flows.iter().map(|name| Quoted(name).to_string()).collect();
        say!(
            lines,
            "The triggers of these flows carry only an id, so nothing else finds their runs: {}. List such a flow's \
             runs by time; get_flow_run with step shows the data that a later step fetched.",
            names.join(", ")
        );
    }
    rest(&mut lines, list);
    lines
}

fn heading<'a>(lines: &'a mut Lines, runs: &[Run], order: &str) -> &'a mut Lines {
    let place = match &environments(runs)[..] {
        [id] => format!("environment {id}"),
        ids => format!(
            "environments {}",
            Vec::from_iter(ids.iter().zip(1..).map(|(id, n)| format!("E{n} = {id}"))).join(", ")
        ),
    };
    say!(lines, "{} in {place}, {order} (id | flow | status | started | took | subject)", counted(runs.len(), "run"))
}

fn rest(lines: &mut Lines, list: &RunList) {
    let (environments, mut errors) = (environments(&list.runs), Vec::new());
    for run in &list.runs {
        row_with(lines, run, run.error.as_ref().map(|error| told_once(error, &mut errors)));
        let number = environments.iter().position(|id| **id == run.environment).map(|index| index + 1);
        lines.and("E", number.filter(|_| environments.len() > 1));
    }
    if !list.runs.is_empty() {
        say!(lines, "{IS_DATA}");
    }
    if list.runs.iter().any(Run::needs_diagnosis) {
        say!(lines, "get_flow_run finds the real cause behind an ActionFailed.");
    }
    lines.omissions(&list.incomplete);
    lines.more(&list.next_cursor);
}

/// In the order in which they first come.
fn environments(runs: &[Run]) -> Vec<&String> {
    let mut seen = HashSet::new();
    runs.iter().map(|run| &run.environment).filter(|id| seen.insert(*id)).collect()
}

/// In an outage each run has the same error, but for its ids and times. `told` has the other words of those so far.
fn told_once<'a>(error: &'a str, told: &mut Vec<Vec<&'a str>>) -> String {
    let is_status = |word: &str| word.len() <= 5 && word.matches(char::is_numeric).count() == 3;
    let words = Vec::from_iter(error.split(' ').filter(|word| is_status(word) || !word.contains(char::is_numeric)));
    if let Some(index) = told.iter().position(|earlier| *earlier == words) {
        return format!("like {}", index + 1);
    }
    told.push(words);
    format!("{} {}", told.len(), Quoted(error))
}
