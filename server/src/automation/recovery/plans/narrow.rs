//! Leaves out of a plan what a run's standing, cause or advice rules out, and holds what is in doubt.

use std::collections::{BTreeSet, HashMap, HashSet};

use flowdesk_shared::answer::{Omission, Part};
use flowdesk_shared::plans::SkipReason;
use flowdesk_shared::problem::Code;

use super::candidate::{Candidate, examine, examine_in_passing};
use super::filter::PlanFilter;
use super::subjects;
use crate::automation::Context;
use crate::automation::history::Scope;
use crate::automation::history::queries::StoredRun;
use crate::automation::inspect::diagnosis::cause_id;
use crate::automation::recovery::{Standings, doubts, trial_advice};
use crate::automation::sources::Access;
use crate::support::error::Result;
use crate::support::omission::OmissionBuilder;
use crate::support::text::counted;

pub struct Narrowing<'a> {
    pub context: &'a Context,
    pub access: &'a Access,
    pub selection: &'a PlanFilter,
    pub scope: &'a Scope,
    pub candidates: Vec<Candidate>,
    pub omissions: Vec<Omission>,
}

impl Narrowing<'_> {
    pub async fn narrow(&mut self, excluded: &BTreeSet<String>) -> Result<()> {
        self.candidates.sort_by(|a, b| a.stored.run.position().cmp(&b.stored.run.position()));
        self.by_standing(excluded).await?;
        self.by_cause().await;
        let advice = trial_advice(self.context, self.scope).await?;
        self.candidates.iter_mut().for_each(|each| each.trial_advice = advice.get(&each.stored.run.id).copied());
        self.by_advice().await;
        // Their steps name their children, and later runs' fields their items. Both may rule out more.
        examine_in_passing(&mut self.candidates, self.access, self.scope).await;
        let taken: Vec<_> = self.candidates.iter().filter(|each| each.is_taken()).collect();
        let unread = subjects::read_later_runs(&self.context.history, self.access, self.scope, &taken).await;
        self.omissions.extend(unread.filter(|_| !self.selection.takes_superseded()));
        self.by_standing(excluded).await?;
        self.hold_doubted().await
    }

    /// Excluding a run excludes its chain.
    async fn by_standing(&mut self, excluded: &BTreeSet<String>) -> Result<()> {
        let taken = || self.candidates.iter().filter(|each| each.is_taken());
        let ids: HashSet<_> = taken().map(|each| each.stored.run.id.clone()).collect();
        let standings =
            Standings::read(&self.context.history, self.scope, ids.iter().chain(excluded).cloned().collect(), i64::MAX)
                .await?;
        for flow in self.scope.readable() {
            let chains = standings.chains(flow.number);
            let runs: HashMap<_, _> =
                standings.runs(flow.number).iter().map(|stored| (stored.number, stored)).collect();
            let excluded_roots: HashSet<_> = excluded.iter().map(|id| chains.root(id)).collect();
            for candidate in
                self.candidates.iter_mut().filter(|each| each.is_taken() && each.stored.flow == flow.number)
            {
                let Some(&stored) = runs.get(&candidate.stored.number) else { continue };
                let is_waived = |reason: &SkipReason| match reason {
                    SkipReason::Superseded => self.selection.takes_superseded(),
                    SkipReason::Child => {
                        let is_parent_taken = standings.above(stored).any(|above| ids.contains(&above.run.id));
                        self.selection.run_ids.is_some() && !is_parent_taken && !standings.is_settled_by_parent(stored)
                    }
                    _ => false,
                };
                let is_excluded = excluded_roots.contains(chains.root(&stored.run.id));
                let skip = standings.skips(stored, flow).find(|reason| !is_waived(reason));
                candidate.skip = skip.or(is_excluded.then_some(SkipReason::Excluded));
                candidate.stored = StoredRun { fields: Vec::new(), explanation: None, ..stored.clone() };
            }
        }
        Ok(())
    }

    /// Runs with another cause are none of the plan's affair, so they do not count as skipped.
    async fn by_cause(&mut self) {
        let Some(wanted) = &self.selection.cause else { return };
        examine(self.candidates.iter_mut().filter(|each| each.is_unread).collect(), self.access, self.scope).await;
        let has_it = |each: &Candidate| each.cause.as_ref().is_some_and(|cause| cause_id(cause) == *wanted);
        self.note_unread(self.candidates.iter().filter(|each| each.is_unread && !has_it(each)).count());
        self.candidates.retain(has_it);
    }

    async fn by_advice(&mut self) {
        let Some(wanted) = &self.selection.advice else { return };
        let unread = self.candidates.iter_mut().filter(|each| each.is_taken() && each.is_unread);
        examine(unread.collect(), self.access, self.scope).await;
        let mut unread = 0;
        for candidate in self.candidates.iter_mut().filter(|each| each.is_taken() && !wanted.contains(&each.advice())) {
            candidate.skip = Some(SkipReason::OtherAdvice);
            unread += usize::from(candidate.cause.is_none() && candidate.is_unread);
        }
        self.note_unread(unread);
    }

    async fn hold_doubted(&mut self) -> Result<()> {
        let mut taken: Vec<_> = self.candidates.iter_mut().filter(|each| each.is_taken()).collect();
        taken.sort_by_key(|each| each.stored.flow);
        for of_flow in taken.chunk_by_mut(|a, b| a.stored.flow == b.stored.flow) {
            let runs: Vec<_> = of_flow.iter().map(|each| (&each.stored.run, Some(&each.stored))).collect();
            let mut found = doubts::of(self.context, self.access, &of_flow[0].flow, &runs).await?;
            for candidate in of_flow {
                let mut all = found.remove(&candidate.stored.run.id).into_iter().flatten();
                candidate.doubt = all.find(|&doubt| doubts::is_for_a_person(doubt) && self.selection.heeds(doubt));
            }
        }
        Ok(())
    }

    fn note_unread(&mut self, count: usize) {
        if count > 0 {
            let missing = OmissionBuilder::new(Part::Causes, counted(count, "failed run")).count(count);
            self.omissions
                .push(missing.because(Code::ServiceError, "Their causes could not be read, so they are left out."));
        }
    }
}
