//! What a decision changes in one flow.

use std::collections::BTreeMap;

use flowdesk_shared::decisions::{ActivityKind, Mark};
use flowdesk_shared::findings::FindingKind;

use super::request::Request;
use super::runs::Work;
use crate::automation::history::queries::FlowNumber;
use crate::automation::history::{History, Scope, linked};
use crate::automation::records::decisions::{Decided, TargetKind};
use crate::automation::recovery::{Assignee, Chains};
use crate::support::error::Result;
use crate::support::time::now_ms;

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
    /// Whose turn it is until this change, and whose it is again after it.
    pub assignee: Option<String>,
    pub reassigns: Option<String>,
    /// Through which the run was marked.
    pub cause: Option<String>,
}

/// A run that is handled already keeps its first decision, so that undoing a later one never frees it.
#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    New,
    NewNote,
    Kept,
    /// Of a maintenance window that has begun.
    Ended,
}

impl Change {
    pub fn new(flow: FlowNumber, kind: TargetKind, targets: Vec<String>) -> Self {
        Self {
            flow,
            kind,
            targets,
            effect: Effect::New,
            muting: None,
            restores: None,
            assignee: None,
            reassigns: None,
            cause: None,
        }
    }

    pub fn named(&self, kinds: &[TargetKind]) -> Option<&String> {
        self.targets.first().filter(|_| kinds.contains(&self.kind))
    }

    pub fn finding(&self) -> Option<FindingKind> {
        serde_json::from_value(self.named(&[TargetKind::Finding])?.clone().into()).ok()
    }

    /// Whose turn it is after this change.
    pub fn new_assignee<'a>(&'a self, request: &'a Request) -> Option<&'a str> {
        let given = request.assignee.as_ref().filter(|_| request.mark == Mark::Assigned).map(Assignee::name);
        given.or(self.reassigns.as_deref())
    }

    pub fn activity(&self, request: &Request) -> ActivityKind {
        match (request.mark, self.muting, self.restores) {
            _ if self.new_assignee(request).is_some() => ActivityKind::Assigned,
            (Mark::Assigned, ..) => ActivityKind::Unassigned,
            _ if self.kind.is_assignment() => ActivityKind::Unassigned,
            (Mark::Muted, ..) if self.kind == TargetKind::Flow => ActivityKind::Maintenance,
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
    let runs = decided.iter().filter(|(_, decided)| TargetKind::OF_RUNS.contains(&decided.kind.0));
    let ids = runs.map(|(_, decided)| decided.target.clone()).collect();
    let linked = linked(&history.store, &scope.readable_flows(), ids, i64::MAX).await?;
    let chains: BTreeMap<_, _> = linked.iter().map(|(flow, linked)| (*flow, Chains::of(linked))).collect();
    let (mut changes, no_chains) = (BTreeMap::new(), Chains::default());
    for (flow, Decided { kind, target, muted_from, muted_until, earlier_muting, earlier_assignee, cause, .. }) in
        decided
    {
        if muted_from.is_some() && muted_until <= Some(now_ms()) {
            continue;
        }
        let effect = if muted_from.is_some_and(|from| from <= now_ms()) { Effect::Ended } else { Effect::New };
        let chains = chains.get(&flow).unwrap_or(&no_chains);
        let new = || Change {
            muting: muted_until,
            restores: earlier_muting,
            reassigns: earlier_assignee,
            effect,
            cause,
            ..Change::new(flow, kind.0, Vec::new())
        };
        let targets = &mut changes.entry((flow, chains.root(&target).to_owned())).or_insert_with(new).targets;
        targets.push(target);
        targets.sort_by_key(|id| chains.successor_id(id).is_some());
    }
    Ok(changes.into_values().collect())
}
