//! Each flow's failures in which nothing has succeeded: the open ones of any age, and those of a period.
//!
//! The database counts the failures that stand alone, or that a resubmission has recovered at once. Only those in
//! another chain, a family or a plan, or marked, are loaded.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use flowdesk_shared::plans::SkipReason;
use flowdesk_shared::runs::Advice;

use super::Standings;
use super::assignments::Assignments;
use super::trial_advice;
use crate::automation::Context;
use crate::automation::history::Scope;
use crate::automation::history::queries::FlowNumber;
use crate::automation::history::queries::{FailureGroup, KnownFlow, StoredRun};
use crate::support::error::Result;

/// Between our clock, by which the ledger goes, and the service's.
const CLOCK_MARGIN_MS: i64 = 3_600_000;

#[derive(Default)]
pub struct Backlog {
    /// The chains with a failure in the period.
    pub failed: u32,
    /// Those of them that would be unrecovered, had nobody marked them.
    pub handled: u32,
    pub unrecovered: Vec<Unrecovered>,
}

/// Failures that are alike. Each is the latest of its chain.
pub struct Unrecovered {
    pub group: FailureGroup,
    /// Why a plan would leave them out.
    pub skip: Option<SkipReason>,
    /// Somebody has yet to see to them, and the service still has them.
    pub is_open: bool,
    pub is_in_period: bool,
    /// One of the caller's plans has yet to send them.
    pub is_planned: bool,
    /// What counts in place of their cause's advice.
    pub trial_advice: Option<Advice>,
    pub assignee: Option<String>,
}

/// By flow. `unsent` are the ids of the runs that the caller's plans have yet to send.
pub async fn backlogs(
    context: &Context,
    scope: &Scope,
    period: &Range<i64>,
    unsent: &HashSet<String>,
) -> Result<HashMap<FlowNumber, Backlog>> {
    let (history, advice) = (&*context.history, trial_advice(context, scope).await?);
    let (store, flows) = (&history.store, scope.readable_flows());
    let since = store.oldest_failure(&flows).await?.map_or(period.start, |oldest| oldest.min(period.start));
    let mut ids = store.repeat_ids(&flows, since - CLOCK_MARGIN_MS).await?;
    ids.extend(unsent.iter().chain(advice.keys()).cloned());
    ids.extend(store.decided_since(&flows, since - CLOCK_MARGIN_MS).await?.into_iter().map(|(_, it)| it.target));
    let standings = Standings::read(history, scope, ids, since - CLOCK_MARGIN_MS).await?;

    let assignments = Assignments::read(history, scope).await?;
    let (mut backlogs, mut loaded) = (HashMap::new(), Vec::new());
    for flow in scope.readable() {
        let mut failures: Vec<_> =
            standings.runs(flow.number).iter().filter(|it| it.run.failed_at().is_some()).collect();
        failures.sort_by(|a, b| b.run.position().cmp(&a.run.position()));
        loaded.extend(failures.iter().map(|stored| stored.number));
        backlogs.insert(
            flow.number,
            (flow, Backlog::of_loaded(flow, &failures, &standings, period, unsent, &advice, &assignments)),
        );
    }
    for group in store.failure_groups(&flows, period, &loaded).await? {
        backlogs.entry(group.flow).and_modify(|(flow, backlog)| backlog.add_alone(flow, group, &assignments));
    }
    Ok(backlogs.into_iter().map(|(number, (_, backlog))| (number, backlog)).collect())
}

impl Backlog {
    /// `failures` are newest first.
    fn of_loaded(
        flow: &KnownFlow,
        failures: &[&StoredRun],
        standings: &Standings,
        period: &Range<i64>,
        unsent: &HashSet<String>,
        advice: &HashMap<String, Advice>,
        assignments: &Assignments,
    ) -> Self {
        let (chains, mut backlog) = (standings.chains(flow.number), Self::default());
        let (mut roots, mut roots_in_period) = (HashSet::new(), HashSet::new());
        for stored @ StoredRun { run, .. } in failures {
            let root = chains.root(&run.id);
            let is_in_period = has_failed_in(stored, period) && roots_in_period.insert(root);
            let is_open =
                roots.insert(root) && !stored.is_forgotten && !flow.is_deleted && !standings.is_settled(stored);
            if chains.has_succeeded(&run.id) || standings.is_settled_by_parent(stored) || !is_in_period && !is_open {
                continue;
            }
            match chains.handled(&run.id) {
                Some(_) => backlog.handled += 1,
                None => backlog.unrecovered.push(Unrecovered {
                    group: FailureGroup::of(stored),
                    skip: standings.skips(stored, flow).next(),
                    is_open,
                    is_in_period,
                    is_planned: unsent.contains(&run.id),
                    trial_advice: advice.get(&run.id).copied(),
                    assignee: assignments.of_run(stored, chains),
                }),
            }
        }
        Self { failed: roots_in_period.len() as u32, ..backlog }
    }

    fn add_alone(&mut self, flow: &KnownFlow, group: FailureGroup, assignments: &Assignments) {
        let is_gone = group.is_forgotten != 0 || flow.is_deleted;
        let (is_superseded, is_redelivered) = (group.is_superseded != 0, group.is_redelivered != 0);
        let reasons = [
            (is_gone, SkipReason::NotFound),
            (flow.source.only_records(), SkipReason::OnlyRecorded),
            (!flow.is_on(), SkipReason::FlowOff),
            (is_superseded, SkipReason::Superseded),
            (is_redelivered, SkipReason::Redelivered),
        ];
        let skip = reasons.into_iter().find(|(holds, _)| *holds).map(|(_, reason)| reason);
        let (is_open, is_in_period) = (!is_gone && !is_superseded && !is_redelivered, group.is_in_period != 0);
        if is_in_period {
            self.failed += group.count as u32;
        }
        if (is_open || is_in_period) && group.is_recovered == 0 {
            self.unrecovered.push(Unrecovered {
                assignee: assignments.of_group(&group),
                group,
                skip,
                is_open,
                is_in_period,
                is_planned: false,
                trial_advice: None,
            });
        }
    }
}

fn has_failed_in(stored: &StoredRun, period: &Range<i64>) -> bool {
    let has_ended_since = stored.run.failed_at().is_some_and(|time| time.as_millisecond() >= period.start);
    has_ended_since && stored.run.started.as_millisecond() < period.end
}
