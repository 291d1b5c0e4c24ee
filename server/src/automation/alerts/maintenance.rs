//! Maintenance windows. Their failures open no incident, and one message at the end says what is left open.

use std::collections::{BTreeMap, HashSet};

use super::channel::Channel;
use super::watch::AlertWatch;
use super::{AffectedFlow, Summary, message};
use crate::automation::history::queries::{END_OF_TIME, FlowNumber, NewFailures};
use crate::automation::history::{Scope, flow_ref};
use crate::automation::records::decisions::Decided;
use crate::automation::recovery::backlogs;
use crate::support::error::Result;
use crate::support::time::{DAY_MS, now_ms};

/// In beats, so that the window's last failures have been read.
const SETTLING: i64 = 2;

/// One that has begun, as far as one channel hears of its flows.
pub(super) struct Window {
    decided: Decided,
    pub flows: Vec<FlowNumber>,
}

impl AlertWatch {
    pub(super) async fn windows(&self, scope: &Scope) -> Result<Vec<Window>> {
        let (listed, mut by_end) = (Vec::from_iter(scope.flows().iter().map(|flow| flow.number)), BTreeMap::new());
        for (flow, decided) in self.context.history.store.begun_windows(&listed).await? {
            let key = (decided.muted_until, decided.target.clone());
            by_end.entry(key).or_insert(Window { decided, flows: Vec::new() }).flows.push(flow);
        }
        Ok(by_end.into_values().collect())
    }

    /// Keeps the window's new failures from incidents, and tells of its end once that has come.
    pub(super) async fn keep_window(
        &self,
        channel: &Channel,
        scope: &Scope,
        news: &NewFailures<'_>,
        window: &Window,
    ) -> Result<()> {
        let (history, Decided { target: id, muted_from, muted_until, .. }) = (&self.context.history, &window.decided);
        let period = muted_from.unwrap_or_default()..muted_until.unwrap_or_default();
        let own = NewFailures { flows: &news.flows.among(window.flows.iter().copied()), ..*news };
        history.store.assign_to_window(&own, &period, id).await?;
        if now_ms() < period.end + SETTLING * history.settings.beat_ms() {
            return Ok(());
        }
        let scope = scope.part(|flow| window.flows.contains(&flow.number));
        let mut open = Vec::new();
        for (flow, backlog) in backlogs(&self.context, &scope, &(period.start..END_OF_TIME), &HashSet::new()).await? {
            let count =
                backlog.unrecovered.iter().filter(|each| each.is_open).map(|each| each.group.count as usize).sum();
            open.extend(
                scope.flow(flow).filter(|_| count > 0).map(|flow| (count, AffectedFlow::from(&*flow_ref(flow)))),
            );
        }
        open.sort_by(|a, b| (b.0, &a.1.name).cmp(&(a.0, &b.1.name)));
        let summary = Summary {
            count: open.iter().map(|(count, _)| count).sum(),
            flows: open.into_iter().map(|(_, flow)| flow).collect(),
            since: period.start,
            ..Summary::default()
        };
        let unread = scope.flows().iter().filter(|flow| flow.setback.is_some() || !flow.may_read()).count();
        let event = message::maintenance_ended(id, &summary, window.flows.len(), unread);
        let Some(write) = history.store.close_window(&window.flows, id).await? else { return Ok(()) };
        // One that ended while no server raised alerts is no news.
        self.commit(channel, write, id, (period.end > now_ms() - DAY_MS).then_some(event)).await
    }
}
