//! Each flow's runs in a period, and its failures.

use std::collections::{HashMap, HashSet};

use flowdesk_shared::health::Timeline;
use jiff::Timestamp;

use crate::automation::Context;
use crate::automation::history::Scope;
use crate::automation::history::queries::{FlowCounts, KnownFlow, Slices};
use crate::automation::recovery::{Backlog, Unrecovered, backlogs};
use crate::support::error::Result;

pub struct Tally<'a> {
    pub flow: &'a KnownFlow,
    pub runs: u32,
    pub running: u32,
    pub backlog: Backlog,
    pub last_success: Option<Timestamp>,
    pub timeline: Timeline,
    /// The answer is about all open failures, and not about those of the period.
    is_of_any_age: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Sums {
    pub count: u32,
    /// How many a plan would send, and how many of those are in a plan already.
    pub resubmittable: u32,
    pub in_plans: u32,
}

pub fn sums<'a>(failures: impl IntoIterator<Item = &'a Unrecovered>) -> Sums {
    failures.into_iter().fold(Sums::default(), |sums, Unrecovered { group, skip, is_planned, .. }| {
        let count = group.count as u32;
        let sendable = if skip.is_none() { count } else { 0 };
        let planned = if *is_planned { sendable } else { 0 };
        Sums {
            count: sums.count + count,
            resubmittable: sums.resubmittable + sendable,
            in_plans: sums.in_plans + planned,
        }
    })
}

/// `unsent` are the ids of the runs that the caller's plans have yet to send.
pub async fn tallies<'a>(
    context: &Context,
    scope: &'a Scope,
    slices: &Slices,
    unsent: &HashSet<String>,
    is_of_any_age: bool,
) -> Result<Vec<Tally<'a>>> {
    let flows = scope.readable_flows();
    let (counts, mut backlogs) = tokio::try_join!(
        context.history.store.flow_counts(&flows, slices),
        backlogs(context, scope, &slices.period, unsent)
    )?;
    let mut counts: HashMap<_, _> = counts.into_iter().map(|counts| (counts.flow, counts)).collect();
    let tally = |flow: &'a KnownFlow| {
        let FlowCounts { timeline, others, running, last_success_ns, .. } = counts.remove(&flow.number)?;
        Some(Tally {
            flow,
            runs: others + timeline.succeeded.iter().chain(&timeline.failed).sum::<u32>(),
            running: if flow.is_deleted { 0 } else { running },
            backlog: backlogs.remove(&flow.number)?,
            last_success: last_success_ns.and_then(|time| Timestamp::from_nanosecond(time.into()).ok()),
            timeline,
            is_of_any_age,
        })
    };
    let all = scope.readable().filter_map(tally);
    Ok(all.filter(|tally| !tally.flow.is_deleted || tally.runs > 0 || flows.len() == 1).collect())
}

impl Tally<'_> {
    pub fn open(&self) -> impl Iterator<Item = &Unrecovered> {
        self.backlog.unrecovered.iter().filter(|each| each.is_open)
    }

    pub fn in_period(&self) -> impl Iterator<Item = &Unrecovered> {
        self.backlog.unrecovered.iter().filter(|each| each.is_in_period)
    }

    /// Those that the answer's causes are about.
    pub fn shown(&self) -> impl Iterator<Item = &Unrecovered> {
        self.backlog.unrecovered.iter().filter(|each| if self.is_of_any_age { each.is_open } else { each.is_in_period })
    }

    /// Those, and the period's others.
    pub fn counted(&self) -> impl Iterator<Item = &Unrecovered> {
        self.backlog.unrecovered.iter().filter(|each| self.is_of_any_age || each.is_in_period)
    }

    /// One character for each slice of time.
    pub fn strip(&self) -> String {
        let mark = |counts| match counts {
            (&0, &0) => '.',
            (_, &0) => 'o',
            (&0, _) => 'x',
            _ => 'm',
        };
        self.timeline.succeeded.iter().zip(&self.timeline.failed).map(mark).collect()
    }
}
