//! The history of one run, of one flow, or of a whole period. Each first checks what the caller may see.

use std::sync::Arc;

use flowdesk_shared::answer::Omission;
use flowdesk_shared::changes::{Change, Version};
use flowdesk_shared::runs::Cause;
use jiff::Timestamp;

use super::scope::flow_ref;
use super::{BRIEF_PATIENCE, Comparison, History, Need, Scope};
use crate::automation::history::queries::LaterRuns;
use crate::automation::history::queries::{
    END_OF_TIME, Explanation, KnownFlow, ReadableChildren, RunSelection, Statistics, StoredRun,
};
use crate::automation::history::queries::{FlowNumber, RunNumber};
use crate::automation::inspect::run_data::Fields;
use crate::automation::inspect::versions::compare;
use crate::automation::sources::{Access, FlowRef, PATIENCE, SourceRun, too_slow};
use crate::platform::jobs::Jobs;
use crate::support::error::Result;

/// How many runs are looked at for the names of a flow's fields, or for one that is no resubmission.
const SAMPLE_RUNS: usize = 20;
const PAGE_RUNS: usize = 500;

/// A run as the history has it. The service may have forgotten it.
pub struct Remembered {
    pub flow: Arc<FlowRef>,
    pub flow_number: FlowNumber,
    pub number: RunNumber,
    pub is_flow_on: bool,
    pub is_flow_deleted: bool,
    pub is_forgotten: bool,
    /// It has no links.
    pub run: SourceRun,
    pub fields: Fields,
    pub subject: Option<String>,
    pub cause: Option<Cause>,
    pub superseded_by: Option<String>,
    pub later: LaterRuns,
}

/// What the history adds to a run that was read from the service.
#[derive(Default)]
pub struct Addition {
    pub subject: Option<String>,
    pub cause: Option<Cause>,
    pub superseded_by: Option<String>,
    pub later: LaterRuns,
}

/// One flow whose runs the caller may read.
pub struct FlowHistory<'a> {
    history: &'a History,
    scope: Scope,
    pub flow: KnownFlow,
}

/// The runs of a period, newest first.
pub struct RunPages<'a> {
    history: &'a History,
    selection: RunSelection,
    before: RunNumber,
    scope: Scope,
    unread_fields: Vec<Omission>,
}

impl History {
    /// Leaves out the runs of flows that the scope does not let the caller read.
    pub async fn remembered(&self, scope: &Scope, runs: Vec<StoredRun>) -> Result<Vec<Remembered>> {
        let has_children = runs.iter().any(|run| run.explanation.as_ref().and_then(Explanation::child).is_some());
        let readable = self.readable_children(scope, has_children).await?;
        let remembered = |stored: StoredRun| {
            let flow = scope.flow(stored.flow)?;
            Some(Remembered {
                flow: flow_ref(flow),
                flow_number: flow.number,
                number: stored.number,
                is_flow_on: flow.is_on(),
                is_flow_deleted: flow.is_deleted,
                is_forgotten: stored.is_forgotten || flow.is_deleted,
                fields: self.settings.fields_of(&stored),
                subject: self.settings.subject_of(&stored, flow.subject_field.as_deref()),
                cause: stored.explanation.as_ref().and_then(|explanation| explanation.cause(&readable)).cloned(),
                superseded_by: stored.superseded_by,
                later: stored.later,
                run: stored.run,
            })
        };
        Ok(runs.into_iter().filter_map(remembered).collect())
    }

    /// The flows whose causes the caller may see as their parents', if there are any such causes.
    pub async fn readable_children(&self, scope: &Scope, has_children: bool) -> Result<ReadableChildren> {
        if !has_children {
            return Ok(ReadableChildren::new());
        }
        let widened = if scope.is_named || scope.is_part { &self.widened(scope).await? } else { scope };
        Ok(widened.readable().map(|flow| flow.flow.id.to_lowercase()).collect())
    }

    /// All the caller's flows in a scope's environments, among which are the parents and children of its runs.
    pub async fn widened(&self, scope: &Scope) -> Result<Scope> {
        Ok(Scope { flows: self.rights.known_flows(&scope.viewer, &scope.environments).await?, ..scope.part(|_| false) })
    }

    /// Only for a run that the service has just shown to the caller, which is all the check that it needs.
    pub async fn addition_to(&self, flow: &FlowRef, run_id: &str) -> Result<Addition> {
        let Some((stored, subject_field)) = self.store.run_in(&self.source.key_of(flow), run_id).await? else {
            return Ok(Addition::default());
        };
        let cause =
            stored.explanation.as_ref().and_then(|explanation| explanation.cause(&ReadableChildren::new())).cloned();
        let subject = self.settings.subject_of(&stored, subject_field.as_deref());
        Ok(Addition { subject, cause, superseded_by: stored.superseded_by, later: stored.later })
    }

    /// The field that the flow's runs take their subjects from, if one has been chosen.
    pub async fn subject_field(&self, flow: &FlowRef) -> Result<Option<String>> {
        self.store.subject_field(&self.source.key_of(flow)).await
    }

    /// A stored run by its id alone, also one of a flow that has been deleted.
    pub async fn find_run(&self, access: &Access, run_id: &str) -> Result<Option<Remembered>> {
        let viewer = self.source.account(access).await?.into();
        let Some(home) = self.store.flows_with_run(&viewer, run_id).await?.pop() else { return Ok(None) };
        let mut scope =
            self.scope(access, Some(&home.environment), None).await?.part(|flow| flow.number == home.number);
        self.on_demand.runs(access, &mut scope, &Need::NEWEST, "newest", PATIENCE).await?;
        Ok(self.remembered(&scope, self.store.runs_with_ids(&scope.readable_flows(), &[run_id]).await?).await?.pop())
    }

    /// For a source that is not asked about single runs.
    pub async fn recorded_run(
        &self,
        access: &Access,
        environment: Option<&str>,
        flow: Option<&str>,
        run_id: &str,
    ) -> Result<Option<Remembered>> {
        let mut scope = self.rights.scope(access, environment, flow).await?;
        self.on_demand.runs(access, &mut scope, &Need::NEWEST, "newest", PATIENCE).await?;
        scope.check_any_read()?;
        Ok(self.remembered(&scope, self.store.runs_with_ids(&scope.readable_flows(), &[run_id]).await?).await?.pop())
    }

    /// Reads the runs that may have repeated this one.
    pub async fn read_repeats(&self, access: &Access, flow: &FlowRef, run: &SourceRun) -> Result<()> {
        let mut scope = self.scope(access, Some(&flow.environment), Some(&flow.id)).await?.part(|_| true);
        let (need, purpose) = (Need::Repeats(run.started.as_millisecond()), format!("repeats of {}", run.id));
        self.on_demand.runs(access, &mut scope, &need, &purpose, PATIENCE).await?;
        scope.flows.first().and_then(|flow| scope.lack(flow)).map_or(Ok(()), |error| Err(error.clone()))
    }

    /// Reads the flow's runs from `since` on, or else only its newest. Fails if the caller may not read them.
    pub async fn of_flow(
        &self,
        access: &Access,
        environment: Option<&str>,
        flow: &str,
        since: Option<Timestamp>,
    ) -> Result<FlowHistory<'_>> {
        let mut scope = self.scope(access, environment, Some(flow)).await?;
        let need = Need::Runs(since.map_or(END_OF_TIME, Timestamp::as_millisecond)..END_OF_TIME);
        self.on_demand.runs(access, &mut scope, &need, &format!("{need:?}"), PATIENCE).await?;
        scope.check_any_read()?;
        let flow = scope.readable().next().ok_or_else(too_slow)?.clone();
        Ok(FlowHistory { history: self, scope, flow })
    }

    /// Reads what the history lacks of a period first, however long that takes.
    pub async fn pages(
        &self,
        access: &Access,
        environment: Option<&str>,
        since: Option<Timestamp>,
        until: Option<Timestamp>,
    ) -> Result<RunPages<'_>> {
        let mut scope = self.scope(access, environment, None).await?;
        let since = since.map_or(0, Timestamp::as_millisecond).max(self.settings.kept_from_among(scope.flows()));
        let period = since..until.map_or(END_OF_TIME, Timestamp::as_millisecond);
        let need = Need::Runs(period.clone());
        loop {
            self.on_demand.runs(&Access::new(&access.caller), &mut scope, &need, "export", PATIENCE).await?;
            if scope.loading() == 0 {
                break;
            }
        }
        scope.check_any_read()?;
        let selection = RunSelection { flows: scope.readable_flows(), period, status: None };
        let unread_fields = self.read_all_fields(access, &mut scope, &selection).await?;
        Ok(RunPages { history: self, selection, before: RunNumber::TOP, scope, unread_fields })
    }

    /// Names those that cannot be read. A backlog is left to the background reader, if there is one.
    async fn read_all_fields(
        &self,
        access: &Access,
        scope: &mut Scope,
        selection: &RunSelection,
    ) -> Result<Vec<Omission>> {
        let Some(status) = self.settings.with_fields(None) else { return Ok(Vec::new()) };
        let selection = RunSelection { status, ..selection.clone() };
        loop {
            let unread =
                self.on_demand.fields(&Access::new(&access.caller), scope, &selection, "export", PATIENCE).await?;
            if self.settings.is_watching() || !unread.iter().any(|omission| omission.loading) {
                return Ok(unread);
            }
        }
    }
}

impl FlowHistory<'_> {
    /// Since when the flow's history is whole.
    pub fn whole_from(&self) -> Option<Timestamp> {
        self.scope.whole_from()
    }

    pub fn omissions(&self) -> Vec<Omission> {
        self.scope.omissions()
    }

    pub async fn statistics(&self, since: Timestamp) -> Result<Statistics> {
        self.history.store.statistics(self.flow.number, since.as_millisecond()).await
    }

    /// The start of the latest run that is no resubmission.
    pub async fn last_triggered(&self) -> Result<Option<Timestamp>> {
        let (store, selection) = (&self.history.store, RunSelection::of(self.flow.number, 0..END_OF_TIME, None));
        let newest = store
            .runs_numbered(&selection.flows, &store.newest(&selection, RunNumber::TOP, SAMPLE_RUNS).await?)
            .await?;
        Ok(newest.iter().filter(|stored| stored.run.resubmit_of.is_none()).map(|stored| stored.run.started).max())
    }

    /// The fields of the newest runs that have any, newest first.
    pub async fn recent_fields(&self, access: &Access) -> Result<Vec<Fields>> {
        let History { store, on_demand, settings, .. } = self.history;
        let Some(status) = settings.with_fields(None) else { return Ok(Vec::new()) };
        let selection = RunSelection::of(self.flow.number, 0..END_OF_TIME, status);
        let newest = store.runs_numbered(&selection.flows, &store.newest(&selection, RunNumber::TOP, 3).await?).await?;
        on_demand.subjects(access, &self.scope, &newest).await;
        let runs = store.newest_with_fields(&selection, SAMPLE_RUNS).await?;
        Ok(runs.iter().map(|run| settings.fields_of(run)).filter(|fields| !fields.is_empty()).collect())
    }

    pub async fn note_last_working_version(&self, access: &Access, jobs: &Jobs) -> Result<()> {
        if self.flow.source.only_records() {
            return Ok(());
        }
        let (fetcher, flow) = (self.history.on_demand.fetcher.clone(), self.flow.clone());
        let read = |access: Access| async move { fetcher.note_last_working_version(&access, &flow).await };
        access.in_time(jobs, read).await
    }

    /// Newest first.
    pub async fn versions(&self) -> Result<Vec<Version>> {
        Ok(self.history.on_demand.fetcher.timeline(&self.flow).await?.versions())
    }

    /// `None` unless both versions are stored.
    pub async fn changes(&self, old: &str, new: &str) -> Result<Option<Vec<Change>>> {
        let (store, own) = (&self.history.store, self.scope.readable_flows());
        let (old, new) = tokio::try_join!(store.outline(&own, old), store.outline(&own, new))?;
        Ok(old.zip(new).map(|(old, new)| compare(&old, &new, None)))
    }

    /// `step` is the one that failed.
    pub async fn compare_with_last_success(
        &self,
        access: &Access,
        failure: &SourceRun,
        step: Option<&str>,
    ) -> Result<Comparison> {
        self.history.on_demand.fetcher.compare_with_last_success(access, &self.flow, failure, step).await
    }

    /// After a new key field. The newest runs get their keys at once, and the older ones meanwhile.
    pub async fn renew_keys(&self, access: &Access) -> Result<()> {
        let scope = self.history.widened(&self.scope).await?.part(|flow| flow.number == self.flow.number);
        self.history.on_demand.keys(access, &scope, BRIEF_PATIENCE).await;
        Ok(())
    }
}

impl RunPages<'_> {
    pub fn whole_from(&self) -> Option<Timestamp> {
        self.scope.whole_from()
    }

    pub fn omissions(&self) -> Vec<Omission> {
        [self.scope.omissions(), self.unread_fields.clone()].concat()
    }

    /// Empty after the last.
    pub async fn next(&mut self) -> Result<Vec<Remembered>> {
        let store = &self.history.store;
        let numbers = store.newest(&self.selection, self.before, PAGE_RUNS).await?;
        self.before = numbers.last().copied().unwrap_or_default();
        self.history.remembered(&self.scope, store.runs_numbered(&self.selection.flows, &numbers).await?).await
    }
}
