//! Puts together the services for flows and their runs, once for each source.

mod router;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use crate::alerts::AlertWatch;
use crate::decisions::Decisions;
use crate::diagnosis::Diagnoses;
use crate::family::Families;
use crate::findings::Findings;
use crate::flows::{FlowPages, Flows};
use crate::health::HealthReports;
use crate::history::{self, Directory, History, ListedRuns};
use crate::jobs::Jobs;
use crate::outbox::Outbox;
use crate::recovery::plans::{PlanSource, Settings};
use crate::recovery::{Checks, LiveRuns, Resubmits, RunViews, Sender};
use crate::run_data::{Contents, Definitions, RunData};
use crate::runs::{BusinessReader, Cancellations, RunExports, RunLists, SingleRuns};
use crate::sources::RunSource;
use crate::store::Store;

pub use router::{Router, each};

/// The services of one source. Those whose answers span sources take one of their kind from each.
pub struct Automation {
    pub flows: Arc<Flows>,
    pub flow_pages: Arc<FlowPages>,
    pub exports: Arc<RunExports>,
    pub lists: Arc<RunLists>,
    pub runs: Arc<SingleRuns>,
    pub cancellations: Arc<Cancellations>,
    pub health: Arc<HealthReports>,
    pub decisions: Arc<Decisions>,
    pub resubmits: Arc<Resubmits>,
    pub plans: Arc<PlanSource>,
    pub history: Arc<History>,
    source: Arc<dyn RunSource>,
    findings: Arc<Findings>,
}

impl Automation {
    /// `environment` narrows the calls that name none.
    pub fn new(
        source: Arc<dyn RunSource>,
        store: &Store,
        jobs: &Jobs,
        environment: Option<String>,
        settings: Settings,
        keeping: history::Settings,
    ) -> Self {
        let listed = Arc::new(ListedRuns::new(source.clone(), store, jobs));
        let directory = Arc::new(Directory::new(source.clone(), &listed, environment));
        let definitions = Arc::new(Definitions::new(&source));
        let contents = Arc::new(Contents::new(&source, &definitions, keeping.run_data));
        let families = Arc::new(Families::new(&source, &definitions));
        let diagnoses = Arc::new(Diagnoses::new(source.clone(), &definitions, &families));
        let history = Arc::new(History::new(&source, store, &directory, &definitions, &diagnoses, jobs, keeping));
        let views = Arc::new(RunViews::new(&source, store, &directory, &history, &listed, &diagnoses));
        let run_data = Arc::new(RunData::new(&source, &definitions, &contents));
        let business = BusinessReader::new(&run_data, &families, &views, jobs);

        let findings = Arc::new(Findings::new(&source, &history, jobs));

        let live = Arc::new(LiveRuns::new(&source));
        let checks = Arc::new(Checks::new(&source, store, &live, &history));
        let sender = Arc::new(Sender::new(&source, store, &history, jobs));
        let plans = Arc::new(PlanSource {
            source: source.clone(),
            history: history.clone(),
            listed,
            diagnoses: diagnoses.clone(),
            families,
            live,
            checks,
            sender,
            settings,
        });
        let resubmits = Arc::new(Resubmits::new(store, &directory, &plans, &views, jobs));

        Self {
            flows: Arc::new(Flows::new(&source, store, &directory, &history, jobs)),
            flow_pages: Arc::new(FlowPages::new(&source, store, &directory, &history, jobs)),
            exports: Arc::new(RunExports::new(&source, &history)),
            lists: Arc::new(RunLists::new(&history, &views)),
            runs: Arc::new(SingleRuns::new(&directory, &history, &diagnoses, &views, business, jobs)),
            cancellations: Arc::new(Cancellations::new(&source, store, &directory, &history, &views, jobs)),
            health: Arc::new(HealthReports::new(&history, &findings)),
            decisions: Arc::new(Decisions::new(store, &history, &findings)),
            plans,
            resubmits,
            history,
            source,
            findings,
        }
    }

    /// Incidents are noticed only by a server that repeats this job.
    pub fn alert_watch(&self, store: &Store, outboxes: &[Arc<Outbox>], names_subjects: bool) -> Arc<AlertWatch> {
        Arc::new(AlertWatch {
            source: self.source.clone(),
            database: store.clone(),
            history: self.history.clone(),
            findings: self.findings.clone(),
            outboxes: outboxes.into(),
            names_subjects,
        })
    }
}
