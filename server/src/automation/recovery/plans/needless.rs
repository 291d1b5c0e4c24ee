//! Leaves out the waiting runs that were recovered or marked in another way: so that a plan that has not started shows
//! what it would send, and one with held runs can end.

use std::collections::HashMap;

use flowdesk_shared::plans::ItemState;
use flowdesk_shared::problem::Code;

use super::PlanContext;
use super::filter::PlanFilter;
use super::queries::plans::StoredPlan;
use crate::automation::recovery::check::is_handled;
use crate::automation::recovery::{Standings, doubts};
use crate::automation::sources::Access;
use crate::support::error::{Kind, Result};

/// Only the history is asked, which may forbid a resubmission.
pub async fn refuse_waiting(context: &PlanContext, access: &Access, plan: &StoredPlan) -> Result<()> {
    let waiting = context.store.waiting_plan_items(&plan.id, plan.started_at.is_some()).await?;
    let selection = plan.selection::<PlanFilter>()?.unwrap_or_default();
    for items in waiting.chunk_by(|a, b| (&a.source, &a.environment) == (&b.source, &b.environment)) {
        let history = &*context.source(&items[0].source).history;
        let scope = history.scope(access, Some(&items[0].environment), None).await?;
        let items: HashMap<_, _> = items.iter().map(|item| (item.run_id.clone(), item)).collect();
        let standings = Standings::read(history, &scope, items.keys().cloned().collect(), i64::MAX).await?;
        for stored in scope.readable().flat_map(|flow| standings.runs(flow.number)) {
            let (id, chains) = (&stored.run.id, standings.chains(stored.flow));
            let Some(item) = items.get(id) else { continue };
            let why = match chains.handled(id) {
                Some(handled) => is_handled(handled),
                None if chains.has_succeeded(id) => {
                    Kind::Refused.because("It was recovered in another way.").coded(Code::AlreadySucceeded)
                }
                None if stored.superseded_by.is_some() && selection.heeds(Code::Superseded) => {
                    doubts::refusal(Code::Superseded)
                }
                None => continue,
            };
            context.store.record_plan_item(&plan.id, item, ItemState::Refused, None, Some(&why)).await?;
        }
    }
    Ok(())
}
