//! Puts what the service says of a flow on the flow's page.

use flowdesk_shared::answer::{Omission, Part};
use flowdesk_shared::flows::{Connection, FlowPage, FlowTrigger, SuspensionWarning, TriggerKind};
use flowdesk_shared::problem::Code;
use flowdesk_shared::status::FlowState;
use jiff::Timestamp;

use crate::automation::sources::{ConnectionReference, FlowDetails};
use crate::model::definition::{Definition, Past, Trigger};
use crate::support::omission::OmissionBuilder;
use crate::support::secrets::{hide_in_data, hide_in_expressions};
use crate::support::text::tidy;
use crate::support::time::now;

const NAME_CHARS: usize = 120;
const CONDITION_CHARS: usize = 400;

pub fn missing_definition() -> OmissionBuilder {
    OmissionBuilder::new(Part::Definition, "The flow's trigger, schedule and connections")
}

/// `last_run` is the start of the latest run that was no resubmission.
pub fn fill(FlowPage { flow, incomplete }: &mut FlowPage, details: FlowDetails, last_run: Option<Timestamp>) {
    (flow.name, flow.state) = (details.flow.name, details.flow.state);
    flow.suspension_reason = details.flow.suspension_reason;
    flow.suspension_warning =
        details.estimated_suspension.map(|it| SuspensionWarning { reason: it.reason, time: it.time });
    (flow.owner, flow.last_modified) = (details.flow.owner, details.last_modified);
    flow.connections = details.connections.iter().map(connection).collect();

    let Some(trigger) = Definition::read(&details.definition).trigger else {
        let missing = OmissionBuilder::new(Part::Definition, "The flow's trigger and schedule");
        return incomplete.push(missing.because(Code::NotAvailable, "The service gives no definition for it."));
    };
    let connector = connector_of(&trigger, &details.connections);
    let conditions =
        trigger.conditions.iter().map(|it| tidy(&hide_in_data(&hide_in_expressions(it)), CONDITION_CHARS)).collect();
    let name = tidy(&trigger.name, NAME_CHARS);
    flow.trigger = Some(FlowTrigger { name, kind: trigger.kind, connector, conditions, checks: Vec::new() });
    let past = Past { last_run, last_saved: flow.last_modified };
    flow.schedule = trigger.schedule(past);
    if flow.state == FlowState::Started {
        flow.next_run = trigger.next_run(now(), past);
    }
    if trigger.kind == TriggerKind::Schedule && flow.schedule.is_none() {
        incomplete.push(unreadable_schedule());
    }
}

fn unreadable_schedule() -> Omission {
    let why = "It holds an expression, or has a form that Flowdesk does not read. The portal shows it.";
    OmissionBuilder::new(Part::Definition, "The flow's schedule").because(Code::NotAvailable, why)
}

fn connection(reference: &ConnectionReference) -> Connection {
    Connection {
        name: reference.display_name.as_ref().unwrap_or(&reference.connector).clone(),
        connector: reference.connector.clone(),
        id: reference.connection_name.clone(),
        of_invoker: reference.is_invokers,
    }
}

fn connector_of(trigger: &Trigger, references: &[ConnectionReference]) -> Option<String> {
    let named = trigger.connector.as_deref()?.rsplit('/').next()?;
    let reference = references.iter().find(|reference| reference.key == named);
    Some(reference.map_or_else(|| tidy(named, NAME_CHARS), |reference| reference.connector.clone()))
}
