//! Follows secrets through a definition's expressions, for those whose values Flowdesk cannot learn from the run.

use serde_json::Value;

use super::{Step, VaultUse, items, lower_case, members};
use crate::support::secrets::names_secret;
use crate::support::text::is_among;

/// These give out what they take in.
const PASSING_ON: &str = "compose|parsejson|query|select|join|table|expression|javascriptcode";

/// What a step does with a secret that is secured, and so cannot be searched for.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum SecretUse {
    #[default]
    None,
    /// Headers and credentials are never shown, but an error may echo them.
    SignsIn,
    InData,
}

/// `actions` are the steps' JSON, in their order.
pub(super) fn trace(definition: &Value, actions: &[&Value], steps: &mut [Step]) {
    let is_secure =
        |(name, json): &(&String, &Value)| !name.starts_with('$') && lower_case(&json["type"]).starts_with("secure");
    let parameters = members(&definition["parameters"]).filter(is_secure);
    let parameters: Vec<_> = parameters.map(|(name, _)| format!("parameters('{}')", name.to_lowercase())).collect();
    let carriers = |is_source: fn(&Step) -> bool| {
        let sources = steps.iter().filter(|step| step.vault_use == VaultUse::Likely && is_source(step));
        spread(sources.map(|step| reference_to(&step.name)).chain(parameters.clone()).collect(), actions, steps)
    };
    let (secured, all) = (carriers(|step| step.secured.outputs), carriers(|_| true));
    for (step, action) in steps.iter_mut().zip(actions) {
        let inputs = &action["inputs"];
        let mut data = members(inputs).filter(|(name, _)| !is_among(name, "headers|authentication"));
        if reads(inputs, &secured) {
            let is_in_data = !inputs.is_object() || data.any(|(_, value)| reads(value, &secured));
            step.secret_use = if is_in_data { SecretUse::InData } else { SecretUse::SignsIn };
        }
        let is_secret = |value: &Value| reads(value, &all) || reads_secret_member(value);
        let arguments = members(&inputs["body"]).filter(|(_, value)| step.callee().is_some() && is_secret(value));
        step.secret_arguments = arguments.map(|(name, _)| name.clone()).collect();
    }
}

/// Adds the expressions by which steps and variables hand those secrets on.
fn spread(mut carriers: Vec<String>, actions: &[&Value], steps: &[Step]) -> Vec<String> {
    let mut others: Vec<_> = steps.iter().zip(actions).collect();
    while let Some(index) = others.iter().position(|(_, action)| reads(&action["inputs"], &carriers)) {
        let (step, action) = others.swap_remove(index);
        let (kind, inputs) = (lower_case(&action["type"]), &action["inputs"]);
        if is_among(&kind, PASSING_ON) {
            carriers.push(reference_to(&step.name));
        } else if kind.ends_with("variable") {
            let variables = items(&inputs["variables"]).iter().chain([inputs]);
            carriers.extend(variables.map(|variable| format!("variables('{}')", lower_case(&variable["name"]))));
        }
    }
    carriers
}

/// As in `body('Get_secret')` and `outputs('Get_secret')`.
fn reference_to(step: &str) -> String {
    format!("('{}')", step.to_lowercase())
}

fn reads(inputs: &Value, carriers: &[String]) -> bool {
    let text = if carriers.is_empty() { return false } else { inputs.to_string().to_lowercase() };
    carriers.iter().any(|carrier| text.contains(carrier))
}

/// As `@triggerBody()?['password']` does.
fn reads_secret_member(value: &Value) -> bool {
    let expression = value.as_str().filter(|text| text.contains('@')).unwrap_or_default();
    expression.split("['").skip(1).filter_map(|rest| rest.split_once("']")).any(|(name, _)| names_secret(name))
}
