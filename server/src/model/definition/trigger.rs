//! What starts a flow.

use flowdesk_shared::flows::{Schedule, TriggerKind};
use jiff::Timestamp;
use serde_json::Value;

use super::next_run::{self, Past};
use super::recurrence::Recurrence;
use super::{HttpTrigger, Secured, items, lower_case, members, number};

#[derive(Debug)]
pub struct Trigger {
    pub name: String,
    pub kind: TriggerKind,
    /// The connector's resource id; in older definitions, the key of its connection reference.
    pub connector: Option<String>,
    pub secured: Secured,
    /// Otherwise a run that another flow has called gets that one's tracking id.
    pub sets_tracking_id: bool,
    /// A button's inputs have names such as `text_1`; each stands here with its label.
    pub input_labels: Vec<(String, String)>,
    /// Of a schedule only. A polling trigger has one too, but it promises no run.
    recurrence: Option<Recurrence>,
    /// Makers compare with secrets in them.
    pub conditions: Vec<String>,
    /// No run starts while so many are under way.
    pub max_runs: Option<i64>,
    pub http: Option<HttpTrigger>,
}

impl Trigger {
    /// `responds` says that one of the flow's steps answers its caller.
    pub(super) fn read(name: &str, trigger: &Value, responds: bool) -> Self {
        let kind = kind_of(trigger, responds);
        let is_single = lower_case(&trigger["operationOptions"]).contains("singleinstance");
        Self {
            name: name.into(),
            kind,
            http: (kind == TriggerKind::Http).then(|| HttpTrigger::read(trigger)),
            connector: connector_of(&trigger["inputs"]["host"]).map(Into::into),
            secured: Secured::read(trigger),
            sets_tracking_id: trigger["correlation"]["clientTrackingId"].is_string(),
            input_labels: members(&trigger["inputs"]["schema"]["properties"])
                .filter_map(|(name, input)| Some((name.clone(), input["title"].as_str()?.into())))
                .collect(),
            recurrence: Recurrence::read(recurrence_of(trigger)).filter(|_| kind == TriggerKind::Schedule),
            max_runs: number(&trigger["runtimeConfiguration"]["concurrency"]["runs"]).or(is_single.then_some(1)),
            conditions: (items(&trigger["conditions"]).iter().map(|condition| &condition["expression"]))
                .filter(|expression| *expression != "")
                .map(|expression| expression.as_str().map_or_else(|| expression.to_string(), Into::into))
                .collect(),
        }
    }

    pub fn schedule(&self, past: Past) -> Option<Schedule> {
        Some(next_run::likeliest(self.recurrence.as_ref()?, past).schedule(!self.conditions.is_empty()))
    }

    /// The first time after `after` at which a flow that is on is sure to run, if that can be known.
    pub fn next_run(&self, after: Timestamp, past: Past) -> Option<Timestamp> {
        next_run::find(
            &next_run::likeliest(self.recurrence.as_ref().filter(|_| self.conditions.is_empty())?, past),
            after,
            past,
        )
    }
}

/// The service adds one in which the expressions have their values.
pub(super) fn recurrence_of(trigger: &Value) -> &Value {
    Some(&trigger["evaluatedRecurrence"]).filter(|it| it.is_object()).unwrap_or(&trigger["recurrence"])
}

fn kind_of(trigger: &Value, responds: bool) -> TriggerKind {
    match (&*lower_case(&trigger["type"]), &*lower_case(&trigger["kind"])) {
        ("recurrence" | "slidingwindow", _) => TriggerKind::Schedule,
        ("request" | "manual", "button") if responds => TriggerKind::Child,
        // `ApiConnection` is the button for a selected row or file.
        ("request" | "manual", "button" | "apiconnection") => TriggerKind::Button,
        ("request" | "manual", "powerapp" | "powerappv2" | "skills" | "virtualagent") => TriggerKind::App,
        ("request" | "manual", "http" | "teamswebhook" | "") => TriggerKind::Http,
        (name, _) if name.ends_with("webhook") || name.ends_with("notification") => TriggerKind::Webhook,
        _ if trigger["recurrence"].is_object() => TriggerKind::Polling,
        ("serviceprovider", _) => TriggerKind::Webhook,
        _ => TriggerKind::Other,
    }
}

fn connector_of(host: &Value) -> Option<&str> {
    // The older form is the expression `@parameters('$connections')['KEY']['connectionId']`.
    let in_expression = || Some(host["connection"]["name"].as_str()?.split_once("['")?.1.split_once("']")?.0);
    host["apiId"]
        .as_str()
        .or(host["connectionName"].as_str())
        .or(host["connection"]["referenceName"].as_str())
        .or_else(in_expression)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::model::definition::Definition;

    fn read(trigger: Value) -> Trigger {
        Definition::read(&json!({"triggers": {"Start": trigger}})).trigger.unwrap()
    }

    fn hourly() -> Value {
        json!({"frequency": "Hour", "interval": 1, "startTime": "2026-01-01T00:00:00Z"})
    }

    #[test]
    fn each_kind_is_told_by_type_and_kind() {
        for (trigger, kind) in [
            (json!({"type": "recurrence", "recurrence": hourly()}), TriggerKind::Schedule),
            (json!({"type": "OpenApiConnection", "recurrence": hourly()}), TriggerKind::Polling),
            (json!({"type": "OpenApiConnectionWebhook"}), TriggerKind::Webhook),
            (json!({"type": "OpenApiConnectionNotification"}), TriggerKind::Webhook),
            (json!({"type": "Request", "kind": "Button"}), TriggerKind::Button),
            (json!({"type": "Request", "kind": "PowerAppV2"}), TriggerKind::App),
            (json!({"type": "Request", "kind": "Http"}), TriggerKind::Http),
            (json!({"type": "ServiceProvider"}), TriggerKind::Webhook),
            (json!({"type": "Batch"}), TriggerKind::Other),
        ] {
            assert_eq!(read(trigger.clone()).kind, kind, "{trigger}");
        }
        let child = json!({
            "triggers": {"manual": {"type": "Request", "kind": "Button"}},
            "actions": {"Try": {"type": "Scope", "actions": {"Respond": {"type": "Response", "kind": "PowerApp"}}}},
        });
        assert_eq!(Definition::read(&child).trigger.unwrap().kind, TriggerKind::Child);
        assert!(Definition::read(&Value::Null).trigger.is_none());
    }

    #[test]
    fn the_connector_is_read_from_both_forms() {
        let connector = |host| read(json!({"type": "ApiConnection", "inputs": {"host": host}})).connector.unwrap();
        assert_eq!(
            connector(json!({"apiId": "/apis/shared_sql", "connectionName": "shared_sql_1"})),
            "/apis/shared_sql"
        );
        let older = json!({"connection": {"name": "@parameters('$connections')['shared_sql']['connectionId']"}});
        assert_eq!(connector(older), "shared_sql");
    }

    #[test]
    fn only_a_schedule_without_conditions_promises_a_run() {
        let next = |trigger: &Trigger| trigger.next_run("2026-03-02T10:20:00Z".parse().unwrap(), Past::default());
        let plain = read(json!({"type": "Recurrence", "recurrence": hourly(), "conditions": [{"expression": ""}]}));
        assert_eq!(next(&plain).unwrap().to_string(), "2026-03-02T11:00:00Z");

        let conditions = json!([{"expression": "@equals(dayOfMonth(utcNow()), 1)"}]);
        let conditional = read(json!({"type": "Recurrence", "recurrence": hourly(), "conditions": conditions}));
        assert_eq!((next(&conditional), conditional.schedule(Past::default()).unwrap().conditional), (None, true));

        let polling = read(json!({"type": "ApiConnection", "recurrence": hourly()}));
        assert_eq!((next(&polling), polling.schedule(Past::default())), (None, None));
    }
}
