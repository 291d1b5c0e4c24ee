//! Finds the run that has a given one among its certain children.

use std::sync::Arc;

use flowdesk_shared::problem::Code;
use futures_util::future::try_join_all;
use jiff::SignedDuration;

use super::{Families, Relative, may_be_child};
use crate::automation::sources::{Access, FlowHandle, FlowRef, RunFilter, SourceRun};
use crate::support::error::{Result, refuse};

/// Flows that are searched for a parent at one time.
const MAX_CALLERS: usize = 30;
/// Runs of one batch whose children are looked up.
const MAX_CANDIDATES: usize = 10;

impl Families {
    /// Costs requests only for a run that was started by a call and has another run's tracking id.
    pub async fn parent(&self, access: &Access, flow: &FlowRef, run: &SourceRun) -> Result<Option<Relative>> {
        if !self.definitions.of(access, flow).await?.may_be_child(run) {
            return Ok(None);
        }
        let handles = self.definitions.handles(access, flow).await?;
        let candidates = self.candidates(access, flow, &handles.items, run).await?;
        if candidates.is_empty() {
            return self.definitions.check_whole(access, flow, &handles).await.map(|()| None);
        }
        let mut is_in_doubt = candidates.len() > MAX_CANDIDATES;
        for candidate in candidates.into_iter().take(MAX_CANDIDATES) {
            let (children, omissions) = self.children(access, &candidate.flow, &candidate.run).await?;
            if children.iter().any(|child| child.run.id.eq_ignore_ascii_case(&run.id)) {
                return Ok(Some(candidate));
            }
            is_in_doubt |= !omissions.is_empty();
        }
        if is_in_doubt {
            refuse!(NotAvailable, "Runs with the same tracking id were under way, but none is certain to be it.");
        }
        Ok(None)
    }

    async fn candidates(
        &self,
        access: &Access,
        flow: &FlowRef,
        handles: &[FlowHandle],
        run: &SourceRun,
    ) -> Result<Vec<Relative>> {
        let Some(own) = handles.iter().find(|it| it.id.eq_ignore_ascii_case(&flow.id)) else { return Ok(Vec::new()) };
        let in_caller = |caller: &&FlowHandle| {
            self.candidates_in(access, FlowRef::new(&flow.environment, &caller.id, &caller.name), own, run)
        };
        let callers: Vec<_> = handles.iter().filter(|handle| handle.may_call(own)).collect();
        for callers in callers.chunks(MAX_CALLERS) {
            let found = try_join_all(callers.iter().map(in_caller)).await?.concat();
            if !found.is_empty() {
                return Ok(found);
            }
        }
        Ok(Vec::new())
    }

    /// There are none among runs that the caller may not read.
    async fn candidates_in(
        &self,
        access: &Access,
        flow: Arc<FlowRef>,
        callee: &FlowHandle,
        child: &SourceRun,
    ) -> Result<Vec<Relative>> {
        if !self.definitions.of(access, &flow).await?.callees().any(|reference| callee.is_called(&flow.id, reference)) {
            return Ok(Vec::new());
        }
        let before = RunFilter { until: Some(child.started + SignedDuration::from_secs(1)), ..RunFilter::default() };
        match self
            .runs_where(access, &flow, &before, |parent| may_be_child(child, parent), |found, _| !found.is_empty())
            .await
        {
            Ok((runs, _)) => Ok(runs.into_iter().map(|run| Relative { flow: flow.clone(), run }).collect()),
            Err(error) if error.problem.code == Code::AccessDenied => Ok(Vec::new()),
            Err(error) => Err(error),
        }
    }
}
