//! What has changed before a failure, and whom a run is waiting for.

use std::sync::Arc;

use flowdesk_shared::answer::Part;
use flowdesk_shared::runs::{Phase, RunDetail};

use crate::automation::Context;
use crate::automation::history::Comparison;
use crate::automation::inspect::versions::text::shorten;
use crate::automation::sources::{Access, FlowRef, SourceRun};
use crate::support::omission::OmissionBuilder;

/// `detail` has its cause already.
pub async fn add_changes(
    context: &Context,
    access: &Access,
    flow: &Arc<FlowRef>,
    run: &SourceRun,
    detail: &mut RunDetail,
    extra_room: usize,
) {
    if run.phase() != Phase::Failed {
        return;
    }
    // A child's cause names a step of another flow.
    let step = detail.failed_child.as_ref().map(|child| &child.step).or(detail.cause.as_ref().map(|it| &it.action));
    let (history, flow, run, step) = (context.history.clone(), flow.clone(), run.clone(), step.cloned());
    let compare = |access: Access| async move {
        let of_flow = history.of_flow(&access, Some(&flow.environment), &flow.id, None).await?;
        of_flow.compare_with_last_success(&access, &run, step.as_deref()).await
    };
    match access.in_time(&context.jobs, compare).await {
        Ok(Comparison::Changed(changes)) => {
            detail.incomplete.extend(shorten(detail.changes.insert(changes), extra_room))
        }
        Ok(Comparison::Unchanged(success)) => detail.unchanged_since = Some(success),
        Ok(Comparison::Impossible(reason)) => detail.not_compared = Some(reason),
        Err(error) => {
            detail.incomplete.push(OmissionBuilder::new(Part::Changes, "What has changed in the flow").after(&error))
        }
    }
}

pub async fn add_waiting(
    context: &Context,
    access: &Access,
    flow: &Arc<FlowRef>,
    run: &SourceRun,
    detail: &mut RunDetail,
) {
    if !detail.steps.iter().any(|step| step.status.phase() == Phase::Running) || run.has_ended() {
        return;
    }
    let (run_data, flow, run) = (context.run_data.clone(), flow.clone(), run.clone());
    match access.in_time(&context.jobs, |access| async move { run_data.waiting(&access, &flow, &run).await }).await {
        Ok(waiting) => detail.waiting = waiting,
        Err(error) => {
            detail.incomplete.push(OmissionBuilder::new(Part::Waiting, "What the run waits for").after(&error))
        }
    }
}
