//! The mutings in force or to come, which hold back alerts also when their trouble is nowhere to be seen.

use std::collections::BTreeMap;

use flowdesk_shared::health::Muting;

use crate::automation::history::{History, Scope};
use crate::automation::records::decisions::{Decided, TargetKind};
use crate::support::error::Result;
use crate::support::text::{clip, first_names};
use crate::support::time::from_ms;

/// In the flows whose runs the caller may read.
pub async fn in_force(history: &History, scope: &Scope) -> Result<Vec<Muting>> {
    let quieted = history.store.quieted(&scope.readable_flows()).await?;
    let mut by_decision = BTreeMap::<_, (&Decided, Vec<_>)>::new();
    for (flow, decided) in &quieted {
        if let Some((until, flow)) = decided.muted_until.zip(scope.flow(*flow)) {
            by_decision.entry((until, &decided.id)).or_insert((decided, Vec::new())).1.push(&flow.flow.name);
        }
    }
    let is_cause = |decided: &Decided| decided.kind.0 == TargetKind::Cause;
    let ids = by_decision.values().filter(|(it, _)| is_cause(it)).map(|(it, _)| &*it.target).collect();
    let names = history.cause_names(scope, ids).await?;
    let mutings = by_decision.into_iter().map(|((until, id), (decided, flows))| Muting {
        decision: id.clone(),
        cause: is_cause(decided).then(|| names.get(&decided.target).unwrap_or(&decided.target).clone()),
        finding: serde_json::from_value(decided.target.clone().into())
            .ok()
            .filter(|_| decided.kind.0 == TargetKind::Finding),
        from: decided.muted_from.map(from_ms),
        flows: first_names(flows.iter().copied(), flows.len()),
        until: from_ms(until),
        by: decided.by_name.clone(),
        note: decided.note.as_ref().map(|note| clip(note, 200)),
    });
    Ok(mutings.collect())
}
