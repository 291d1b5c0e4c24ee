//! Which of a run's failed steps made it fail.
//!
//! The service lists steps flat, with neither type nor parent. So the evidence is their order, their names, what the
//! skipped ones say about them, and the catches in today's definition.

use flowdesk_shared::runs::{Advice, GENERIC_FAILURE, Status};

use super::step_error::StepError;
use super::{advice, mentions, own_error};
use crate::automation::sources::{Action, SourceRun, status_named};
use crate::model::definition::Definition;

/// What makers call the steps that run after a failure.
const CATCHING: &str = "catch|error|failure|failed|exception|fehler|finally";
/// Steps that do no work of their own, and that a catch is made of.
const REPORTING: &str = "mail|notif|alert|post_message|post_a_message|teams|log_|respon|terminate|beenden|compose|\
    verfassen|filter_array|html_table|variable";
/// Bounds the comparisons of each failure with each step.
const MAX_FAILURES: usize = 50;

pub struct Culprit<'a> {
    pub step: &'a Action,
    /// Another step, or none, may be to blame.
    pub is_guess: bool,
}

/// A failed step, with what speaks for and against it.
struct Suspect<'a> {
    step: &'a Action,
    /// It failed while the flow was dealing with an earlier failure.
    is_in_catch: bool,
    /// The same, to judge by less.
    may_be_in_catch: bool,
    /// Ordinary work began after it.
    flow_went_on: bool,
    /// Another step was skipped because of it.
    blocks: bool,
}

/// `steps` are in the order of their starts. There is none if only the run's own error explains the failure.
pub fn find<'a>(run: &SourceRun, steps: &'a [Action], definition: &Definition) -> Option<Culprit<'a>> {
    let mut failures: Vec<_> = steps.iter().filter(|step| step.has_failed() && !is_container(step)).collect();
    // A step without any result is most likely a container in a loop.
    if failures.iter().any(|step| !is_blank(step)) {
        failures.retain(|step| !is_blank(step));
    }
    failures.drain(..failures.len().saturating_sub(MAX_FAILURES));
    let mut suspects: Vec<_> = failures.iter().map(|step| Suspect::new(step, &failures, steps, definition)).collect();
    suspects.sort_by_cached_key(Suspect::rank);
    let prime = suspects.pop()?;

    let seems_handled = prime.flow_went_on && !prime.blocks && !steps.iter().any(is_container);
    let has_other_reason = run.is_terminated || own_error(run).is_some_and(|error| error.code != code(prime.step));
    if seems_handled && has_other_reason && (is_probe(prime.step) || !run.is_terminated) {
        return None;
    }
    let is_guess = seems_handled && has_other_reason || suspects.iter().any(|other| other.rivals(&prime));
    Some(Culprit { step: prime.step, is_guess })
}

/// A failure that left work undone. It is to blame in place of `last`, which only answered or settled a message.
pub fn before<'a>(last: &Action, steps: &'a [Action]) -> Option<Culprit<'a>> {
    let gives_up = mentions(&last.name, "abandon|dead");
    let was_handled = |failure: &Action| {
        let went_on = steps.iter().any(|work| follows(work, failure) && !work.has_failed() && is_work(work));
        went_on && (is_probe(failure) || !gives_up && !steps.iter().any(|skipped| is_skipped_for(skipped, failure)))
    };
    let only_settles = |step: &Action| advice::of(&step.name, &StepError::of(step, None)).0 == Advice::WorkDone;
    let failures = steps.iter().filter(|step| step.has_failed() && !is_container(step) && !is_blank(step));
    let step =
        failures.take(MAX_FAILURES).find(|step| step.name != last.name && !only_settles(step) && !was_handled(step))?;
    Some(Culprit { step, is_guess: false })
}

/// A step in a loop has no result of its own; its iterations do.
pub fn may_be_in_loop(step: &Action) -> bool {
    step.has_failed() && step.error.is_none() && step.output.is_none() && step.code != GENERIC_FAILURE
}

impl<'a> Suspect<'a> {
    fn new(step: &'a Action, failures: &[&Action], steps: &[Action], definition: &Definition) -> Self {
        let earlier = || failures.iter().filter(|earlier| follows(step, earlier));
        let is_last = !failures.iter().any(|later| follows(later, step));
        let catch_has_failed = steps.iter().any(|scope| is_container(scope) && mentions(&scope.name, CATCHING));
        let leads_here = |earlier: &&Action| {
            !is_probe(earlier)
                && !steps.iter().any(|work| follows(work, earlier) && follows(step, work) && is_work(work))
        };
        Self {
            step,
            is_in_catch: earlier().next().is_some() && (mentions(&step.name, CATCHING) || catch_has_failed && is_last)
                || definition.is_in_catch(&step.name) && earlier().any(|earlier| !is_probe(earlier)),
            may_be_in_catch: mentions(&step.name, REPORTING) && earlier().any(leads_here),
            flow_went_on: steps.iter().any(|work| follows(work, step) && is_work(work)),
            blocks: steps.iter().any(|skipped| is_skipped_for(skipped, step)),
        }
    }

    /// The highest is to blame. Of two that failed side by side, the one that a retry will not mend matters more.
    fn rank(&self) -> impl Ord + use<> {
        let lasts = || advice::of(&self.step.name, &StepError::of(self.step, None)).0 != Advice::Retry;
        let is_primary = (!self.is_in_catch, !self.may_be_in_catch, !self.flow_went_on);
        (is_primary, self.blocks, !is_probe(self.step), !self.flow_went_on && lasts(), end(self.step))
    }

    fn rivals(&self, prime: &Self) -> bool {
        let was_handled = self.flow_went_on && !prime.flow_went_on && (is_probe(self.step) || !self.blocks);
        !self.is_in_catch && !was_handled
    }
}

fn code(step: &Action) -> &str {
    step.error.as_ref().map_or(&step.code, |error| &error.code)
}

/// A scope, loop or condition, which fails only because something inside it did. A child flow can have the same code.
fn is_container(step: &Action) -> bool {
    step.has_failed() && code(step) == GENERIC_FAILURE && step.output.is_none() && !advice::calls_child(&step.name)
}

fn is_blank(step: &Action) -> bool {
    may_be_in_loop(step) && matches!(&*step.code, "" | "NotSpecified")
}

/// Flows often ask whether something exists by letting a step fail.
fn is_probe(step: &Action) -> bool {
    matches!(status_named(code(step)), Some(300..400 | 404 | 409))
}

fn is_work(step: &Action) -> bool {
    let has_run = step.status == Status::Succeeded || step.has_failed() && !is_container(step) && !is_blank(step);
    has_run && !mentions(&step.name, CATCHING) && !mentions(&step.name, REPORTING)
}

/// The service says: the 'runAfter' condition for action 'NAME' is not satisfied.
fn is_skipped_for(skipped: &Action, failure: &Action) -> bool {
    let names_it = |message: &str| message.contains(&format!("'{}'", failure.name));
    skipped.status == Status::Skipped && skipped.error.as_ref().is_some_and(|error| names_it(&error.message))
}

fn end(step: &Action) -> Option<jiff::Timestamp> {
    step.ended.or(step.started)
}

fn follows(later: &Action, earlier: &Action) -> bool {
    later.started >= end(earlier) && later.started > earlier.started
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::automation::sources::Failure;
    use crate::support::time::from_ms;

    /// Each step is `NAME CODE START-END`. A skipped one has `after:NAME` as its code.
    fn blamed(is_terminated: bool, steps: &str) -> String {
        let step = |line: &str| {
            let [name, code, start, end] = line.split([' ', '-']).collect::<Vec<_>>()[..] else { panic!("{line}") };
            let [started, ended] = [start, end].map(|time| Some(from_ms(time.parse().unwrap())));
            let skipped = code.strip_prefix("after:");
            let error = skipped.map(|name| Failure { code: String::new(), message: format!("runAfter of '{name}'") });
            let status = if code == "OK" { "Succeeded" } else { skipped.map_or("Failed", |_| "Skipped") };
            Action {
                name: name.into(),
                status: status.into(),
                code: code.into(),
                started,
                ended,
                error,
                ..Action::default()
            }
        };
        let steps: Vec<_> = steps.split(", ").map(step).collect();
        let culprit = find(&SourceRun { is_terminated, ..SourceRun::default() }, &steps, &Definition::default());
        culprit.map_or("".into(), |found| format!("{}{}", found.step.name, if found.is_guess { "?" } else { "" }))
    }

    #[test]
    fn a_handled_failure_and_a_container_are_passed_over() {
        for steps in [
            "Outer ActionFailed 0-9, Inner ActionFailed 1-8, Post BadRequest 2-3",
            "Loop ActionFailed 0-9, Condition NotSpecified 1-8, Post BadRequest 2-3",
            "Find NotFound 0-1, Post BadGateway 1-2",
            "Find NotFound 0-1, Update after:Find 1-1, Create OK 1-2, Post BadGateway 2-3",
            "Try ActionFailed 0-2, Rates BadGateway 0-1, Catch OK 2-3, Post BadRequest 3-4",
        ] {
            assert_eq!(blamed(false, steps), "Post", "{steps}");
        }
        assert_eq!(blamed(false, "Find NotFound 0-1, Send_an_email Unauthorized 1-2"), "Send_an_email?");
    }

    #[test]
    fn a_failure_while_reporting_a_failure_is_not_the_cause() {
        for (steps, culprit) in [
            ("Try ActionFailed 0-2, Post BadGateway 0-1, Catch ActionFailed 2-4, Add_row BadRequest 2-3", "Post"),
            ("Post NotFound 0-1, Log_the_error Unauthorized 1-2", "Post"),
            ("Post BadGateway 0-1, Compose OK 1-2, Send_an_email Unauthorized 2-3", "Post?"),
            ("Rates BadGateway 0-1, Post OK 1-2, Send_an_email Unauthorized 2-3", "Send_an_email"),
        ] {
            assert_eq!(blamed(false, steps), culprit, "{steps}");
        }
    }

    #[test]
    fn of_parallel_branches_the_one_that_stopped_or_will_fail_again_is_blamed() {
        for steps in [
            "Post BadRequest 0-1, Copy BadGateway 0-5",
            "Post BadGateway 0-1, Rates BadGateway 0-3, Archive after:Post 1-1, Old_rates OK 3-4",
        ] {
            assert_eq!(blamed(false, steps), "Post?", "{steps}");
        }
    }

    #[test]
    fn behind_a_terminate_stands_the_failure_that_led_to_it() {
        for (steps, culprit) in [
            ("Try ActionFailed 0-2, Post NotFound 0-1, Add_row OK 2-3, Terminate OK 3-4", "Post"),
            ("Post NotFound 0-1, Send_an_email OK 1-2, Terminate OK 2-3", "Post"),
            ("Post BadGateway 0-1, Add_row OK 1-2, Terminate OK 2-3", "Post?"),
            ("Find NotFound 0-1, Create OK 1-2, Check_total OK 2-3, Terminate OK 3-4", ""),
            ("Check_total OK 0-1, Terminate OK 1-2", ""),
        ] {
            assert_eq!(blamed(true, steps), culprit, "{steps}");
        }
    }
}
