//! Reads what no run tells of a flow: whether its trigger fails, its schedule, and whether it is to be suspended.

use flowdesk_shared::flows::TriggerKind::{Http, Other, Polling, Webhook};
use serde_json::Value;

use super::fetch::Fetcher;
use super::scope::flow_ref;
use super::silence;
use crate::automation::history::queries::END_OF_TIME;
use crate::automation::history::queries::{KnownFlow, Orphaned, Setback, Setup, TriggerCheck, UsedConnection, Warning};
use crate::automation::inspect::diagnosis::check_error;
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
        let checks = self.source.trigger_checks(access, &flow_ref(flow), flow.read_periods.trigger.as_deref()).await;
        let check = match checks.as_ref().map(|checks| Vec::from_iter(checks.iter().take_while(|it| it.has_failed()))) {
            Ok(failed) if failed.is_empty() => TriggerCheck { at, failure: Ok(None), failing_since: None },
            Ok(failed) => TriggerCheck {
                at,
                failure: Ok(Some(clip(&check_error(&*self.source, access, failed[0]).await, 160))),
                failing_since: known_since
                    .or(Some(failed[failed.len() - 1].started.map_or(at, |it| it.as_millisecond()))),
            },
            Err(error) => TriggerCheck { at, failure: Err(Setback::of(error)), failing_since: known_since },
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

    /// Keeps the version. Once the maker has secured a trigger's outputs, no earlier run's may stay to be found.
    pub async fn note_details(&self, flow: &KnownFlow, details: &FlowDetails, read_at: i64) -> Result<Option<String>> {
        let is_secured =
            || Definition::read(&details.definition).trigger.is_some_and(|trigger| trigger.secured.outputs);
        if flow.has_fields && is_secured() {
            self.store.withdraw_fields(flow.number, END_OF_TIME).await?;
        }
        self.note_version(flow, &details.clone().into(), Some(read_at - self.source.clock_lag_ms())).await
    }

    pub async fn check_setup(&self, access: &Access, flow: &KnownFlow) -> Result<()> {
        let at = now_ms();
        self.note_setup(access, flow, self.source.flow_details(access, &flow.environment, &flow.flow.id).await, at)
            .await
    }

    /// `at` is when the details were asked for.
    pub(super) async fn note_setup(
        &self,
        access: &Access,
        flow: &KnownFlow,
        details: Result<FlowDetails>,
        at: i64,
    ) -> Result<()> {
        let known = flow.setup.clone().unwrap_or_default();
        let setup = match details {
            Ok(details) => {
                self.note_details(flow, &details, at).await?;
                let orphaned = match self.owner_if_orphaned(access, flow, &details).await {
                    Ok(owner) => owner.map(|owner| Orphaned {
                        owner,
                        first_seen: known.orphaned.as_ref().map_or(at, |it| it.first_seen),
                    }),
                    Err(_) => known.orphaned.clone(),
                };
                setup_of(details, at, Setup { orphaned, ..known }, self.source.retention().longest_run_ms)
            }
            Err(error) => Setup { tried_at: at, setback: Some(Setback::of(&error)), ..known },
        };
        self.store.set_setup(flow.number, &setup).await
    }

    /// The co-owners are asked for only once the main owner has left.
    async fn owner_if_orphaned(
        &self,
        access: &Access,
        flow: &KnownFlow,
        details: &FlowDetails,
    ) -> Result<Option<String>> {
        let Some(id) = &details.flow.owner else { return Ok(None) };
        let Some(owner) = self.source.person(access, id).await?.filter(|owner| owner.has_left) else { return Ok(None) };
        let Some(others) = self.source.owners(access, &flow_ref(flow)).await? else { return Ok(None) };
        for other in &others {
            if !self.source.person(access, other).await?.is_some_and(|other| other.has_left) {
                return Ok(None);
            }
        }
        Ok(Some(owner.name.unwrap_or_else(|| id.clone())))
    }
}

pub(super) fn tells_no_secret(definition: &Value) -> bool {
    definition.is_object() && !Definition::read(definition).may_tell_secret()
}

fn setup_of(details: FlowDetails, at: i64, known: Setup, longest_run_ms: i64) -> Setup {
    let Definition { trigger, steps } = Definition::read(&details.definition);
    let approvals = steps.iter().filter_map(|step| step.wait).filter(|wait| wait.is_for_person);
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
        max_runs: trigger.as_ref().and_then(|trigger| trigger.max_runs),
        is_event_driven: trigger.is_some_and(|it| matches!(it.kind, Polling | Webhook | Http | Other)),
        waits: steps.iter().any(|step| step.wait.is_some()),
        approval_limit_ms: approvals.map(|wait| wait.timeout_ms.unwrap_or(longest_run_ms).min(longest_run_ms)).min(),
        last_modified: details.last_modified,
        suspended_at: details.suspended_at,
        warning: details.estimated_suspension.map(|it| Warning { reason: it.reason, time: it.time, first_seen }),
        connections: details.connections.into_iter().map(used).collect(),
        orphaned: known.orphaned,
        tells_no_secret: tells_no_secret(&details.definition),
    }
}
