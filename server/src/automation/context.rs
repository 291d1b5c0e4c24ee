//! All that the features of one source work with. It is built once, and is cheap to clone.

use std::sync::Arc;
use std::time::Duration;

use flowdesk_shared::runs::RunList;
use flowdesk_shared::steps::Waiting;
use tokio::time::Instant;

use crate::automation::history::queries::RunNumber;
use crate::automation::history::{self, Connections, Directory, History, Judgements, ListedRuns, LiveRuns};
use crate::automation::inspect::diagnosis::Diagnoses;
use crate::automation::inspect::family::Families;
use crate::automation::inspect::run_data::{Contents, Definitions, RunData};
use crate::automation::sources::{RunSource, only_recorded};
use crate::platform::cache::{Cache, cache};
use crate::platform::jobs::Jobs;
use crate::platform::store::Store;
use crate::support::error::Result;

/// A page of runs takes a dozen queries, and every widget that scrolls into view asks for it again.
const PAGE_LIFETIME: Duration = Duration::from_secs(1);
const PAGES_KEPT: u64 = 100;

/// The user, the arguments, and this server's last write.
type PageKey = (Arc<str>, String, Option<Instant>);

#[derive(Clone, Copy)]
pub struct PlanSettings {
    /// Between two resubmissions, of all plans together.
    pub resubmit_interval: Duration,
    /// The same, between two cancellations.
    pub cancel_interval: Duration,
    pub trial_timeout: Duration,
}

#[derive(Clone)]
pub struct Context {
    pub source: Arc<dyn RunSource>,
    pub store: Store,
    pub jobs: Jobs,
    pub settings: PlanSettings,
    pub directory: Arc<Directory>,
    pub definitions: Arc<Definitions>,
    pub history: Arc<History>,
    pub listed: Arc<ListedRuns>,
    pub live: Arc<LiveRuns>,
    pub connections: Arc<Connections>,
    pub diagnoses: Arc<Diagnoses>,
    pub families: Arc<Families>,
    pub run_data: Arc<RunData>,
    pub pages: Cache<PageKey, Arc<RunList>>,
    pub judgements: Arc<Judgements>,
    /// The step at which an old run stands.
    pub waiting: Cache<RunNumber, Option<Waiting>>,
}

impl Context {
    /// `environment` narrows the calls that name none.
    pub fn new(
        source: Arc<dyn RunSource>,
        store: &Store,
        jobs: &Jobs,
        environment: Option<String>,
        settings: PlanSettings,
        keeping: history::Settings,
    ) -> Self {
        let listed = Arc::new(ListedRuns::new(source.clone(), store, jobs));
        let directory = Arc::new(Directory::new(source.clone(), &listed, environment));
        let definitions = Arc::new(Definitions::new(&source));
        let contents = Arc::new(Contents::new(&source, &definitions, keeping.run_data));
        let families = Arc::new(Families::new(&source, &definitions));
        let diagnoses = Arc::new(Diagnoses::new(source.clone(), &definitions, &families));
        let listing_interval = Duration::from_millis(keeping.listing_interval_ms() as u64);
        Self {
            history: Arc::new(History::new(&source, store, &directory, &contents, &diagnoses, jobs, keeping)),
            live: Arc::new(LiveRuns::new(&source)),
            connections: Arc::new(Connections::new(&source, jobs, listing_interval)),
            run_data: Arc::new(RunData::new(&source, &definitions, &contents)),
            pages: cache(PAGES_KEPT, PAGE_LIFETIME),
            judgements: Arc::new(Judgements::new(&keeping)),
            waiting: cache(10_000, listing_interval),
            store: store.clone(),
            jobs: jobs.clone(),
            source,
            settings,
            directory,
            definitions,
            listed,
            diagnoses,
            families,
        }
    }

    /// Before anything is read for a start or a stop.
    pub fn check_can_act(&self) -> Result<()> {
        if self.source.kind().only_records() { Err(only_recorded()) } else { Ok(()) }
    }
}
