//! Azure's JSON for subscriptions, apps and workflows.

use flowdesk_shared::runs::{Environment, Flow};
use flowdesk_shared::source::Source;
use flowdesk_shared::status::FlowState;
use serde::Deserialize;
use serde_json::Value;

use crate::automation::sources::engine::wire::{NAME_CHARS, read_text, read_time};
use crate::automation::sources::engine::{Lenient, Listed};
use crate::automation::sources::{ConnectionReference, FlowDetails, FlowHandle, FlowVersion};
use crate::model::definition::{Definition, members};
use crate::model::workflow_id::WorkflowId;
use crate::support::text::tidy;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Subscription {
    subscription_id: String,
    display_name: Lenient<String>,
}

impl Listed for Subscription {
    fn key(&self) -> &str {
        &self.subscription_id
    }
}

impl Subscription {
    pub fn into_environment(self) -> Environment {
        environment(&self.subscription_id, self.display_name.0.as_deref())
    }
}

pub fn environment(id: &str, name: Option<&str>) -> Environment {
    let name = tidy(name.unwrap_or(id), NAME_CHARS);
    Environment { id: id.to_lowercase(), name, is_default: false, source: Source::LogicApps }
}

/// An app or a workflow. Its properties stay JSON, so that a surprise in one does not hide it.
#[derive(Deserialize)]
pub struct Resource {
    pub id: String,
    kind: Lenient<String>,
    #[serde(default)]
    properties: Value,
}

/// Names repeat from one resource group to the next.
impl Listed for Resource {
    fn key(&self) -> &str {
        &self.id
    }
}

impl Resource {
    /// A site's kind is a list, such as `functionapp,linux,workflowapp`.
    pub fn is_standard_app(&self) -> bool {
        self.has_kind("workflowapp")
    }

    pub fn is_stopped_app(&self) -> bool {
        is(&self.properties["state"], "Stopped")
    }

    fn has_kind(&self, kind: &str) -> bool {
        self.kind.0.iter().flat_map(|kinds| kinds.split(',')).any(|own| own.trim().eq_ignore_ascii_case(kind))
    }

    pub fn flow(&self) -> Flow {
        let id = WorkflowId::parse(&self.id);
        let name = match id {
            Some(WorkflowId { app: Some(app), name, .. }) => format!("{app}/{name}"),
            _ => self.id.rsplit('/').next().unwrap_or_default().into(),
        };
        Flow {
            id: self.id.clone(),
            name: tidy(&name, NAME_CHARS),
            state: self.state(),
            cannot_switch: id.is_some_and(|id| id.app.is_some()),
            stateless: self.has_kind("Stateless"),
            ..Flow::default()
        }
    }

    fn state(&self) -> FlowState {
        let state = self.properties.get("flowState").unwrap_or(&self.properties["state"]);
        match read_text(state) {
            _ if is(state, "Disabled") => FlowState::Stopped,
            // The app could not load it, so it does not run.
            _ if is(&self.properties["health"]["state"], "Unhealthy") => "Unhealthy".into(),
            Some(other) if !is(state, "Enabled") && !is(state, "NotSpecified") => other.into(),
            _ => FlowState::Started,
        }
    }

    /// A Standard workflow has it among its files, and not in a list.
    fn definition(&self) -> &Value {
        self.properties.get("definition").unwrap_or(&self.properties["files"]["workflow.json"]["definition"])
    }

    pub fn into_handle(self) -> FlowHandle {
        let (Flow { id, name, .. }, definition) = (self.flow(), self.definition());
        let may_call_flows = definition.is_null() || Definition::read(definition).callees().next().is_some();
        FlowHandle { id, name, entity_id: None, may_call_flows }
    }

    pub fn into_details(self) -> FlowDetails {
        FlowDetails {
            definition: self.definition().clone(),
            connections: self.connections(),
            parameter_values: self.properties["parameters"].clone(),
            last_modified: read_time(read_text(&self.properties["changedTime"])),
            ..self.flow().into()
        }
    }

    fn connections(&self) -> Vec<ConnectionReference> {
        let own = members(&self.properties["parameters"]["$connections"]["value"])
            .map(|(key, it)| connection(key, &it["id"], &it["connectionId"]));
        let file = &self.properties["files"]["connections.json"];
        let managed = members(&file["managedApiConnections"])
            .map(|(key, it)| connection(key, &it["api"]["id"], &it["connection"]["id"]));
        let built_in = members(&file["serviceProviderConnections"])
            .map(|(key, it)| connection(key, &it["serviceProvider"]["id"], &Value::Null));
        // That file has the connections of all the app's workflows.
        let definition = self.definition().to_string();
        let is_used = |it: &ConnectionReference| definition.contains(&format!("Name\":\"{}\"", it.key));
        own.chain(managed.chain(built_in).filter(is_used)).collect()
    }
}

/// From the properties of the workflow that a run names.
pub fn read_version(workflow: &Value) -> Option<FlowVersion> {
    let saved = read_time(read_text(&workflow["changedTime"]));
    Some(FlowVersion { definition: workflow.get("definition")?.clone(), saved, settings: None })
}

/// `connector` and `connection` are resource ids.
fn connection(key: &str, connector: &Value, connection: &Value) -> ConnectionReference {
    // An id can be an expression, which ends in no name.
    let name = |id: &Value| {
        let last = id.as_str().filter(|id| id.starts_with('/'))?.rsplit('/').next()?;
        Some(tidy(last, NAME_CHARS))
    };
    let key = tidy(key, NAME_CHARS);
    ConnectionReference {
        connector: name(connector).unwrap_or_else(|| key.clone()),
        connection_name: name(connection),
        key,
        ..ConnectionReference::default()
    }
}

fn is(value: &Value, word: &str) -> bool {
    value.as_str().is_some_and(|text| text.eq_ignore_ascii_case(word))
}
