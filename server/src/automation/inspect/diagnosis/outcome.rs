//! What looking into a run has found, and what it could not read.

use flowdesk_shared::answer::{Omission, Part};
use flowdesk_shared::plans::Repeat;
use flowdesk_shared::problem::Code;
use flowdesk_shared::runs::{Cause, FailedChild, Status, Step};

use crate::automation::sources::{Action, HELD_BACK};
use crate::support::error::{Error, Kind, Result};
use crate::support::omission::OmissionBuilder;
use crate::support::secrets::KnownSecrets;
use crate::support::size::MAX_ITEMS;
use crate::support::text::{counted, tidy};

/// Of a long run's steps, so many places are kept for skipped ones.
const LEAST_SKIPPED: usize = 5;

#[derive(Default)]
pub struct Diagnosis {
    pub cause: Option<Cause>,
    /// Set if `cause` is that of a certain child, which not every reader of this run may see.
    pub inherited: Option<Inherited>,
    /// The run failed in calling a child flow, whose run this user did not find or may not read.
    pub lacks_child: bool,
    /// The run has called another flow.
    pub has_called: bool,
    /// The ids of its certain children that failed.
    pub failed_children: Vec<String>,
    pub steps: Vec<Step>,
    /// The step in which it is sure to have failed, if the service can resubmit it from there on.
    pub from_step: Option<String>,
    /// Of a run that has ended and whose steps have all been read, with those of its children.
    pub repeats: Option<Vec<Repeat>>,
    pub omissions: Vec<Omission>,
    /// Something that bears on the cause could not be read.
    pub(super) is_cause_in_doubt: bool,
    /// Reading again would give the same.
    pub is_final: bool,
}

pub struct Inherited {
    pub child: FailedChild,
    /// The id of the flow in which the cause lies: the child's, or a later generation's.
    pub origin: String,
    /// What the run's own steps say.
    pub own_cause: Option<Cause>,
}

/// Whether asking again would give the same error.
pub(super) fn is_lasting(error: &Error) -> bool {
    matches!(error.kind, Kind::Refused | Kind::NotFound)
}

impl Diagnosis {
    pub(super) fn could_not_read(&mut self, missing: OmissionBuilder, error: &Error) {
        let omission = missing.after(error);
        self.is_cause_in_doubt |= omission.part != Part::Repeats;
        self.omissions.push(omission);
        self.is_final = false;
    }

    /// While the run's secrets are not known, its messages may hold any of them.
    pub(super) fn hide_in_causes(&mut self, secrets: Result<KnownSecrets>) {
        let own = self.inherited.as_mut().and_then(|inherited| inherited.own_cause.as_mut());
        for cause in self.cause.iter_mut().chain(own) {
            match &secrets {
                Ok(known) => (cause.code, cause.message) = (known.hide(&cause.code), known.hide(&cause.message)),
                Err(_) => cause.message = HELD_BACK.into(),
            }
        }
        if let Err(error) = &secrets {
            self.could_not_read(OmissionBuilder::new(Part::StepOutput, "The failure's message"), error);
        }
    }

    /// A long run is cut to the steps that lead up to the failure.
    pub(super) fn list_steps(&mut self, steps: &[Action], culprit: Option<&Action>) {
        let (skipped, ran): (Vec<_>, Vec<_>) = steps.iter().partition(|step| step.was_skipped());
        let room = MAX_ITEMS - skipped.len().min(LEAST_SKIPPED);
        let failed_at = culprit.and_then(|culprit| ran.iter().position(|step| step.name == culprit.name));
        let first = failed_at.map_or(0, |index| (index + 1).saturating_sub(room));
        self.steps = in_order(ran.iter().skip(first).take(room).chain(&skipped).take(MAX_ITEMS).copied());
        let more = steps.len() - self.steps.len();
        if more > 0 {
            let succeeded = ran.iter().filter(|step| step.status == Status::Succeeded).count();
            let (all, skipped) = (steps.len(), skipped.len());
            let why =
                format!("The run has {all} steps: {succeeded} succeeded, {skipped} skipped. full: true lists all.");
            self.omissions.push(
                OmissionBuilder::new(Part::Steps, counted(more, "more step")).count(more).because(Code::TooMany, why),
            );
        }
    }
}

pub fn in_order<'a>(steps: impl IntoIterator<Item = &'a Action>) -> Vec<Step> {
    let mut steps = Vec::from_iter(steps);
    steps.sort_by_key(|step| (step.was_skipped() && step.started.is_none(), step.started));
    let shown = |step: &Action| Step {
        name: tidy(&step.name, 80),
        status: step.status.clone(),
        started: step.started,
        ended: step.ended,
        iterations: step.iterations,
        can_resubmit: step.can_resubmit,
    };
    steps.into_iter().map(shown).collect()
}
