//! Reads the runs that a plan is made from. They come from the service, never from the history.

use std::collections::BTreeSet;
use std::sync::Arc;

use flowdesk_shared::runs::Status;
use jiff::Timestamp;

use crate::error::Result;
use crate::sources::{Access, FlowRef, Paging, RunFilter, RunSource, SourceRun};
use crate::text::has_ignoring_case;
use crate::time::from_ms;

/// How many runs from before a period are looked through. Beyond them, only `Failed` ones are asked for.
const EARLIER_RUNS_SEARCHED: usize = 250;

type Runs = Vec<Arc<SourceRun>>;

/// A list of runs, newest first, as far as it has been read.
struct List<'a> {
    source: &'a dyn RunSource,
    flow: &'a FlowRef,
    filter: RunFilter,
    paging: Paging,
    runs: Runs,
}

impl List<'_> {
    async fn read_until(&mut self, access: &Access, is_enough: impl Fn(&Runs) -> bool) -> Result<()> {
        while !self.paging.has_ended() && !is_enough(&self.runs) {
            let page = self.source.runs(access, self.flow, &self.filter, self.paging.link()?.as_deref()).await?;
            let runs = self.paging.take(page, |run| &run.id);
            self.runs.extend(runs.into_iter().map(|run| Arc::new(SourceRun { trigger_output: None, ..run })));
        }
        Ok(())
    }
}

/// All runs that started from `since` on, the earlier ones that may have failed since then, and all back to the oldest
/// of the `named` ones.
pub async fn fresh_runs(
    source: &dyn RunSource,
    access: &Access,
    flow: &FlowRef,
    since: Option<Timestamp>,
    named: &BTreeSet<String>,
) -> Result<Runs> {
    // Of a run that was still under way at `since`.
    let earliest_start = |since: Timestamp| from_ms((since.as_millisecond() - source.retention().gone_ms).max(0));
    let open = |filter| List { source, flow, filter, paging: Paging::default(), runs: Vec::new() };
    let mut all = open(RunFilter { since: since.map(earliest_start), ..RunFilter::default() });
    let named_starts = |runs: &Runs| -> Vec<_> {
        runs.iter().filter(|run| has_ignoring_case(named, &run.id)).map(|run| run.started).collect()
    };
    all.read_until(access, |runs| named_starts(runs).len() == named.len()).await?;
    let Some(since) = since else { return Ok(all.runs) };

    let since = named_starts(&all.runs).into_iter().fold(since, Timestamp::min);
    let earliest = earliest_start(since);
    let has_all = |runs: &Runs| runs.last().is_some_and(|oldest| oldest.started < earliest);
    let has_enough =
        |runs: &Runs| runs.iter().rev().take_while(|run| run.started < since).count() > EARLIER_RUNS_SEARCHED;
    all.read_until(access, |runs| has_all(runs) || has_enough(runs)).await?;
    if let Some(last) = all.runs.last().filter(|_| !all.paging.has_ended() && !has_all(&all.runs)).cloned() {
        let mut failed = open(RunFilter { status: Some(Status::Failed), since: Some(earliest), until: Some(since) });
        failed.read_until(access, has_all).await?;
        all.runs.extend(failed.runs.into_iter().filter(|run| run.position() < last.position()));
    }
    Ok(all.runs)
}
