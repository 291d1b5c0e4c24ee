//! A run that a plan may take, and what is found out about its cause before the plan is shown.

use std::sync::Arc;
use std::time::Duration;

use flowdesk_shared::plans::{Repeat, SkipReason};
use flowdesk_shared::problem::Code;
use flowdesk_shared::runs::{Advice, Cause};
use futures_util::{StreamExt, stream};

use crate::automation::Context;
use crate::automation::history::Scope;
use crate::automation::history::queries::{Explanation, ReadableChildren, StoredRun};
use crate::automation::sources::{Access, FlowRef, IN_FLIGHT};

/// For a plan that no cause decides, only so many runs are looked into, and for so long.
const EXAMINED_IN_PASSING: usize = 500;
const PASSING_PATIENCE: Duration = Duration::from_secs(3);

pub struct Candidate {
    pub source: Context,
    pub flow: Arc<FlowRef>,
    pub stored: StoredRun,
    /// Why it is left out, if it is.
    pub skip: Option<SkipReason>,
    /// Why it is held, if it is.
    pub doubt: Option<Code>,
    /// These two if they are known.
    pub cause: Option<Cause>,
    pub repeats: Option<Vec<Repeat>>,
    /// The service can resubmit it from its failed step.
    pub has_step: bool,
    /// Looking into it again might find a cause, or another.
    pub is_unread: bool,
    /// What counts in place of its cause's advice.
    pub trial_advice: Option<Advice>,
}

impl Candidate {
    pub fn new(source: &Context, flow: &Arc<FlowRef>, stored: StoredRun, children: &ReadableChildren) -> Self {
        let explanation = stored.explanation.as_ref().filter(|_| stored.is_diagnosed);
        let cause = explanation.and_then(|explanation| explanation.cause(children)).cloned();
        Self {
            source: source.clone(),
            flow: flow.clone(),
            skip: None,
            doubt: None,
            trial_advice: None,
            has_step: explanation.and_then(Explanation::step_to_resubmit).is_some(),
            is_unread: cause.is_none(),
            cause,
            repeats: if let Some(Explanation::Found(found, _)) = explanation { found.repeats.clone() } else { None },
            stored: StoredRun { fields: Vec::new(), explanation: None, ..stored },
        }
    }

    pub fn is_taken(&self) -> bool {
        self.skip.is_none()
    }

    pub fn advice(&self) -> Advice {
        self.trial_advice.or(self.cause.as_ref().map(|cause| cause.advice)).unwrap_or(Advice::Unknown)
    }

    async fn examine(&mut self, access: &Access, scope: &Scope) {
        let Some(flow) = scope.flow(self.stored.flow) else { return };
        if let Ok(found) = self.source.history.diagnose(access, flow, &self.stored).await {
            self.cause = found.cause.clone().or(self.cause.take());
            self.repeats.clone_from(&found.repeats);
            self.has_step = found.from_step.is_some();
            self.is_unread &= !found.is_final;
        }
    }
}

/// Looks into all of them, however long that takes.
pub async fn examine(candidates: Vec<&mut Candidate>, access: &Access, scope: &Scope) {
    let reads: Vec<_> = candidates.into_iter().map(|candidate| candidate.examine(access, scope)).collect();
    stream::iter(reads).buffer_unordered(8 * IN_FLIGHT).count().await;
}

/// Looks into the taken ones whose steps are not known, as far as that is quick. The plan says how many are left.
pub async fn examine_in_passing(candidates: &mut [Candidate], access: &Access, scope: &Scope) {
    let lacking = candidates.iter_mut().filter(|each| each.is_taken() && each.repeats.is_none());
    drop(
        tokio::time::timeout(PASSING_PATIENCE, examine(lacking.take(EXAMINED_IN_PASSING).collect(), access, scope))
            .await,
    );
}
