//! How stored failures stand: by their chains, by later runs about their items, and by their parents.
//!
//! Health and plans both judge by this, so that health's numbers are a plan's.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use flowdesk_shared::plans::SkipReason;

use super::{Chains, skips};
use crate::automation::history::queries::Explanation;
use crate::automation::history::queries::FlowNumber;
use crate::automation::history::queries::{KnownFlow, MAX_GENERATIONS, StoredRun};
use crate::automation::history::{History, Linked, Scope, linked};
use crate::support::error::Result;

pub struct Standings {
    /// By flow.
    linked: HashMap<FlowNumber, Linked>,
    chains: HashMap<FlowNumber, Chains>,
    /// By the id of each failed child.
    parents: HashMap<String, Arc<StoredRun>>,
    deleted_flows: HashSet<FlowNumber>,
    no_chains: Chains,
}

impl Standings {
    /// Of the runs with these ids, of those sent from `sent_since` on, and of all that failed with a child or a parent.
    pub async fn read(history: &History, scope: &Scope, mut ids: Vec<String>, sent_since: i64) -> Result<Self> {
        let widened = if scope.is_whole() { None } else { Some(history.widened(scope).await?) };
        let scope = widened.as_ref().unwrap_or(scope);
        let flows = scope.readable_flows();
        let deleted_flows = scope.readable().filter(|flow| flow.is_deleted).map(|flow| flow.number).collect();
        let mut parents = HashMap::new();
        for parent in history.store.parents(&flows).await?.into_iter().map(Arc::new) {
            let children = parent.explanation.iter().flat_map(Explanation::failed_children);
            parents.extend(children.map(|child| (child.clone(), parent.clone())));
            ids.push(parent.run.id.clone());
        }
        ids.extend(parents.keys().cloned());
        let linked = linked(&history.store, &flows, ids, sent_since).await?;
        let chains = linked.iter().map(|(flow, linked)| (*flow, Chains::of(linked))).collect();
        Ok(Self { linked, chains, parents, deleted_flows, no_chains: Chains::default() })
    }

    /// The runs of a flow that were read.
    pub fn runs(&self, flow: FlowNumber) -> &[StoredRun] {
        self.linked.get(&flow).map_or(&[], |linked| &linked.runs)
    }

    pub fn chains(&self, flow: FlowNumber) -> &Chains {
        self.chains.get(&flow).unwrap_or(&self.no_chains)
    }

    /// The failed run that called this one, or the first of its chain.
    fn parent(&self, stored: &StoredRun) -> Option<&StoredRun> {
        self.parents.get(self.chains(stored.flow).root(&stored.run.id)).map(Arc::as_ref)
    }

    /// Its parent, that one's parent, and so on.
    pub fn above(&self, stored: &StoredRun) -> impl Iterator<Item = &StoredRun> {
        std::iter::successors(self.parent(stored), |run| self.parent(run)).take(MAX_GENERATIONS)
    }

    /// Why a plan would leave it out, the weightiest first.
    pub fn skips(&self, stored: &StoredRun, flow: &KnownFlow) -> impl Iterator<Item = SkipReason> + use<> {
        let reasons = [
            (stored.is_forgotten || flow.is_deleted).then_some(SkipReason::NotFound),
            skips::reason(&stored.run, self.chains(stored.flow), flow.is_on() || flow.source.only_records()),
            flow.source.only_records().then_some(SkipReason::OnlyRecorded),
            stored.superseded_by.as_ref().map(|_| SkipReason::Superseded),
            stored.later.redelivered_as.as_ref().map(|_| SkipReason::Redelivered),
            self.parent(stored).filter(|parent| !self.deleted_flows.contains(&parent.flow)).map(|_| SkipReason::Child),
        ];
        reasons.into_iter().flatten()
    }

    /// Whether nobody has to see to this failure any more.
    pub fn is_settled(&self, stored: &StoredRun) -> bool {
        let chains = self.chains(stored.flow);
        chains.has_succeeded(&stored.run.id)
            || chains.handled(&stored.run.id).is_some()
            || stored.superseded_by.is_some()
            || stored.later.redelivered_as.is_some()
            || self.is_settled_by_parent(stored)
    }

    /// A run above it has been resubmitted, which calls a new child, or needs nobody any more.
    pub fn is_settled_by_parent(&self, stored: &StoredRun) -> bool {
        self.above(stored).any(|StoredRun { flow, run, superseded_by, later, .. }| {
            let chains = self.chains(*flow);
            let is_replaced = chains.successor_id(&run.id).is_some() || later.redelivered_as.is_some();
            is_replaced || chains.handled(&run.id).is_some() || superseded_by.is_some()
        })
    }
}
