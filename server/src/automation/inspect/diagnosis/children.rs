//! What a run has from the flows that it called: its cause, and their steps with side effects.

use std::collections::HashSet;
use std::sync::Arc;

use flowdesk_shared::answer::Part;
use flowdesk_shared::problem::Code;
use flowdesk_shared::runs::{Cause, FailedChild, Phase};
use futures_util::future::join_all;

use super::outcome::{Diagnosis, Inherited, is_lasting};
use super::service::{Case, Diagnoses};
use crate::automation::inspect::family::{Children, Relative};
use crate::automation::sources::{Action, FlowRef};
use crate::support::error::{Kind, Result};
use crate::support::omission::OmissionBuilder;
use crate::support::text::tidy;

/// How far down runs are followed through child flows.
const MAX_GENERATIONS: usize = 4;
/// Of one called flow: the runs whose steps are read, by the caller's generation. Its definition stands in for the rest.
const EXAMINED: [usize; MAX_GENERATIONS] = [10, 2, 1, 0];

impl Diagnoses {
    /// `failed_call` is the step in which the run failed, if that called a flow. `is_guess` says that it may be another.
    pub(super) async fn follow_calls(
        &self,
        case: &Case<'_>,
        failed_call: Option<&Action>,
        is_guess: bool,
        diagnosis: &mut Diagnosis,
    ) {
        let broods = self.families.broods(case.access, case.flow, case.run, case.definition, case.steps).await;
        for (step, brood) in broods {
            diagnosis.has_called = true;
            let callee = case.definition.callee_of(&step);
            let failed_call = failed_call.filter(|call| case.definition.callee_of(&call.name) == callee);
            let followed = async { self.follow(case, &brood?, failed_call, is_guess, diagnosis).await }.await;
            let missing = OmissionBuilder::new(Part::Repeats, format!("The repeated steps behind {step}"));
            match followed {
                Ok(()) => {}
                // The run's own cause stands for a child that this user may not read.
                Err(error) if is_lasting(&error) => diagnosis.omissions.push(missing.after(&error)),
                Err(error) => {
                    diagnosis.could_not_read(missing, &error);
                    if failed_call.is_some() && diagnosis.inherited.is_none() {
                        diagnosis.could_not_read(OmissionBuilder::new(Part::Causes, "The child flow's cause"), &error);
                    }
                }
            }
        }
        diagnosis.lacks_child =
            failed_call.is_some() && case.generation < MAX_GENERATIONS && diagnosis.inherited.is_none();
    }

    async fn follow(
        &self,
        case: &Case<'_>,
        brood: &Children,
        failed_call: Option<&Action>,
        is_guess: bool,
        diagnosis: &mut Diagnosis,
    ) -> Result<()> {
        let failed = brood.children.iter().filter(|child| child.run.phase() == Phase::Failed);
        diagnosis.failed_children.extend(failed.map(|child| child.run.id.clone()));
        let mut suspects = match failed_call {
            Some(call) => self.families.started_by(case.access, case.definition, brood, call).await?,
            None => Vec::new(),
        };
        suspects.retain(|child| child.run.phase() == Phase::Failed);
        let blamed = suspects.first().map(|child| &child.run.id);
        let mut children: Vec<_> = brood.children.iter().collect();
        children.sort_by_key(|child| Some(&child.run.id) != blamed);
        children.truncate(EXAMINED[case.generation - 1]);
        let mut are_all_read = brood.is_whole && children.len() == brood.children.len();

        let examined = join_all(children.iter().map(|child| self.examine_child(case, child))).await;
        let mut first_error = None;
        for (child, of_child) in children.into_iter().zip(examined) {
            let Ok(of_child) = of_child.map_err(|error| first_error.get_or_insert(error).kind) else {
                are_all_read = false;
                continue;
            };
            are_all_read &= of_child.repeats.is_some() && child.run.has_ended();
            diagnosis.add_repeats_of(&of_child);
            if let Some(call) = failed_call.filter(|_| Some(&child.run.id) == blamed) {
                diagnosis.inherit(call, child, &of_child, is_guess || suspects.len() > 1);
            }
        }
        if !are_all_read {
            self.add_possible_repeats(case, &brood.flow, diagnosis).await?;
        }
        first_error.map_or(Ok(()), Err)
    }

    /// Every step with side effects of a flow, and of those that it calls.
    async fn add_possible_repeats(
        &self,
        case: &Case<'_>,
        flow: &Arc<FlowRef>,
        diagnosis: &mut Diagnosis,
    ) -> Result<()> {
        let (mut flows, mut seen) = (vec![flow.clone()], HashSet::from([flow.clone()]));
        while let Some(flow) = flows.pop() {
            let definition = self.definitions.of(case.access, &flow).await?;
            if definition.trigger.is_none() {
                return Err(Kind::Refused
                    .because("The child flow's definition is not given out.")
                    .coded(Code::NotAvailable));
            }
            for step in definition.steps.iter().filter(|step| step.has_side_effect) {
                diagnosis.add_repeat(&step.name, 1, true);
            }
            for reference in definition.callees() {
                let callee = self.families.callee(case.access, &flow, reference).await?;
                flows.extend(seen.insert(callee.clone()).then_some(callee));
            }
        }
        Ok(())
    }
}

impl Diagnosis {
    fn add_repeats_of(&mut self, child: &Self) {
        self.is_final &= child.is_final;
        for repeat in child.repeats.iter().flatten() {
            self.add_repeat(&repeat.step, repeat.count, repeat.estimate);
        }
        for omission in &child.omissions {
            if omission.part == Part::Repeats && !self.omissions.contains(omission) {
                self.omissions.push(omission.clone());
            }
        }
    }

    fn inherit(&mut self, call: &Action, Relative { flow, run }: &Relative, of_child: &Self, is_guess: bool) {
        let Some(cause) = of_child.cause.clone() else { return };
        let origin = of_child.inherited.as_ref().map_or(&flow.id, |inherited| &inherited.origin).clone();
        let child = FailedChild {
            step: tidy(&call.name, 80),
            iteration: call.iteration.clone(),
            run_id: run.id.clone(),
            flow: flow.name.clone(),
            flow_id: flow.id.clone(),
        };
        let own_cause = self.cause.replace(Cause { uncertain: cause.uncertain || is_guess, ..cause });
        self.inherited = Some(Inherited { child, origin, own_cause });
    }
}
