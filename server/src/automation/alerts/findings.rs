//! Findings as the troubles of incidents.

use std::collections::{BTreeMap, HashMap, HashSet};

use flowdesk_shared::findings::{Finding, FindingKind};
use flowdesk_shared::problem::Code;

use super::{AffectedFlow, Observation, Summary, codes};
use crate::automation::findings::{particulars, remedy};
use crate::automation::history::Scope;
use crate::automation::history::queries::{FlowNumber, KnownFlow};
use crate::support::time::now_ms;

/// However many flows cannot be read, that is one trouble.
pub const UNREAD: &str = "unread";

/// Those of the scope's flows, by trouble. What is only inferred from failures raises no alert, since those have their own.
pub fn observe(
    scope: &Scope,
    findings: &[Finding],
    in_maintenance: &HashSet<FlowNumber>,
    names_subjects: bool,
) -> BTreeMap<String, Observation> {
    let mut troubles = BTreeMap::<_, Observation>::new();
    let flows: HashMap<_, _> = scope.flows().iter().map(|flow| ((&flow.environment, &flow.flow.id), flow)).collect();
    for finding in findings.iter().filter(|finding| !finding.inferred) {
        let flow = flows.get(&(&finding.environment, &finding.flow_id));
        let Some(flow) = flow.filter(|flow| !was_never_readable(flow, finding)) else { continue };
        let trouble = match finding.kind {
            // Each table of runs has a privilege of its own.
            FindingKind::Unread if flow.sweep.is_some() => {
                format!("{UNREAD} {} {}", flow.environment, flow.flow.desktop)
            }
            FindingKind::Unread => UNREAD.into(),
            FindingKind::ConnectionBroken => {
                format!("{} {}", finding.environment, finding.detail.as_deref().unwrap_or_default())
            }
            _ => finding.id.clone(),
        };
        let seen = troubles.entry(trouble).or_insert_with(|| first_of(finding, names_subjects));
        seen.is_worth_alert |= finding.is_open() && !in_maintenance.contains(&flow.number);
        seen.summary.count += 1;
        seen.summary.since = seen.summary.since.min(finding.since.as_millisecond());
        seen.summary.flows.push(AffectedFlow {
            environment: finding.environment.clone(),
            id: finding.flow_id.clone(),
            name: finding.flow.clone(),
        });
    }
    troubles
}

/// Where not even the flows are known.
pub fn blindness(place: &str, code: Code) -> Observation {
    let finding = Finding { kind: FindingKind::Unread, code: Some(code), ..Finding::default() };
    let seen = first_of(&finding, false);
    let what = format!("{place}: {}", seen.summary.what);
    Observation { is_worth_alert: true, summary: Summary { since: now_ms(), what, ..seen.summary }, ..seen }
}

/// One that is about no single flow.
pub fn of_place(finding: &Finding) -> Observation {
    let seen = first_of(finding, true);
    let summary =
        Summary { what: format!("{}: {}", finding.flow, finding.text), advice: String::new(), ..seen.summary };
    Observation { is_worth_alert: true, summary, ..seen }
}

/// Whether a finding that rests on a flow's runs may be missing only because they are.
pub fn is_out_of_sight(scope: &Scope, summary: &Summary) -> bool {
    use FindingKind::{Quiet, Runaway, Silent, Slower, Stuck};
    let is_meant =
        |flow: &&KnownFlow| summary.flows.iter().any(|it| it.id == flow.flow.id && it.environment == flow.environment);
    let is_unseen = |flow: &KnownFlow| {
        !flow.may_read() || flow.setback.is_some() || flow.sweep.as_ref().is_some_and(|it| it.standing_gap().is_some())
    };
    matches!(summary.finding, Some(Quiet | Runaway | Silent | Slower | Stuck))
        && scope.flows().iter().filter(is_meant).any(|flow| flow.is_on() && is_unseen(flow))
}

/// A flow that is shared only to be run has never been watched, so nothing has been lost.
fn was_never_readable(flow: &KnownFlow, finding: &Finding) -> bool {
    finding.kind == FindingKind::Unread
        && flow.is_denied()
        && flow.read_periods.read_at().is_none()
        && flow.sweep.as_ref().is_none_or(|it| it.setback.is_none())
}

fn first_of(finding: &Finding, names_subjects: bool) -> Observation {
    let detail = finding.detail.as_deref().unwrap_or_default();
    let what = match (finding.kind, finding.suspends_at) {
        // These two quote an error, which may say anything.
        (FindingKind::TriggerFailing, _) if !names_subjects => {
            detail.split(':').next().filter(|code| codes::is_known(code)).unwrap_or_default().into()
        }
        (FindingKind::Unread, _) if !names_subjects => {
            format!("{:?}. `flowdesk doctor` says more.", finding.code.unwrap_or_default())
        }
        // It names people.
        (FindingKind::Orphaned, _) if !names_subjects => String::new(),
        (FindingKind::Silent, _) if !detail.is_empty() => format!("A run is expected every {detail}."),
        _ if finding.figures.is_some() || finding.expires.is_some() => particulars(finding),
        (_, Some(time)) => format!("{detail}, expected at {time:.0}"),
        _ => detail.into(),
    };
    let summary = Summary {
        finding: Some(finding.kind),
        since: finding.since.as_millisecond(),
        what,
        advice: remedy(finding.kind).into(),
        url: finding.url.clone(),
        ..Summary::default()
    };
    // A service's short fault is not worth a message.
    Observation { summary, is_growing: finding.kind == FindingKind::Unread, ..Observation::default() }
}
