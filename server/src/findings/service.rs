//! Gathers what the rules need from the history, and adds what people have decided.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use flowdesk_shared::answer::{Omission, Part};
use flowdesk_shared::findings::{Finding, FindingKind};
use flowdesk_shared::runs::Advice;
use flowdesk_shared::runs::Status;
use futures_util::future::join_all;

use super::connections::{Broken, Connections};
use super::{rules, wording};
use crate::diagnosis::short_hash;
use crate::error::Result;
use crate::history::{History, Scope, flow_ref};
use crate::jobs::Jobs;
use crate::omission::Missing;
use crate::sources::{Access, Failure, RunSource};
use crate::store::decisions::{Decided, TargetKind};
use crate::store::history::Selection;
use crate::store::history::{KnownFlow, Pulse, time_of};
use crate::text::clip;
use crate::time::{DAY_MS, from_ms, now_ms};

/// An older failure says little about a connection today.
const TELLING_MS: i64 = 7 * DAY_MS;

pub struct Findings {
    source: Arc<dyn RunSource>,
    history: Arc<History>,
    connections: Connections,
}

/// As in JSON.
pub fn kind_name(kind: FindingKind) -> String {
    serde_json::json!(kind).as_str().unwrap_or_default().into()
}

impl Findings {
    pub fn new(source: &Arc<dyn RunSource>, history: &Arc<History>, jobs: &Jobs) -> Self {
        let lifetime = Duration::from_millis(history.settings.listing_interval_ms() as u64);
        Self { source: source.clone(), history: history.clone(), connections: Connections::new(source, jobs, lifetime) }
    }

    /// An omission stands for connections whose status was not read.
    pub async fn in_scope(&self, access: &Access, scope: &Scope) -> Result<(Vec<Finding>, Vec<Omission>)> {
        let (broken, omissions) = self.broken_connections(access, scope).await;
        let listed: Vec<_> = scope.flows().iter().filter(|flow| !flow.is_deleted).collect();
        let shared = listed.iter().filter(|flow| scope.shares_decisions(flow, &access.caller));
        let (numbers, readable) = (Vec::from_iter(shared.map(|flow| flow.number)), scope.numbers());
        let (pulses, quieted) =
            tokio::try_join!(self.history.store.pulses(&readable), self.history.store.quieted(&numbers))?;
        let mut all = Vec::new();
        for flow in listed {
            let mut findings = Vec::from_iter(rules::unread(flow).into_iter().chain(rules::suspended(flow)));
            if let Some(pulse) = pulses.get(&flow.number) {
                findings.extend(self.stuck(flow, pulse).await?);
                if flow.is_on() {
                    let broken = broken.get(&flow.environment.to_lowercase()).cloned().flatten();
                    findings.extend(self.of_running_flow(scope, flow, pulse, broken).await?);
                } else {
                    findings.extend(rules::silent(flow, pulse, &self.history.settings));
                }
            }
            let decided = || quieted.iter().filter(|(number, _)| *number == flow.number).map(|(_, decided)| decided);
            all.extend(findings.into_iter().map(|finding| with_decision(self.complete(flow, finding), decided())));
        }
        Ok((all, omissions))
    }

    /// By environment, in lower case.
    async fn broken_connections(&self, access: &Access, scope: &Scope) -> (HashMap<String, Broken>, Vec<Omission>) {
        let reads = join_all(scope.environments.iter().map(|id| self.connections.broken(access, id))).await;
        let error = reads.iter().find_map(|read| read.as_ref().err());
        let omission = error.map(|error| Missing::new(Part::Connections, "The status of connections").after(error));
        let ids = scope.environments.iter().map(|id| id.to_lowercase());
        (ids.zip(reads.into_iter().map(Result::unwrap_or_default)).collect(), Vec::from_iter(omission))
    }

    async fn of_running_flow(
        &self,
        scope: &Scope,
        flow: &KnownFlow,
        pulse: &Pulse,
        broken: Broken,
    ) -> Result<Vec<Finding>> {
        // A failing trigger explains the silence.
        let no_runs = rules::trigger_failing(flow).or_else(|| rules::silent(flow, pulse, &self.history.settings));
        let connection = match broken.as_ref().and_then(|broken| rules::connection_broken(flow, broken)) {
            None if broken.is_none() || !rules::names_its_connections(flow) => {
                self.inferred_connection(scope, flow, pulse).await?
            }
            told => told,
        };
        let findings = [no_runs, connection, rules::suspension_near(flow, pulse)];
        Ok(findings.into_iter().flatten().collect())
    }

    async fn stuck(&self, flow: &KnownFlow, pulse: &Pulse) -> Result<Option<Finding>> {
        let Some((oldest, seen_at)) = pulse.oldest_running.zip(flow.marks.read_at()) else { return Ok(None) };
        if seen_at - time_of(oldest) < rules::STUCK_AFTER_MS {
            return Ok(None);
        }
        let store = &self.history.store;
        let Some(longest) = rules::stuck_after(&store.recent_durations(flow.number).await?) else { return Ok(None) };
        let stuck = Selection { flows: vec![flow.number], period: 0..seen_at - longest, status: Some(Status::Running) };
        let count @ 1.. = store.count(&stuck).await? as u32 else { return Ok(None) };
        let run_id = store.runs_numbered(&[oldest]).await?.pop().map(|stored| stored.run.id);
        Ok(Some(Finding { run_id, count: Some(count), ..rules::found(FindingKind::Stuck, time_of(oldest)) }))
    }

    /// The flow's latest failure blames a connection, and nothing has succeeded since.
    async fn inferred_connection(&self, scope: &Scope, flow: &KnownFlow, pulse: &Pulse) -> Result<Option<Finding>> {
        let Some((first, last)) = pulse.failing.filter(|&(_, last)| time_of(last) > now_ms() - TELLING_MS) else {
            return Ok(None);
        };
        let store = &self.history.store;
        let latest = self.history.remembered(scope, store.runs_numbered(&[last]).await?).await?.pop();
        let blamed = latest.and_then(|latest| Some((latest.run.id, latest.cause?)));
        let Some((run_id, cause)) = blamed.filter(|(_, cause)| cause.advice == Advice::FixConnection) else {
            return Ok(None);
        };
        Ok(Some(Finding {
            run_id: Some(run_id),
            detail: Some(Failure { code: cause.code, message: cause.message }.line()),
            inferred: true,
            ..rules::found(
                FindingKind::ConnectionBroken,
                time_of(store.first_failure_like(flow.number, first, last).await?),
            )
        }))
    }

    fn complete(&self, flow: &KnownFlow, finding: Finding) -> Finding {
        let place = flow_ref(flow);
        Finding {
            id: short_hash(&format!("{} {} {}", kind_name(finding.kind), place.environment, place.id).to_lowercase()),
            flow_id: place.id.clone(),
            flow: clip(&place.name, 80),
            environment: place.environment.clone(),
            text: wording::text(&finding),
            detail: finding.detail.as_ref().map(|detail| clip(detail, 160)),
            url: self.source.flow_url(&place),
            ..finding
        }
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
