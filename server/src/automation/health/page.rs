//! Flows' tallies as an answer.

use std::cmp::Reverse;
use std::collections::HashMap;

use flowdesk_shared::answer::{Omission, Part};
use flowdesk_shared::findings::Finding;
use flowdesk_shared::health::{EnvironmentHealth, Health, Muting, Totals};
use flowdesk_shared::plans::{Plan, SkipReason, Skipped};
use flowdesk_shared::problem::Code;

use super::causes::Causes;
use super::rows::Rows;
use super::tally::{Sums, Tally, sums};
use crate::automation::history::{Scope, flow_ref};
use crate::automation::recovery::skips;
use crate::support::error::Error;
use crate::support::omission::{OmissionBuilder, few};
use crate::support::size;
use crate::support::text::counted;
use crate::support::time::{from_ms, now};

const ENVIRONMENTS_SHOWN: usize = 5;
const CAUSES_BYTES: usize = 4_400;
const FINDINGS_BYTES: usize = 3_900;
const MUTINGS_BYTES: usize = 1_000;
/// With the findings and the mutings.
const PLANS_BYTES: usize = 7_000;
/// What the causes leave for the flows in any case.
const FLOWS_BYTES: usize = 2_500;

/// What the caller's active plans hold.
#[derive(Default)]
pub struct Planned {
    /// Why some are missing.
    pub error: Option<Error>,
    /// The first few of `count`.
    pub plans: Vec<Plan>,
    pub count: usize,
}

/// Fills in a `health` that so far has only its scope, its period, its timeline, `mine`, `runs` and all its findings.
pub fn page(
    mut health: Health,
    scope: &Scope,
    tallies: &[Tally],
    mut causes: Causes,
    planned: Planned,
    rows: Rows,
    extra_room: usize,
) -> Health {
    let mut omissions = scope.omissions();
    omissions.extend(unchecked_triggers(tallies));
    omissions.append(&mut health.incomplete);
    omissions.extend(leave_out_of_past(&mut health));
    omissions.extend(fit_findings(&mut health.findings, FINDINGS_BYTES + extra_room));
    omissions.extend(fit_mutings(&mut health.mutings, MUTINGS_BYTES + extra_room));
    omissions.append(&mut causes.omissions);
    let Planned { mut plans, count, error } = planned;
    omissions.extend(error.map(|error| OmissionBuilder::new(Part::Plans, "Active plans").after(&error)));
    plans.sort_by_key(|plan| Reverse(plan.created_at));
    plans.truncate(size::fitting(
        &plans,
        (PLANS_BYTES + extra_room).saturating_sub(size::json_len(&(&health.findings, &health.mutings))),
    ));
    if let more @ 1.. = count - plans.len() {
        let missing = OmissionBuilder::new(Part::Plans, counted(more, "older active plan")).count(more);
        omissions.push(missing.because(Code::TooMany, "Finish or discard some of the newer ones to see them."));
    }
    health.totals = Totals {
        mine: health.totals.mine,
        runs: health.totals.runs,
        retryable: causes.retryable.values().sum(),
        retryable_in_plans: causes.retryable_in_plans,
        ..totals(scope, tallies)
    };
    health.open_since = tallies.iter().flat_map(Tally::open).map(|each| from_ms(each.group.first_at)).min();
    health.left_out = left_out(tallies);
    health.active_plans = plans;
    health.incomplete = few(omissions.clone());

    let (groups, rarer) =
        causes.fitting(size::room_beside(&health).saturating_sub(FLOWS_BYTES).min(CAUSES_BYTES) + extra_room);
    omissions.extend(rarer);
    (health.causes, health.incomplete) = (groups, few(omissions));
    (health.flows, health.next_cursor) = rows.fitting(size::room_beside(&health) + extra_room);
    health
}

/// Findings say how things stand now.
fn leave_out_of_past(health: &mut Health) -> Option<Omission> {
    health.until.filter(|until| *until < now())?;
    let count = std::mem::take(&mut health.findings).len();
    let missing = OmissionBuilder::new(Part::Findings, format!("{} of today", counted(count, "finding"))).count(count);
    (count > 0)
        .then(|| missing.because(Code::NotAvailable, "A past period has no findings. Call without until to see them."))
}

/// Each kind gets a place before any gets a second, so that many of one kind hide no other.
fn fit_findings(findings: &mut Vec<Finding>, room: usize) -> Option<Omission> {
    let mut places = HashMap::<_, u32>::new();
    let order = |finding: &Finding| (!finding.is_open(), finding.kind, finding.since);
    findings.sort_by_key(order);
    findings.sort_by_cached_key(|finding| {
        let place = places.entry(finding.kind).and_modify(|place| *place += 1).or_default();
        (!finding.is_open(), *place, order(finding))
    });
    let more = findings.split_off(size::fitting(findings, room)).len();
    findings.sort_by_key(order);
    let missing = OmissionBuilder::new(Part::Findings, counted(more, "more finding")).count(more);
    (more > 0).then(|| missing.because(Code::TooMany, "Give flow to see one flow's, or full: true for all."))
}

fn fit_mutings(mutings: &mut Vec<Muting>, room: usize) -> Option<Omission> {
    mutings.sort_by_key(|muting| muting.until);
    let more = mutings.split_off(size::fitting(mutings, room)).len();
    let missing = OmissionBuilder::new(Part::Other, counted(more, "more muting")).count(more);
    (more > 0).then(|| missing.because(Code::TooMany, "full: true lists all."))
}

/// Those with the most open failures, as yet without their names.
pub fn environments(tallies: &[Tally], causes: &Causes) -> Vec<EnvironmentHealth> {
    let mut by_id = HashMap::new();
    for tally @ Tally { flow, .. } in tallies {
        let (id, retryable) = (flow.environment.clone(), causes.retryable.get(&flow.environment).copied().unwrap_or(0));
        let new = EnvironmentHealth { id, source: flow.source, retryable, ..EnvironmentHealth::default() };
        let environment = by_id.entry(&flow.environment).or_insert(new);
        environment.open += sums(tally.open()).count;
        environment.resubmittable += sums(tally.shown()).resubmittable;
    }
    let mut all: Vec<_> = by_id.into_values().filter(|environment| environment.open > 0).collect();
    all.sort_by(|a, b| (b.open, &a.id).cmp(&(a.open, &b.id)));
    all.truncate(ENVIRONMENTS_SHOWN);
    all
}

fn totals(scope: &Scope, tallies: &[Tally]) -> Totals {
    let Sums { resubmittable, in_plans, .. } = sums(tallies.iter().flat_map(Tally::shown));
    Totals {
        open: sums(tallies.iter().flat_map(Tally::open)).count,
        running: tallies.iter().map(|tally| tally.running).sum(),
        flows: (tallies.len() + scope.flows().iter().filter(|flow| !flow.may_read()).count()) as u32,
        failed: tallies.iter().map(|tally| tally.backlog.failed).sum(),
        unrecovered: sums(tallies.iter().flat_map(Tally::in_period)).count,
        handled: tallies.iter().map(|tally| tally.backlog.handled).sum(),
        resubmittable,
        in_plans,
        ..Totals::default()
    }
}

fn left_out(tallies: &[Tally]) -> Vec<Skipped> {
    let failed = || tallies.iter().filter(|tally| tally.backlog.handled > 0 || !tally.backlog.unrecovered.is_empty());
    let flows: Vec<_> = failed().map(|tally| flow_ref(tally.flow)).collect();
    let groups = failed().zip(&flows).flat_map(|(tally, flow)| {
        let handled = Some((SkipReason::Handled, &**flow, tally.backlog.handled)).filter(|(.., count)| *count > 0);
        tally.counted().filter_map(|each| Some((each.skip?, &**flow, each.group.count as u32))).chain(handled)
    });
    skips::summary(groups)
}

fn unchecked_triggers(tallies: &[Tally]) -> Vec<Omission> {
    let (mut omissions, mut loading) = (Vec::new(), 0);
    for Tally { flow, .. } in tallies.iter().filter(|tally| tally.flow.is_on()) {
        let name = &flow.flow.name;
        match flow.trigger.as_ref().map(|check| &check.failure) {
            Some(Ok(_)) => match flow.setup.as_ref().map(|setup| &setup.setback) {
                Some(None) => {}
                Some(Some(setback)) => {
                    let missing = OmissionBuilder::new(Part::Definition, format!("The schedule of {name}"));
                    omissions.push(missing.in_flow(name).after(&setback.error()));
                }
                None => loading += 1,
            },
            Some(Err(setback)) => {
                let missing = OmissionBuilder::new(Part::Triggers, format!("The trigger of {name}"));
                omissions.push(missing.in_flow(name).after(&setback.error()));
            }
            None => loading += 1,
        }
    }
    if loading > 0 {
        let what = format!("The triggers of {}", counted(loading, "flow"));
        omissions.push(OmissionBuilder::new(Part::Triggers, what).count(loading).loading());
    }
    omissions
}
