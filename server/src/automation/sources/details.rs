//! What a source knows of a flow beyond its name and state.

use flowdesk_shared::runs::Flow;
use jiff::Timestamp;
use serde_json::Value;

use crate::model::workflow_id::WorkflowId;
use crate::support::text::same_ignoring_case;

pub const STATELESS: &str = "stateless: it keeps no run history, so nothing is known of its health";

/// Not `Debug`, since makers write secrets into definitions.
#[derive(Clone)]
pub struct FlowDetails {
    pub flow: Flow,
    /// In the workflow definition language; null if the service gives none.
    pub definition: Value,
    pub connections: Vec<ConnectionReference>,
    /// What a Consumption workflow sets its definition's parameters to.
    pub parameter_values: Value,
    pub last_modified: Option<Timestamp>,
    /// What other flows call this one by.
    pub workflow_entity_id: Option<String>,
    pub estimated_suspension: Option<Suspension>,
    pub suspended_at: Option<Timestamp>,
}

impl From<Flow> for FlowDetails {
    fn from(flow: Flow) -> Self {
        Self {
            flow,
            definition: Value::Null,
            connections: Vec::new(),
            parameter_values: Value::Null,
            last_modified: None,
            workflow_entity_id: None,
            estimated_suspension: None,
            suspended_at: None,
        }
    }
}

/// A flow as it was saved once. Not `Debug` either.
pub struct FlowVersion {
    pub definition: Value,
    pub saved: Option<Timestamp>,
    /// The connections and the parameters' values, if the service gives them with this version.
    pub settings: Option<(Vec<ConnectionReference>, Value)>,
}

impl From<FlowDetails> for FlowVersion {
    fn from(FlowDetails { definition, connections, parameter_values, last_modified, .. }: FlowDetails) -> Self {
        Self { definition, saved: last_modified, settings: Some((connections, parameter_values)) }
    }
}

#[derive(Clone, Debug, Default)]
pub struct ConnectionReference {
    /// What the definition's steps call it.
    pub key: String,
    /// Such as `shared_sharepointonline`.
    pub connector: String,
    /// The connector's, such as `SharePoint`.
    pub display_name: Option<String>,
    /// A solution's flow may name none.
    pub connection_name: Option<String>,
    /// Of the solution's connection reference.
    pub logical_name: Option<String>,
    /// The flow uses the connection of whoever starts it.
    pub is_invokers: bool,
}

/// As their directory knows them.
#[derive(Clone, Default)]
pub struct Person {
    pub name: Option<String>,
    pub addresses: Vec<String>,
    /// Their account is disabled or deleted.
    pub has_left: bool,
}

/// One of an environment's connections.
#[derive(Clone, Debug)]
pub struct ListedConnection {
    /// See [`ConnectionReference::connection_name`].
    pub id: String,
    pub connector: String,
    /// An Entra object id.
    pub owner_id: Option<String>,
    /// Why the service cannot use it, such as `Unauthorized`. The message that comes with that is about its owner.
    pub error: Option<String>,
    pub changed: Option<Timestamp>,
}

/// The service's warning that it will turn a flow off.
#[derive(Clone, Debug)]
pub struct Suspension {
    pub reason: String,
    pub time: Option<Timestamp>,
}

/// A flow as the caller or the callee of another.
#[derive(Clone, Debug)]
pub struct FlowHandle {
    pub id: String,
    pub name: String,
    /// See [`FlowDetails::workflow_entity_id`].
    pub entity_id: Option<String>,
    /// False if its summary shows no call of a child flow.
    pub may_call_flows: bool,
}

impl FlowHandle {
    /// As far as a list tells. A Standard workflow calls only those of its own app.
    pub fn may_call(&self, callee: &Self) -> bool {
        let [own, other] = [self, callee].map(|flow| WorkflowId::parse(&flow.id).and_then(|id| id.app));
        self.may_call_flows && own.is_none_or(|own| other.is_some_and(|other| own.eq_ignore_ascii_case(other)))
    }

    /// Whether a step of the flow `caller` means this flow. A Standard workflow calls one of its own app by name.
    pub fn is_called(&self, caller: &str, reference: &str) -> bool {
        let sibling = caller.rsplit_once('/').map(|(app, _)| format!("{app}/{reference}"));
        self.entity_id.iter().chain([&self.id]).any(|id| same_ignoring_case(id, reference))
            || sibling.is_some_and(|sibling| same_ignoring_case(&sibling, &self.id))
    }
}
