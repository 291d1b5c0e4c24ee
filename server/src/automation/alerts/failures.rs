//! How the failures of one incident stand.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use flowdesk_shared::runs::{Advice, Phase};

use super::codes;
use super::watch::AlertWatch;
use super::{AffectedFlow, Observation, Summary};
use crate::automation::history::queries::FlowNumber;
use crate::automation::history::queries::{Incident, IncidentFailures, StoredRun};
use crate::automation::history::{Remembered, Scope, Victim, flow_ref};
use crate::automation::inspect::diagnosis::advice_text;
use crate::automation::inspect::versions::text::began_after;
use crate::automation::records::decisions::TargetKind;
use crate::automation::recovery::Standings;
use crate::automation::sources::Failure;
use crate::support::error::Result;
use crate::support::text::clip;
use crate::support::time::{DAY_MS, now_ms};

/// An incident without a new failure for so long is over, or it would hide the next outage with its cause.
const STALE_MS: i64 = 3 * DAY_MS;
const SUBJECTS_NAMED: usize = 5;

impl AlertWatch {
    /// It is over once each of its flows has succeeded again by itself, or has no failure left that needs anybody.
    pub(super) async fn observe_failures(
        &self,
        scope: &Scope,
        incident: &Incident,
        unexamined_since: Option<i64>,
        in_maintenance: &HashSet<FlowNumber>,
    ) -> Result<Observation> {
        let store = &self.context.history.store;
        let IncidentFailures { runs, noticed_at: last_trouble, are_unreadable } =
            store.failures_of(&scope.readable_flows(), incident).await?;
        let own = runs.iter().filter(|run| run.explanation.as_ref().is_none_or(|it| it.child().is_none()));
        let victim = |it: &StoredRun| {
            Some(Victim { flow: scope.flow(it.flow)?, first_at: it.run.failed_at()?.as_millisecond() })
        };
        let victims = Victim::first_of_each(own.filter_map(victim));
        let open = self.needing_somebody(scope, runs).await?;
        let mut by_flow = BTreeMap::<_, Vec<_>>::new();
        open.iter().for_each(|run| by_flow.entry(run.flow).or_default().push(run.number));
        let flows = scope.readable_flows().among(by_flow.keys().copied());
        let (successes, quieted) =
            tokio::try_join!(store.last_triggered(&flows, &[Phase::Succeeded]), store.quieted(&flows))?;
        let works_again = |flow: &FlowNumber| successes.get(flow).is_some_and(|last| *last > by_flow[flow][0]);
        let is_muted = |flow: &FlowNumber| {
            in_maintenance.contains(flow)
                || quieted.iter().any(|(number, it)| {
                    number == flow && it.kind.0 == TargetKind::Cause && it.target == incident.trouble
                })
        };
        let is_stale = last_trouble.max(incident.seen_at) < now_ms() - STALE_MS;

        let mut worst_first: Vec<_> = flows.iter().filter_map(|number| scope.flow(*number)).collect();
        worst_first.sort_by_key(|flow| (Reverse(by_flow[&flow.number].len()), flow.number));
        let newest =
            self.context.history.remembered(scope, open.iter().take(SUBJECTS_NAMED).cloned().collect()).await?;
        let (mut what, advice) = newest.first().map(|example| self.cause_of(example)).unwrap_or_default();
        if let Some(cause) = newest.first().and_then(|example| example.cause.as_ref())
            && let Some(edit) =
                self.context.history.edit_behind(&flows, &incident.trouble, &cause.action, &victims).await?
        {
            what = format!("{what}\nIt {}.", began_after(&edit));
        }
        let summary = Summary {
            finding: None,
            flows: worst_first.into_iter().map(|flow| AffectedFlow::from(&*flow_ref(flow))).collect(),
            count: open.len(),
            since: open.iter().filter_map(|stored| stored.run.failed_at()).min().unwrap_or_default().as_millisecond(),
            what,
            advice,
            url: newest.first().and_then(|example| self.context.source.portal_url(&example.flow, &example.run.id)),
        };
        Ok(Observation {
            summary,
            is_worth_alert: !flows.iter().all(is_muted) && !is_stale,
            is_growing: unexamined_since.is_some() || last_trouble > now_ms() - self.context.history.settings.beat_ms(),
            is_over: is_stale || !are_unreadable && flows.iter().all(works_again),
            last_trouble,
            unexamined_since,
            subjects: newest.into_iter().filter_map(|run| run.subject).filter(|_| self.names_subjects).collect(),
        })
    }

    /// The newest run of each chain that is not recovered, handled or superseded. `runs` are newest first.
    async fn needing_somebody(&self, scope: &Scope, mut runs: Vec<StoredRun>) -> Result<Vec<StoredRun>> {
        let ids = runs.iter().map(|stored| stored.run.id.clone()).collect();
        let standings = Standings::read(&self.context.history, scope, ids, i64::MAX).await?;
        let mut roots = HashSet::new();
        runs.retain(|stored| {
            roots.insert(standings.chains(stored.flow).root(&stored.run.id).to_owned()) && !standings.is_settled(stored)
        });
        Ok(runs)
    }

    /// And its advice.
    fn cause_of(&self, example: &Remembered) -> (String, String) {
        let Some(cause) = &example.cause else {
            return (
                "The cause could not be read.".into(),
                advice_text(Advice::Unknown, false, self.context.source.kind()),
            );
        };
        let line = match self.names_subjects {
            true => clip(&Failure { code: cause.code.clone(), message: cause.message.clone() }.line(), 300),
            false if codes::is_known(&cause.code) => cause.code.clone(),
            false => "an error that Flowdesk shows with the run".into(),
        };
        let step = if cause.action.is_empty() { String::new() } else { format!(" in the step {}", cause.action) };
        (format!("Cause{step}: {line}"), advice_text(cause.advice, cause.uncertain, self.context.source.kind()))
    }
}
