//! Keeps the versions of flows, and finds those that two runs had.

mod blame;
mod timeline;

use flowdesk_shared::changes::{Changes, NotCompared};
use flowdesk_shared::runs::Status;
use jiff::Timestamp;

pub use self::blame::Victim;
pub(super) use self::timeline::Timeline;
use super::fetch::Fetcher;
use super::queries::{KnownFlow, ReadableFlows, RunNumber, RunSelection, StoredRun, VersionPeriod};
use super::scope::flow_ref;
use crate::automation::inspect::versions::{Outline, compare, is_same_version};
use crate::automation::sources::{Access, FlowVersion, RunFilter, SourceRun};
use crate::support::error::{Kind, Result};
use crate::support::time::now_ms;

/// How a failure's version stands to that of its flow's last earlier success.
pub enum Comparison {
    Changed(Changes),
    /// With the id of that success.
    Unchanged(String),
    Impossible(NotCompared),
}

impl Fetcher {
    /// Gives its id, unless it cannot be read. `seen_at` is a time at which it was the flow's.
    pub(super) async fn note_version(
        &self,
        flow: &KnownFlow,
        version: &FlowVersion,
        seen_at: Option<i64>,
    ) -> Result<Option<String>> {
        let Some(outline) = Outline::of(version) else { return Ok(None) };
        let (id, saved) = (outline.id(), version.saved.map(Timestamp::as_millisecond));
        let until = seen_at.max(saved).unwrap_or_default();
        let since = match saved {
            Some(saved) => saved,
            None => self.timeline(flow).await?.first_seen(&id, until),
        };
        let period = VersionPeriod { id, since, until, is_saved: saved.is_some().into() };
        self.store.save_version(flow.number, &period, &outline).await.map(|()| Some(period.id))
    }

    pub(super) async fn timeline(&self, flow: &KnownFlow) -> Result<Timeline> {
        self.store.version_periods(&ReadableFlows(vec![flow.number])).await.map(Timeline)
    }

    /// Makes sure that the versions around a failure are stored, if it is the first after a success.
    pub(super) async fn note_versions_around(
        &self,
        access: &Access,
        flow: &KnownFlow,
        failure: &StoredRun,
    ) -> Result<()> {
        let started = failure.run.started.as_millisecond();
        let (success, earlier) = tokio::try_join!(
            self.last_stored(flow, Status::Succeeded, started),
            self.last_stored(flow, Status::Failed, started)
        )?;
        if earlier > success || failure.run.resubmit_of.is_some() {
            return Ok(());
        }
        if let Some(success) = success
            && self.timeline(flow).await?.has_one_version(success.started(), started)
        {
            return Ok(());
        }
        self.compare_with_last_success(access, flow, &failure.run, None).await.map(drop)
    }

    /// A flow that has had no run since an edit has no failure that would name the version before it.
    pub(super) async fn note_last_working_version(&self, access: &Access, flow: &KnownFlow) -> Result<()> {
        let (own, last) =
            (ReadableFlows(vec![flow.number]), self.last_stored(flow, Status::Succeeded, now_ms()).await?);
        let timeline = self.timeline(flow).await?;
        let unknown = last.filter(|last| timeline.at(last.started()).is_none());
        for stored in self.store.runs_numbered(&own, unknown.as_slice()).await?.iter().filter(|it| !it.is_forgotten) {
            self.version_of(access, flow, &stored.run).await?;
        }
        Ok(())
    }

    /// `step` is the one that failed.
    pub(super) async fn compare_with_last_success(
        &self,
        access: &Access,
        flow: &KnownFlow,
        failure: &SourceRun,
        step: Option<&str>,
    ) -> Result<Comparison> {
        let Some(success) = self.last_success(access, flow, failure.started).await? else {
            return Ok(Comparison::Impossible(NotCompared::NoEarlierSuccess));
        };
        let [from, to] = [&success, failure].map(|run| run.started.as_millisecond());
        let is_of_its_time = !self.may_have_older_version(&success) && !self.may_have_older_version(failure);
        let mut ids = Vec::new();
        for run in [failure, &success] {
            if is_of_its_time && self.timeline(flow).await?.has_one_version(from, to) {
                return Ok(Comparison::Unchanged(success.id.clone()));
            }
            ids.extend(self.version_of(access, flow, run).await?);
        }
        let (own, mut outlines) = (ReadableFlows(vec![flow.number]), Vec::new());
        for id in &ids {
            outlines.extend(self.store.outline(&own, id).await?);
        }
        let [new, old] = &outlines[..] else { return Ok(Comparison::Impossible(NotCompared::VersionNeverSeen)) };
        let items = if is_same_version(&ids[0], &ids[1]) { Vec::new() } else { compare(old, new, step) };
        if items.is_empty() {
            return Ok(Comparison::Unchanged(success.id));
        }
        let saved = self.timeline(flow).await?.saved(&ids[0], to);
        Ok(Comparison::Changed(Changes { last_good_run: Some(success.id), saved, items }))
    }

    /// As the service names it or, where it does not, by what is known of the run's time.
    async fn version_of(&self, access: &Access, flow: &KnownFlow, run: &SourceRun) -> Result<Option<String>> {
        let (key, started) = ((flow.number, run.id.clone()), run.started.as_millisecond());
        if let Some(id) = self.run_versions.get(&key).await {
            return Ok(Some(id));
        }
        let named = match self.source.version_of(access, &flow_ref(flow), &run.id).await {
            Err(error) if matches!(error.kind, Kind::NotFound | Kind::Refused) => None,
            named => named?,
        };
        if let Some(version) = named {
            // One that was saved after the run began is a later one.
            let is_own = version.saved.is_none_or(|saved| saved <= run.started);
            let seen_at = Some(started).filter(|_| !self.may_have_older_version(run) || version.saved.is_none());
            if let Some(id) = self.note_version(flow, &version, seen_at).await?.filter(|_| is_own) {
                self.run_versions.insert(key, id.clone()).await;
                return Ok(Some(id));
            }
        }
        if flow.setup.as_ref().is_none_or(|setup| setup.tried_at < started)
            && self.timeline(flow).await?.at(started).is_none()
        {
            let at = now_ms();
            match self.source.flow_details(access, &flow.environment, &flow.flow.id).await {
                Err(error) if matches!(error.kind, Kind::NotFound | Kind::Refused) => None,
                details => self.note_details(flow, &details?, at).await?,
            };
        }
        Ok(self.timeline(flow).await?.at(started).filter(|_| !self.may_have_older_version(run)).map(Into::into))
    }

    fn may_have_older_version(&self, run: &SourceRun) -> bool {
        run.resubmit_of.is_some() && self.source.kind().may_run_original_version()
    }

    /// The service is asked only if the history may lack a later one.
    async fn last_success(&self, access: &Access, flow: &KnownFlow, before: Timestamp) -> Result<Option<SourceRun>> {
        let (end, number) =
            (before.as_millisecond(), self.last_stored(flow, Status::Succeeded, before.as_millisecond()).await?);
        let stored = self
            .store
            .runs_numbered(&ReadableFlows(vec![flow.number]), number.as_slice())
            .await?
            .pop()
            .map(|it| it.run);
        let from = number.map_or(self.settings.kept_from_in(flow), RunNumber::started);
        if flow.is_deleted || flow.read_periods.cover(&(from..end)) {
            return Ok(stored);
        }
        let filter = RunFilter { status: Some(Status::Succeeded), since: None, until: Some(before) };
        let listed = self.source.runs(access, &flow_ref(flow), &filter, None).await?.items.into_iter();
        let earlier = listed.filter(|run| run.status == Status::Succeeded && run.started < before);
        Ok(earlier.chain(stored).max_by_key(|run| run.started))
    }

    async fn last_stored(&self, flow: &KnownFlow, status: Status, before: i64) -> Result<Option<RunNumber>> {
        Ok(self.store.newest(&RunSelection::of(flow.number, 0..before, Some(status)), RunNumber::TOP, 1).await?.pop())
    }
}
