//! What looking into a run has found, and what it could not read.

use flowdesk_shared::answer::{Omission, Part};
use flowdesk_shared::plans::Repeat;
use flowdesk_shared::problem::Code;
use flowdesk_shared::runs::{Cause, FailedChild, Status, Step};

use crate::error::Error;
use crate::omission::Missing;
use crate::size::MAX_ITEMS;
use crate::sources::Action;
use crate::text::{counted, tidy};

#[derive(Default)]
pub struct Diagnosis {
    pub cause: Option<Cause>,
    /// Set if `cause` is a child's, which not every reader of this run may see.
    pub inherited: Option<Inherited>,
    /// The run failed in calling a child flow, whose run this user did not find or may not read.
    pub lacks_child: bool,
    pub steps: Vec<Step>,
    /// Of a failure whose steps have all been read, with those of the child in which it failed.
    pub repeats: Option<Vec<Repeat>>,
    pub omissions: Vec<Omission>,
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

impl Diagnosis {
    pub(super) fn could_not_read(&mut self, missing: Missing, error: &Error) {
        self.omissions.push(missing.after(error));
        self.is_final = false;
    }

    /// A long run is cut to the steps that lead up to the failure.
    pub(super) fn list_steps(&mut self, steps: &[Action], culprit: Option<&Action>) {
        let ran: Vec<_> = steps.iter().filter(|step| !step.was_skipped()).collect();
        let failed_at = culprit.and_then(|culprit| ran.iter().position(|step| step.name == culprit.name));
        let first = failed_at.map_or(0, |index| (index + 1).saturating_sub(MAX_ITEMS));
        let shown = |step: &&Action| Step {
            name: tidy(&step.name, 80),
            status: step.status.clone(),
            started: step.started,
            ended: step.ended,
            iterations: step.iterations,
        };
        self.steps = ran.iter().skip(first).take(MAX_ITEMS).map(shown).collect();
        if ran.len() > MAX_ITEMS {
            let succeeded = ran.iter().filter(|step| step.status == Status::Succeeded).count();
            let why = format!("The run has {} steps, of which {succeeded} succeeded. The portal shows all.", ran.len());
            let more = ran.len() - MAX_ITEMS;
            self.omissions
                .push(Missing::new(Part::Steps, counted(more, "more step")).count(more).because(Code::TooMany, why));
        }
    }
}
