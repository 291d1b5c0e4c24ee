//! Which runs a plan leaves out because of their chains, and a summary of all that it leaves out.

use std::collections::HashMap;

use flowdesk_shared::plans::{FlowCount, SkipReason, Skipped};
use flowdesk_shared::runs::Phase;

use super::chains::{Chains, Standing};
use crate::automation::records::ledger::AttemptState;
use crate::automation::sources::{FlowRef, SourceRun};
use crate::support::size::json_len;
use crate::support::text::clip;

const FLOWS_SHOWN: usize = 3;
/// Resource ids are long, so a summary may have to name fewer flows.
const SUMMARY_BYTES: usize = 2_400;

pub fn reason(run: &SourceRun, chains: &Chains, flow_is_on: bool) -> Option<SkipReason> {
    match chains.standing(run) {
        Standing::Succeeded => Some(SkipReason::NotFailed),
        _ if chains.has_succeeded(&run.id) => Some(SkipReason::Recovered),
        _ if chains.handled(&run.id).is_some() => Some(SkipReason::Handled),
        Standing::Running | Standing::Blocked(_) => Some(SkipReason::StillRunning),
        Standing::Sent(attempt) if attempt.state() == AttemptState::Unknown => Some(SkipReason::OutcomeUnknown),
        Standing::Superseded if chains.is_cancelled(&run.id) => Some(SkipReason::Cancelled),
        Standing::Sent(_) | Standing::Superseded => Some(SkipReason::AlreadyResubmitted),
        Standing::Free if run.phase() != Phase::Failed => Some(SkipReason::NotFailed),
        Standing::Free => (!flow_is_on).then_some(SkipReason::FlowOff),
    }
}

/// From groups of runs: each one's reason, flow and count.
pub fn summary<'a>(groups: impl Iterator<Item = (SkipReason, &'a FlowRef, u32)>) -> Vec<Skipped> {
    let mut by_reason = Vec::<(SkipReason, Vec<_>)>::new();
    for (reason, flow, count) in groups {
        match by_reason.iter_mut().find(|(known, _)| *known == reason) {
            Some((_, flows)) => flows.push((flow, count)),
            None => by_reason.push((reason, vec![(flow, count)])),
        }
    }
    let skipped = |(reason, groups): (_, Vec<_>)| Skipped {
        reason,
        count: groups.iter().map(|(_, count)| count).sum(),
        flows: by_flow(groups).into_iter().take(FLOWS_SHOWN).collect(),
    };
    let mut summary: Vec<_> = by_reason.into_iter().map(skipped).collect();
    for shown in (0..FLOWS_SHOWN).rev() {
        if json_len(&summary) > SUMMARY_BYTES {
            summary.iter_mut().for_each(|skipped| skipped.flows.truncate(shown));
        }
    }
    summary
}

/// From groups of runs: each one's flow and count. Those with the most runs come first.
pub fn by_flow<'a>(groups: impl IntoIterator<Item = (&'a FlowRef, u32)>) -> Vec<FlowCount> {
    let mut flows = HashMap::new();
    for (flow, count) in groups {
        let FlowRef { environment, id, name } = flow;
        let new = || FlowCount { id: id.clone(), name: clip(name, 60), environment: environment.clone(), count: 0 };
        flows.entry((environment, id)).or_insert_with(new).count += count;
    }
    let mut flows: Vec<_> = flows.into_values().collect();
    flows.sort_by(|a, b| (b.count, &a.name, &a.environment).cmp(&(a.count, &b.name, &b.environment)));
    flows
}
