//! Each flow's runs in a period, and its failures.

use std::collections::{HashMap, HashSet};

use crate::automation::Context;
use crate::automation::history::Scope;
use crate::automation::history::queries::{Counts, FlowNumber, KnownFlow, Slices};
use crate::automation::recovery::{Backlog, Unrecovered, backlogs};
use crate::support::error::Result;

pub struct Tally<'a> {
    pub flow: &'a KnownFlow,
    pub running: u32,
    pub backlog: Backlog,
    /// The answer is about all open failures, and not about those of the period.
    is_of_any_age: bool,
}

/// What the database has counted of one source.
pub struct Counted {
    /// Of all flows together. Counting by flow takes too long for thousands, so that is done for one page.
    pub counts: Counts,
    /// For each flow that the answer is about, with the number of its runs that are under way.
    backlogs: HashMap<FlowNumber, (Backlog, u32)>,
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

impl Counted {
    /// `unsent` are the ids of the runs that the caller's plans have yet to send.
    pub async fn read(context: &Context, scope: &Scope, slices: &Slices, unsent: &HashSet<String>) -> Result<Self> {
        let (store, flows) = (&context.history.store, scope.readable_flows());
        let deleted = scope.readable_where(|flow| flow.is_deleted);
        let running = scope.readable_where(|flow| flow.has_running && !flow.is_deleted);
        let (counts, mut backlogs) =
            tokio::try_join!(store.counts(&flows, slices), backlogs(context, scope, &slices.period, unsent))?;
        let (of_deleted, under_way) = (store.counts_by_flow(&deleted, slices).await?, store.under_way(&running).await?);
        for idle in deleted.iter().filter(|flow| !of_deleted.contains_key(flow) && flows.len() > 1) {
            backlogs.remove(idle);
        }
        let running = |flow| under_way.get(&flow).map_or(0, |runs| runs.count as u32);
        Ok(Self { counts, backlogs: backlogs.into_iter().map(|(flow, it)| (flow, (it, running(flow)))).collect() })
    }

    pub fn tallies<'a>(mut self, scope: &'a Scope, is_of_any_age: bool) -> Vec<Tally<'a>> {
        let tally = |flow: &'a KnownFlow| {
            let (backlog, running) = self.backlogs.remove(&flow.number)?;
            Some(Tally { flow, running, backlog, is_of_any_age })
        };
        scope.readable().filter_map(tally).collect()
    }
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
}
