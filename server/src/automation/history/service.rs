//! The history, as the other services use it.

use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;

use flowdesk_shared::runs::ALL_ENVIRONMENTS;
use flowdesk_shared::source::Source;
use tokio::time::{Instant, timeout};

use super::Naming;
use super::causes::{CauseReader, explanation_of};
use super::fetch::Fetcher;
use super::fields::FieldReader;
use super::on_demand::OnDemand;
use super::rights::Rights;
use super::writes::Writes;
use super::{BRIEF_PATIENCE, Directory, Pruner, Reader, Remembered, Scope, Settings, days_ago, flow_ref};
use crate::automation::history::queries::StoredRun;
use crate::automation::history::queries::{HistoryStore, KnownFlow};
use crate::automation::inspect::diagnosis::{Diagnoses, Diagnosis};
use crate::automation::inspect::run_data::Contents;
use crate::automation::sources::FlowDetails;
use crate::automation::sources::{Access, FlowRef, RunSource, SourceRun};
use crate::model::flow_key::FlowKey;
use crate::platform::cache::{Cache, cache};
use crate::platform::jobs::{Jobs, Joinable};
use crate::platform::store::Store;
use crate::support::error::Result;

/// No longer than a caller's right to a flow goes unchecked.
const FINISHED_RUN_LIFETIME: Duration = Duration::from_secs(300);

pub struct History {
    pub settings: Settings,
    pub store: HistoryStore,
    pub on_demand: OnDemand,
    /// Nothing is read or deleted in the background unless the server repeats these jobs.
    pub reader: Arc<Reader>,
    pub pruner: Arc<Pruner>,
    pub(super) source: Arc<dyn RunSource>,
    pub(super) rights: Arc<Rights>,
    /// The other source of Power Automate's flows, where there are two.
    pub(super) beside: OnceLock<Weak<Self>>,
    /// By flow: when a check last read its later runs.
    pub(super) checked_at: Cache<FlowKey, i64>,
    /// By user, flow and id.
    finished_runs: Cache<(Arc<str>, Arc<FlowRef>, String), Arc<SourceRun>>,
}

impl History {
    pub fn new(
        source: &Arc<dyn RunSource>,
        database: &Store,
        directory: &Arc<Directory>,
        contents: &Arc<Contents>,
        diagnoses: &Arc<Diagnoses>,
        jobs: &Jobs,
        settings: Settings,
    ) -> Self {
        let (source, store) = (source.clone(), HistoryStore::new(database, source.name()));
        let (directory, jobs) = (directory.clone(), jobs.clone());
        let flow_reads = Joinable::new("read", &jobs);
        let rights = Arc::new(Rights { source: source.clone(), store: store.clone(), directory, jobs, settings });
        let fetcher = Arc::new(Fetcher::new(&source, &store, settings));
        let fields = Arc::new(FieldReader::new(&fetcher, contents));
        let causes = Arc::new(CauseReader { fetcher: fetcher.clone(), diagnoses: diagnoses.clone() });
        Self {
            reader: Arc::new(Reader::new(database, &rights, &fields, &causes)),
            pruner: Arc::new(Pruner::new(&store, settings)),
            on_demand: OnDemand { fetcher, fields, causes, writes: Writes::new(), flow_reads },
            beside: OnceLock::new(),
            checked_at: cache(1_000, FINISHED_RUN_LIFETIME),
            finished_runs: cache(10_000, FINISHED_RUN_LIFETIME),
            settings,
            store,
            source,
            rights,
        }
    }

    pub fn source(&self) -> Source {
        self.source.kind()
    }

    /// The caller's flows, from a tool's arguments. [`OnDemand::runs`] brings their runs up to date.
    pub async fn scope(&self, access: &Access, environment: Option<&str>, flow: Option<&str>) -> Result<Scope> {
        let mut scope = self.rights.scope(access, environment, flow).await?;
        if let Some(rival) = self.rival(&scope) {
            scope.leave_to(rival.rights.scope(access, Some(ALL_ENVIRONMENTS), None).await);
        }
        self.reader.welcome(&access.caller).await;
        Ok(scope)
    }

    /// As [`History::scope`] for one flow that is to be changed. That takes its id, or the whole name that it has now.
    pub async fn scope_to_change(&self, access: &Access, environment: Option<&str>, flow: &str) -> Result<Scope> {
        let (directory, place, given) = (self.rights.directory.clone(), environment.map(String::from), flow.to_owned());
        let find =
            |access: Access| async move { directory.flow(&access, place.as_deref(), &given, Naming::Whole).await };
        let flow = access.in_time(&self.rights.jobs, find).await?;
        self.scope(access, Some(&flow.environment), Some(&flow.id)).await
    }

    /// As [`History::scope`], with the flows' states as they are now.
    pub async fn fresh_scope(&self, access: &Access, environment: Option<&str>, flow: Option<&str>) -> Result<Scope> {
        for environment in self.rights.directory.environments(access, environment).await? {
            self.rights.directory.forget_flows(access, &environment).await;
        }
        self.scope(access, environment, flow).await
    }

    /// Looks into a stored failure, and keeps the cause.
    pub async fn diagnose(&self, access: &Access, flow: &KnownFlow, stored: &StoredRun) -> Result<Arc<Diagnosis>> {
        let diagnosis = self.on_demand.causes.diagnose(access, flow, stored).await?;
        self.note_diagnosis(&flow_ref(flow), &stored.run.id, &diagnosis).await.map(|()| diagnosis)
    }

    /// The flow's runs that started before this are not kept.
    pub async fn kept_from(&self, flow: &FlowRef) -> Result<i64> {
        Ok(days_ago(self.store.keep_days(&self.source.key_of(flow)).await?.unwrap_or(self.settings.keep_days)))
    }

    pub fn key_of(&self, flow: &KnownFlow) -> FlowKey {
        self.source.key_of(&flow_ref(flow))
    }

    /// An answer is good without it, so it is not waited for long.
    pub async fn environment_name(&self, access: &Access, id: &str) -> Option<String> {
        let all = timeout(BRIEF_PATIENCE, self.rights.directory.recent_environments(access)).await.ok()?.ok()?;
        all.iter()
            .find(|environment| environment.id.eq_ignore_ascii_case(id))
            .map(|environment| environment.name.clone())
    }

    /// One run, as the service has it.
    pub async fn run(&self, access: &Access, flow: &Arc<FlowRef>, id: &str) -> Result<Arc<SourceRun>> {
        let key = (access.user(), flow.clone(), id.to_owned());
        if let Some(finished) = self.finished_runs.get(&key).await {
            return Ok(finished);
        }
        let run = Arc::new(self.source.run(access, flow, id).await?);
        if run.has_ended() {
            self.finished_runs.insert(key, run.clone()).await;
        }
        Ok(run)
    }

    /// Keeps the cause that a call has found. It may be better than the reader's, or come before it.
    pub async fn note_diagnosis(&self, flow: &FlowRef, run_id: &str, diagnosis: &Diagnosis) -> Result<()> {
        if !diagnosis.is_final || diagnosis.lacks_child || diagnosis.cause.is_none() {
            return Ok(());
        }
        let Some((stored, _)) = self.store.run_in(&self.source.key_of(flow), run_id).await? else { return Ok(()) };
        self.store.replace_explanation(&stored, &explanation_of(diagnosis)).await
    }

    /// Gives the id of today's version. `read_at` is when they were asked for.
    pub async fn note_details(&self, flow: &KnownFlow, details: &FlowDetails, read_at: i64) -> Result<Option<String>> {
        self.on_demand.fetcher.note_details(flow, details, read_at).await
    }

    /// The service has just said that it no longer has this run. The reader settles one that had not ended.
    pub async fn note_forgotten(&self, stored: &Remembered) -> Result<()> {
        if stored.is_forgotten || !stored.run.has_ended() {
            return Ok(());
        }
        self.store.mark_forgotten(stored.flow_number, &[stored.number]).await
    }

    /// Makes what was read of a flow before now count as stale, for every user.
    pub async fn note_write(&self, flow: &FlowRef) {
        self.on_demand.writes.note(self.source.key_of(flow)).await;
    }

    /// Makes finished answers count as stale, but not the runs behind them.
    pub fn note_change(&self) {
        self.on_demand.writes.note_change();
    }

    pub fn last_write(&self) -> Option<Instant> {
        self.on_demand.writes.last()
    }
}
