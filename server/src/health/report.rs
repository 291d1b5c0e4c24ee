//! A survey, finished or not, as an answer.

use std::cmp::Reverse;
use std::collections::HashSet;

use flowdesk_shared::answer::{Omission, Part};
use flowdesk_shared::health::{CauseGroup, FlowHealth, Health, Totals};
use flowdesk_shared::plans::Plan;
use flowdesk_shared::problem::Code;
use flowdesk_shared::status::FlowState;
use serde::{Deserialize, Serialize};

use super::survey::{Survey, Surveyed};
use super::tally::{Period, Tally, Unrecovered, empty_timeline};
use crate::error::Result;
use crate::omission::{Missing, few};
use crate::recovery::skips;
use crate::sources::FlowRef;
use crate::text::{clip, counted};
use crate::{cursor, size};

pub const LIST: &str = "health";
const CAUSES_SHOWN: usize = 10;
const CAUSES_BYTES: usize = 3_600;
const PLANS_BYTES: usize = 7_000;
/// What the causes leave for the flows in any case.
const FLOWS_BYTES: usize = 2_500;

/// What the caller's active plans hold.
#[derive(Default)]
pub struct Planned {
    /// The first few of `count`.
    pub plans: Vec<Plan>,
    pub count: usize,
    pub unsent: HashSet<String>,
}

/// How many flows earlier pages have shown: of those that cannot run, and of the others.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Shown(usize, usize);

pub fn page(
    survey: &Survey,
    environment: String,
    period: Period,
    shown: Shown,
    planned: Result<Planned>,
) -> Result<Health> {
    let read: Vec<_> = survey.flows.iter().filter_map(|each| Some((each, each.counted()?))).collect();
    // With nothing read, zeros would look like good news.
    let errors = survey.flows.iter().filter_map(|each| each.tally.as_ref()?.as_ref().err());
    if let Some(error) = errors.chain(&survey.list_error).next().filter(|_| read.is_empty() && survey.has_all_counts())
    {
        return Err(error.clone());
    }
    let mut omissions = omissions(survey);
    let Planned { plans: mut active_plans, count, unsent } = planned
        .map_err(|error| omissions.push(Missing::new(Part::Plans, "Active plans").after(&error)))
        .unwrap_or_default();
    active_plans.truncate(size::fitting(&active_plans, PLANS_BYTES));
    if let more @ 1.. = count - active_plans.len() {
        let missing = Missing::new(Part::Plans, counted(more, "older active plan")).count(more);
        omissions.push(missing.because(Code::TooMany, "Finish or discard some of the newer ones to see them."));
    }

    let mut totals = Totals { flows: survey.flows.len() as u32, ..Totals::default() };
    let (mut timeline, mut left_out) = (empty_timeline(), Vec::new());
    for (Surveyed { flow, .. }, tally) in &read {
        let (resubmittable, in_plans) = sendable(&tally.unrecovered, &unsent);
        totals.runs += tally.runs;
        totals.failed += tally.failed;
        totals.unrecovered += tally.unrecovered.len() as u32;
        totals.resubmittable += resubmittable;
        totals.in_plans += in_plans;
        timeline.succeeded.iter_mut().zip(&tally.timeline.succeeded).for_each(|(sum, count)| *sum += count);
        timeline.failed.iter_mut().zip(&tally.timeline.failed).for_each(|(sum, count)| *sum += count);
        let flow = FlowRef::new(&environment, &flow.id, &flow.name);
        left_out.extend(tally.unrecovered.iter().filter_map(|failure| Some((failure.skip?, flow.clone()))));
    }
    let mut health = Health {
        environment,
        since: period.since,
        as_of: read.iter().map(|(_, tally)| tally.as_of).min().unwrap_or(period.until),
        totals,
        timeline,
        left_out: skips::summary(left_out.iter().map(|(reason, flow)| (*reason, &**flow)).collect()),
        active_plans,
        incomplete: few(omissions.clone()),
        ..Health::default()
    };
    let room = size::room_beside(&health).saturating_sub(FLOWS_BYTES).min(CAUSES_BYTES);
    health.causes = cause_groups(survey, &unsent, room, &mut omissions);
    health.incomplete = few(omissions);
    let rows = read.into_iter().map(|(flow, tally)| row(flow, tally)).collect();
    (health.flows, health.next_cursor) = flows_page(rows, shown, size::room_beside(&health));
    Ok(health)
}

/// How many of the failures a plan would send, and how many of those are in a plan already.
fn sendable<'a>(failures: impl IntoIterator<Item = &'a Unrecovered>, unsent: &HashSet<String>) -> (u32, u32) {
    let sendable = failures.into_iter().filter(|failure| failure.skip.is_none());
    sendable.fold((0, 0), |(all, planned), failure| (all + 1, planned + u32::from(unsent.contains(&failure.run.id))))
}

/// A flow that cannot run has no failures to rank it by, so such flows get their places first.
fn flows_page(mut rows: Vec<FlowHealth>, shown: Shown, room: usize) -> (Vec<FlowHealth>, Option<String>) {
    let cannot_run = |flow: &FlowHealth| flow.state == FlowState::Suspended || flow.trigger_error.is_some();
    let rank = |flow: &FlowHealth| {
        let trouble = (flow.unrecovered, cannot_run(flow), flow.failed, flow.state != FlowState::Started);
        (Reverse(trouble), flow.name.to_lowercase(), flow.id.clone())
    };
    rows.sort_by_cached_key(rank);
    let (broken, others): (Vec<_>, Vec<_>) = rows.into_iter().partition(cannot_run);
    let mut page: Vec<_> = broken.into_iter().skip(shown.0).chain(others.into_iter().skip(shown.1)).collect();
    let left = page.len();
    page.truncate(size::MAX_ITEMS);
    page.truncate(size::fitting(&page, room));
    page.sort_by_cached_key(rank);
    let broken = page.iter().filter(|flow| cannot_run(flow)).count();
    let next = (page.len() < left).then(|| {
        cursor::encode(LIST, Shown(shown.0.saturating_add(broken), shown.1.saturating_add(page.len() - broken)))
    });
    (page, next)
}

fn omissions(survey: &Survey) -> Vec<Omission> {
    let mut omissions: Vec<_> = survey.list_error.iter().map(|error| Missing::flows().after(error)).collect();
    let mut unchecked_triggers = 0;
    for Surveyed { flow, tally, trigger, .. } in &survey.flows {
        match (tally, trigger) {
            (None, _) => omissions.push(Missing::runs_of(&flow.name).loading()),
            (Some(Err(error)), _) => omissions.push(Missing::runs_of(&flow.name).after(error)),
            (_, Some(Err(error))) => {
                let missing = Missing::new(Part::Triggers, format!("The trigger of {}", flow.name));
                omissions.push(missing.in_flow(&flow.name).after(error));
            }
            (_, None) => unchecked_triggers += 1,
            (_, Some(Ok(_))) => {}
        }
    }
    if unchecked_triggers > 0 {
        let what = format!("The triggers of {}", counted(unchecked_triggers, "flow"));
        omissions.push(Missing::new(Part::Triggers, what).count(unchecked_triggers).loading());
    }
    let causes_of =
        |count| Missing::new(Part::Causes, format!("The causes of {}", counted(count, "failure"))).count(count);
    let unrecovered: usize =
        survey.flows.iter().filter_map(Surveyed::counted).map(|tally| tally.unrecovered.len()).sum();
    if unrecovered > survey.examined {
        omissions.push(causes_of(unrecovered - survey.examined).loading());
    }
    if let Some((code, why)) = survey.unexplained.first() {
        omissions.push(causes_of(survey.unexplained.len()).because(*code, why));
    }
    omissions
}

fn cause_groups(
    survey: &Survey,
    unsent: &HashSet<String>,
    room: usize,
    omissions: &mut Vec<Omission>,
) -> Vec<CauseGroup> {
    let mut groups = Vec::new();
    for (id, (cause, failures)) in &survey.causes {
        let runs =
            failures.iter().filter_map(|&(flow, failure)| survey.flows[flow].counted()?.unrecovered.get(failure));
        let (resubmittable, in_plans) = sendable(runs, unsent);
        groups.push(CauseGroup {
            id: id.clone(),
            action: cause.action.clone(),
            code: cause.code.clone(),
            message: clip(&cause.message, 200),
            advice: cause.advice,
            uncertain: cause.uncertain,
            count: failures.len() as u32,
            resubmittable,
            in_plans,
            flows: failures.iter().map(|(flow, _)| flow).collect::<HashSet<_>>().len() as u32,
            flow_names: Vec::new(),
            first_seen: None,
            last_seen: None,
        });
    }
    groups.sort_by(|a, b| (b.count, &a.id).cmp(&(a.count, &b.id)));
    let rest = groups.split_off(size::fitting(&groups, room).min(CAUSES_SHOWN));
    if !rest.is_empty() {
        let failures = counted(rest.iter().map(|group| group.count).sum::<u32>(), "failure");
        let missing = Missing::new(Part::Causes, counted(rest.len(), "rarer cause")).count(rest.len());
        omissions.push(
            missing.because(Code::TooMany, format!("They have {failures} between them; list_flow_runs shows those.")),
        );
    }
    groups
}

fn row(Surveyed { flow, trigger, last_success, .. }: &Surveyed, tally: &Tally) -> FlowHealth {
    let trigger_failure = trigger.as_ref().and_then(|read| read.as_ref().ok()?.as_ref());
    FlowHealth {
        id: flow.id.clone(),
        name: flow.name.clone(),
        environment: None,
        state: flow.state.clone(),
        suspension_reason: flow.suspension_reason.clone(),
        runs: tally.runs,
        failed: tally.failed,
        unrecovered: tally.unrecovered.len() as u32,
        resubmittable: sendable(&tally.unrecovered, &HashSet::new()).0,
        last_success: *last_success,
        trigger_error: trigger_failure.map(|failure| clip(&failure.line(), 160)),
        timeline: tally.strip(),
    }
}
