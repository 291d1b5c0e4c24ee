//! What a flow's definition says: how the flow starts, when it runs next, and what its steps are.
//!
//! Makers edit definitions by hand, and any value may be an expression. So each part is read on its own, types in any
//! letter case, and a part that cannot be read costs only itself.

mod effects;
mod http_trigger;
mod next_run;
mod plain_recurrence;
mod recurrence;
mod secrets;
mod steps;
mod trigger;
mod waits;

use flowdesk_shared::flows::TriggerKind;
use serde_json::Value;

pub use self::effects::VaultUse;
pub use self::http_trigger::HttpTrigger;
pub use self::next_run::Past;
pub use self::plain_recurrence::PlainRecurrence;
pub use self::secrets::SecretUse;
pub use self::steps::{Step, StepKind};
pub use self::trigger::Trigger;
pub use self::waits::Wait;
use crate::model::source_run::Action;
use crate::model::source_run::SourceRun;
use crate::support::secrets::names_secret;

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

    /// Nothing is, of a step that the flow no longer has.
    pub fn secured(&self, step: &str) -> Secured {
        self.step(step).map(|step| step.secured).unwrap_or_default()
    }

    pub fn is_in_loop(&self, step: &str) -> bool {
        self.step(step).is_some_and(|step| self.around(step).any(|container| container.kind == StepKind::Loop))
    }

    pub fn is_in_catch(&self, step: &str) -> bool {
        self.step(step).is_some_and(|step| step.is_catch || self.around(step).any(|container| container.is_catch))
    }

    /// Whether a step of a run has iterations to ask for. The flow may have been changed since the run, so the step's
    /// own record counts too. Its status does not, since that may be of one iteration only.
    pub fn has_iterations(&self, step: &Action, all: &[Action]) -> bool {
        let Some(defined) = self.step(&step.name).filter(|_| self.is_in_loop(&step.name)) else {
            return step.iterations.is_some() || step.code == "NotSpecified" && step.output.is_none();
        };
        let outermost = self.around(defined).filter(|container| container.kind == StepKind::Loop).last();
        !all.iter().any(|each| each.was_skipped() && outermost.is_some_and(|it| it.name == each.name))
    }

    /// What a step calls its child flow by.
    pub fn callee_of(&self, step: &str) -> Option<&str> {
        self.step(step)?.callee()
    }

    pub fn callees(&self) -> impl Iterator<Item = &str> {
        self.steps.iter().filter_map(Step::callee)
    }

    pub fn vault_use(&self, step: &str) -> VaultUse {
        self.step(step).map_or_else(|| VaultUse::of(step, &Value::Null), |step| step.vault_use)
    }

    pub fn fetches_item(&self, step: &str) -> bool {
        self.step(step).map_or_else(|| effects::fetches_item(step, &Value::Null), |step| step.fetches_item)
    }

    pub fn may_read_vault(&self) -> bool {
        self.steps.iter().any(|step| step.vault_use != VaultUse::None)
    }

    pub fn secret_use(&self, step: &str) -> SecretUse {
        self.step(step).map(|step| step.secret_use).unwrap_or_default()
    }

    /// Whether a run's own error may hold a secret that its form does not give away.
    pub fn may_tell_secret(&self) -> bool {
        let tells_data = self.steps.iter().any(|step| step.kind == StepKind::Terminate { tells_data: true });
        self.may_read_vault()
            || self.steps.iter().any(|step| step.secret_use != SecretUse::None)
            || self.can_be_called() && (tells_data || !self.secret_inputs().is_empty())
    }

    /// A button's inputs whose labels name a secret.
    pub fn secret_inputs(&self) -> Vec<String> {
        let labels = self.trigger.iter().flat_map(|trigger| &trigger.input_labels);
        labels.filter(|(_, label)| names_secret(label)).map(|(name, _)| name.clone()).collect()
    }

    /// Whether another flow could start this one as its child.
    pub fn can_be_called(&self) -> bool {
        use TriggerKind::{App, Button, Child, Http};
        self.trigger.as_ref().is_none_or(|trigger| matches!(trigger.kind, Child | Button | App | Http))
    }

    /// A run that another flow has called has that run's tracking id.
    pub fn may_be_child(&self, run: &SourceRun) -> bool {
        self.can_be_called() && run.tracking_id.as_ref().is_some_and(|id| *id != run.id)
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
    pub fn read(operation: &Value) -> Self {
        let parts = items(&operation["runtimeConfiguration"]["secureData"]["properties"]);
        let has = |name| parts.iter().any(|part| lower_case(part) == name);
        // These give out what they take in, and have one switch for both.
        let passes_inputs_on = matches!(&*lower_case(&operation["type"]), "compose" | "parsejson" | "response");
        let (inputs, outputs) = (has("inputs"), has("outputs"));
        Self { inputs: inputs || passes_inputs_on && outputs, outputs: outputs || passes_inputs_on && inputs }
    }
}

pub fn members(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

/// A list, which may be written as its one item.
pub fn items(list: &Value) -> &[Value] {
    match list {
        Value::Null => &[],
        Value::Array(items) => items,
        item => std::slice::from_ref(item),
    }
}

/// The designer writes some numbers as strings.
fn number(value: &Value) -> Option<i64> {
    value.as_i64().or_else(|| value.as_str()?.trim().parse().ok())
}

pub fn lower_case(text: &Value) -> String {
    text.as_str().unwrap_or_default().to_ascii_lowercase()
}
