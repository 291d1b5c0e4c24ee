//! What a run had already done to the world, and would do again.

use flowdesk_shared::plans::Repeat;
use flowdesk_shared::runs::{Phase, Status};
use futures_util::future::join_all;

use super::outcome::{Diagnosis, is_lasting};
use super::service::{Case, Diagnoses};
use crate::automation::sources::Action;
use crate::support::text::tidy;

/// Steps in loops whose iterations are counted. Each costs a request or more.
const MAX_COUNTED: usize = 40;

impl Diagnoses {
    /// A step that the definition lacks counts as having a side effect.
    pub(super) async fn count_own_repeats(&self, case: &Case<'_>, diagnosis: &mut Diagnosis) {
        let Case { access, flow, run, definition, steps, .. } = *case;
        let has_effect = |step: &&Action| definition.step(&step.name).is_none_or(|step| step.has_side_effect);
        let mut counted = 0..MAX_COUNTED;
        let reads = steps.iter().filter(has_effect).map(|step| {
            let is_in_loop = definition.has_iterations(step, steps);
            let is_read = !is_in_loop || counted.next().is_some();
            async move {
                match is_read {
                    true => (step, self.source.executions(access, flow, &run.id, step, is_in_loop).await),
                    false => (step, Ok((Vec::new(), false))),
                }
            }
        });
        let reads: Vec<_> = reads.collect();
        diagnosis.repeats = Some(Vec::new());
        for (step, read) in join_all(reads).await {
            diagnosis.is_final &= read.as_ref().err().is_none_or(is_lasting);
            let (executions, is_whole) = read.unwrap_or_default();
            let succeeded = executions.iter().filter(|each| each.status == Status::Succeeded).count() as u32;
            if is_whole && executions.iter().all(|each| each.status.phase() != Phase::Other) {
                diagnosis.add_repeat(&step.name, succeeded, false);
            } else {
                let most = step.iterations.map_or(0, |all| all.saturating_sub(step.has_failed().into()));
                diagnosis.add_repeat(&step.name, succeeded.max(most).max(1), true);
            }
        }
    }
}

impl Diagnosis {
    pub(super) fn add_repeat(&mut self, step: &str, count: u32, estimate: bool) {
        let Some(repeats) = self.repeats.as_mut().filter(|_| count > 0) else { return };
        let step = tidy(step, 80);
        match repeats.iter_mut().find(|repeat| repeat.step == step) {
            Some(it) => (it.count, it.estimate) = (it.count.saturating_add(count), it.estimate || estimate),
            None => repeats.push(Repeat { step, count, estimate }),
        }
    }
}
