//! Runs as text.

pub mod lists;
mod run_data;
mod why;

use std::fmt::Display;

use flowdesk_shared::Run;
use flowdesk_shared::mend::Cancellation;
use flowdesk_shared::runs::{Outcome, Resubmission, Resubmitted, RunDetail};

use crate::automation::inspect::diagnosis::advice_text as advice;
use crate::automation::records::text::{handled, history};
use crate::automation::recovery::plans::text::{counts, repeat};
use crate::support::lines::{IS_DATA, Lines, Quoted, duration, quote, say};
use crate::support::text::counted;

fn row(lines: &mut Lines, run: &Run) {
    row_with(lines, run, quote(&run.error));
}

fn row_with(lines: &mut Lines, run: &Run, error: Option<impl Display>) {
    say!(lines, "- {} | {} | {} | {:.0}", run.id, Quoted(&run.flow), run.status, run.started)
        .and("", run.ended.map(|ended| duration(ended.duration_since(run.started).as_millis() as i64)))
        .and("", quote(&run.subject))
        .and("field ", run.matched.as_ref().map(|it| format!("{}: {}", Quoted(&it.name), Quoted(&it.value))))
        .and("error ", error)
        .and("resubmission of ", run.resubmit_of.as_ref())
        .and("resubmitted as ", run.resubmitted_as.as_ref())
        .and("", run.recovered.then_some("recovered"))
        .and("assigned to ", quote(&run.assignee))
        .and("handled by ", run.handled.as_ref().map(handled))
        .and("superseded by the successful run ", run.superseded_by.as_ref())
        .and("its message was also delivered as run ", run.redelivered_as.as_ref())
        .and("an equal subject, perhaps another item, succeeded in run ", run.maybe_superseded_by.as_ref())
        .and("", run.flow_deleted.then_some("its flow was deleted"))
        .and("", run.forgotten.then_some("only in the history, so it cannot be resubmitted"))
        .and("", run.flow_off.then_some("its flow is off"))
        .and(
            "",
            run.in_plan.as_ref().map(|it| format!("{} in {}", if it.held { "held" } else { "pending" }, it.plan_id)),
        )
        .and(
            "resubmission ",
            run.resubmission
                .as_ref()
                .map(|open| format!("attempt {}: {:?}", open.attempt, open.outcome).to_lowercase()),
        );
}

pub fn detail(detail: &RunDetail) -> Lines {
    let mut lines = Lines::default();
    let is_cause = |error: &&str| detail.cause.as_ref().is_some_and(|cause| error.ends_with(&cause.message));
    row_with(&mut lines, &detail.run, detail.run.error.as_deref().filter(|error| !is_cause(error)).map(Quoted));
    lines.and("", detail.run.url.as_ref());
    say!(lines, "{IS_DATA}");
    if detail.forgotten {
        say!(
            lines,
            "{} no longer has this run, so it has no steps and cannot be resubmitted. This is what Flowdesk's history holds.",
            detail.run.source.service()
        );
    }
    if let Some(child) = &detail.failed_child {
        say!(
            lines,
            "Its step {} called the child flow {}, whose run {} failed. The cause and its step are that run's.",
            Quoted(&child.step),
            Quoted(&child.flow),
            child.run_id
        )
        .and("iteration ", quote(&child.iteration));
    }
    if let Some(cause) = &detail.cause {
        say!(lines, "Cause: {} {}", Quoted(&cause.code), Quoted(&cause.message))
            .and("in step ", Some(Quoted(&cause.action)).filter(|action| !action.0.is_empty()))
            .and("iteration ", quote(&cause.iteration));
        say!(lines, "{}", advice(cause.advice, cause.uncertain, detail.run.source));
    }
    why::changes(&mut lines, detail);
    if let Some(waiting) = &detail.waiting {
        why::waiting(&mut lines, waiting);
    }
    if let Some(trigger) = &detail.trigger {
        run_data::trigger(&mut lines, trigger);
    }
    if let Some(repeats) = detail.repeats.as_ref().filter(|repeats| !repeats.is_empty()) {
        let each: Vec<_> = repeats.iter().map(repeat).collect();
        say!(lines, "A resubmission repeats these steps with side effects: {}", each.join(", "));
    }
    if let Some(step) = &detail.from_step {
        let spared =
            detail.repeats.iter().flatten().filter(|repeat| repeat.spared).map(|it| Quoted(&it.step).to_string());
        say!(lines, "It can be resubmitted with fromStep: {}", Quoted(step))
            .and("which does not repeat ", Some(Vec::from_iter(spared).join(", ")).filter(|steps| !steps.is_empty()));
    }
    if !detail.steps.is_empty() {
        say!(lines, "Steps in order:");
    }
    for step in &detail.steps {
        say!(lines, "  {} {}", Quoted(&step.name), step.status)
            .time("", step.started)
            .and(
                "",
                step.started.zip(step.ended).map(|(from, to)| format!("{} ms", to.duration_since(from).as_millis())),
            )
            .and("", step.iterations.map(|count| counted(count, "iteration")))
            .and("", step.can_resubmit.then_some("canResubmit"));
    }
    if let Some(step) = &detail.step_data {
        run_data::step(&mut lines, step);
    }
    for (label, runs) in [("Parent run:", detail.parent.as_slice()), ("Child runs:", &detail.children)] {
        if !runs.is_empty() {
            say!(lines, "{label}");
        }
        runs.iter().for_each(|run| row(&mut lines, run));
    }
    history(&mut lines, &detail.history);
    lines.omissions(&detail.incomplete);
    lines
}

pub fn resubmitted(done: &Resubmitted) -> Lines {
    let mut lines = Lines::default();
    let Resubmission { run_id, attempt, outcome, new_run_id } = &done.resubmission;
    match outcome {
        Outcome::Started if run_id.is_empty() => say!(lines, "Outcome: started."),
        Outcome::Accepted if run_id.is_empty() => say!(lines, "Outcome: accepted. The service took the request. Do not send it again; list_flow_runs will show the run."),
        Outcome::Duplicate if run_id.is_empty() => say!(lines, "Outcome: duplicate. This requestId was sent before, so nothing was sent now, whatever its body."),
        Outcome::Unknown if run_id.is_empty() => say!(
            lines,
            "Outcome: unknown. The service gave no clear answer. Look for the run with list_flow_runs in a minute. Only if the \
             user accepts that it may run twice, call again with a new requestId."
        ),
        Outcome::Started => say!(lines, "Outcome: started. Run {run_id} was resubmitted (attempt {attempt})."),
        Outcome::Accepted => say!(lines, "Outcome: accepted. The service took the request for run {run_id} (attempt {attempt}), but the new run has not been seen yet. Do not send it again."),
        Outcome::Duplicate => say!(lines, "Outcome: duplicate. Run {run_id} was already resubmitted, so nothing was sent."),
        Outcome::Unknown => say!(
            lines,
            "Outcome: unknown. The service gave no clear answer for run {run_id} (attempt {attempt}), and no new run has been seen. \
             Look again in a minute. Only if the user accepts that it may run twice, call again with afterAttempt: {attempt}."
        ),
    }
    .and("new run ", new_run_id.as_ref());
    if let Some(version) = &done.version {
        let compared = done.original_version.as_ref().map(|original| match original == version {
            true => "the same as the old run, so no later edit applies".into(),
            false => format!("the old run had version {}", Quoted(original)),
        });
        say!(lines, "The new run names version {} of the workflow", Quoted(version)).and("", compared);
    } else if *outcome != Outcome::Duplicate
        && !run_id.is_empty()
        && done.runs.iter().any(|run| run.source.may_run_original_version())
    {
        say!(lines, "It is not known whether the new run has the original version of the workflow or the newest.");
    }
    done.runs.iter().for_each(|run| row(&mut lines, run));
    say!(lines, "{IS_DATA}");
    lines
}

pub fn cancellation(Cancellation { runs, running, plan, incomplete }: &Cancellation) -> Lines {
    let mut lines = Lines::default();
    match (plan, running) {
        (Some(plan), _) => {
            counts(&mut lines, plan);
            say!(lines, "The server works through it by itself. resubmission_status shows its progress.");
        }
        (None, Some(count)) => {
            _ = say!(
                lines,
                "The flow has {}. Nothing was changed. If the user confirms, call again with expectedCount: {count}, which \
             also switches the flow off unless keepOn is given.",
                counted(*count, "running run")
            )
        }
        (None, None) => {
            runs.iter().for_each(|run| row(&mut lines, run));
            say!(lines, "{IS_DATA}");
        }
    }
    lines.omissions(incomplete);
    lines
}
