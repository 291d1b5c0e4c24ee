//! What the reader does for one flow before it turns to the next.

use std::sync::Arc;

use flowdesk_shared::problem::Code;

use crate::automation::history::Need;
use crate::automation::history::causes::CauseReader;
use crate::automation::history::fetch::Fetcher;
use crate::automation::history::fields::{BATCH, FieldReader};
use crate::automation::history::queries::FlowNumber;
use crate::automation::history::queries::{END_OF_TIME, KnownFlow, RunSelection, TriggerCheck, VisitKind};
use crate::automation::sources::Access;
use crate::support::error::Result;
use crate::support::time::now_ms;

const BACKLOG_PAGES: usize = 5;

pub struct Visitor {
    pub fetcher: Arc<Fetcher>,
    pub fields: Arc<FieldReader>,
    pub causes: Arc<CauseReader>,
}

impl Visitor {
    /// Gives the time of the next visit of this kind, if there is to be one.
    pub async fn visit(
        &self,
        access: &Access,
        viewer: &Arc<str>,
        flow: FlowNumber,
        kind: VisitKind,
    ) -> Result<Option<i64>> {
        match (self.listed_flow(viewer, flow).await?, kind) {
            (Some(flow), VisitKind::Recent) => self.read_recent(access, flow).await.map(Some),
            (Some(flow), VisitKind::Backlog) if flow.may_read() => {
                Ok((!self.read_backlog(access, &flow).await?).then(now_ms))
            }
            _ => Ok(None),
        }
    }

    async fn listed_flow(&self, viewer: &Arc<str>, flow: FlowNumber) -> Result<Option<KnownFlow>> {
        Ok(self.fetcher.store.flows_numbered(viewer, &[flow]).await?.pop().filter(|flow| !flow.is_deleted))
    }

    async fn read_recent(&self, access: &Access, mut flow: KnownFlow) -> Result<i64> {
        if self.due_at(&flow) <= now_ms() {
            self.fetcher.top_up(access, &flow, i64::MAX).await?;
            flow = self.listed_flow(&flow.viewer, flow.number).await?.unwrap_or(flow);
        }
        self.fetcher.store.queue_backlog(&flow.viewer, flow.number).await?;
        Ok(self.due_at(&flow))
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
            check.at + interval <= now_ms()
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
