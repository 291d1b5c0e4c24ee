//! What a run had already done to the world, and would do again.

use flowdesk_shared::plans::Repeat;
use flowdesk_shared::runs::{Phase, Status};
use futures_util::future::join_all;

use super::outcome::{Diagnosis, is_lasting};
use super::service::{Case, Diagnoses};
use crate::automation::sources::Action;
use crate::model::definition::Definition;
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
    /// For a run that succeeded, which is seldom repeated: no iteration and no child is read.
    pub(super) fn estimate_repeats(&mut self, definition: &Definition, steps: &[Action]) {
        self.repeats = Some(Vec::new());
        for step in steps {
            let has_effect = definition.step(&step.name).is_none_or(|it| it.has_side_effect || it.callee().is_some());
            let is_in_loop = definition.has_iterations(step, steps);
            if has_effect && (is_in_loop || step.status == Status::Succeeded) {
                self.add_repeat(&step.name, step.iterations.unwrap_or(1), is_in_loop);
            }
        }
    }

    /// Only a step that is known to have ended before the failed one began is spared.
    pub(super) fn offer_from(&mut self, failed: &Action, steps: &[Action]) {
        self.from_step = Some(failed.name.clone());
        let is_earlier = |step: &&Action| step.ended.zip(failed.started).is_some_and(|(end, start)| end <= start);
        for repeat in self.repeats.iter_mut().flatten() {
            repeat.spared = steps.iter().filter(is_earlier).any(|step| step.name == repeat.step);
        }
    }

    pub(super) fn add_repeat(&mut self, step: &str, count: u32, estimate: bool) {
        let Some(repeats) = self.repeats.as_mut().filter(|_| count > 0) else { return };
        let step = tidy(step, 80);
        match repeats.iter_mut().find(|repeat| repeat.step == step) {
            Some(it) => {
                *it = Repeat {
                    step,
                    count: it.count.saturating_add(count),
                    estimate: it.estimate || estimate,
                    spared: false,
                }
            }
            None => repeats.push(Repeat { step, count, estimate, spared: false }),
        }
    }
}
