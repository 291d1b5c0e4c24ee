//! Finds the runs that a decision is about. It holds for a run's whole chain, which is one piece of work.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::ops::Range;

use flowdesk_shared::plans::MAX_PLAN_RUNS;
use flowdesk_shared::runs::{Handled, Phase};

use crate::automation::history::queries::FlowNumber;
use crate::automation::history::queries::{END_OF_TIME, FailureGroup, StoredRun};
use crate::automation::history::{History, Need, Scope, linked};
use crate::automation::recovery::Chains;
use crate::automation::recovery::Standings;
use crate::automation::sources::{Access, PATIENCE};
use crate::model::link::NamedRuns;
use crate::support::error::{Result, refuse};

/// A chain, by the run that was named or else by its newest.
pub struct Work {
    pub flow: FlowNumber,
    pub run_id: String,
    /// Those that did not succeed.
    pub members: Vec<String>,
    pub handled: Option<Handled>,
    pub assignee: Option<String>,
    pub is_recovered: bool,
}

/// Those that this source has, or a refusal if one has not failed.
pub async fn named(history: &History, access: &Access, scope: &mut Scope, runs: &NamedRuns) -> Result<Vec<StoredRun>> {
    let mut stored = history.store.runs_named(&scope.readable_flows(), &runs.ids).await?;
    if stored.len() < runs.ids.len() || stored.iter().any(|stored| !stored.run.has_ended()) {
        history.on_demand.runs(access, scope, &Need::Runs(0..END_OF_TIME), "all runs", PATIENCE).await?;
        stored = history.store.runs_named(&scope.readable_flows(), &runs.ids).await?;
    }
    if let Some(StoredRun { run, .. }) = stored.iter().find(|stored| stored.run.phase() != Phase::Failed) {
        refuse!(NotFailed, "The run {} has not failed ({}), so nothing was marked.", run.id, run.status)
    }
    Ok(stored)
}

/// The failures that health shows under a cause, and those of them that are recovered or handled.
pub async fn with_cause(history: &History, scope: &Scope, cause: &str, period: &Range<i64>) -> Result<Vec<StoredRun>> {
    let mut stored = history.store.failures(&scope.readable_flows(), period, Some(cause)).await?;
    let children = history.readable_children(scope, true).await?;
    stored.retain(|stored| FailureGroup::of(stored).cause_id(&children) == Some(cause));
    Ok(stored)
}

/// Keeps those that the service still has, and that somebody has yet to see to.
pub async fn keep_open(history: &History, scope: &Scope, runs: &mut Vec<StoredRun>) -> Result<()> {
    runs.retain(|stored| !stored.is_forgotten && scope.flow(stored.flow).is_some_and(|flow| !flow.is_deleted));
    let ids = runs.iter().map(|stored| stored.run.id.clone()).collect();
    let standings = Standings::read(history, scope, ids, i64::MAX).await?;
    runs.retain(|stored| !standings.is_settled(stored));
    Ok(())
}

pub async fn works(history: &History, scope: &Scope, mut runs: Vec<StoredRun>) -> Result<Vec<Work>> {
    if runs.len() > MAX_PLAN_RUNS {
        refuse!(TooMany, "More than 10,000 runs have this cause. Narrow them by flow, since or before.");
    }
    runs.sort_by_key(|stored| (stored.flow, Reverse(stored.number)));
    let (flows, ids): (Vec<_>, _) = runs.iter().map(|stored| (stored.flow, stored.run.id.clone())).unzip();
    let flows = scope.readable_flows().among(flows);
    let (linked, mut works) = (linked(&history.store, &flows, ids, i64::MAX).await?, Vec::new());
    for of_flow in runs.chunk_by(|a, b| a.flow == b.flow) {
        let Some(linked) = linked.get(&of_flow[0].flow) else { continue };
        let (chains, mut by_root) = (Chains::of(linked), HashMap::<_, Vec<_>>::new());
        for StoredRun { run, .. } in linked.runs.iter().filter(|stored| stored.run.phase() != Phase::Succeeded) {
            by_root.entry(chains.root(&run.id)).or_default().push(run.id.clone());
        }
        works.extend(of_flow.iter().filter_map(|StoredRun { flow, run, .. }| {
            Some(Work {
                flow: *flow,
                run_id: run.id.clone(),
                members: by_root.remove(chains.root(&run.id))?,
                handled: chains.handled(&run.id).cloned(),
                assignee: chains.assignment(&run.id).cloned().flatten(),
                is_recovered: chains.has_succeeded(&run.id),
            })
        }));
    }
    Ok(works)
}
