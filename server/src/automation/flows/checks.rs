//! Why a flow did or did not start: its trigger's latest checks.

use std::sync::Arc;

use flowdesk_shared::flows::TriggerCheck;
use flowdesk_shared::runs::Status;
use futures_util::future::join_all;

use crate::automation::Context;
use crate::automation::inspect::diagnosis::check_error;
use crate::automation::sources::{Access, Action, FlowRef};
use crate::support::error::Result;
use crate::support::text::clip;

const CHECKS_SHOWN: usize = 10;
const REASON_CHARS: usize = 160;

/// `likely_name` is the trigger's.
pub async fn read(
    context: &Context,
    access: &Access,
    flow: &Arc<FlowRef>,
    likely_name: Option<String>,
) -> Result<Vec<TriggerCheck>> {
    let (source, flow) = (context.source.clone(), flow.clone());
    let read = |access: Access| async move {
        let checks = source.trigger_checks(&access, &flow, likely_name.as_deref()).await?;
        let shown = async |check: &Action| {
            let reason = match check.has_failed() {
                true => Some(check_error(&*source, &access, check).await),
                false => check.error.as_ref().map(|error| error.line()),
            };
            let reason = reason.map(|reason| clip(&reason, REASON_CHARS));
            Some(TriggerCheck { at: check.started?, status: check.status.clone(), fired: check.has_fired, reason })
        };
        let reads: Vec<_> = checks.iter().take(CHECKS_SHOWN).map(shown).collect();
        Ok(join_all(reads).await.into_iter().flatten().collect())
    };
    access.in_time(&context.jobs, read).await
}

/// The service does not say which of the two it was.
pub fn explain_skips(checks: &mut [TriggerCheck], has_conditions: bool) {
    let reason = if has_conditions { "No new data, or a condition did not hold." } else { "No new data." };
    for check in checks.iter_mut().filter(|check| check.status == Status::Skipped) {
        check.reason.get_or_insert_with(|| reason.into());
    }
}
