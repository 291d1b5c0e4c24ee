//! What plans work with. One plan may have runs of several sources.

use std::sync::Arc;

use crate::automation::Context;
use crate::automation::recovery::plans::queries::plans::StoredPlan;
use crate::platform::jobs::Jobs;
use crate::platform::store::Store;

#[derive(Clone)]
pub struct PlanContext {
    pub sources: Arc<[Context]>,
    pub store: Store,
    pub jobs: Jobs,
}

impl PlanContext {
    /// Servers with other sources may share the database.
    pub(super) fn serves(&self, plan: &StoredPlan) -> bool {
        plan.sources().all(|name| self.sources.iter().any(|it| it.source.name() == name))
    }

    /// One of a plan that this server serves.
    pub(super) fn source(&self, name: &str) -> &Context {
        self.sources.iter().find(|it| it.source.name() == name).expect("only plans that are served are opened")
    }

    pub(super) fn sources_of<'a>(&'a self, plan: &'a StoredPlan) -> impl Iterator<Item = &'a Context> {
        plan.sources().map(|name| self.source(name))
    }
}
