//! Finds a flow's runs of one status.
//!
//! The service filters by exact status, and is known to take only four. `Failed` also stands for timed-out runs, which
//! only the unfiltered list is sure to have.

use std::sync::Arc;

use jiff::Timestamp;

use super::pages::RunPages;
use crate::error::Result;
use crate::sources::{Access, FlowRef};

/// How many of a flow's runs are looked through for what the service cannot filter.
pub const RUNS_SEARCHED: usize = 500;

#[derive(Clone)]
pub struct Search {
    pub(super) main: Arc<RunPages>,
    /// Reaches further back at less cost, but has only the status itself.
    pub(super) filtered: Option<Arc<RunPages>>,
    /// A period limits the reading, so [`RUNS_SEARCHED`] does not.
    pub(super) has_start: bool,
}

impl Search {
    pub fn flow(&self) -> &Arc<FlowRef> {
        &self.main.flow
    }

    /// A run may be in more than one.
    pub fn pages(&self) -> impl Iterator<Item = &Arc<RunPages>> {
        std::iter::once(&self.main).chain(&self.filtered)
    }

    /// If the unfiltered list was not read far enough, gives the start of its oldest run.
    pub async fn read_until(
        &self,
        access: &Access,
        is_enough: impl Fn(&RunPages) -> bool,
    ) -> Result<Option<Timestamp>> {
        let Some(filtered) = &self.filtered else {
            return self.main.read_until(access, is_enough).await.map(|()| None);
        };
        let is_short = || !self.main.has_ended() && !is_enough(&self.main);
        self.main.read_until(access, |pages| !pages.runs().is_empty()).await?;
        if is_short() {
            filtered.read_until(access, &is_enough).await?;
        }
        let is_at_limit = |pages: &RunPages| !self.has_start && pages.runs().len() >= RUNS_SEARCHED;
        self.main.read_until(access, |pages| is_enough(pages) || is_at_limit(pages)).await?;
        let oldest = self.main.runs().last().map(|oldest| oldest.started);
        Ok(oldest.filter(|_| is_short()))
    }
}
