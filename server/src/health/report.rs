//! A survey, finished or not, as an answer.

use std::cmp::Reverse;
use std::collections::HashSet;

use flowdesk_shared::answer::{Omission, Part};
use flowdesk_shared::health::{CauseGroup, FlowHealth, Health, Totals};
use flowdesk_shared::plans::Plan;
use flowdesk_shared::problem::Code;
use flowdesk_shared::status::FlowState;

use super::survey::{Survey, Surveyed};
use super::tally::{Tally, empty_timeline};
use crate::error::Result;
use crate::omission::{Missing, few};
use crate::text::{clip, counted};
use crate::{cursor, size};

pub const LIST: &str = "health";
const CAUSES_SHOWN: usize = 10;
const CAUSES_BYTES: usize = 3_600;

impl Survey {
    /// The page that begins with the flow of rank `first`. `None` while the flows are not known.
    pub(super) fn report(&self, first: usize, active_plans: Result<Vec<Plan>>) -> Option<Health> {
        let (environment, period) = self.scope.clone()?;
        let counted: Vec<_> =
            self.flows.iter().filter_map(|each| Some((each, each.tally.as_ref()?.as_ref().ok()?))).collect();
        let mut totals = Totals { flows: self.flows.len() as u32, ..Totals::default() };
        let mut timeline = empty_timeline();
        for (_, tally) in &counted {
            totals.runs += tally.runs;
            totals.failed += tally.failed;
            totals.unrecovered += tally.unrecovered.len() as u32;
            timeline.succeeded.iter_mut().zip(&tally.timeline.succeeded).for_each(|(sum, count)| *sum += count);
            timeline.failed.iter_mut().zip(&tally.timeline.failed).for_each(|(sum, count)| *sum += count);
        }
        let mut gaps = self.gaps(totals.unrecovered as usize);
        let causes = self.cause_groups(&mut gaps);
        let active_plans = active_plans
            .map_err(|error| gaps.push(Missing::new(Part::Plans, "Running plans").after(&error)))
            .unwrap_or_default();
        let health = Health {
            environment,
            since: period.since,
            as_of: self.as_of.unwrap_or(period.until),
            totals,
            timeline,
            causes,
            active_plans,
            incomplete: few(gaps),
            ..Health::default()
        };

        let mut all: Vec<_> = counted.into_iter().map(|(flow, tally)| row(flow, tally)).collect();
        all.sort_by_cached_key(|flow| {
            let is_broken = flow.state == FlowState::Suspended || flow.trigger_error.is_some();
            (
                Reverse((flow.unrecovered, is_broken, flow.failed, flow.state != FlowState::Started)),
                flow.name.to_lowercase(),
            )
        });
        let mut flows: Vec<_> = all.iter().skip(first).take(size::MAX_ITEMS).cloned().collect();
        flows.truncate(size::fitting(&flows, size::room_beside(&health)));
        let next = first.saturating_add(flows.len());
        Some(Health { flows, next_cursor: (next < all.len()).then(|| cursor::encode(LIST, next)), ..health })
    }

    fn gaps(&self, unrecovered: usize) -> Vec<Omission> {
        let mut gaps: Vec<_> = self.list_error.iter().map(|error| Missing::flows().after(error)).collect();
        let mut unchecked_triggers = 0;
        for Surveyed { flow, tally, trigger } in &self.flows {
            match (tally, trigger) {
                (None, _) => gaps.push(Missing::runs_of(&flow.name).loading()),
                (Some(Err(error)), _) => gaps.push(Missing::runs_of(&flow.name).after(error)),
                (_, Some(Err(error))) => gaps.push(
                    Missing::new(Part::Triggers, format!("The trigger of {}", flow.name))
                        .in_flow(&flow.name)
                        .after(error),
                ),
                (_, None) => unchecked_triggers += 1,
                (_, Some(Ok(_))) => {}
            }
        }
        if unchecked_triggers > 0 {
            gaps.push(
                Missing::new(Part::Triggers, format!("The triggers of {}", counted(unchecked_triggers, "flow")))
                    .count(unchecked_triggers)
                    .loading(),
            );
        }
        if unrecovered > self.examined {
            gaps.push(causes_of(unrecovered - self.examined).loading());
        }
        if let Some((code, why)) = self.unexplained.first() {
            gaps.push(causes_of(self.unexplained.len()).because(*code, why));
        }
        gaps
    }

    fn cause_groups(&self, gaps: &mut Vec<Omission>) -> Vec<CauseGroup> {
        let mut groups = Vec::new();
        for (id, (cause, flows)) in &self.causes {
            groups.push(CauseGroup {
                id: id.clone(),
                action: cause.action.clone(),
                code: cause.code.clone(),
                message: clip(&cause.message, 200),
                advice: cause.advice,
                uncertain: cause.uncertain,
                resubmittable: 0,
                in_plans: 0,
                count: flows.len() as u32,
                flows: flows.iter().collect::<HashSet<_>>().len() as u32,
            });
        }
        groups.sort_by(|a, b| (b.count, &a.id).cmp(&(a.count, &b.id)));
        let rest = groups.split_off(size::fitting(&groups, CAUSES_BYTES).min(CAUSES_SHOWN));
        if !rest.is_empty() {
            let why = format!(
                "They have {} between them; list_flow_runs shows those.",
                counted(rest.iter().map(|group| group.count).sum::<u32>(), "failure")
            );
            gaps.push(
                Missing::new(Part::Causes, counted(rest.len(), "rarer cause"))
                    .count(rest.len())
                    .because(Code::TooMany, why),
            );
        }
        groups
    }
}

fn causes_of(failures: usize) -> Missing {
    Missing::new(Part::Causes, format!("The causes of {}", counted(failures, "failure"))).count(failures)
}

fn row(Surveyed { flow, trigger, .. }: &Surveyed, tally: &Tally) -> FlowHealth {
    let trigger_failure = trigger.as_ref().and_then(|read| read.as_ref().ok()?.as_ref());
    FlowHealth {
        id: flow.id.clone(),
        name: flow.name.clone(),
        state: flow.state.clone(),
        suspension_reason: flow.suspension_reason.clone(),
        runs: tally.runs,
        failed: tally.failed,
        unrecovered: tally.unrecovered.len() as u32,
        last_success: tally.last_success,
        resubmittable: 0,
        trigger_error: trigger_failure.map(|failure| clip(&failure.line(), 160)),
        timeline: tally.strip(),
    }
}
