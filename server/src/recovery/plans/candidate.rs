//! A run that a plan may take, and what is found out about its cause before the plan is shown.

use std::sync::Arc;
use std::time::Duration;

use flowdesk_shared::plans::{Repeat, SkipReason};
use flowdesk_shared::runs::{Advice, Cause};
use futures_util::{StreamExt, stream};

use crate::diagnosis::Diagnoses;
use crate::sources::{Access, FlowRef, IN_FLIGHT, SourceRun};

/// For a plan that no cause decides, only so many runs are looked into, and for so long.
const EXAMINED_IN_PASSING: usize = 500;
const PASSING_PATIENCE: Duration = Duration::from_secs(3);

pub struct Candidate {
    pub flow: Arc<FlowRef>,
    pub run: Arc<SourceRun>,
    /// Why it is left out, if it is.
    pub skip: Option<SkipReason>,
    /// These two if they are known. A run that has failed does not change, so the history may supply them.
    pub cause: Option<Cause>,
    pub repeats: Option<Vec<Repeat>>,
    /// Looking into it again might find a cause, or another.
    pub is_unread: bool,
}

impl Candidate {
    pub fn is_taken(&self) -> bool {
        self.skip.is_none()
    }

    pub fn advice(&self) -> Advice {
        self.cause.as_ref().map_or(Advice::Unknown, |cause| cause.advice)
    }

    async fn examine(&mut self, diagnoses: &Diagnoses, access: &Access) {
        if let Ok(found) = diagnoses.diagnose(access, &self.flow, &self.run).await {
            self.cause = found.cause.clone().or(self.cause.take());
            self.repeats.clone_from(&found.repeats);
            self.is_unread &= !found.is_final;
        }
    }
}

/// Looks into all of them, however long that takes.
pub async fn examine(candidates: Vec<&mut Candidate>, diagnoses: &Diagnoses, access: &Access) {
    let reads: Vec<_> = candidates.into_iter().map(|candidate| candidate.examine(diagnoses, access)).collect();
    stream::iter(reads).buffer_unordered(8 * IN_FLIGHT).count().await;
}

/// Looks into those whose steps are not known, as far as that is quick. The plan says how many are left.
pub async fn examine_in_passing(candidates: &mut [Candidate], diagnoses: &Diagnoses, access: &Access) {
    let lacking = candidates.iter_mut().filter(|each| each.repeats.is_none()).take(EXAMINED_IN_PASSING);
    drop(tokio::time::timeout(PASSING_PATIENCE, examine(lacking.collect(), diagnoses, access)).await);
}
