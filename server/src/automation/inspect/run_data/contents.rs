//! Fetches what a trigger or a step received or gave, unless it is secured or too large.

use std::sync::Arc;

use flowdesk_shared::runs::Withheld;

use super::RunDataMode;
use super::definitions::Definitions;
use super::fields::Fields;
use crate::automation::sources::{Access, Content, FlowRef, RunSource, SourceRun};
use crate::support::error::{Kind, Result};

/// Larger content is not read, since reading counts against the flow's own allowance.
pub const MAX_CONTENT_BYTES: usize = 256 << 10;

/// Content as it came, secrets and all.
pub(super) enum Fetched {
    Text(String),
    Withheld(Withheld),
    /// There is none, as with a schedule's trigger or a skipped step.
    Nothing,
}

pub(super) struct TriggerOutputs {
    pub content: Fetched,
    /// See [`Definitions::secret_inputs`].
    pub secret_inputs: Vec<String>,
    /// If the trigger carries only an id, and a step fetches the item.
    pub item: Option<Fetched>,
    /// See [`Fields::read`].
    pub read: (Fields, bool),
}

/// What the history keeps of a run's trigger.
pub struct TriggerFields {
    /// With the maker's own tracking id, which is known even if the data is withheld.
    pub fields: Fields,
    pub withheld: Option<Withheld>,
    /// Nothing that may name the item was unreadable or left out.
    pub is_whole: bool,
    /// The trigger carries only an id, and the step that fetches the item hides it.
    pub is_item_secured: bool,
}

pub struct Contents {
    pub(super) source: Arc<dyn RunSource>,
    pub definitions: Arc<Definitions>,
    mode: RunDataMode,
}

impl Contents {
    pub fn new(source: &Arc<dyn RunSource>, definitions: &Arc<Definitions>, mode: RunDataMode) -> Self {
        Self { source: source.clone(), definitions: definitions.clone(), mode }
    }

    pub fn is_off(&self) -> bool {
        self.mode == RunDataMode::Off
    }

    /// Costs one request, one more now and then for the flow's definition, and two more if the run's link has expired
    /// or its trigger carries only an id.
    pub async fn trigger_fields(&self, access: &Access, flow: &FlowRef, run: &SourceRun) -> Result<TriggerFields> {
        Ok(self.trigger_outputs(access, flow, run).await?.fields(run))
    }

    pub(super) async fn trigger_outputs(
        &self,
        access: &Access,
        flow: &FlowRef,
        run: &SourceRun,
    ) -> Result<TriggerOutputs> {
        let definition = match run.trigger_output {
            Some(Content::Link(_)) if !self.is_off() => self.definitions.of(access, flow).await?,
            _ => Arc::default(),
        };
        let is_secured = definition.trigger.as_ref().is_some_and(|trigger| trigger.secured.outputs);
        let mut content = self.fetch(access, run.trigger_output.as_ref(), is_secured).await?;
        if content.has_expired() {
            match self.source.run(access, flow, &run.id).await {
                Ok(fresh) => content = self.fetch(access, fresh.trigger_output.as_ref(), is_secured).await?,
                Err(error) if error.kind == Kind::NotFound => {}
                Err(error) => return Err(error),
            }
        }
        let is_read = matches!(content, Fetched::Text(_));
        let secret_inputs = if is_read { self.definitions.secret_inputs(access, flow, run).await? } else { Vec::new() };
        let (mut read, mut item) = ((Fields::default(), matches!(content, Fetched::Nothing)), None);
        if let Fetched::Text(outputs) = &content {
            read = Fields::read(outputs, None, &secret_inputs);
            if read.0.is_id_only() {
                item = self.fetched_item(access, flow, run, &definition).await?;
            }
            match &item {
                Some(Fetched::Text(item)) => read = Fields::read(outputs, Some(item), &secret_inputs),
                item => read.1 &= item.is_none(),
            }
        }
        Ok(TriggerOutputs { content, secret_inputs, item, read })
    }

    /// `is_secured` is what the flow's definition says.
    pub(super) async fn fetch(&self, access: &Access, content: Option<&Content>, is_secured: bool) -> Result<Fetched> {
        let withheld = match content {
            _ if self.is_off() => Withheld::Off,
            _ if is_secured => Withheld::Secured,
            None => return Ok(Fetched::Nothing),
            Some(Content::Secured) => Withheld::Secured,
            Some(Content::Link(link)) if link.size > Some(MAX_CONTENT_BYTES as u64) => Withheld::TooLarge,
            Some(Content::Link(link)) => match self.source.content(access, link, MAX_CONTENT_BYTES).await {
                Ok(output) if output.is_whole => return Ok(Fetched::Text(output.text)),
                Ok(_) => Withheld::TooLarge,
                Err(error) if error.kind == Kind::NotFound => Withheld::Expired,
                Err(error) => return Err(error),
            },
        };
        Ok(Fetched::Withheld(withheld))
    }
}

impl Fetched {
    pub fn has_expired(&self) -> bool {
        matches!(self, Self::Withheld(Withheld::Expired))
    }
}

impl TriggerOutputs {
    pub fn fields(&self, run: &SourceRun) -> TriggerFields {
        let (fields, is_whole) = self.read.clone();
        let withheld = if let Fetched::Withheld(reason) = self.content { Some(reason) } else { None };
        let fields = if withheld == Some(Withheld::Off) { fields } else { fields.with_tracking_id(run) };
        let is_item_secured = matches!(self.item, Some(Fetched::Withheld(Withheld::Secured)));
        TriggerFields { fields, withheld, is_whole, is_item_secured }
    }
}
