//! What is kept of a version: its trigger, its steps and its parameters, as far as they decide what the flow does.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::settings::{Setting, Settings, flatten};
use crate::automation::inspect::diagnosis::short_hash;
use crate::automation::sources::{ConnectionReference, FlowVersion};
use crate::model::definition::{Secured, items, lower_case, members};
use crate::support::secrets::names_secret;
use crate::support::text::is_among;

/// Editors and the service rewrite these by themselves, or they are only comments.
const NOISE: &str = "metadata|description|evaluatedRecurrence|contentVersion|$schema";
/// These become parts or fields of their own.
const STRUCTURE: &str = "triggers|actions|else|default|cases|runAfter|parameters";
/// In a step's `host`, each names a connection by an alias that editors renumber.
const ALIASES: [&str; 3] = ["connectionName", "connectionReferenceName", "connection"];
/// What the trigger's data goes by in [`Part::reads`].
const TRIGGER: &str = "trigger()";

#[derive(Debug, Serialize, Deserialize)]
pub struct Outline {
    /// The trigger and the steps.
    pub(super) parts: Vec<Part>,
    /// The parameters, and whatever else belongs to no step.
    pub(super) rest: Settings,
    /// The parameters' values. Without them, the steps' connections are not known either.
    pub(super) values: Option<Settings>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Part {
    pub name: String,
    pub is_trigger: bool,
    /// It stays when the step is renamed.
    pub designer_id: Option<String>,
    pub settings: Settings,
    /// The step that holds it, and the branch of that.
    pub inside: Option<(String, String)>,
    /// By step: the statuses after which it runs.
    pub run_after: BTreeMap<String, String>,
    pub connection: Option<String>,
    /// In lower case: the steps, variables and parameters that its expressions name, and those that it stands for.
    pub reads: BTreeSet<String>,
    pub gives: BTreeSet<String>,
}

/// An id begins with the definition's hash, and goes on with the settings' where those are known.
pub fn is_same_version(a: &str, b: &str) -> bool {
    a.starts_with(b) || b.starts_with(a)
}

impl Outline {
    /// `None` for a definition that cannot be read.
    pub fn of(FlowVersion { definition, settings, .. }: &FlowVersion) -> Option<Self> {
        definition["triggers"].as_object().or(definition["actions"].as_object())?;
        let connections = settings.as_ref().map_or(&[][..], |(connections, _)| connections);
        let triggers = members(&definition["triggers"]).map(|(name, json)| Part::of(name, json, true, connections));
        let mut parts = Vec::from_iter(triggers);
        collect(definition, None, None, connections, &mut parts);
        let is_secure = |name: &str| lower_case(&definition["parameters"][name]["type"]).starts_with("secure");
        let mut rest = flatten(own_members(definition), |_| false);
        rest.extend(parameters(&definition["parameters"], "defaultValue", is_secure));
        let values = settings.as_ref().map(|(_, values)| parameters(values, "value", is_secure).collect());
        Some(Self { parts, rest, values })
    }

    pub fn id(&self) -> String {
        let parts = self.parts.iter().map(|it| (&it.name, &it.settings, &it.inside, &it.run_after));
        let connections = Vec::from_iter(self.parts.iter().map(|part| &part.connection));
        let settings = self.values.as_ref().map(|values| short_hash(&json!([values, connections]).to_string()));
        short_hash(&json!([Vec::from_iter(parts), self.rest]).to_string()) + &settings.unwrap_or_default()
    }

    pub(super) fn part(&self, name: &str) -> Option<&Part> {
        self.parts.iter().find(|part| part.name == name)
    }
}

fn collect(
    branch: &Value,
    inside: Option<(&str, &str)>,
    nearest_loop: Option<&str>,
    connections: &[ConnectionReference],
    parts: &mut Vec<Part>,
) {
    for (name, action) in members(&branch["actions"]) {
        let mut part = Part::of(name, action, false, connections);
        part.inside = inside.map(|(container, branch)| (container.into(), branch.into()));
        if part.reads.remove("item()") {
            part.reads.extend(nearest_loop.map(str::to_lowercase));
        }
        parts.push(part);
        let nearest_loop = if lower_case(&action["type"]) == "foreach" { Some(&**name) } else { nearest_loop };
        let cases = members(&action["cases"]).map(|(label, case)| (&**label, case));
        for (label, branch) in
            [("", action), ("else", &action["else"]), ("default", &action["default"])].into_iter().chain(cases)
        {
            collect(branch, Some((name, label)), nearest_loop, connections, parts);
        }
    }
}

impl Part {
    fn of(name: &str, json: &Value, is_trigger: bool, connections: &[ConnectionReference]) -> Self {
        let mut own = own_members(json);
        own.extend(members(&json["cases"]).map(|(label, case)| (format!("cases.{label}"), case["case"].clone())));
        if let Some(condition) = own.get_mut("expression").filter(|condition| condition.is_object()) {
            *condition = format!("@{}", as_expression(condition)).into();
        }
        let alias = own.get_mut("inputs").and_then(take_alias);
        let reference = connections.iter().find(|it| alias.as_ref() == Some(&it.key));
        let inputs = &json["inputs"];
        let variables = items(&inputs["variables"]).iter().chain([inputs]);
        let variables = variables.filter(|_| lower_case(&json["type"]).ends_with("variable"));
        let variables = variables.map(|variable| format!("variables.{}", lower_case(&variable["name"])));
        // A step such as `Client_secret` that calls nothing holds what its name says.
        let is_secret =
            Secured::read(json).inputs || names_secret(name) && inputs["host"].is_null() && inputs["uri"].is_null();
        let statuses =
            |statuses| Vec::from_iter(BTreeSet::from_iter(items(statuses).iter().map(lower_case))).join(" or ");
        Self {
            name: name.into(),
            is_trigger,
            designer_id: json["metadata"]["operationMetadataId"].as_str().map(Into::into),
            inside: None,
            run_after: members(&json["runAfter"]).map(|(step, listed)| (step.clone(), statuses(listed))).collect(),
            connection: reference.map(connection_name),
            reads: references(&Value::from(own.clone()).to_string().to_lowercase()),
            gives: variables.chain([if is_trigger { TRIGGER.into() } else { name.to_lowercase() }]).collect(),
            settings: flatten(own, |member| is_secret && member == "inputs"),
        }
    }
}

fn own_members(json: &Value) -> Map<String, Value> {
    let own = members(json).filter(|(name, _)| !is_among(name, NOISE) && !is_among(name, STRUCTURE));
    own.map(|(name, value)| (name.clone(), value.clone())).collect()
}

/// The designer writes a condition as a tree, in which one more clause would move all the others.
fn as_expression(condition: &Value) -> String {
    let listed = |arguments| Vec::from_iter(items(arguments).iter().map(as_expression)).join(", ");
    match condition {
        Value::Object(calls) => {
            Vec::from_iter(calls.iter().map(|(name, of)| format!("{name}({})", listed(of)))).join(", ")
        }
        Value::String(text) if text.starts_with('@') && !text.starts_with("@{") => text[1..].into(),
        Value::String(text) => format!("'{}'", text.replace('\'', "''")),
        other => other.to_string(),
    }
}

/// The service fills in those that begin with `$`.
fn parameters(all: &Value, member: &str, is_secure: impl Fn(&str) -> bool) -> impl Iterator<Item = (String, Setting)> {
    let own = members(all).filter(|(name, _)| !name.starts_with('$'));
    let values = own.filter_map(|(name, parameter)| Some((name.clone(), parameter.get(member)?.clone()))).collect();
    flatten(values, is_secure).into_iter().map(move |(path, setting)| (format!("parameters.{path}.{member}"), setting))
}

/// Takes out of a step's inputs what only wires it to its connection, and gives that one's key.
fn take_alias(inputs: &mut Value) -> Option<String> {
    let inputs = inputs.as_object_mut()?;
    // The service's own token, as an expression or as an object with one.
    inputs.retain(|name, value| name != "authentication" || !is_services_own(value));
    // Dataverse's trigger has its flow's id here, which changes with each import.
    inputs.get_mut("parameters").and_then(Value::as_object_mut).map(|it| it.remove("subscriptionRequest/name"));
    let host = inputs.get_mut("host")?.as_object_mut()?;
    let aliases = ALIASES.map(|name| host.remove(name).unwrap_or_default());
    let in_expression = || Some(aliases[2]["name"].as_str()?.split_once("['")?.1.split_once("']")?.0);
    let named = aliases.iter().chain([&aliases[2]["referenceName"]]).find_map(Value::as_str);
    named.or_else(in_expression).map(Into::into)
}

fn is_services_own(authentication: &Value) -> bool {
    authentication == "@parameters('$authentication')"
        || authentication["value"].as_str().is_some_and(|value| value.contains("['X-MS-APIM-Tokens']"))
}

fn connection_name(reference: &ConnectionReference) -> String {
    let name = reference.connection_name.as_deref().or(reference.logical_name.as_deref());
    let name = if reference.is_invokers { Some("of whoever starts the flow") } else { name };
    name.map_or_else(|| reference.connector.clone(), |name| format!("{} {name}", reference.connector))
}

fn references(json: &str) -> BTreeSet<String> {
    let named = json.match_indices("('").filter_map(|(at, _)| {
        let (function, name) =
            (json[..at].rsplit(|c: char| !c.is_alphabetic()).next()?, json[at + 2..].split_once("')")?.0);
        match function {
            "variables" | "parameters" => Some(format!("{function}.{name}")),
            _ => is_among(function, "body|outputs|actions|items|result|actionbody|actionoutputs").then(|| name.into()),
        }
    });
    let has_trigger =
        ["trigger()", "triggerbody(", "triggeroutputs(", "triggerformdata"].iter().any(|it| json.contains(it));
    named.chain(has_trigger.then(|| TRIGGER.into())).chain(json.contains("item()").then(|| "item()".into())).collect()
}
