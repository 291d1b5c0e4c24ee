//! What a flow's definition says: how the flow starts, when it runs next, and what its steps are.
//!
//! Makers edit definitions by hand, and any value may be an expression. So each part is read on its own, types in any
//! letter case, and a part that cannot be read costs only itself.

mod next_run;
mod recurrence;
mod steps;
mod trigger;

use serde_json::Value;

pub use self::next_run::Past;
pub use self::steps::{Step, StepKind};
pub use self::trigger::Trigger;

#[derive(Debug, Default)]
pub struct Definition {
    pub trigger: Option<Trigger>,
    /// At every depth, each container before what it holds. The order of siblings means nothing.
    pub steps: Vec<Step>,
}

impl Definition {
    /// `definition` is the object with `triggers` and `actions`.
    pub fn read(definition: &Value) -> Self {
        let steps = steps::read(definition);
        let responds = steps.iter().any(|step| step.kind == StepKind::Response);
        let trigger = members(&definition["triggers"]).next().map(|(name, json)| Trigger::read(name, json, responds));
        Self { trigger, steps }
    }

    /// Names are unique in a flow, however deep a step lies.
    pub fn step(&self, name: &str) -> Option<&Step> {
        self.steps.iter().find(|step| step.name == name)
    }

    /// The containers that hold a step, innermost first.
    pub fn around<'a>(&'a self, step: &Step) -> impl Iterator<Item = &'a Step> + use<'a> {
        let container_of = |step: &Step| step.container.map(|index| &self.steps[index]);
        std::iter::successors(container_of(step), move |step| container_of(step))
    }
}

/// What the maker has hidden of a step or a trigger.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Secured {
    pub inputs: bool,
    pub outputs: bool,
}

impl Secured {
    fn read(operation: &Value) -> Self {
        let parts = items(&operation["runtimeConfiguration"]["secureData"]["properties"]);
        let has = |name| parts.iter().any(|part| lower_case(part) == name);
        Self { inputs: has("inputs"), outputs: has("outputs") }
    }
}

fn members(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

/// A list, which may be written as its one item.
fn items(list: &Value) -> &[Value] {
    match list {
        Value::Null => &[],
        Value::Array(items) => items,
        item => std::slice::from_ref(item),
    }
}

fn lower_case(text: &Value) -> String {
    text.as_str().unwrap_or_default().to_ascii_lowercase()
}
