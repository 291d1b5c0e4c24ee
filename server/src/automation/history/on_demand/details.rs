//! Reads what a list of runs does not tell: fields, causes, and the state of triggers.

use std::collections::HashMap;
use std::ops::Range;
use std::time::Duration;

use flowdesk_shared::answer::{Omission, Part};
use flowdesk_shared::problem::Code;
use flowdesk_shared::runs::Status;

use super::{FlowRead, LONGEST_READ, OnDemand, wait_for};
use crate::automation::history::fields::{BATCH, affordable};
use crate::automation::history::queries::{END_OF_TIME, RunSelection, StoredRun};
use crate::automation::history::{DAY_MS, LIST_LIFETIME, MINUTE_MS, Scope};
use crate::automation::sources::too_slow;
use crate::automation::sources::{Access, PATIENCE};
use crate::support::error::{Error, Kind, Result};
use crate::support::omission::OmissionBuilder;
use crate::support::text::counted;
use crate::support::time::{ms_before, now_ms};

/// How long a list waits for its subjects.
const SUBJECT_PATIENCE: Duration = Duration::from_millis(2500);
/// How long health waits for triggers and causes.
const CAUSE_PATIENCE: Duration = Duration::from_millis(4200);
/// A search of many flows leaves more unread runs than this to the reader, which keeps to its rate.
const BACKLOG: i64 = 2_000;
/// A search reads about this many runs over all its flows at a time, so that each flow's newest come early.
const ROUND: usize = 200;

impl OnDemand {
    /// Reads the fields of the runs on a page. Says whether there were any to read.
    pub async fn subjects(&self, access: &Access, scope: &Scope, runs: &[StoredRun]) -> bool {
        let mut flow_reads = Vec::new();
        for flow in scope.readable().filter(|flow| !flow.is_deleted) {
            let affordable = affordable(flow, &(0..END_OF_TIME));
            let is_unread = |run: &&StoredRun| {
                let is_kept = self.fetcher.settings.keeps_fields_of(run);
                run.flow == flow.number
                    && run.lacks_fields
                    && is_kept
                    && affordable.contains(&run.run.started.as_millisecond())
            };
            let unread: Vec<_> = runs.iter().filter(is_unread).cloned().collect();
            let Some(purpose) = unread.first().map(|first| format!("subjects from {}", first.run.id)) else { continue };
            let (fields, access, own) = (self.fields.clone(), access.clone(), flow.clone());
            let work = async move { fields.read(&access, &own, &unread).await };
            flow_reads.push(self.begin(flow, &purpose, true, Box::pin(work)).await);
        }
        wait_for(&flow_reads, access, SUBJECT_PATIENCE).await;
        !flow_reads.is_empty()
    }

    /// Reads the fields that a search of these runs lacks, and names those that it still does.
    pub async fn fields(
        &self,
        access: &Access,
        scope: &mut Scope,
        selection: &RunSelection,
        purpose: &str,
        patience: Duration,
    ) -> Result<Vec<Omission>> {
        let store = &self.fetcher.store;
        let flows = scope.part(|flow| !flow.is_deleted).readable_flows();
        let selection = RunSelection { flows, ..selection.clone() };
        let mut unread = store.flows_without_fields(&selection).await?;
        let mut flow_reads = Vec::new();
        if !unread.is_empty()
            && let Some(share) = self.callers_share(scope, &selection).await?
        {
            let most = (ROUND / unread.len()).clamp(4, BATCH);
            for flow in unread.iter().filter_map(|number| scope.flow(*number)) {
                let (fields, access, own, share) = (self.fields.clone(), access.clone(), flow.clone(), share.clone());
                let work = async move {
                    while access.began.elapsed() < PATIENCE && !fields.read_some(&access, &own, &share, most).await? {}
                    Ok(())
                };
                flow_reads.push(self.begin(flow, &format!("fields for {purpose}"), true, Box::pin(work)).await);
            }
            wait_for(&flow_reads, access, patience).await;
            unread = store.flows_without_fields(&selection).await?;
            self.reload(scope).await?;
        }

        let error_of =
            |flow_read: &FlowRead| Some((flow_read.flow, flow_read.error().filter(|error| error.kind != Kind::Slow)?));
        let errors: HashMap<_, _> = flow_reads.iter().filter_map(error_of).collect();
        let (mut omissions, mut loading) = (Vec::new(), 0);
        for flow in unread.iter().filter_map(|number| scope.flow(*number)) {
            let missing = OmissionBuilder::new(Part::Fields, format!("Trigger data of {}", flow.flow.name))
                .in_flow(&flow.flow.name);
            match errors.get(&flow.number) {
                Some(error) => omissions.push(missing.after(error)),
                None if affordable(flow, &selection.period) != selection.period => {
                    let why = "Today's share of the flow's content allowance is used up. More runs are read tomorrow.";
                    omissions.push(missing.because(Code::TooMany, why));
                }
                None => loading += 1_usize,
            }
        }
        if loading > 0 {
            let what = format!("Trigger data of some runs in {}", counted(loading, "flow"));
            omissions.push(OmissionBuilder::new(Part::Fields, what).count(loading).loading());
        }
        Ok(omissions)
    }

    /// Reads the fields that show whether later runs had the items of a period's failures, unless `most` or more are
    /// unread. Names those that it still lacks.
    pub async fn later_runs(
        &self,
        access: &Access,
        scope: &Scope,
        period: &Range<i64>,
        most: i64,
        patience: Duration,
    ) -> Result<Vec<Omission>> {
        if scope.source.only_records() {
            return Ok(Vec::new());
        }
        let store = &self.fetcher.store;
        let failures = store.failures_with_later_runs(&scope.readable_flows(), period).await?;
        let oldest = failures.iter().map(|&(_, run)| run.started()).min();
        let Some((oldest, status)) = oldest.zip(self.fetcher.settings.with_fields(None)) else { return Ok(Vec::new()) };
        let mut part = scope.part(|flow| !flow.is_deleted && failures.iter().any(|&(number, _)| number == flow.number));
        let mut omissions = Vec::from_iter(self.keys(access, &part, patience).await);
        let selection = RunSelection { flows: part.readable_flows(), period: oldest..END_OF_TIME, status };
        match store.count_without_fields(&selection, most).await? {
            0 => {}
            unread if unread < most => {
                omissions.extend(self.fields(access, &mut part, &selection, "later runs", patience).await?)
            }
            _ => {
                let why = "Too many are unread, so some failures may be superseded though they are not shown so.";
                omissions.push(later_fields().count(most as usize).because(Code::TooMany, why));
            }
        }
        Ok(omissions)
    }

    /// Renews the keys that are out of date, newest first. Gives an omission if some still are.
    pub async fn keys(&self, access: &Access, scope: &Scope, patience: Duration) -> Option<Omission> {
        let mut flow_reads = Vec::new();
        for flow in scope.readable().filter(|flow| flow.has_outdated_keys()) {
            let (fields, access, own) = (self.fields.clone(), access.clone(), flow.clone());
            let work = async move {
                while !fields.keys.renew_some(&access, &own).await? {}
                Ok(())
            };
            flow_reads.push(self.begin(flow, "keys", true, Box::pin(work)).await);
        }
        wait_for(&flow_reads, access, patience).await;
        let lack =
            |flow_read: &FlowRead| flow_read.error().or_else(|| (!flow_read.progress.has_ended()).then(too_slow));
        flow_reads.iter().find_map(lack).map(|error| later_fields().after(&error))
    }

    /// The part of a selection whose fields a call reads itself. Of a backlog, that is only the last two days.
    async fn callers_share(&self, scope: &Scope, all: &RunSelection) -> Result<Option<RunSelection>> {
        if scope.is_named || !self.fetcher.settings.is_watching() {
            return Ok(Some(all.clone()));
        }
        let recent =
            RunSelection { period: all.period.start.max(now_ms() - 2 * DAY_MS)..all.period.end, ..all.clone() };
        for part in [all.clone(), recent] {
            if self.fetcher.store.count_without_fields(&part, BACKLOG).await? < BACKLOG {
                return Ok(Some(part));
            }
        }
        Ok(None)
    }

    /// Reads the flows' checks, the last successes and the causes of a period's failures. Gives a read's error.
    pub async fn causes(
        &self,
        access: &Access,
        scope: &mut Scope,
        period: &Range<i64>,
        purpose: &str,
    ) -> Result<Option<Error>> {
        let flow_reads = self.begin_cause_reads(access, scope, period, purpose).await?;
        if !flow_reads.is_empty() {
            wait_for(&flow_reads, access, CAUSE_PATIENCE).await;
            self.reload(scope).await?;
        }
        Ok(flow_reads.iter().find_map(FlowRead::error))
    }

    /// As [`OnDemand::causes`], without waiting.
    pub async fn begin_causes(&self, access: &Access, scope: &Scope, period: &Range<i64>, purpose: &str) -> Result<()> {
        self.begin_cause_reads(access, scope, period, purpose).await.map(drop)
    }

    async fn begin_cause_reads(
        &self,
        access: &Access,
        scope: &Scope,
        period: &Range<i64>,
        purpose: &str,
    ) -> Result<Vec<FlowRead>> {
        let (store, began) = (&self.fetcher.store, now_ms());
        let undiagnosed: HashMap<_, _> =
            store.flows_to_diagnose(&scope.readable_flows(), period, began).await?.into_iter().collect();
        let (kept, mut flow_reads) = (self.fetcher.settings.kept_from()..END_OF_TIME, Vec::new());
        for flow in scope
            .readable()
            .filter(|flow| !flow.is_deleted && (flow.sweep.is_none() || undiagnosed.contains_key(&flow.number)))
        {
            let is_swept = flow.sweep.is_some();
            let fresh_since = match &flow.trigger {
                Some(check) if check.failure.is_err() && scope.is_small() => began,
                Some(check) if check.failure.is_err() => ms_before(LIST_LIFETIME),
                _ => self.freshness(scope, flow).await.0.min(ms_before(LIST_LIFETIME)),
            };
            let checks_trigger =
                !is_swept && flow.is_on() && flow.trigger.as_ref().is_none_or(|check| check.at < fresh_since);
            let seeks_success = !is_swept
                && !flow.has_succeeded
                && flow.read_periods.last_unread(&kept, Some(&Status::Succeeded)).is_some();
            let checks_setup = !is_swept && self.fetcher.needs_setup(flow, self.setup_freshness(scope));
            let is_new_failure = undiagnosed.get(&flow.number) == Some(&true);
            let is_needed =
                checks_trigger && flow.trigger.is_none() || checks_setup && flow.setup.is_none() || is_new_failure;
            if !(seeks_success || checks_trigger || checks_setup || undiagnosed.contains_key(&flow.number)) {
                continue;
            }
            let (causes, access, own, period) = (self.causes.clone(), access.clone(), flow.clone(), period.clone());
            let work = async move {
                if seeks_success {
                    // The counts are good without it.
                    drop(causes.find_last_success(&access, &own).await);
                }
                if checks_trigger {
                    causes.fetcher.check_trigger(&access, &own).await?;
                }
                while !causes.diagnose_some(&access, &own, &period, began).await?
                    && access.began.elapsed() < LONGEST_READ
                {}
                if checks_setup {
                    causes.fetcher.check_setup(&access, &own).await?;
                }
                if is_new_failure {
                    // The latest failures before the period tell whether a cause is new.
                    drop(causes.diagnose_some(&access, &own, &(0..period.start), began).await);
                }
                Ok(())
            };
            flow_reads.push(self.begin(flow, &format!("causes for {purpose}"), is_needed, Box::pin(work)).await);
        }
        Ok(flow_reads)
    }

    /// A flow's setup that was read before this time is read again.
    fn setup_freshness(&self, scope: &Scope) -> i64 {
        match (scope.is_named, scope.is_small()) {
            (true, _) => ms_before(LIST_LIFETIME),
            (_, true) => now_ms() - 5 * MINUTE_MS,
            _ => now_ms() - 2 * self.fetcher.settings.setup_interval_ms(),
        }
    }
}

fn later_fields() -> OmissionBuilder {
    OmissionBuilder::new(Part::Fields, "Trigger data of later runs")
}
