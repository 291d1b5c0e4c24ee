//! The item of a trigger that carries only its id, from the step that fetches it.

use flowdesk_shared::runs::Withheld;

use super::contents::{Contents, Fetched};
use crate::automation::sources::{Access, Action, FlowRef, SourceRun};
use crate::model::definition::Definition;
use crate::support::error::{Kind, Result};

impl Contents {
    /// `None` if the flow has no such step.
    pub(super) async fn fetched_item(
        &self,
        access: &Access,
        flow: &FlowRef,
        run: &SourceRun,
        definition: &Definition,
    ) -> Result<Option<Fetched>> {
        if !definition.steps.is_empty() && !definition.steps.iter().any(|step| step.fetches_item) {
            return Ok(None);
        }
        let steps = match self.source.actions(access, flow, &run.id).await {
            Err(error) if error.kind == Kind::NotFound => return Ok(Some(Fetched::Withheld(Withheld::Expired))),
            steps => steps?.whole()?,
        };
        let fetches = |step: &&Action| definition.fetches_item(&step.name) && !step.was_skipped();
        let is_of_forms = |step: &Action| step.name.to_lowercase().starts_with("get_response_details");
        let Some(step) = steps.iter().filter(fetches).min_by_key(|step| (!is_of_forms(step), step.started)) else {
            return Ok((!run.has_ended() || !definition.steps.is_empty()).then_some(Fetched::Nothing));
        };
        let first = match definition.has_iterations(step, &steps) {
            true => self.source.executions(access, flow, &run.id, step, false).await?.0.into_iter().next(),
            false => Some(step.clone()),
        };
        let output = first.filter(|step| !step.has_failed()).and_then(|step| step.output);
        self.fetch(access, output.as_ref(), definition.secured(&step.name).outputs).await.map(Some)
    }
}
