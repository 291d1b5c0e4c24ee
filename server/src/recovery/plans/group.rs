//! Puts the runs of a flow that failed for one reason into a group, which shares a trial run.

use std::sync::Arc;
use std::time::Duration;

use flowdesk_shared::runs::Cause;
use futures_util::future::join_all;

use crate::diagnosis::{Diagnoses, cause_id, short_hash};
use crate::error::{Kind, Result};
use crate::history::History;
use crate::recovery::live::LiveRuns;
use crate::sources::{Access, Failure, FlowRef, IN_FLIGHT, SourceRun};
use crate::store::Store;
use crate::store::plan_groups::Group;
use crate::store::plan_items::Item;
use crate::text::clip;

pub fn group_of(flow: &FlowRef, cause: Option<&Cause>) -> Group {
    let line = cause.map(|cause| Failure { code: cause.code.clone(), message: cause.message.clone() }.line());
    Group {
        id: short_hash(&format!("{} {}", flow.id, cause.map(cause_id).unwrap_or_default())),
        flow_name: flow.name.clone(),
        cause: clip(line.as_deref().unwrap_or("The cause could not be read."), 120),
    }
}

pub struct Grouper {
    store: Store,
    live: Arc<LiveRuns>,
    history: Arc<History>,
    diagnoses: Arc<Diagnoses>,
}

impl Grouper {
    pub fn new(store: &Store, live: &Arc<LiveRuns>, history: &Arc<History>, diagnoses: &Arc<Diagnoses>) -> Self {
        Self { store: store.clone(), live: live.clone(), history: history.clone(), diagnoses: diagnoses.clone() }
    }

    /// Reads a few of a flow's causes that were not known when the plan was made.
    pub(super) async fn group_some(&self, access: &Access, plan_id: &str, flow: &Arc<FlowRef>) -> Result<()> {
        let items = self.store.ungrouped_plan_items(plan_id, &flow.id, IN_FLIGHT).await?;
        let Some(oldest) = items.first() else { return Ok(()) };
        // A run that has failed does not change, so any earlier reading will do.
        let listed = self.live.since(access, flow, oldest.started.0, None, Duration::from_secs(600)).await?;
        let reads: Vec<_> = items.iter().map(|item| self.cause(access, flow, item, &listed)).collect();
        let causes = join_all(reads).await;
        let mut errors = causes.iter().filter_map(|cause| cause.as_ref().err());
        if let Some(throttled) = errors.find(|error| matches!(error.kind, Kind::Throttled(_))) {
            return Err(throttled.clone());
        }
        // A cause that cannot be read does not keep a run from being sent. In an outage, it is read later instead.
        if causes.iter().any(Result::is_err) {
            self.live.since(access, flow, oldest.started.0, None, Duration::ZERO).await?;
        }
        let group = |(item, cause): (&Item, Result<Option<Cause>>)| {
            (item.position, group_of(flow, cause.ok().flatten().as_ref()))
        };
        let groups: Vec<_> = items.iter().zip(causes).map(group).collect();
        self.store.group_plan_items(plan_id, &groups).await
    }

    async fn cause(
        &self,
        access: &Access,
        flow: &Arc<FlowRef>,
        item: &Item,
        listed: &[Arc<SourceRun>],
    ) -> Result<Option<Cause>> {
        let run = match listed.iter().find(|run| run.id == item.run_id) {
            Some(run) => run.clone(),
            None => self.history.run(access, flow, &item.run_id).await?,
        };
        Ok(self.diagnoses.diagnose(access, flow, &run).await?.cause.clone())
    }
}
