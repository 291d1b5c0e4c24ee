//! Works through one kind of visit, a few flows at a time, and holds their leases meanwhile.

use std::time::Duration;

use tokio::time::Instant;

use super::watch::Watch;
use crate::automation::history::queries::FlowNumber;
use crate::automation::history::queries::{NextVisit, VisitKind};
use crate::platform::jobs::SideBySide;
use crate::support::error::{Kind, Result};
use crate::support::time::{ms_after, now_ms};

const VISITS_AT_ONCE: usize = 4;
/// After this long, another replica takes over a dead one's visits.
const LEASE: Duration = Duration::from_secs(9);
const RENEWAL: Duration = Duration::from_secs(3);
/// After a visit that failed, in intervals.
const SETBACK_PAUSE: i64 = 2;

impl Watch<'_> {
    pub(super) async fn keep_visiting(&self, kind: VisitKind) -> Result<()> {
        let (store, access) =
            (&self.rights.store, if kind == VisitKind::Urgent { self.access().urgent() } else { self.access() });
        let tick = (self.rights.settings.watch_interval / 4).min(Duration::from_secs(2));
        let (mut visits, mut renewed) = (SideBySide::new("visit"), Instant::now());
        loop {
            for flow in self.lease(kind, VISITS_AT_ONCE - visits.under_way().len()).await? {
                let (visitor, access, viewer) = (self.visitor.clone(), access.clone(), self.viewer.clone());
                visits.begin(flow, async move { visitor.visit(&access, &viewer, flow, kind).await });
            }
            let ended = tokio::select! {
                ended = visits.ended_within(tick) => ended,
                () = self.queued.notified() => Vec::new(),
            };
            for (flow, outcome) in ended {
                store.schedule_visits(&self.viewer, kind, &[flow], self.next_visit(outcome)?).await?;
                if kind != VisitKind::Backlog {
                    self.queued.notify_waiters();
                }
            }
            if renewed.elapsed() >= RENEWAL && !visits.under_way().is_empty() {
                let flows: Vec<_> = visits.under_way().keys().copied().collect();
                store.schedule_visits(&self.viewer, kind, &flows, Some(ms_after(LEASE).into())).await?;
                renewed = Instant::now();
            }
        }
    }

    async fn lease(&self, kind: VisitKind, most: usize) -> Result<Vec<FlowNumber>> {
        let store = &self.rights.store;
        // Every flow's recent runs come before any flow's backlog.
        if most == 0 || kind == VisitKind::Backlog && store.has_unvisited_flows(&self.viewer).await? {
            return Ok(Vec::new());
        }
        let flows = store.lease_visits(&self.viewer, kind, most, ms_after(LEASE)).await?;
        if !flows.is_empty() {
            self.check_account().await?;
        }
        Ok(flows)
    }

    /// Fails where the trouble is not the flow's own.
    fn next_visit(&self, outcome: Result<Option<NextVisit>>) -> Result<Option<NextVisit>> {
        let error = match outcome {
            Err(error) if !matches!(error.kind, Kind::Database | Kind::Credential) => error,
            other => return other,
        };
        tracing::debug!(%error, "a flow cannot be read");
        let settings = &self.rights.settings;
        let pause = match error.kind {
            Kind::Throttled(wait) => (wait.as_millis() as i64).max(SETBACK_PAUSE * settings.interval_ms()),
            Kind::Refused | Kind::NotFound => settings.longest_interval_ms(),
            _ => SETBACK_PAUSE * settings.interval_ms(),
        };
        Ok(Some((now_ms() + pause).into()))
    }
}
