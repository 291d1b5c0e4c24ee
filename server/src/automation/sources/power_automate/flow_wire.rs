//! The service's JSON for an environment and a flow. A list leaves out the definition and the connections.

use flowdesk_shared::runs::{Environment, Flow};
use flowdesk_shared::source::Source;
use serde::Deserialize;
use serde_json::Value;

use crate::automation::sources::engine::Lenient;
use crate::automation::sources::engine::wire::{Item, NAME_CHARS, read_text, read_time};
use crate::automation::sources::{ConnectionReference, FlowDetails, FlowHandle, FlowVersion, Suspension};
use crate::model::definition::members;
use crate::model::twins::organisation;
use crate::support::text::tidy;

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct EnvironmentProperties {
    display_name: Lenient<String>,
    is_default: Lenient<bool>,
    #[serde(default)]
    linked_environment_metadata: Value,
}

impl Item<EnvironmentProperties> {
    pub fn organisation(&self) -> Option<String> {
        let linked = &self.properties.linked_environment_metadata;
        organisation(&linked["instanceUrl"].as_str().or(linked["instanceApiUrl"].as_str())?.parse().ok()?)
    }

    pub fn into_environment(self) -> Environment {
        let name = tidy(self.properties.display_name.0.as_ref().unwrap_or(&self.name), NAME_CHARS);
        let is_default = self.properties.is_default.0 == Some(true);
        Environment { name, is_default, id: self.name, source: Source::PowerAutomate }
    }
}

/// The parts whose shapes vary stay JSON, so that a surprise in one does not hide the flow.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct FlowProperties {
    display_name: Lenient<String>,
    state: Lenient<String>,
    flow_suspension_reason: Lenient<String>,
    flow_suspension_time: Value,
    last_modified_time: Lenient<String>,
    workflow_entity_id: Lenient<String>,
    definition: Value,
    definition_summary: Value,
    connection_references: Value,
    creator: Value,
    owning_user: Value,
    estimated_suspension_data: Value,
}

impl Item<FlowProperties> {
    pub fn is_deleted(&self) -> bool {
        self.properties.state.0.as_deref().is_some_and(|state| state.eq_ignore_ascii_case("Deleted"))
    }

    fn flow(&self) -> Flow {
        let FlowProperties { display_name, state, flow_suspension_reason, .. } = &self.properties;
        let reason = flow_suspension_reason.0.as_ref().filter(|reason| *reason != "None");
        Flow {
            id: self.name.clone(),
            name: tidy(display_name.0.as_ref().unwrap_or(&self.name), NAME_CHARS),
            state: tidy(state.0.as_deref().unwrap_or("Started"), 40).into(),
            suspension_reason: reason.map(|reason| tidy(reason, NAME_CHARS)),
            workflow_id: self.properties.workflow_entity_id.0.as_ref().map(|id| id.to_lowercase()),
            owner: read_text(&self.properties.owning_user["azureActiveDirectoryObjectId"])
                .or(read_text(&self.properties.creator["objectId"])),
            ..Flow::default()
        }
    }

    pub fn into_flow(self) -> Flow {
        self.flow()
    }

    pub fn into_handle(self) -> FlowHandle {
        let Flow { id, name, .. } = self.flow();
        let is_call = |step: &Value| step["type"].as_str().is_some_and(|kind| kind.eq_ignore_ascii_case("Workflow"));
        let (steps, entity_id) =
            (self.properties.definition_summary["actions"].as_array(), self.properties.workflow_entity_id.0);
        // A summary names nested steps too. Only a solution's flow can call another, and it has an entity id.
        let may_call_flows = steps.map_or(entity_id.is_some(), |steps| steps.iter().any(is_call));
        FlowHandle { id, name, entity_id, may_call_flows }
    }

    pub fn into_details(self) -> FlowDetails {
        let (flow, more) = (self.flow(), self.properties);
        let warning = &more.estimated_suspension_data;
        FlowDetails {
            flow,
            definition: more.definition,
            connections: read_connections(&more.connection_references),
            parameter_values: Value::Null,
            last_modified: read_time(more.last_modified_time.0),
            workflow_entity_id: more.workflow_entity_id.0,
            suspended_at: read_time(read_text(&more.flow_suspension_time)),
            estimated_suspension: read_text(&warning["reason"])
                .filter(|reason| reason != "None")
                .map(|reason| Suspension { reason, time: read_time(read_text(&warning["time"])) }),
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Permission {
    role_name: String,
    principal: Value,
}

impl Permission {
    pub fn may_change(&self) -> bool {
        !self.role_name.eq_ignore_ascii_case("CanView")
    }

    pub fn user(self) -> Option<String> {
        read_text(&self.principal["id"])
            .filter(|_| self.principal["type"].as_str().is_some_and(|kind| kind.eq_ignore_ascii_case("User")))
    }
}

/// From the properties of the flow that a run has attached.
pub fn read_version(flow: &Value) -> Option<FlowVersion> {
    let references = Some(&flow["connectionReferences"]).filter(|references| references.is_object());
    Some(FlowVersion {
        definition: flow.get("definition")?.clone(),
        saved: read_time(read_text(&flow["lastModifiedTime"])),
        settings: references.map(|references| (read_connections(references), Value::Null)),
    })
}

pub fn read_connections(references: &Value) -> Vec<ConnectionReference> {
    members(references).map(|(key, reference)| read_connection(key, reference)).collect()
}

/// A solution's export has `api.name` and `runtimeSource` where the API has `id` and `source`.
fn read_connection(key: &str, reference: &Value) -> ConnectionReference {
    let connector = reference["id"].as_str().or(reference["api"]["name"].as_str()).unwrap_or(key);
    let source = reference["source"].as_str().or(reference["runtimeSource"].as_str());
    ConnectionReference {
        key: tidy(key, NAME_CHARS),
        connector: tidy(connector.rsplit('/').next().unwrap_or(connector), NAME_CHARS),
        display_name: read_text(&reference["displayName"]),
        connection_name: read_text(&reference["connectionName"]),
        logical_name: [reference, &reference["connection"]]
            .into_iter()
            .find_map(|it| read_text(&it["connectionReferenceLogicalName"])),
        is_invokers: source.is_some_and(|source| source.eq_ignore_ascii_case("Invoker")),
    }
}
