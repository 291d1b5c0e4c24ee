//! What plans work with. One plan may have runs of several sources.

use std::sync::Arc;
use std::time::Duration;

use crate::diagnosis::Diagnoses;
use crate::family::Families;
use crate::history::{History, ListedRuns};
use crate::jobs::Jobs;
use crate::recovery::{Checks, LiveRuns, Sender};
use crate::sources::RunSource;
use crate::store::Store;
use crate::store::plans::StoredPlan;

#[derive(Clone, Copy)]
pub struct Settings {
    /// Between two resubmissions, of all plans together.
    pub resubmit_interval: Duration,
    pub trial_timeout: Duration,
}

/// One source's part.
pub struct PlanSource {
    pub source: Arc<dyn RunSource>,
    pub history: Arc<History>,
    pub listed: Arc<ListedRuns>,
    pub diagnoses: Arc<Diagnoses>,
    pub families: Arc<Families>,
    pub live: Arc<LiveRuns>,
    pub checks: Arc<Checks>,
    pub sender: Arc<Sender>,
    pub settings: Settings,
}

#[derive(Clone)]
pub struct Context {
    pub sources: Arc<[Arc<PlanSource>]>,
    pub store: Store,
    pub jobs: Jobs,
}

impl Context {
    /// Servers with other sources may share the database.
    pub(super) fn serves(&self, plan: &StoredPlan) -> bool {
        plan.sources().all(|name| self.sources.iter().any(|it| it.source.name() == name))
    }

    /// One of a plan that this server serves.
    pub(super) fn source(&self, name: &str) -> &Arc<PlanSource> {
        self.sources.iter().find(|it| it.source.name() == name).expect("only plans that are served are opened")
    }

    pub(super) fn sources_of<'a>(&'a self, plan: &'a StoredPlan) -> impl Iterator<Item = &'a Arc<PlanSource>> {
        plan.sources().map(|name| self.source(name))
    }
}
