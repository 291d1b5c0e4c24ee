//! Gathers what the rules need from the history, and adds what people have decided.

use std::collections::HashMap;

use flowdesk_shared::answer::{Omission, Part};
use flowdesk_shared::findings::{Finding, FindingKind};
use flowdesk_shared::runs::Advice;
use flowdesk_shared::runs::Status;
use futures_util::future::join_all;

use super::latest::{self, LatestRuns};
use super::{approvals, reading, rules, unusual, wording};
use crate::automation::Context;
use crate::automation::history::ConnectionList;
use crate::automation::history::queries::RunSelection;
use crate::automation::history::queries::{FlowNumber, KnownFlow, UnderWay};
use crate::automation::history::{Remembered, Scope, flow_ref};
use crate::automation::inspect::diagnosis::short_hash;
use crate::automation::records::decisions::{Decided, TargetKind};
use crate::automation::sources::{Access, Failure};
use crate::support::error::Result;
use crate::support::omission::OmissionBuilder;
use crate::support::text::clip;
use crate::support::time::{DAY_MS, from_ms, now_ms};

/// An older failure says little about a connection today.
const TELLING_MS: i64 = 7 * DAY_MS;

/// As in JSON.
pub fn kind_name(kind: FindingKind) -> String {
    serde_json::json!(kind).as_str().unwrap_or_default().into()
}

/// An omission stands for connections or approvals that could not be read, or for flows that are yet to be judged.
pub async fn in_scope(context: &Context, access: &Access, scope: &Scope) -> Result<(Vec<Finding>, Vec<Omission>)> {
    let (broken, mut omissions) = connection_lists(context, access, scope).await;
    let listed: Vec<_> = scope.flows().iter().filter(|flow| !flow.is_deleted).collect();
    let shared = listed.iter().filter(|flow| scope.shares_decisions(flow, &access.caller));
    let (store, numbers) = (&context.history.store, Vec::from_iter(shared.map(|flow| flow.number)));
    let (latest_by_flow, quieted, (mut unusual, unjudged)) =
        tokio::try_join!(latest::in_scope(store, scope), store.quieted(&numbers), unusual::in_scope(context, scope))?;
    let quieted: HashMap<_, _> = quieted.chunk_by(|a, b| a.0 == b.0).map(|of_flow| (of_flow[0].0, of_flow)).collect();
    omissions.extend(unjudged);
    let (mut all, mut blaming) =
        (reading::in_scope(context, scope).await?, blaming_connections(context, scope, &latest_by_flow).await?);
    for flow in listed {
        let mut findings = Vec::from_iter(rules::unread(flow).into_iter().chain(rules::suspended(flow)));
        if let Some(latest_runs) = latest_by_flow.get(&flow.number) {
            findings.extend(stuck_runs(context, scope, flow, latest_runs).await?);
            match approvals::expiring(context, access, scope, flow, latest_runs).await {
                Ok(expiring) => findings.extend(expiring),
                Err(error) => {
                    let missing = OmissionBuilder::new(Part::Waiting, format!("The approvals of {}", flow.flow.name));
                    omissions.push(missing.in_flow(&flow.flow.name).after(&error));
                }
            }
            if flow.is_on() {
                let broken = broken.get(&flow.environment.to_lowercase()).cloned().flatten();
                findings.extend(
                    of_running_flow(context, scope, flow, latest_runs, broken, blaming.remove(&flow.number)).await?,
                );
            } else {
                findings.extend(silent(context, scope, flow, latest_runs).await?);
            }
        }
        findings.extend(rules::orphaned(flow));
        findings.extend(unusual.remove(&flow.number).into_iter().flatten());
        let kinds = Vec::from_iter(findings.iter().map(|finding| finding.kind));
        findings.retain(|finding| !rules::explanations(finding.kind).iter().any(|kind| kinds.contains(kind)));
        let decided = || quieted.get(&flow.number).into_iter().copied().flatten().map(|(_, decided)| decided);
        all.extend(findings.into_iter().map(|finding| with_decision(complete(context, flow, finding), decided())));
    }
    Ok((all, omissions))
}

/// By environment, in lower case.
async fn connection_lists(
    context: &Context,
    access: &Access,
    scope: &Scope,
) -> (HashMap<String, ConnectionList>, Vec<Omission>) {
    let reads = join_all(scope.environments.iter().map(|id| context.connections.of(access, id))).await;
    let error = reads.iter().find_map(|read| read.as_ref().err());
    let omission = error.map(|error| OmissionBuilder::new(Part::Connections, "The status of connections").after(error));
    let ids = scope.environments.iter().map(|id| id.to_lowercase());
    (ids.zip(reads.into_iter().map(Result::unwrap_or_default)).collect(), Vec::from_iter(omission))
}

async fn of_running_flow(
    context: &Context,
    scope: &Scope,
    flow: &KnownFlow,
    latest_runs: &LatestRuns,
    broken: ConnectionList,
    blaming: Option<Remembered>,
) -> Result<Vec<Finding>> {
    // A failing trigger explains the silence.
    let no_runs = match rules::trigger_failing(flow) {
        None => silent(context, scope, flow, latest_runs).await?,
        failing => failing,
    };
    let connection = match broken.as_ref().and_then(|broken| rules::connection_broken(flow, broken)) {
        None if broken.is_none() || !rules::names_its_connections(flow) => {
            inferred_connection(context, scope, latest_runs, blaming).await?
        }
        told => told,
    };
    let findings = [no_runs, connection, rules::suspension_near(flow, latest_runs)];
    Ok(findings.into_iter().flatten().collect())
}

async fn silent(
    context: &Context,
    scope: &Scope,
    flow: &KnownFlow,
    latest_runs: &LatestRuns,
) -> Result<Option<Finding>> {
    let found = |blocked_until| rules::silent(flow, latest_runs, blocked_until, &context.history.settings);
    Ok(match (found(None), flow.setup.as_ref().and_then(|setup| setup.max_runs)) {
        (Some(_), Some(most)) if latest_runs.under_way.is_some_and(|runs| runs.count >= most) => found(Some(now_ms())),
        (Some(_), Some(_)) => found(context.history.store.last_end(&scope.readable_one(flow.number)).await?),
        (finding, _) => finding,
    })
}

async fn stuck_runs(
    context: &Context,
    scope: &Scope,
    flow: &KnownFlow,
    latest_runs: &LatestRuns,
) -> Result<Option<Finding>> {
    let Some((UnderWay { oldest, .. }, seen_at)) = latest_runs.under_way.zip(flow.read_periods.seen_until()) else {
        return Ok(None);
    };
    if seen_at - oldest.started() < rules::STUCK_AFTER_MS {
        return Ok(None);
    }
    let (store, flows) = (&context.history.store, scope.readable_one(flow.number));
    let Some(longest) = rules::stuck_after(&store.recent_durations(&flows).await?) else { return Ok(None) };
    let stuck = RunSelection { flows, period: 0..seen_at - longest, status: Some(Status::Running) };
    let count @ 1.. = store.count(&stuck).await? as u32 else { return Ok(None) };
    let run_id = store.runs_numbered(&stuck.flows, &[oldest]).await?.pop().map(|stored| stored.run.id);
    Ok(Some(Finding { run_id, count: Some(count), ..rules::found(FindingKind::Stuck, oldest.started()) }))
}

/// By flow: its latest failure, where that blames a connection and nothing has succeeded since.
async fn blaming_connections(
    Context { history, .. }: &Context,
    scope: &Scope,
    latest_by_flow: &HashMap<FlowNumber, LatestRuns>,
) -> Result<HashMap<FlowNumber, Remembered>> {
    let latest = latest_by_flow.values().filter_map(|latest_runs| Some(latest_runs.failing?.1));
    let latest = Vec::from_iter(latest.filter(|last| last.started() > now_ms() - TELLING_MS));
    let runs = history.remembered(scope, history.store.runs_numbered(&scope.readable_flows(), &latest).await?).await?;
    let blames = |run: &Remembered| run.cause.as_ref().is_some_and(|cause| cause.advice == Advice::FixConnection);
    Ok(runs.into_iter().filter(blames).map(|run| (run.flow_number, run)).collect())
}

async fn inferred_connection(
    context: &Context,
    scope: &Scope,
    latest_runs: &LatestRuns,
    blaming: Option<Remembered>,
) -> Result<Option<Finding>> {
    let (Some((first, last)), Some(Remembered { flow_number, run, cause: Some(cause), .. })) =
        (latest_runs.failing, blaming)
    else {
        return Ok(None);
    };
    let (store, flows) = (&context.history.store, scope.readable_one(flow_number));
    Ok(Some(Finding {
        run_id: Some(run.id),
        detail: Some(Failure { code: cause.code, message: cause.message }.line()),
        inferred: true,
        ..rules::found(FindingKind::ConnectionBroken, store.first_failure_like(&flows, first, last).await?.started())
    }))
}

fn complete(context: &Context, flow: &KnownFlow, finding: Finding) -> Finding {
    let place = flow_ref(flow);
    Finding {
        id: short_hash(&format!("{} {} {}", kind_name(finding.kind), place.environment, place.id).to_lowercase()),
        flow_id: place.id.clone(),
        flow: clip(&place.name, 80),
        environment: place.environment.clone(),
        text: wording::text(&finding),
        detail: finding.detail.as_ref().map(|detail| clip(detail, 160)),
        url: context.source.flow_url(&place),
        only_recorded: flow.source.only_records(),
        ..finding
    }
}

/// "Handled" holds for the trouble that had begun by then, and not for the next of its kind.
fn with_decision<'a>(finding: Finding, mut of_flow: impl Iterator<Item = &'a Decided>) -> Finding {
    let target = kind_name(finding.kind);
    match of_flow.find(|decided| decided.kind.0 == TargetKind::Finding && decided.target == target) {
        Some(Decided { muted_until: Some(time), .. }) => Finding { muted_until: Some(from_ms(*time)), ..finding },
        Some(decided) if finding.since <= from_ms(decided.at) => {
            Finding { handled: Some(decided.handled()), ..finding }
        }
        _ => finding,
    }
}
