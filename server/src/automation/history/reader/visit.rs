//! What the reader does for one flow before it turns to the next.

use std::sync::Arc;

use flowdesk_shared::problem::Code;

use crate::automation::history::Need;
use crate::automation::history::causes::CauseReader;
use crate::automation::history::fetch::Fetcher;
use crate::automation::history::fields::{BATCH, FieldReader};
use crate::automation::history::queries::FlowNumber;
use crate::automation::history::queries::{END_OF_TIME, KnownFlow, NextVisit, RunSelection, TriggerCheck, VisitKind};
use crate::automation::sources::Access;
use crate::model::definition::Past;
use crate::support::error::Result;
use crate::support::time::{HOUR_MS, from_ms, now_ms};

const BACKLOG_PAGES: usize = 5;
/// For so long after its latest run, a flow is active.
const ACTIVE_MS: i64 = 2 * HOUR_MS;
/// A failure that has never been looked into is due before this time.
const FIRST_TRY: i64 = 1;

pub struct Visitor {
    pub fetcher: Arc<Fetcher>,
    pub fields: Arc<FieldReader>,
    pub causes: Arc<CauseReader>,
}

impl Visitor {
    /// Gives the next visit of this kind, if there is to be one.
    pub async fn visit(
        &self,
        access: &Access,
        viewer: &Arc<str>,
        flow: FlowNumber,
        kind: VisitKind,
    ) -> Result<Option<NextVisit>> {
        match (self.listed_flow(viewer, flow).await?, kind) {
            (Some(flow), VisitKind::Recent | VisitKind::Urgent) => self.read_recent(access, flow).await.map(Some),
            (Some(flow), VisitKind::Backlog) if flow.may_read() => {
                Ok((!self.read_backlog(access, &flow).await?).then(|| now_ms().into()))
            }
            _ => Ok(None),
        }
    }

    async fn listed_flow(&self, viewer: &Arc<str>, flow: FlowNumber) -> Result<Option<KnownFlow>> {
        Ok(self.fetcher.store.flows_numbered(viewer, &[flow]).await?.pop().filter(|flow| !flow.is_deleted))
    }

    async fn read_recent(&self, access: &Access, mut flow: KnownFlow) -> Result<NextVisit> {
        if self.next_visit(&flow).at <= now_ms() {
            self.fetcher.top_up(access, &flow, i64::MAX).await?;
            let has_read_before = flow.read_periods.read_at().is_some();
            flow = self.listed_flow(&flow.viewer, flow.number).await?.unwrap_or(flow);
            // An alert waits for the cause, so a new failure's does not wait behind the backlog, which also mends an error.
            if has_read_before && flow.may_read() {
                let news = now_ms() - HOUR_MS..END_OF_TIME;
                drop(self.causes.diagnose_some(access, &flow, &news, FIRST_TRY).await);
            }
        }
        self.fetcher.store.queue_backlog(&flow.viewer, flow.number).await?;
        Ok(self.next_visit(&flow))
    }

    /// A failure is likely in a flow that has run of late, and in one with a schedule when that is due.
    fn next_visit(&self, flow: &KnownFlow) -> NextVisit {
        let (at, periods) = (self.due_at(flow), &flow.read_periods);
        let is_active = periods.latest_start > now_ms() - ACTIVE_MS;
        let urgent_at = match flow
            .setup
            .as_ref()
            .filter(|_| flow.is_on())
            .and_then(|setup| Some((setup.schedule.as_ref()?, setup)))
        {
            _ if is_active && flow.has_running => Some(at),
            Some((schedule, setup)) => {
                // Half an interval after it, so that the run has been listed.
                let margin = self.fetcher.settings.interval_ms() / 2;
                let read_at = periods.read_at().unwrap_or_default();
                let past = Past {
                    last_run: (periods.latest_start > 0).then(|| from_ms(periods.latest_start)),
                    last_saved: setup.last_modified,
                };
                let due = schedule.next_after(from_ms(read_at - margin), past).map(|due| due.as_millisecond() + margin);
                due.map(|due| due.max(read_at + 2 * margin)).or(is_active.then_some(at))
            }
            None => is_active.then_some(at),
        };
        NextVisit { at: at.min(urgent_at.unwrap_or(at)), urgent_at }
    }

    /// Anybody's reading counts, but now and then each viewer's right has to be seen to hold.
    fn due_at(&self, flow: &KnownFlow) -> i64 {
        let settings = &self.fetcher.settings;
        let Some((own, anybodys)) = flow.read_at.zip(flow.read_periods.read_at()).filter(|_| flow.setback.is_none())
        else {
            return 0;
        };
        (anybodys + settings.interval_after(flow.read_periods.latest_start)).min(own + settings.longest_interval_ms())
    }

    /// A little of each kind, so that trouble with one holds up no other. Says whether nothing is left.
    async fn read_backlog(&self, access: &Access, flow: &KnownFlow) -> Result<bool> {
        let all = RunSelection::of(flow.number, 0..END_OF_TIME, None);
        let settings = &self.fetcher.settings;
        let is_due = |check: &TriggerCheck| {
            let interval = if check.failure.is_ok() { settings.longest_interval_ms() } else { settings.interval_ms() };
            // A run shows that the trigger worked.
            let worked_at = if matches!(check.failure, Ok(None)) { flow.read_periods.latest_start } else { 0 };
            check.at.max(worked_at) + interval <= now_ms()
        };
        if flow.is_on() && flow.trigger.as_ref().is_none_or(is_due) {
            self.fetcher.check_trigger(access, flow).await?;
        }
        if self.fetcher.needs_setup(flow, now_ms() - settings.setup_interval_ms()) {
            self.fetcher.check_setup(access, flow).await?;
        }
        let outcomes = [
            self.causes.diagnose_some(access, flow, &all.period, now_ms()).await,
            self.fields.keys.renew_some(access, flow).await,
            self.fields.read_some(access, flow, &all, BATCH).await,
            match self.fetcher.fill(access, flow, &Need::Runs(all.period.clone()), BACKLOG_PAGES).await {
                // Its share of pages is used up. The next recent visit queues it again.
                Err(error) if error.problem.code == Code::TooMany => Ok(true),
                // The last pages may have brought runs to read.
                Ok(true) => {
                    Ok(flow.read_periods.last_unread(&(settings.kept_from_in(flow)..END_OF_TIME), None).is_none())
                }
                other => other,
            },
        ];
        if outcomes.iter().any(|outcome| matches!(outcome, Ok(false))) {
            return Ok(false);
        }
        outcomes.into_iter().try_fold(true, |_, outcome| outcome)?;
        Ok(!flow.has_outdated_fields() || self.fields.read_outdated(access, flow).await?)
    }
}
