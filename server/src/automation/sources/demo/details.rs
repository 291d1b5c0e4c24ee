//! A demo flow's definition and connections, as the service would give them.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use super::items::{Item, scatter};
use super::model::{Connector, DAY, DemoFlow, Edit, LOOP, Step, Trigger, Work};
use super::world::World;
use crate::automation::sources::{ConnectionReference, FlowDetails};
use crate::support::time::from_ms;

/// As they were at `time`.
pub fn at(flow: &DemoFlow, world: &World, time: i64) -> FlowDetails {
    let in_steps = flow.steps.iter().filter_map(|Step(_, work, _)| Some(work.operation()?.0));
    let connectors: BTreeSet<_> = in_steps.chain(flow.trigger.connector()).collect();
    let connection = |Connector(id, name)| ConnectionReference {
        key: id.into(),
        connector: id.into(),
        display_name: Some(name.into()),
        ..ConnectionReference::default()
    };
    let mut definition = json!({"triggers": {flow.trigger.name(): trigger(flow, world)}, "actions": actions(flow)});
    let mut saved = world.minutes_before_epoch((30 + scatter(flow.latest as usize, 90) as i64) * DAY);
    if let Some(Edit(minutes_ago, edit)) = flow.edit.as_ref().filter(|edit| world.minutes_before_epoch(edit.0) <= time)
    {
        edit(&mut definition);
        saved = world.minutes_before_epoch(*minutes_ago);
    }
    FlowDetails {
        definition,
        connections: connectors.into_iter().map(connection).collect(),
        last_modified: Some(from_ms(saved)),
        workflow_entity_id: Some(flow.id.into()),
        suspended_at: (flow.state == "Suspended").then(|| from_ms(world.minutes_before_epoch(flow.latest / 2))),
        ..world.flow(flow).into()
    }
}

fn trigger(flow: &DemoFlow, world: &World) -> Value {
    match flow.trigger {
        Trigger::Daily => {
            let latest = from_ms(world.minutes_before_epoch(flow.latest));
            let local = latest.in_tz("Europe/Berlin").expect("the time zone database is bundled");
            json!({"type": "Recurrence", "recurrence": {
                "frequency": "Day", "interval": 1, "timeZone": "W. Europe Standard Time",
                "schedule": {"hours": [local.hour()], "minutes": [local.minute()]},
            }})
        }
        Trigger::Polling(Connector(id, _), _) => json!({
            "type": "OpenApiConnection", "inputs": {"host": {"connectionName": id}},
            "recurrence": {"frequency": "Minute", "interval": 1},
        }),
        Trigger::Webhook(Connector(id, _), _) => {
            json!({"type": "OpenApiConnectionWebhook", "inputs": {"host": {"connectionName": id}}})
        }
        Trigger::Http => {
            let sample = (flow.item)(Item { runs_ago: 0, at: from_ms(0), is_faulty: false });
            json!({"type": "Request", "kind": "Http", "inputs": {"schema": schema_of(&sample)}})
        }
        Trigger::Parent(_) => json!({"type": "Request", "kind": "Button"}),
    }
}

/// As the designer makes one from a sample.
fn schema_of(sample: &Value) -> Value {
    match sample {
        Value::Object(members) => {
            let properties = Map::from_iter(members.iter().map(|(name, value)| (name.clone(), schema_of(value))));
            json!({"type": "object", "properties": properties})
        }
        Value::Number(number) => json!({"type": if number.is_f64() { "number" } else { "integer" }}),
        _ => json!({"type": "string"}),
    }
}

fn actions(flow: &DemoFlow) -> Map<String, Value> {
    let (mut actions, mut run_after) = (Map::new(), json!({}));
    for &Step(name, work, fields) in &flow.steps {
        let (name, mut action) = match work {
            Work::InLoop(..) => (LOOP, json!({"type": "Foreach", "actions": {name: action(work, fields)}})),
            _ => (name, action(work, fields)),
        };
        action["runAfter"] = std::mem::replace(&mut run_after, json!({name: ["Succeeded"]}));
        actions.insert(name.into(), action);
    }
    actions
}

fn action(work: Work, fields: &str) -> Value {
    let read = |field: &str| (field.to_owned(), format!("@triggerBody()?['{field}']").into());
    let parameters = Map::from_iter(fields.split_whitespace().map(read));
    let call = |Connector(id, _), operation| json!({"host": {"connectionName": id, "operationId": operation}, "parameters": parameters});
    match work {
        Work::Call(connector, id) | Work::InLoop(connector, id) => {
            json!({"type": "OpenApiConnection", "inputs": call(connector, id)})
        }
        Work::Secured(connector, id) => json!({
            "type": "OpenApiConnection", "inputs": call(connector, id),
            "runtimeConfiguration": {"secureData": {"properties": ["inputs", "outputs"]}},
        }),
        Work::Approval(connector, id) => {
            json!({"type": "OpenApiConnectionWebhook", "inputs": call(connector, id), "limit": {"timeout": "P2D"}})
        }
        Work::Http(uri) => json!({"type": "Http", "inputs": {"method": "POST", "uri": uri}}),
        Work::Child(id) => json!({"type": "Workflow", "inputs": {"host": {"workflowReferenceName": id}}}),
        Work::Response => json!({"type": "Response", "kind": "PowerApp"}),
        Work::Compose => json!({"type": "Compose"}),
    }
}
