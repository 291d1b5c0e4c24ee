//! Reads the runs that a call needs.

use flowdesk_shared::answer::{Omission, Part};
use flowdesk_shared::problem::Code;
use futures_util::future::join_all;

use std::cmp::Reverse;
use std::collections::HashMap;
use std::time::Duration;

use super::{OnDemand, wait_for};
use crate::automation::history::fetch::Fetcher;
use crate::automation::history::queries::END_OF_TIME;
use crate::automation::history::queries::FlowNumber;
use crate::automation::history::queries::KnownFlow;
use crate::automation::history::scope::flow_ref;
use crate::automation::history::{LIST_LIFETIME, Need, Scope, WATCHED_LIFETIME};
use crate::automation::sources::{Access, PATIENCE, too_slow};
use crate::support::error::{Error, Kind, Result};
use crate::support::omission::OmissionBuilder;
use crate::support::text::{counted, quoted};
use crate::support::time::{ms_before, now_ms};

/// Takes the place of [`LIST_LIFETIME`] for a flow that is named, or has a run under way.
const SHORT_LIFETIME: Duration = Duration::from_secs(5);
const OLDER_PATIENCE: Duration = Duration::from_secs(3);

impl OnDemand {
    /// Brings a scope up to date, and notes in it what is still lacking. Calls with one `purpose` share their reads.
    pub async fn runs(
        &self,
        access: &Access,
        scope: &mut Scope,
        need: &Need,
        purpose: &str,
        patience: Duration,
    ) -> Result<()> {
        if scope.source.only_records() {
            return self.swept_runs(access, scope, patience).await;
        }
        let unfinished = self.flows_with_unread_runs(scope, need).await?;
        let mut flow_reads = Vec::new();
        for flow in scope.flows.iter().filter(|flow| !flow.is_deleted) {
            let (wanted_since, needed_since) = self.freshness(scope, flow).await;
            let is_needed = unfinished.contains(&flow.number) || !flow.is_denied() && flow.read_at < Some(needed_since);
            let is_wanted = match &flow.setback {
                Some(setback) => scope.is_small() || setback.at < ms_before(LIST_LIFETIME),
                None => flow.read_at < Some(wanted_since),
            };
            if is_needed || is_wanted {
                let (fetcher, access, own, need) = (self.fetcher.clone(), access.clone(), flow.clone(), need.clone());
                let work = async move {
                    fetcher.top_up(&access, &own, wanted_since).await?;
                    fetcher.fill(&access, &own, &need, usize::MAX).await.map(drop)
                };
                flow_reads.push(self.begin(flow, purpose, is_needed, Box::pin(work)).await);
            }
        }
        wait_for(&flow_reads, access, patience).await;

        let mut lacks = HashMap::new();
        for flow_read in &flow_reads {
            let is_loading = !flow_read.progress.has_ended();
            lacks.extend(flow_read.error().or(is_loading.then(too_slow)).map(|error| (flow_read.flow, error)));
        }
        if !flow_reads.is_empty() {
            self.reload(scope).await?;
            for flow in self.flows_with_unread_runs(scope, need).await? {
                lacks.entry(flow).or_insert_with(too_slow);
            }
        }
        for flow in &scope.flows {
            // A failure says more than that the next try is under way, if there are stored runs to go with it.
            let is_vague = |lack: Option<&Error>| lack.is_none_or(|error| error.kind == Kind::Slow && flow.may_read());
            if let Some(setback) = flow.setback.as_ref().filter(|_| is_vague(lacks.get(&flow.number))) {
                lacks.insert(flow.number, setback.error());
            }
        }
        scope.lacks = lacks;
        Ok(())
    }

    /// As [`OnDemand::runs`], but it asks the service about every flow, and waits however long that takes.
    pub async fn runs_afresh(&self, access: &Access, scope: &mut Scope, need: &Need) -> Result<()> {
        if scope.source.only_records() {
            return self.swept_runs(access, scope, PATIENCE).await;
        }
        let read = async |flow: &KnownFlow| {
            let read = async {
                self.fetcher.sweep(access, flow).await?;
                self.fetcher.fill(access, flow, need, usize::MAX).await
            };
            Some((flow.number, read.await.err()?))
        };
        let reads: Vec<_> = scope.flows.iter().filter(|flow| !flow.is_deleted).map(read).collect();
        scope.lacks = join_all(reads).await.into_iter().flatten().collect();
        self.reload(scope).await
    }

    /// Reads what [`Need::Failures`] has left of the runs that the service still has: the timed-out ones, which its
    /// filter does not find, and resubmissions. For many flows that is left to the reader. Names what is still lacking.
    pub async fn older_runs(&self, access: &Access, scope: &mut Scope, since: i64) -> Result<Option<Omission>> {
        let Fetcher { store, settings, .. } = &*self.fetcher;
        let period = (since - store.retention().gone_ms).max(settings.kept_from_among(&scope.flows))..END_OF_TIME;
        let mut part = scope.part(|flow| {
            let is_read = flow.sweep.is_none() && flow.may_read() && !flow.is_deleted && scope.lack(flow).is_none();
            is_read
                && flow
                    .read_periods
                    .last_unread(&(period.start.max(settings.kept_from_in(flow))..END_OF_TIME), None)
                    .is_some()
        });
        let missing = |flows: usize| {
            let what = format!("Older timed-out runs and resubmissions of {}", counted(flows, "flow"));
            OmissionBuilder::new(Part::OlderRuns, what).count(flows)
        };
        if part.flows.is_empty() {
            return Ok(self.unkept_runs(scope));
        }
        if !part.is_small() && settings.is_watching() {
            let why = "The background reader has yet to get to them. Give flow to have one flow's read now.";
            return Ok(Some(missing(part.flows.len()).because(Code::TooMany, why)));
        }
        self.runs(access, &mut part, &Need::Runs(period), "older runs", OLDER_PATIENCE).await?;
        self.reload(scope).await?;
        Ok(part.lacks.values().next().map(|error| missing(part.lacks.len()).after(error)))
    }

    /// Where the history keeps runs for a shorter time than the service does.
    fn unkept_runs(&self, scope: &Scope) -> Option<Omission> {
        let Fetcher { store, settings, .. } = &*self.fetcher;
        let flow = scope.readable().max_by_key(|flow| Reverse(flow.keep_days.unwrap_or(settings.keep_days)))?;
        let days = counted(flow.keep_days.unwrap_or(settings.keep_days).get(), "day");
        let unkept = OmissionBuilder::new(Part::OlderRuns, format!("Runs from more than {days} ago"));
        let why = match flow.keep_days {
            Some(_) => {
                format!("None are kept of {}, nor of other flows with such a keepDays.", quoted(&flow.flow.name))
            }
            None => "This server keeps none (--keep-days).".into(),
        };
        (settings.kept_from_in(flow) > now_ms() - store.retention().kept_ms)
            .then(|| unkept.because(Code::NotAvailable, why))
    }

    async fn flows_with_unread_runs(&self, scope: &Scope, need: &Need) -> Result<Vec<FlowNumber>> {
        let Fetcher { store, settings, .. } = &*self.fetcher;
        let has_any = |flow: &&KnownFlow| {
            !flow.is_deleted && flow.read_periods.last_unread(&(settings.kept_from_in(flow)..i64::MAX), None).is_some()
        };
        let (unfinished, mut flows): (Vec<_>, _) = (scope.readable().filter(has_any).collect(), Vec::new());
        if !unfinished.is_empty() {
            let floor = need.of_flows(scope.readable_flows()).floor(store, 0).await?;
            for flow in unfinished {
                flows.extend(
                    need.next_unread(store, flow, floor.max(settings.kept_from_in(flow))).await?.map(|_| flow.number),
                );
            }
        }
        Ok(flows)
    }

    /// A flow that was last read before the first time is read again. If before the second, the answer lacks it till then.
    pub(super) async fn freshness(&self, scope: &Scope, flow: &KnownFlow) -> (i64, i64) {
        let settings = &self.fetcher.settings;
        let tolerated = now_ms() - settings.tolerated_age_ms();
        match self.writes.last_to(&self.fetcher.source.key_of(&flow_ref(flow))).await {
            Some(written) => [ms_before(WATCHED_LIFETIME).max(written + 1); 2].into(),
            None if scope.is_named => [ms_before(SHORT_LIFETIME); 2].into(),
            None if !scope.is_small() && settings.is_watching() => (tolerated, tolerated),
            None if flow.has_running => (ms_before(SHORT_LIFETIME), tolerated),
            None => (ms_before(LIST_LIFETIME), tolerated),
        }
    }
}
