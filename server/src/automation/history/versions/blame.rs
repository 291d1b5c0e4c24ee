//! Whether a cause began with an edit. It asks only the history, and says nothing where that has a gap.

use flowdesk_shared::changes::AfterChange;
use flowdesk_shared::runs::Status;

use crate::automation::history::History;
use crate::automation::history::queries::{END_OF_TIME, KnownFlow, ReadableFlows, RunSelection};
use crate::automation::inspect::versions::compare;
use crate::support::error::Result;
use crate::support::time::from_ms;

/// A flow that has a cause in a step of its own.
pub struct Victim<'a> {
    pub flow: &'a KnownFlow,
    /// When the first of its failures with that cause ended.
    pub first_at: i64,
}

impl Victim<'_> {
    /// One for each flow.
    pub fn first_of_each(all: impl Iterator<Item = Self>) -> Vec<Self> {
        let mut all = Vec::from_iter(all);
        all.sort_by_key(|victim| (victim.flow.number, victim.first_at));
        all.dedup_by_key(|victim| victim.flow.number);
        all
    }
}

impl History {
    /// The earliest edit, if each of the cause's flows had one. What also hits a flow that nobody edited lies elsewhere.
    pub async fn edit_behind(
        &self,
        readable: &ReadableFlows,
        cause_id: &str,
        step: &str,
        victims: &[Victim<'_>],
    ) -> Result<Option<AfterChange>> {
        let mut edits = Vec::new();
        for victim in victims {
            match self.edit_before(&readable.among([victim.flow.number]), cause_id, step, victim).await? {
                Some(edit) => edits.push(edit),
                None => return Ok(None),
            }
        }
        Ok(edits.into_iter().min_by_key(|edit| edit.saved))
    }

    async fn edit_before(
        &self,
        own: &ReadableFlows,
        cause_id: &str,
        step: &str,
        &Victim { flow, first_at }: &Victim<'_>,
    ) -> Result<Option<AfterChange>> {
        let timeline = super::Timeline(self.store.version_periods(own).await?);
        let editions = timeline.editions();
        let Some(index @ 1..) = editions.iter().rposition(|edition| edition.since <= first_at) else { return Ok(None) };
        let (edit, end) = (&editions[index], editions.get(index + 1).map_or(END_OF_TIME, |next| next.since));
        let runs = |status, period| RunSelection { flows: own.clone(), period, status: Some(status) };
        let Some(success) = self.on_demand.fetcher.last_stored(flow, Status::Succeeded, end).await? else {
            return Ok(None);
        };
        let (last_good, first) =
            (success.started(), self.store.oldest(&runs(Status::Failed, edit.since..end), 1).await?);
        let is_clear = edit.is_saved
            && last_good < edit.since
            && first.first().is_some_and(|first| first.started() <= edit.until.min(first_at))
            && flow.read_periods.last_unread(&(last_good..end), None).is_none()
            && self.store.failures(own, &(last_good..edit.since), Some(cause_id)).await?.is_empty();
        let Some(old_id) = timeline.at(last_good).filter(|_| is_clear) else { return Ok(None) };
        let (old, new, mut first) = tokio::try_join!(
            self.store.outline(own, old_id),
            self.store.outline(own, &edit.id),
            self.store.runs_numbered(own, &first)
        )?;
        let change = old.zip(new).and_then(|(old, new)| compare(&old, &new, Some(step)).into_iter().next());
        Ok(change.zip(first.pop()).map(|(change, first)| AfterChange {
            flow_id: flow.flow.id.clone(),
            environment: flow.environment.clone(),
            saved: from_ms(edit.since),
            step: change.step.unwrap_or(change.path),
            run_id: first.run.id,
        }))
    }
}
