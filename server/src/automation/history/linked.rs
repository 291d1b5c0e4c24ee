//! Finds the stored runs that resubmissions, made here or in the portal, connect with given ones.

use std::collections::{HashMap, HashSet};

use flowdesk_shared::runs::Phase;

use crate::automation::history::queries::FlowNumber;
use crate::automation::history::queries::ReadableFlows;
use crate::automation::history::queries::{HistoryStore, StoredRun};
use crate::automation::records::decisions::Decided;
use crate::automation::records::ledger::Attempt;
use crate::support::error::Result;

/// What one flow's chains are made of.
#[derive(Default)]
pub struct Linked {
    pub runs: Vec<StoredRun>,
    pub attempts: Vec<Attempt>,
    /// The runs' marks and assignments.
    pub decided: Vec<Decided>,
}

/// By flow. The runs named by `ids` are among them, and so are those that the ledger has sent from `sent_since` on
/// and that are not simply recovered.
pub async fn linked(
    store: &HistoryStore,
    flows: &ReadableFlows,
    ids: Vec<String>,
    sent_since: i64,
) -> Result<HashMap<FlowNumber, Linked>> {
    let mut attempts = store.unsettled_attempts(flows).await?;
    let mut in_ledger = HashMap::<&str, Vec<&String>>::new();
    for (_, Attempt { run_id, new_run_id, .. }) in &attempts {
        if let Some(new_run_id) = new_run_id {
            in_ledger.entry(run_id).or_default().push(new_run_id);
            in_ledger.entry(new_run_id).or_default().push(run_id);
        }
    }
    let sent =
        attempts.iter().filter(|(_, attempt)| attempt.at >= sent_since).map(|(_, attempt)| attempt.run_id.clone());
    let (mut next, mut asked, mut by_flow) =
        (Vec::from_iter(sent.chain(ids)), HashSet::new(), HashMap::<_, Linked>::new());
    loop {
        next.retain(|id| asked.insert(id.clone()));
        if next.is_empty() {
            break;
        }
        let ids: Vec<_> = next.iter().map(String::as_str).collect();
        let mut found = store.repeats_of(flows, &ids).await?;
        found.extend(ids.iter().filter_map(|id| in_ledger.get(id)).flatten().map(|id| String::clone(id)));
        for run in store.runs_with_ids(flows, &ids).await? {
            found.extend(run.run.resubmit_of.clone());
            by_flow.entry(run.flow).or_default().runs.push(run);
        }
        next = found;
    }
    let unsuccessful =
        by_flow.values().flat_map(|linked| &linked.runs).filter(|stored| stored.run.phase() != Phase::Succeeded);
    let unsuccessful: Vec<_> = unsuccessful.map(|stored| &*stored.run.id).collect();
    for (flow, decided) in store.decided_among(flows, &unsuccessful).await? {
        by_flow.entry(flow).or_default().decided.push(decided);
    }
    attempts.extend(store.settled_attempts(flows, &Vec::from_iter(asked.iter().map(String::as_str))).await?);
    attempts.sort_by_key(|(_, attempt)| attempt.attempt);
    for (flow, attempt) in attempts {
        by_flow.entry(flow).or_default().attempts.push(attempt);
    }
    Ok(by_flow)
}
