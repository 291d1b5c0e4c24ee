//! What a decision changes in one flow.

use std::collections::BTreeMap;

use flowdesk_shared::decisions::{ActivityKind, Mark};
use flowdesk_shared::findings::FindingKind;

use super::runs::Work;
use crate::automation::history::queries::FlowNumber;
use crate::automation::history::{History, Scope, linked};
use crate::automation::records::decisions::{Decided, TargetKind};
use crate::automation::recovery::Chains;
use crate::support::error::Result;

/// One line of the activity, and the rows that go with it.
pub struct Change {
    pub flow: FlowNumber,
    pub kind: TargetKind,
    /// The first is the one that was named.
    pub targets: Vec<String>,
    pub effect: Effect,
    /// The end of the muting that is in force until this change.
    pub muting: Option<i64>,
    /// The end of an earlier muting that this change brings back.
    pub restores: Option<i64>,
    /// Through which the run was marked.
    pub cause: Option<String>,
}

/// A run that is handled already keeps its first decision, so that undoing a later one never frees it.
#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    New,
    NewNote,
    Kept,
}

impl Change {
    pub fn new(flow: FlowNumber, kind: TargetKind, targets: Vec<String>) -> Self {
        Self { flow, kind, targets, effect: Effect::New, muting: None, restores: None, cause: None }
    }

    pub fn named(&self, kind: TargetKind) -> Option<&String> {
        self.targets.first().filter(|_| self.kind == kind)
    }

    pub fn finding(&self) -> Option<FindingKind> {
        serde_json::from_value(self.named(TargetKind::Finding)?.clone().into()).ok()
    }

    pub fn activity(&self, mark: Mark) -> ActivityKind {
        match (mark, self.muting, self.restores) {
            (Mark::Handled, ..) => ActivityKind::Handled,
            (Mark::Muted, ..) | (Mark::Open, Some(_), Some(_)) => ActivityKind::Muted,
            (Mark::Open, Some(_), None) => ActivityKind::Unmuted,
            (Mark::Open, None, _) => ActivityKind::Reopened,
        }
    }
}

impl From<Work> for Change {
    fn from(Work { flow, run_id, mut members, .. }: Work) -> Self {
        members.sort_by_key(|id| *id != run_id);
        Self::new(flow, TargetKind::Run, members)
    }
}

/// Takes decisions back. A chain counts once, as it did when it was marked.
pub async fn undoing(history: &History, scope: &Scope, decided: Vec<(FlowNumber, Decided)>) -> Result<Vec<Change>> {
    let runs = decided.iter().filter(|(_, decided)| decided.kind.0 == TargetKind::Run);
    let ids = runs.map(|(_, decided)| decided.target.clone()).collect();
    let linked = linked(&history.store, &scope.readable_flows(), ids, i64::MAX).await?;
    let chains: BTreeMap<_, _> = linked.iter().map(|(flow, linked)| (*flow, Chains::of(linked))).collect();
    let (mut changes, no_chains) = (BTreeMap::new(), Chains::default());
    for (flow, Decided { kind, target, muted_until, earlier_muting, cause, .. }) in decided {
        let chains = chains.get(&flow).unwrap_or(&no_chains);
        let new =
            || Change { muting: muted_until, restores: earlier_muting, cause, ..Change::new(flow, kind.0, Vec::new()) };
        let targets = &mut changes.entry((flow, chains.root(&target).to_owned())).or_insert_with(new).targets;
        targets.push(target);
        targets.sort_by_key(|id| chains.successor_id(id).is_some());
    }
    Ok(changes.into_values().collect())
}
