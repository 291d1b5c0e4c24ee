//! Reads what no run tells of a flow: whether its trigger fails, its schedule, and whether it is to be suspended.

use super::fetch::Fetcher;
use super::scope::flow_ref;
use super::silence;
use crate::automation::history::queries::END_OF_TIME;
use crate::automation::history::queries::{KnownFlow, Setback, Setup, TriggerCheck, UsedConnection, Warning};
use crate::automation::sources::{Access, ConnectionReference, FlowDetails};
use crate::model::definition::Definition;
use crate::model::definition::PlainRecurrence;
use crate::support::error::Result;
use crate::support::text::clip;
use crate::support::time::now_ms;

impl Fetcher {
    /// A trigger that fails makes no run, so only its own checks show that.
    pub async fn check_trigger(&self, access: &Access, flow: &KnownFlow) -> Result<()> {
        let (at, known_since) = (now_ms(), flow.trigger.as_ref().and_then(|check| check.failing_since));
        let check =
            match self.source.trigger_failure(access, &flow_ref(flow), flow.read_periods.trigger.as_deref()).await {
                Ok(None) => TriggerCheck { at, failure: Ok(None), failing_since: None },
                Ok(Some(failing)) => TriggerCheck {
                    at,
                    failure: Ok(Some(clip(&failing.failure.line(), 160))),
                    failing_since: known_since.or(Some(failing.since.map_or(at, |since| since.as_millisecond()))),
                },
                Err(error) => TriggerCheck { at, failure: Err(Setback::of(&error)), failing_since: known_since },
            };
        self.store.set_trigger_check(flow.number, &check).await
    }

    /// Also when a run is overdue by a schedule that may have been changed since it was read.
    pub fn needs_setup(&self, flow: &KnownFlow, fresh_since: i64) -> bool {
        let Some(setup) = &flow.setup else { return flow.is_on() || flow.is_suspended() };
        let missed = silence::missed_run(
            flow,
            Some(flow.read_periods.latest_start).filter(|&start| start > 0),
            None,
            &self.settings,
        );
        let retry_at = setup.tried_at + self.settings.longest_interval_ms();
        setup.tried_at < flow.switched_at.unwrap_or(0)
            || flow.is_on() && setup.tried_at < fresh_since
            || flow.is_on() && setup.setback.is_some() && retry_at < now_ms()
            || flow.is_on()
                && missed.is_some_and(|due| setup.tried_at < due || setup.max_runs.is_some() && retry_at < now_ms())
    }

    /// Once the maker has secured a trigger's outputs, no earlier run's may stay to be found.
    pub async fn heed_securing(&self, flow: &KnownFlow, details: &FlowDetails) -> Result<()> {
        let is_secured =
            || Definition::read(&details.definition).trigger.is_some_and(|trigger| trigger.secured.outputs);
        if flow.has_fields && is_secured() {
            self.store.withdraw_fields(flow.number, END_OF_TIME).await
        } else {
            Ok(())
        }
    }

    pub async fn check_setup(&self, access: &Access, flow: &KnownFlow) -> Result<()> {
        let (at, known) = (now_ms(), flow.setup.clone().unwrap_or_default());
        let setup = match self.source.flow_details(access, &flow.environment, &flow.flow.id).await {
            Ok(details) => {
                self.heed_securing(flow, &details).await?;
                setup_of(details, at, known)
            }
            Err(error) => Setup { tried_at: at, setback: Some(Setback::of(&error)), ..known },
        };
        self.store.set_setup(flow.number, &setup).await
    }
}

fn setup_of(details: FlowDetails, at: i64, known: Setup) -> Setup {
    let first_seen = known.warning.map_or(at, |warning| warning.first_seen);
    let used = |reference: ConnectionReference| UsedConnection {
        id: reference.connection_name,
        name: reference.display_name.unwrap_or(reference.connector),
    };
    Setup {
        read_at: at,
        tried_at: at,
        setback: None,
        schedule: PlainRecurrence::of(&details.definition),
        max_runs: Definition::read(&details.definition).trigger.and_then(|trigger| trigger.max_runs),
        last_modified: details.last_modified,
        suspended_at: details.suspended_at,
        warning: details.estimated_suspension.map(|it| Warning { reason: it.reason, time: it.time, first_seen }),
        connections: details.connections.into_iter().map(used).collect(),
    }
}
