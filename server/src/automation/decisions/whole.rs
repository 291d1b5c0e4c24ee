//! Decisions about whole flows and whole causes: maintenance windows, and whose turn a cause is.

use flowdesk_shared::decisions::Mark;

use super::change::{Change, Effect, undoing};
use super::request::Request;
use crate::automation::history::queries::FlowNumber;
use crate::automation::history::{History, Scope};
use crate::automation::records::decisions::TargetKind;
use crate::support::error::Result;

/// It holds for the flows that the caller may read now, so that nobody mutes what they cannot see.
pub async fn maintenance(history: &History, scope: &Scope, request: &Request, id: &str) -> Result<Vec<Change>> {
    let mut windows = history.store.quieted(&scope.readable_flows()).await?;
    windows.retain(|(_, decided)| decided.kind.0 == TargetKind::Flow);
    if request.mark == Mark::Open {
        return undoing(history, scope, windows).await;
    }
    let flows = scope.readable().filter(|flow| !flow.is_deleted);
    Ok(flows.map(|flow| Change::new(flow.number, TargetKind::Flow, vec![id.into()])).collect())
}

/// `flows` are those that have had the cause.
pub async fn assignment(
    history: &History,
    flows: &[FlowNumber],
    request: &Request,
    cause: &str,
) -> Result<Vec<Change>> {
    let earlier = history.store.assigned_causes(flows).await?;
    let change = |&flow: &FlowNumber| {
        let own = earlier.iter().find(|(number, decided)| *number == flow && decided.target == cause);
        assigning(
            Change::new(flow, TargetKind::AssignedCause, vec![cause.into()]),
            own.and_then(|own| own.1.assignee.clone()),
            request,
        )
    };
    Ok(flows.iter().map(change).collect())
}

/// `earlier` is whose turn it has been.
pub fn assigning(change: Change, earlier: Option<String>, request: &Request) -> Change {
    let is_same = request.assignee.as_ref().map_or(earlier.is_none(), |new| new.is(earlier.as_deref()));
    // A run that is nobody's is taken out of its cause's assignment.
    let is_kept = is_same && (earlier.is_some() || change.kind == TargetKind::AssignedCause);
    Change { assignee: earlier, effect: if is_kept { Effect::Kept } else { Effect::New }, ..change }
}
