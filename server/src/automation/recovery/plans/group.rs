//! Puts the runs of a flow that failed for one reason into a group, which shares a trial run.

use std::sync::Arc;

use flowdesk_shared::problem::Code;
use flowdesk_shared::runs::Cause;
use futures_util::future::join_all;

use crate::automation::Context;
use crate::automation::inspect::diagnosis::{cause_id, short_hash};
use crate::automation::recovery::doubts;
use crate::automation::recovery::plans::queries::groups::Group;
use crate::automation::recovery::plans::queries::items::Item;
use crate::automation::sources::{Access, Failure, FlowRef, IN_FLIGHT, RunFilter};
use crate::support::error::{Kind, Result};
use crate::support::text::clip;

/// The runs of a flow that have one doubt are a group whatever their causes, and have no trial.
pub fn group_of(flow: &FlowRef, cause: Option<&Cause>, doubt: Option<Code>) -> Group {
    let (key, line) = match (doubt, cause) {
        (Some(doubt), _) => (format!("{doubt:?}"), doubts::text(doubt).into()),
        (None, Some(cause)) => {
            (cause_id(cause), Failure { code: cause.code.clone(), message: cause.message.clone() }.line())
        }
        (None, None) => (String::new(), "The cause could not be read.".into()),
    };
    let id = short_hash(&format!("{} {} {key}", flow.environment, flow.id));
    Group { id, flow_name: flow.name.clone(), cause: clip(&line, 120), doubt }
}

/// Reads a few causes that were not known when the plan was made, in the flow of `first`.
pub async fn group_some(
    source @ Context { store, .. }: &Context,
    access: &Access,
    plan_id: &str,
    flow: &Arc<FlowRef>,
    first: &Item,
) -> Result<()> {
    let items = store.ungrouped_plan_items(plan_id, first, IN_FLIGHT).await?;
    let causes = join_all(Vec::from_iter(items.iter().map(|item| cause(source, access, flow, item)))).await;
    let mut errors = causes.iter().filter_map(|cause| cause.as_ref().err());
    if let Some(throttled) = errors.find(|error| matches!(error.kind, Kind::Throttled(_))) {
        return Err(throttled.clone());
    }
    // A cause that cannot be read does not keep a run from being sent. In an outage, it is read later instead.
    if causes.iter().any(Result::is_err) {
        source.source.runs(access, flow, &RunFilter::default(), None).await?;
    }
    let group = |(item, cause): (&Item, Result<Option<Cause>>)| {
        (item.position, group_of(flow, cause.ok().flatten().as_ref(), None))
    };
    store.group_plan_items(plan_id, &Vec::from_iter(items.iter().zip(causes).map(group))).await
}

/// It is stored too, since it may name a child that must then not be sent.
async fn cause(source: &Context, access: &Access, flow: &Arc<FlowRef>, item: &Item) -> Result<Option<Cause>> {
    let run = source.history.run(access, flow, &item.run_id).await?;
    let diagnosis = source.diagnoses.diagnose(access, flow, &run).await?;
    source.history.note_diagnosis(flow, &run.id, &diagnosis).await?;
    Ok(diagnosis.cause.clone())
}
