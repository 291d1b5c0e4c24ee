//! A definition's actions, and how they are nested.

use serde_json::Value;

use super::effects::fetches_item;
use super::effects::has_side_effect;
use super::secrets::{self, SecretUse};
use super::waits::awaited_step;
use super::{Secured, VaultUse, Wait, items, lower_case, members};

#[derive(Debug)]
pub struct Step {
    pub name: String,
    pub kind: StepKind,
    pub secured: Secured,
    pub has_side_effect: bool,
    pub vault_use: VaultUse,
    /// It reads one thing by what the trigger has brought.
    pub fetches_item: bool,
    pub wait: Option<Wait>,
    /// The step that has created the approval for which this one waits.
    pub awaited: Option<String>,
    pub secret_use: SecretUse,
    /// The inputs in which it hands a secret to a child flow.
    pub secret_arguments: Vec<String>,
    /// It runs only after another has failed or timed out.
    pub(super) is_catch: bool,
    /// Where among the definition's steps the container stands that holds this one.
    pub(super) container: Option<usize>,
}

#[derive(Debug, PartialEq)]
pub enum StepKind {
    /// `Foreach` or `Until`.
    Loop,
    /// `Scope`, `If` or `Switch`.
    Block,
    /// Runs the flow that has this `workflowEntityId`; in Logic Apps, this resource id or name.
    ChildFlow(String),
    /// Answers whoever started the run.
    Response,
    /// Ends the run. With a message that is worked out, which may hold any of the run's data.
    Terminate {
        tells_data: bool,
    },
    Other,
}

impl Step {
    pub fn callee(&self) -> Option<&str> {
        if let StepKind::ChildFlow(reference) = &self.kind { Some(reference) } else { None }
    }
}

pub fn read(definition: &Value) -> Vec<Step> {
    let mut all = Vec::new();
    collect(definition, None, &mut all);
    let (mut steps, actions): (Vec<_>, Vec<_>) = all.into_iter().unzip();
    secrets::trace(definition, &actions, &mut steps);
    steps
}

fn collect<'a>(branch: &'a Value, container: Option<usize>, steps: &mut Vec<(Step, &'a Value)>) {
    for (name, action) in members(&branch["actions"]) {
        let index = steps.len();
        let step = Step {
            name: name.clone(),
            kind: kind_of(action),
            secured: Secured::read(action),
            has_side_effect: has_side_effect(action),
            vault_use: VaultUse::of(name, action),
            fetches_item: fetches_item(name, action),
            is_catch: members(&action["runAfter"]).any(|(_, statuses)| are_failures(items(statuses))),
            container,
            wait: Wait::of(action),
            awaited: awaited_step(action),
            secret_use: SecretUse::None,
            secret_arguments: Vec::new(),
        };
        steps.push((step, action));
        let cases = members(&action["cases"]).map(|(_, case)| case);
        for branch in [action, &action["else"], &action["default"]].into_iter().chain(cases) {
            collect(branch, Some(index), steps);
        }
    }
}

fn are_failures(statuses: &[Value]) -> bool {
    let has = |wanted| statuses.iter().any(|status| lower_case(status) == wanted);
    (has("failed") || has("timedout")) && !has("succeeded")
}

fn kind_of(action: &Value) -> StepKind {
    match &*lower_case(&action["type"]) {
        "foreach" | "until" => StepKind::Loop,
        "scope" | "if" | "switch" => StepKind::Block,
        "workflow" => {
            let host = &action["inputs"]["host"];
            let reference = host["workflowReferenceName"].as_str().or(host["workflow"]["id"].as_str());
            StepKind::ChildFlow(reference.unwrap_or_default().into())
        }
        "response" => StepKind::Response,
        "terminate" => StepKind::Terminate { tells_data: action["inputs"]["runError"].to_string().contains('@') },
        _ => StepKind::Other,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::model::definition::Definition;

    fn nested() -> Definition {
        let secured = |parts| json!({"type": "Http", "runtimeConfiguration": {"secureData": {"properties": parts}}});
        let child = json!({"type": "workflow", "inputs": {"host": {"workflowReferenceName": "entity-7"}}});
        Definition::read(&json!({"actions": {
            "Try": {"type": "Scope", "actions": {"Each_line": {"type": "FOREACH", "actions": {
                "Is_open": {"type": "If", "actions": {"Book": child}, "else": {"actions": {"Skip": {"type": "Compose"}}}},
            }}}},
            "By_country": {
                "type": "Switch",
                "cases": {"Austria": {"case": "AT", "actions": {"Get_key": secured(json!(["inputs", "Outputs"]))}}},
                "default": {"actions": {"Sign_in": secured(json!("inputs"))}},
            },
            "Broken": 7,
        }}))
    }

    #[test]
    fn a_step_is_found_in_every_kind_of_branch() {
        let definition = nested();
        let path = |name| {
            let around = definition.around(definition.step(name).unwrap());
            around.map(|step| &*step.name).collect::<Vec<_>>().join(" < ")
        };
        assert_eq!(path("Book"), "Is_open < Each_line < Try");
        assert_eq!(path("Skip"), "Is_open < Each_line < Try");
        assert_eq!([path("Get_key"), path("Sign_in"), path("Broken")], ["By_country", "By_country", ""]);
    }

    #[test]
    fn loops_child_flows_and_secured_parts_are_told_in_any_letter_case() {
        let definition = nested();
        let step = |name| definition.step(name).unwrap();
        assert_eq!(step("Each_line").kind, StepKind::Loop);
        assert_eq!(step("Book").kind, StepKind::ChildFlow("entity-7".into()));
        assert_eq!(step("Get_key").secured, Secured { inputs: true, outputs: true });
        assert_eq!(step("Sign_in").secured, Secured { inputs: true, outputs: false });
        assert_eq!(step("Skip").secured, Secured::default());
    }
}
