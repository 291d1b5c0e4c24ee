//! Finds the real cause of a failure, which a run's own error seldom names.
//!
//! Only [`service`], [`children`] and [`repeats`] read from a source. The rest is pure: a run, its steps and an output in; a cause out.

mod advice;
mod body;
mod checks;
mod children;
mod culprit;
mod fingerprint;
mod gist;
mod outcome;
mod repeats;
mod service;
mod settling;
mod step_error;
mod wording;

use self::culprit::Culprit;
use self::step_error::StepError;
use crate::automation::sources::{Action, Failure, SourceRun};
use crate::model::definition::{Definition, SecretUse, Step, StepKind};
use crate::support::secrets::hide_quoted;
use crate::support::text::tidy;
use flowdesk_shared::runs::{Advice, Cause};

pub use checks::check_error;
pub use fingerprint::{cause_id, read_cause_id, short_hash};
pub use outcome::Diagnosis;
pub use outcome::in_order;
pub use service::Diagnoses;
pub use wording::advice_text;

/// What became of the failing step's output.
#[derive(Clone, Copy)]
enum StepOutput<'a> {
    Read(&'a str),
    Unreadable,
    Secured,
    /// It has none, or the step's own error says enough.
    None,
}

fn cause_in_step(run: &SourceRun, culprit: &Culprit, output: StepOutput) -> Cause {
    let step = culprit.step;
    let mut finding = StepError::of(step, if let StepOutput::Read(text) = output { Some(text) } else { None });
    // The engine sometimes repeats a step's error on the run.
    if let Some(repeated) = own_error(run).filter(|error| !run.is_terminated && error.code == finding.code) {
        finding.message.get_or_insert_with(|| repeated.message.clone());
    }
    let (advice, is_guess) = advice::of(&step.name, &finding);
    let is_unread = matches!(output, StepOutput::Unreadable);
    let unexplained = match output {
        StepOutput::Unreadable => "The step's message could not be read.",
        StepOutput::Secured => "The step's output is secured, so its message cannot be shown.",
        _ => "The service gives no message for this step.",
    };
    Cause {
        action: tidy(&step.name, 120),
        advice,
        iteration: step.iteration.clone(),
        uncertain: culprit.is_guess || is_guess || is_unread || finding.message.is_none(),
        message: finding.noting_status(finding.message.as_deref().unwrap_or(unexplained)),
        code: finding.code,
    }
}

/// The cause of a run in which no step is to blame.
fn cause_on_run(run: &SourceRun) -> Option<Cause> {
    let silent = || Failure { code: "Terminated".into(), message: "The flow ended itself, and gave no reason.".into() };
    let error = own_error(run).cloned().or_else(|| run.is_terminated.then(silent))?;
    // A Terminate step's code is whatever the flow's maker typed, and often looks like an HTTP status.
    let (advice, uncertain) = if run.is_terminated || error.code.parse::<i64>().is_ok() {
        (Advice::Unknown, false)
    } else {
        advice::of("", &StepError::from(&error))
    };
    Some(Cause { action: String::new(), code: error.code, message: error.message, advice, iteration: None, uncertain })
}

/// A secured secret cannot be searched for, so a step that used one loses whatever may echo it.
fn without_echo(mut cause: Cause, definition: &Definition, steps: &[Action]) -> Cause {
    let used_secret = |step: &&Step| {
        step.secret_use != SecretUse::None && steps.iter().any(|it| it.name == step.name && !it.was_skipped())
    };
    for step in definition.steps.iter().filter(used_secret) {
        if matches!(step.kind, StepKind::Terminate { .. }) && cause.action.is_empty() {
            (cause.code, cause.message) =
                ("Terminated".into(), "The flow ended itself, with a secret in its message.".into());
        } else if step.name == cause.action || cause.action.is_empty() {
            cause.message = hide_quoted(&cause.message, |quoted| definition.step(quoted).is_some());
        }
    }
    cause
}

fn own_error(run: &SourceRun) -> Option<&Failure> {
    run.error.as_ref().filter(|error| error.is_specific())
}

/// Whether the text has one of `phrases`, which are in lower case and parted by `|`.
fn mentions(text: &str, phrases: &str) -> bool {
    let text = text.to_lowercase();
    phrases.split('|').any(|phrase| text.contains(phrase))
}
