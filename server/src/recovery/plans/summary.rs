//! What a person has to know before confirming a plan: its flows, its causes, and what will happen again.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

use flowdesk_shared::plans::{FlowCount, PlannedCause, PlannedFlow, Repeat};
use futures_util::future::join_all;
use tokio::time::timeout;

use super::candidate::Candidate;
use crate::diagnosis::cause_id;
use crate::recovery::skips;
use crate::sources::{Access, RunSource};
use crate::store::plans::PlanSummary;
use crate::text::clip;

const FLOWS_SHOWN: usize = 10;
const CAUSES_SHOWN: usize = 4;
const REPEATS_SHOWN: usize = 8;
const DETAILS_PATIENCE: Duration = Duration::from_secs(3);

/// Of the runs that the plan takes.
pub async fn of(source: &dyn RunSource, access: &Access, runs: &[Candidate]) -> PlanSummary {
    let counts = skips::by_flow(runs.iter().map(|each| (&*each.flow, 1)));
    let flow_count = counts.len() as u32;
    let flows: Vec<_> = counts.into_iter().take(FLOWS_SHOWN).map(|count| flow(source, access, count, runs)).collect();
    PlanSummary { flow_count, flows: join_all(flows).await, causes: causes(runs), ..PlanSummary::default() }
}

async fn flow(
    source: &dyn RunSource,
    access: &Access,
    FlowCount { id, name, count }: FlowCount,
    all: &[Candidate],
) -> PlannedFlow {
    let runs: Vec<_> = all.iter().filter(|each| each.flow.id == id).collect();
    let details = timeout(DETAILS_PATIENCE, source.flow_details(access, &runs[0].flow.environment, &id)).await;
    let last_modified = details.ok().and_then(Result::ok).and_then(|details| details.last_modified);
    let mut by_step = BTreeMap::<_, u32>::new();
    for repeat in runs.iter().filter_map(|each| each.repeats.as_ref()).flatten() {
        *by_step.entry(&repeat.step).or_default() += repeat.count;
    }
    let mut repeats: Vec<_> = by_step.into_iter().map(|(step, count)| Repeat { step: step.clone(), count }).collect();
    repeats.sort_by_key(|repeat| Reverse(repeat.count));
    PlannedFlow {
        id,
        name,
        count,
        more_repeats: repeats.split_off(repeats.len().min(REPEATS_SHOWN)).len() as u32,
        repeats,
        unexamined: runs.iter().filter(|each| each.repeats.is_none()).count() as u32,
        edited_since: last_modified.map(|saved| runs.iter().any(|each| each.run.started < saved)),
        last_modified,
    }
}

fn causes(runs: &[Candidate]) -> Vec<PlannedCause> {
    let mut by_id = BTreeMap::new();
    for cause in runs.iter().filter_map(|each| each.cause.as_ref()) {
        let new = || PlannedCause {
            action: clip(&cause.action, 60),
            code: clip(&cause.code, 60),
            message: clip(&cause.message, 140),
            advice: cause.advice,
            count: 0,
        };
        by_id.entry(cause_id(cause)).or_insert_with(new).count += 1;
    }
    let mut causes: Vec<_> = by_id.into_values().collect();
    causes.sort_by_key(|cause| Reverse(cause.count));
    causes.truncate(CAUSES_SHOWN);
    causes
}
