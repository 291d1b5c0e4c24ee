//! What a person has to know before confirming a plan: its flows, its causes, and what will happen again.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

use flowdesk_shared::plans::{FlowCount, PlannedCause, PlannedFlow, Repeat};
use futures_util::future::join_all;
use tokio::time::timeout;

use super::candidate::Candidate;
use crate::automation::Context;
use crate::automation::inspect::diagnosis::cause_id;
use crate::automation::recovery::plans::queries::plans::PlanSummary;
use crate::automation::recovery::skips;
use crate::automation::sources::Access;
use crate::support::text::clip;

const FLOWS_SHOWN: usize = 10;
const CAUSES_KEPT: usize = 200;
const DETAILS_PATIENCE: Duration = Duration::from_secs(3);

/// Of the runs that the plan takes.
pub async fn of(access: &Access, runs: &[Candidate], spans_environments: bool, from_steps: bool) -> PlanSummary {
    let counts = skips::by_flow(runs.iter().map(|each| (&*each.flow, 1)));
    let flow_count = counts.len() as u32;
    let flows: Vec<_> = counts
        .into_iter()
        .take(FLOWS_SHOWN)
        .map(|count| flow(access, count, runs, spans_environments, from_steps))
        .collect();
    let source =
        runs.iter().map(|each| each.source.source.kind()).max_by_key(|source| source.may_run_original_version());
    PlanSummary { flow_count, source, flows: join_all(flows).await, causes: causes(runs), ..PlanSummary::default() }
}

async fn flow(
    access: &Access,
    FlowCount { id, name, environment, count }: FlowCount,
    all: &[Candidate],
    names_environment: bool,
    from_steps: bool,
) -> PlannedFlow {
    let runs: Vec<_> = all.iter().filter(|each| each.flow.id == id && each.flow.environment == environment).collect();
    let Context { source, history, .. } = &runs[0].source;
    let details = timeout(DETAILS_PATIENCE, source.flow_details(access, &environment, &id)).await;
    let last_modified = details.ok().and_then(Result::ok).and_then(|details| details.last_modified);
    let environment_name = match names_environment {
        true => Some(clip(&history.environment_name(access, &environment).await.unwrap_or(environment), 60)),
        false => None,
    };

    let mut by_step = BTreeMap::new();
    let repeats = runs.iter().filter_map(|each| each.repeats.as_ref()).flatten();
    for repeat in repeats.filter(|repeat| !(from_steps && repeat.spared)) {
        let sum = by_step.entry(&repeat.step).or_insert_with(|| Repeat { count: 0, spared: false, ..repeat.clone() });
        (sum.count, sum.estimate) = (sum.count + repeat.count, sum.estimate || repeat.estimate);
    }
    let mut repeats: Vec<_> = by_step.into_values().collect();
    repeats.sort_by_key(|repeat| Reverse(repeat.count));
    PlannedFlow {
        id,
        name,
        source: source.kind(),
        environment_name,
        count,
        from_step: runs.iter().filter(|each| from_steps && each.has_step).count() as u32,
        more_repeats: 0,
        repeats,
        unexamined: runs.iter().filter(|each| each.repeats.is_none()).count() as u32,
        edited_since: last_modified.map(|saved| runs.iter().any(|each| each.stored.run.started < saved)),
        last_modified,
    }
}

fn causes(runs: &[Candidate]) -> Vec<PlannedCause> {
    let mut by_id = BTreeMap::new();
    for (run, cause) in runs.iter().filter_map(|each| Some((each, each.cause.as_ref()?))) {
        let new = || PlannedCause {
            action: clip(&cause.action, 60),
            code: clip(&cause.code, 60),
            message: clip(&cause.message, 140),
            advice: run.advice(),
            count: 0,
        };
        by_id.entry((cause_id(cause), run.advice() as u8)).or_insert_with(new).count += 1;
    }
    let mut causes: Vec<_> = by_id.into_values().collect();
    causes.sort_by_key(|cause| Reverse(cause.count));
    causes.truncate(CAUSES_KEPT);
    causes
}
