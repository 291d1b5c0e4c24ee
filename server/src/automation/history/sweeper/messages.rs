//! No step shows which value in a run's error is a secret, so the flow's definition says whether the message is kept.

use std::collections::HashMap;

use jiff::SignedDuration;

use super::runs::RunReading;
use crate::automation::history::checks::tells_no_secret;
use crate::automation::history::queries::KnownFlow;
use crate::automation::sources::{Access, Paging, SourceRun};
use crate::support::error::Result;
use crate::support::time::{MINUTE_MS, now_ms};

const WITHHELD: &str = "The message is not stored, since the flow may handle a secret. The portal shows it.";
const CLOCK_SKEW_MS: i64 = MINUTE_MS;

/// The flows that were saved after they were listed.
#[derive(Default)]
pub struct Edits {
    asked_at: i64,
    /// By id: whether the new definition tells no secret.
    flows: HashMap<String, bool>,
}

impl RunReading<'_> {
    /// For runs that have just been fetched.
    pub(super) async fn withhold_messages(&mut self, runs: &mut [(&KnownFlow, SourceRun)]) -> Result<()> {
        let has_message = |run: &SourceRun| run.error.as_ref().is_some_and(|error| error.is_specific());
        let may_be_edited = |(flow, run): &(&KnownFlow, SourceRun)| {
            let known_at = flow.setup.as_ref().map_or(0, |setup| setup.tried_at).max(self.edits.asked_at);
            has_message(run) && is_safe(flow) && run.started.as_millisecond() > known_at - CLOCK_SKEW_MS
        };
        if !self.is_desktop && runs.iter().any(may_be_edited) {
            self.edits = self.read_edits().await?;
        }
        for (flow, run) in runs.iter_mut().filter(|(_, run)| has_message(run)) {
            if !is_safe(flow) || self.edits.flows.get(&flow.flow.id) == Some(&false) {
                run.error.iter_mut().for_each(|error| error.message = WITHHELD.into());
            }
        }
        Ok(())
    }

    /// Outside the reader's pace, so that no failure waits for it.
    async fn read_edits(&self) -> Result<Edits> {
        let listed = self.flows.values().filter_map(|flow| flow.flow.modified).max();
        let (since, access) =
            (listed.map(|time| time + SignedDuration::from_secs(1)), &Access::new(&self.access.caller));
        let (mut edits, mut paging) = (Edits { asked_at: now_ms(), ..Edits::default() }, Paging::default());
        while !paging.has_ended() {
            let page = self.feed.definitions(access, self.environment, since, paging.link()?.as_deref()).await?;
            let edited = paging.take(page, |details| &details.flow.id);
            edits.flows.extend(edited.into_iter().map(|it| (it.flow.id, tells_no_secret(&it.definition))));
        }
        Ok(edits)
    }
}

/// By a definition that is no older than the list.
fn is_safe(flow: &KnownFlow) -> bool {
    flow.setup.as_ref().is_some_and(|setup| setup.tells_no_secret && setup.last_modified >= flow.flow.modified)
}
