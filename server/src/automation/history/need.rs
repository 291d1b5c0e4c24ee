//! Which runs an answer needs, so that a call reads no more than those.

use std::ops::Range;

use flowdesk_shared::runs::Status;

use super::Scope;
use crate::automation::history::queries::ReadableFlows;
use crate::automation::history::queries::RunNumber;
use crate::automation::history::queries::{END_OF_TIME, HistoryStore, KnownFlow, RunSelection};
use crate::support::error::Result;

/// How many of a flow's runs a call looks through for what the service cannot filter.
const RUNS_SEARCHED: i64 = 500;
/// How many from before a period it looks through for failures that ended in the period.
const EARLIER_RUNS_SEARCHED: i64 = 250;

/// Each includes the newest runs.
#[derive(Clone, Debug)]
pub enum Need {
    /// All runs that started in a period.
    Runs(Range<i64>),
    /// The same, for the check before a resubmission. It cannot do with fewer, so it is outside the flow's share of pages.
    Whole(Range<i64>),
    /// All from a time on, and of the earlier ones at least those that the service's filter calls running or failed.
    Failures(i64),
    Page(PageNeed),
    /// The latest back to a time, among which are those that repeat a run of that time.
    Repeats(i64),
    LastSuccess,
}

/// The first `size` of a list, below the run numbered `before`.
#[derive(Clone, Debug)]
pub struct PageNeed {
    selection: RunSelection,
    before: RunNumber,
    size: usize,
}

/// Runs to ask the service for.
#[derive(Clone, PartialEq)]
pub(super) struct UnreadRuns {
    pub period: Range<i64>,
    pub status: Option<Status>,
}

impl Need {
    /// Nothing but the newest runs.
    pub const NEWEST: Self = Self::Runs(0..0);

    /// Also of the flows that the caller has not been seen to read yet, since reading them shows that.
    pub fn page(scope: &Scope, period: Range<i64>, status: Option<Status>, before: RunNumber, size: usize) -> Self {
        let flows = scope.flows().iter().filter(|flow| !flow.is_denied()).map(|flow| flow.number).collect();
        Self::Page(PageNeed { selection: RunSelection { flows: ReadableFlows(flows), period, status }, before, size })
    }

    /// A page is then made of these flows' runs only.
    pub(super) fn of_flows(&self, flows: ReadableFlows) -> Self {
        match self.clone() {
            Self::Page(PageNeed { selection, before, size }) => {
                Self::Page(PageNeed { selection: RunSelection { flows, ..selection }, before, size })
            }
            other => other,
        }
    }

    /// No run of any flow that started before this is needed.
    pub(super) async fn floor(&self, store: &HistoryStore, kept_from: i64) -> Result<i64> {
        let Self::Page(PageNeed { selection, before, size }) = self else { return Ok(kept_from) };
        let last = store.newest(selection, *before, *size).await?.get(size - 1).copied();
        Ok(last.map_or(0, RunNumber::started).max(kept_from))
    }

    /// What to read next of a flow whose newest runs have been read.
    pub(super) async fn next_unread(
        &self,
        store: &HistoryStore,
        flow: &KnownFlow,
        floor: i64,
    ) -> Result<Option<UnreadRuns>> {
        let unread_in = |period: Range<i64>, status: Option<Status>| {
            let period = flow.read_periods.last_unread(&(period.start.max(floor)..period.end), status.as_ref())?;
            Some(UnreadRuns { period, status })
        };
        let count = async |period| {
            store.count(&RunSelection { flows: ReadableFlows(vec![flow.number]), period, status: None }).await
        };
        match self {
            Self::Runs(period) | Self::Whole(period) => Ok(unread_in(period.clone(), None)),
            Self::LastSuccess => Ok(unread_in(0..END_OF_TIME, Some(Status::Succeeded)).filter(|_| !flow.has_succeeded)),
            Self::Repeats(since) => match unread_in(*since..END_OF_TIME, None) {
                Some(unread) if count(unread.period.end..END_OF_TIME).await? < RUNS_SEARCHED => Ok(Some(unread)),
                _ => Ok(None),
            },
            Self::Failures(since) => {
                // A run can go on for weeks. Those that still do are stored first, so that their end is seen.
                let earlier = since - store.retention().gone_ms..*since;
                let filtered = unread_in(earlier.clone(), Some(Status::Running))
                    .or(unread_in(earlier.clone(), Some(Status::Failed)));
                match unread_in(earlier.start..END_OF_TIME, None) {
                    Some(unread) if unread.period.end > *since => Ok(Some(unread)),
                    Some(unread)
                        if filtered.is_some() && count(unread.period.end..*since).await? < EARLIER_RUNS_SEARCHED =>
                    {
                        Ok(Some(unread))
                    }
                    _ => Ok(filtered),
                }
            }
            Self::Page(PageNeed { selection, before, .. }) => {
                let period = selection.period.start..selection.period.end.min(before.started() + 1);
                match unread_in(period.clone(), None) {
                    // The service filters by exact status, so this misses a timed-out run among the failed ones.
                    Some(open)
                        if may_filter(selection)
                            && count(open.period.end..selection.period.end).await? >= RUNS_SEARCHED =>
                    {
                        Ok(unread_in(period, selection.status.clone()))
                    }
                    open => Ok(open),
                }
            }
        }
    }
}

/// A period limits the reading by itself.
fn may_filter(selection: &RunSelection) -> bool {
    let filterable = [Status::Succeeded, Status::Running, Status::Failed, Status::Cancelled];
    selection.period.start == 0 && selection.status.as_ref().is_some_and(|status| filterable.contains(status))
}
