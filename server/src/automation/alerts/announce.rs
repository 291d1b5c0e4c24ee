//! Opens and resolves incidents. The change, its activity and its message are one transaction.

use flowdesk_shared::decisions::ActivityKind;
use serde_json::Value;

use super::channel::Channel;
use super::watch::AlertWatch;
use super::{AffectedFlow, Observation, Summary, message};
use crate::automation::history::queries::Incident;
use crate::automation::records::activity::{BY_SERVER, NewActivity};
use crate::automation::sources::FlowRef;
use crate::platform::store::Write;
use crate::support::error::Result;

impl From<&FlowRef> for AffectedFlow {
    fn from(flow: &FlowRef) -> Self {
        Self { environment: flow.environment.clone(), id: flow.id.clone(), name: flow.name.clone() }
    }
}

impl AlertWatch {
    pub(super) async fn open(&self, channel: &Channel, group: &[(&Incident, Observation)]) -> Result<()> {
        let (id, summaries) =
            (&group[0].0.id, Vec::from_iter(group.iter().map(|(incident, seen)| (*incident, &seen.summary))));
        let Some(mut write) = self.context.history.store.open_incidents(id, &summaries).await? else { return Ok(()) };
        for (_, summary) in summaries {
            write.add_activity(&self.activity(summary, ActivityKind::IncidentOpened)).await?;
        }
        let event = message::opened(id, &Vec::from_iter(group.iter().map(|(_, seen)| seen)));
        self.commit(channel, write, id, Some(event)).await
    }

    /// The message goes out with the last incident of an alert. `left` are that alert's failures that need somebody.
    pub(super) async fn resolve(
        &self,
        channel: &Channel,
        incident: &Incident,
        all: &[Incident],
        left: usize,
    ) -> Result<()> {
        let Some((mut write, is_last)) = self.context.history.store.resolve_incident(incident).await? else {
            return Ok(());
        };
        let Some((id, summary)) = incident.alert.as_ref().zip(incident.summary()?) else { return write.commit().await };
        write.add_activity(&self.activity(&summary, ActivityKind::IncidentResolved)).await?;
        let of_alert =
            all.iter().filter(|other| other.alert == incident.alert).filter_map(|other| other.summary().transpose());
        let summaries: Vec<Summary> = of_alert.collect::<Result<_>>()?;
        self.commit(channel, write, id, is_last.then(|| message::resolved(id, &Vec::from_iter(&summaries), left))).await
    }

    fn activity(&self, summary: &Summary, what: ActivityKind) -> Vec<NewActivity> {
        let entry = |flow: &AffectedFlow| {
            let key = self.context.source.key_of(&FlowRef::new(&flow.environment, &flow.id, &flow.name));
            NewActivity { finding: summary.finding, ..NewActivity::new(key, what, BY_SERVER) }
        };
        summary.flows.iter().map(entry).collect()
    }

    pub(super) async fn commit(
        &self,
        channel: &Channel,
        mut write: Write,
        alert: &str,
        event: Option<Value>,
    ) -> Result<()> {
        let Some(event) = event else { return write.commit().await };
        for outbox in &channel.outboxes {
            outbox.queue(&mut write, alert, &event).await?;
        }
        write.commit().await?;
        tracing::info!(alert, event = event["type"].as_str(), kind = event["data"]["kind"].as_str(), "alert queued");
        channel.outboxes.iter().for_each(|outbox| outbox.wake());
        Ok(())
    }
}
