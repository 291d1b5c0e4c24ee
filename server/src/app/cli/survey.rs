//! Makes each kind of reading request a few times, so that `doctor` can report the shapes of the answers.

use std::sync::Arc;

use flowdesk_shared::runs::Status;

use crate::automation::sources::{Access, FlowRef, RunFilter, RunSource, Shapes, SourceRun};
use crate::platform::identity::Caller;
use crate::support::error::Result;

const ENVIRONMENTS: usize = 3;
/// From each end of an environment's list, which has Consumption at one and Standard at the other.
const FLOWS: usize = 3;

/// A refusal has a shape too, so it only ends its own branch.
pub async fn survey(source: &dyn RunSource, environment: Option<&str>, shapes: &Arc<Shapes>) {
    let access = &Access::noting(&Caller::local(), shapes);
    let mut environments = source.environments(access).await.unwrap_or_default();
    let is_chosen = |id: &str| environment.is_some_and(|chosen| chosen.eq_ignore_ascii_case(id));
    environments.sort_by_key(|each| (!is_chosen(&each.id), !each.is_default));
    for environment in environments.iter().take(ENVIRONMENTS) {
        let mut flows = source.flows(access, &environment.id).await.map(|flows| flows.items).unwrap_or_default();
        if flows.len() > 2 * FLOWS {
            flows.drain(FLOWS..flows.len() - FLOWS);
        }
        for flow in flows {
            drop(of_flow(source, access, &FlowRef::new(&environment.id, &flow.id, &flow.name)).await);
        }
    }
}

async fn of_flow(source: &dyn RunSource, access: &Access, flow: &FlowRef) -> Result<()> {
    drop(source.flow_details(access, &flow.environment, &flow.id).await);
    drop(source.trigger_checks(access, flow, None).await);
    for status in [None, Some(Status::Failed)] {
        let runs = source.runs(access, flow, &RunFilter { status, ..RunFilter::default() }, None).await?;
        if let Some(run) = runs.items.first() {
            drop(of_run(source, access, flow, run).await);
        }
    }
    Ok(())
}

async fn of_run(source: &dyn RunSource, access: &Access, flow: &FlowRef, run: &SourceRun) -> Result<()> {
    source.run(access, flow, &run.id).await?;
    let steps = source.actions(access, flow, &run.id).await?.items;
    if let Some(step) = steps.iter().max_by_key(|step| (step.iterations.is_some(), step.has_failed())) {
        source.iterations(access, flow, &run.id, &step.name, None).await?;
    }
    Ok(())
}
