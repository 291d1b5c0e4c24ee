//! Groups the unrecovered failures of all flows by their cause.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use flowdesk_shared::answer::{Omission, Part};
use flowdesk_shared::health::{CauseGroup, Trend};
use flowdesk_shared::problem::Code;
use flowdesk_shared::runs::{Advice, Cause};
use jiff::Timestamp;

use super::tally::{Tally, sums};
use super::trend::Earlier;
use crate::automation::history::queries::ReadableFlows;
use crate::automation::history::queries::{Explanation, KnownFlow, ReadableChildren};
use crate::automation::history::queries::{FlowNumber, RunNumber};
use crate::automation::history::{History, Victim};
use crate::automation::records::decisions::{Decided, TargetKind};
use crate::automation::recovery::Unrecovered;
use crate::support::error::{Error, Result};
use crate::support::omission::OmissionBuilder;
use crate::support::size;
use crate::support::text::{clip, counted};
use crate::support::time::from_ms;

const CAUSES_SHOWN: usize = 10;
const CAUSES_IN_FULL: usize = 200;
const FLOWS_NAMED: usize = 3;

type Failures<'a> = Vec<(&'a KnownFlow, &'a Unrecovered)>;

#[derive(Default)]
pub struct Causes {
    /// The most frequent, and how many failures each of the others has.
    groups: Vec<CauseGroup>,
    rarer: Vec<u32>,
    /// By environment: how many runs a plan for the advice `retry` would send.
    pub retryable: HashMap<String, u32>,
    pub retryable_in_plans: u32,
    /// Failures whose cause is not known.
    pub omissions: Vec<Omission>,
}

impl Causes {
    /// `error` is what has kept failures from being looked into.
    pub async fn of(
        history: &History,
        readable: &ReadableFlows,
        tallies: &[Tally<'_>],
        children: &ReadableChildren,
        since: i64,
        error: Option<Error>,
        is_full: bool,
    ) -> Result<Self> {
        let store = &history.store;
        let all: Failures = tallies.iter().flat_map(|tally| tally.shown().map(|each| (tally.flow, each))).collect();
        let (mut by_id, mut unexamined, mut abandoned) = (HashMap::<&str, Failures>::new(), 0, 0);
        for (flow, failures) in all {
            match failures.group.cause_id(children) {
                Some(id) => by_id.entry(id).or_default().push((flow, failures)),
                None if flow.is_deleted => abandoned += failures.group.count as u32,
                None => unexamined += failures.group.count as u32,
            }
        }
        let unexplained = by_id.remove("");
        let mut ranked = Vec::from_iter(by_id);
        ranked.sort_by_cached_key(|(id, failures)| (Reverse(count(failures)), *id));
        let numbers: Vec<_> = ranked.iter().map(|(_, failures)| failures).chain(&unexplained).map(example).collect();
        let examples = store.runs_numbered(readable, &numbers).await?;
        let examples: HashMap<_, _> = examples.iter().map(|run| (run.number, run)).collect();
        let explanation = |failures: &Failures| examples.get(&example(failures))?.explanation.as_ref();
        let cause = |failures: &Failures| explanation(failures)?.cause(children);
        let is_retryable = |failures: &&Failures| cause(failures).is_some_and(|cause| cause.advice == Advice::Retry);
        let (mut retryable, mut retryable_in_plans) = (HashMap::new(), 0);
        let retryable_failures = ranked.iter().map(|(_, failures)| failures).filter(is_retryable).flatten();
        for (flow, each) in retryable_failures.filter(|(_, each)| each.trial_advice.is_none()) {
            *retryable.entry(flow.environment.clone()).or_default() += sums([*each]).resubmittable;
            retryable_in_plans += sums([*each]).in_plans;
        }
        let most = if is_full { CAUSES_IN_FULL } else { CAUSES_SHOWN };
        let rarer = ranked.split_off(ranked.len().min(most)).iter().map(|(_, failures)| count(failures)).collect();

        let hit = readable.among(flow_numbers(ranked.iter().flat_map(|(_, failures)| failures)));
        let (earlier, quieted) = tokio::try_join!(Earlier::read(store, &hit, since, children), store.quieted(&hit))?;
        let mut causes = Self { groups: Vec::new(), rarer, retryable, retryable_in_plans, omissions: Vec::new() };
        for (id, failures) in &ranked {
            let Some(group) = cause(failures).map(|cause| group(id, cause, failures)) else { continue };
            let in_period = failures.iter().filter(|(_, each)| each.is_in_period);
            let first_seen = in_period.map(|(_, each)| each.group.first_at).min().unwrap_or_default();
            let flows = readable.among(flow_numbers(failures));
            let muted_until = muted_until(id, &flows, &quieted);
            let after_change = history.edit_behind(&flows, id, &group.action, &victims(failures)).await?;
            let trend = earlier.trend(id, flows, first_seen).await?;
            causes.groups.push(CauseGroup { trend, muted_until, after_change, ..group });
        }

        if unexamined > 0 {
            causes
                .omissions
                .push(error.map_or_else(|| missing(unexamined).loading(), |error| missing(unexamined).after(&error)));
        }
        if abandoned > 0 {
            causes.omissions.push(
                missing(abandoned).because(Code::NotAvailable, "Their flow was deleted before their steps were read."),
            );
        }
        if let Some(failures) = &unexplained {
            causes.omissions.push(match explanation(failures) {
                Some(Explanation::Missing(code, why)) => missing(count(failures)).because(*code, why),
                _ => missing(count(failures)).because(Code::NotAvailable, "The service names no failing step."),
            });
        }
        Ok(causes)
    }

    /// Those that fit into `room` bytes, and an omission for the rest.
    pub fn fitting(mut self, room: usize) -> (Vec<CauseGroup>, Option<Omission>) {
        let fit = size::fitting(&self.groups, room);
        self.rarer.extend(self.groups.drain(fit..).map(|group| group.count));
        let failures = counted(self.rarer.iter().sum::<u32>(), "failure");
        let missing =
            OmissionBuilder::new(Part::Causes, counted(self.rarer.len(), "rarer cause")).count(self.rarer.len());
        let rest = missing.because(Code::TooMany, format!("They have {failures} between them; full: true lists them."));
        (self.groups, (!self.rarer.is_empty()).then_some(rest))
    }
}

fn count(failures: &Failures) -> u32 {
    sums(failures.iter().map(|(_, each)| *each)).count
}

fn flow_numbers<'a>(failures: impl IntoIterator<Item = &'a (&'a KnownFlow, &'a Unrecovered)>) -> Vec<FlowNumber> {
    Vec::from_iter(BTreeSet::from_iter(failures.into_iter().map(|(flow, _)| flow.number)))
}

fn victims<'a>(failures: &Failures<'a>) -> Vec<Victim<'a>> {
    let own = failures.iter().filter(|(_, each)| each.group.child_flow.is_none());
    Victim::first_of_each(own.map(|&(flow, each)| Victim { flow, first_at: each.group.first_at }))
}

/// There is none unless the cause is muted in each of these flows.
fn muted_until(cause: &str, flows: &[FlowNumber], quieted: &[(FlowNumber, Decided)]) -> Option<Timestamp> {
    let is_muting = |decided: &Decided| decided.kind.0 == TargetKind::Cause && decided.target == cause;
    let of_flow = |flow: &FlowNumber| {
        quieted.iter().find(|(number, decided)| number == flow && is_muting(decided))?.1.muted_until
    };
    flows.iter().map(of_flow).min()?.map(from_ms)
}

/// The newest one's number.
fn example(failures: &Failures) -> RunNumber {
    failures.iter().map(|(_, each)| each.group.example).max().unwrap_or_default()
}

fn missing(count: u32) -> OmissionBuilder {
    OmissionBuilder::new(Part::Causes, format!("The causes of {}", counted(count, "failure"))).count(count as usize)
}

fn group(id: &str, cause: &Cause, failures: &Failures) -> CauseGroup {
    // Of a cause in several sources, the one whose advice is the more cautious.
    let source = failures.iter().map(|(flow, _)| flow.source).max_by_key(|source| source.may_run_original_version());
    let mut by_flow = HashMap::<_, i64>::new();
    for (flow, each) in failures {
        *by_flow.entry((&flow.flow.name, flow.number)).or_default() += each.group.count;
    }
    let mut flows = Vec::from_iter(by_flow);
    flows.sort_by_key(|&(flow, count)| (Reverse(count), flow));
    let sums = sums(failures.iter().map(|(_, each)| *each));
    // A failure that no trial speaks for may still be mended by a retry.
    let trial_advice = failures.iter().map(|(_, each)| each.trial_advice).reduce(Option::and).flatten();
    let assigned = || failures.iter().map(|(_, each)| *each).filter(|each| each.assignee.is_some());
    let assignees = BTreeSet::from_iter(assigned().filter_map(|each| each.assignee.as_deref()));
    CauseGroup {
        assignee: (!assignees.is_empty()).then(|| clip(&Vec::from_iter(assignees).join(", "), 120)),
        assigned: assigned().map(|each| each.group.count as u32).sum(),
        id: id.into(),
        source: source.unwrap_or_default(),
        action: cause.action.clone(),
        code: cause.code.clone(),
        message: clip(&cause.message, 200),
        advice: trial_advice.unwrap_or(cause.advice),
        uncertain: cause.uncertain,
        count: sums.count,
        resubmittable: sums.resubmittable,
        in_plans: sums.in_plans,
        flows: flows.len() as u32,
        flow_names: flows.iter().take(FLOWS_NAMED).map(|((name, _), _)| clip(name, 60)).collect(),
        first_seen: failures.iter().map(|(_, each)| each.group.first_at).min().map(from_ms),
        last_seen: failures.iter().map(|(_, each)| each.group.last_at).max().map(from_ms),
        trend: Trend::New,
        after_change: None,
        muted_until: None,
    }
}
