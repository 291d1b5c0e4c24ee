//! A run's children and its parent, read with the caller's own credential. Only certain ones are given.
//!
//! The service does not link them. A child is a run of a flow that the parent's definition calls, has the parent's
//! tracking id, and began while the parent ran. The runs of one batch share a tracking id, so that alone proves nothing.

mod children;
mod parent;

use std::sync::Arc;

use futures_util::future::join_all;
use jiff::Timestamp;

pub use self::children::Children;
use crate::automation::inspect::run_data::Definitions;
use crate::automation::sources::{Access, FlowRef, Paging, RunFilter, RunSource, SourceRun};
use crate::support::error::{Result, refuse};

/// Of one flow's runs, for one relative.
const MAX_PAGES: usize = 5;

#[derive(Clone)]
pub struct Relative {
    pub flow: Arc<FlowRef>,
    pub run: SourceRun,
}

pub struct Families {
    source: Arc<dyn RunSource>,
    definitions: Arc<Definitions>,
}

impl Families {
    pub fn new(source: &Arc<dyn RunSource>, definitions: &Arc<Definitions>) -> Self {
        Self { source: source.clone(), definitions: definitions.clone() }
    }

    /// The flow that a step of `caller` means by `reference`.
    pub async fn callee(&self, access: &Access, caller: &FlowRef, reference: &str) -> Result<Arc<FlowRef>> {
        let handles = self.definitions.handles(access, caller).await?;
        let Some(callee) = handles.items.iter().find(|handle| handle.is_called(&caller.id, reference)) else {
            self.definitions.check_whole(access, caller, &handles).await?;
            refuse!(
                NotAvailable,
                "The child flow is not shared with this account, is in another environment, or was deleted."
            );
        };
        Ok(FlowRef::new(&caller.environment, &callee.id, &callee.name))
    }

    /// The run, and its failed ancestors and descendants as far as they can be read.
    pub async fn failed_line(&self, access: &Access, own: Relative, generations: usize) -> Vec<Relative> {
        let has_failed = |it: &Relative| it.run.failed_at().is_some();
        let (mut line, mut youngest) = (vec![own.clone()], vec![own]);
        while let Some(Relative { flow, run }) = line.last().filter(|_| line.len() < generations)
            && let Some(parent) = self.parent(access, flow, run).await.ok().flatten().filter(has_failed)
        {
            line.push(parent);
        }
        for _ in 0..generations {
            let children = join_all(youngest.iter().map(|it| self.children(access, &it.flow, &it.run))).await;
            youngest = children.into_iter().flatten().flat_map(|(children, _)| children).filter(has_failed).collect();
            line.extend_from_slice(&youngest);
        }
        line
    }

    /// Newest first, until `is_enough` holds for those found and the start of the oldest run read. Also says whether
    /// reading got that far.
    async fn runs_where(
        &self,
        access: &Access,
        flow: &FlowRef,
        period: &RunFilter,
        fits: impl Fn(&SourceRun) -> bool,
        is_enough: impl Fn(&[SourceRun], Timestamp) -> bool,
    ) -> Result<(Vec<SourceRun>, bool)> {
        let (mut paging, mut found) = (Paging::default(), Vec::new());
        for _ in 0..MAX_PAGES {
            let page = self.source.runs(access, flow, period, paging.link()?.as_deref()).await?;
            let runs = paging.take(page, |run| &run.id);
            let oldest = runs.last().map(|run| run.started);
            found.extend(runs.into_iter().filter(&fits));
            if paging.has_ended() || oldest.is_some_and(|oldest| is_enough(&found, oldest)) {
                return Ok((found, true));
            }
        }
        Ok((found, false))
    }
}

fn may_be_child(child: &SourceRun, parent: &SourceRun) -> bool {
    child.id != parent.id
        && child.tracking_id.is_some()
        && child.tracking_id == parent.tracking_id
        && is_within(child.started, Some(parent.started), parent.ended)
}

fn is_within(time: Timestamp, from: Option<Timestamp>, to: Option<Timestamp>) -> bool {
    Some(time) >= from && to.is_none_or(|to| time <= to)
}
