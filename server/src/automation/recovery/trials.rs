//! What a plan's failed trial run has shown about the runs that were then held or left out.

use std::collections::{BTreeSet, HashMap};

use flowdesk_shared::runs::Advice;

use crate::automation::Context;
use crate::automation::history::Scope;
use crate::support::error::Result;
use crate::support::time::now_ms;

/// By run id: the trial's advice, where that is not to retry. It counts in place of the run's own.
pub async fn trial_advice(
    Context { store, history, source, .. }: &Context,
    scope: &Scope,
) -> Result<HashMap<String, Advice>> {
    let unsent = store.runs_after_trials(now_ms() - source.retention().guarded_ms).await?;
    let ids = Vec::from_iter(BTreeSet::from_iter(unsent.iter().map(|(_, trial)| &**trial)));
    let trials = history.remembered(scope, history.store.runs_with_ids(&scope.readable_flows(), &ids).await?).await?;
    let advice: HashMap<_, _> = trials.into_iter().filter_map(|it| Some((it.run.id, it.cause?.advice))).collect();
    let of_runs = unsent.into_iter().filter_map(|(run, trial)| Some((run, *advice.get(&trial)?)));
    Ok(of_runs.filter(|(_, advice)| *advice != Advice::Retry).collect())
}
