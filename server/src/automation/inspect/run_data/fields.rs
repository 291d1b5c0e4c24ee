//! The few plain values of a trigger's data by which a run is found again.

use std::ops::Deref;

use flowdesk_shared::runs::Field;
use serde_json::Value;

use super::columns::{Columns, MAX_FIELDS, TEXT_CHARS, VALUE_CHARS};
use super::item_ids::{self, is_item_id};
use super::relevance::{self, Relevance};
use super::scrub::{Purpose, Scrubber};
use crate::automation::sources::SourceRun;
use crate::support::secrets::{HIDDEN, KnownSecrets};
use crate::support::text::{clip, is_guid};

pub const TRACKING_ID: &str = "clientTrackingId";

/// At most 50, each with a name of its own and one line of at most 200 characters. The most telling come first.
/// The item's own ids are always among them, and may be longer.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Fields(Vec<Field>);

impl Fields {
    /// `outputs` is untrusted text of any shape, as is `item`, the outputs of the step that fetched the item. See
    /// [`Scrubber::trigger_data`] for `secret_inputs`. Also says whether all that can name the item was read and kept.
    pub(super) fn read(outputs: &str, item: Option<&str>, secret_inputs: &[String]) -> (Self, bool) {
        let scrubber = Scrubber::new(Purpose::Searching, TEXT_CHARS, KnownSecrets::NONE);
        let mut columns = Columns::default();
        if let Some(item) = item {
            // Only the trigger says which runs are about the same item.
            let mut data = scrubber.trigger_data(item, &[]);
            data.retain(|name, _| !item_ids::is_id_name(name));
            // A lone value has no name that could give a secret away.
            if data.len() > 1 || !["body", "value"].iter().any(|name| data.get(*name).is_some_and(Value::is_string)) {
                columns.add_members("", &data);
            }
        }
        columns.add_members("", &scrubber.trigger_data(outputs, secret_inputs));
        item_ids::of(outputs).into_iter().filter(|id| !secret_inputs.contains(&id.name)).for_each(|id| columns.set(id));
        let (fields, is_whole) = columns.into_fields();
        (Self(fields), is_whole)
    }

    #[cfg(test)]
    pub(super) fn of(outputs: &str, secret_inputs: &[String]) -> Self {
        Self::read(outputs, None, secret_inputs).0
    }

    fn limited(mut self) -> Self {
        let room = MAX_FIELDS.saturating_sub(self.iter().filter(|field| is_item_id(field)).count());
        let mut others = 0..room;
        self.0.retain(|field| is_item_id(field) || others.next().is_some());
        self
    }

    /// Adds the run's tracking id, if the flow's maker has set it to something of their own.
    pub fn with_tracking_id(mut self, run: &SourceRun) -> Self {
        if let Some(id) = run.tracking_id.as_ref().filter(|id| **id != run.id && !is_generated(id)) {
            self.0.retain(|field| field.name != TRACKING_ID);
            self.0.insert(0, Field { name: TRACKING_ID.into(), value: clip(id, VALUE_CHARS) });
        }
        self.limited()
    }

    /// The trigger names its item by the service's id and says nothing else about it, as that of Forms does.
    pub fn is_id_only(&self) -> bool {
        self.iter().map(relevance::of).filter(|it| *it != Relevance::Link).min() == Some(Relevance::ServiceId)
    }

    /// A field by its name, also as an expression would write it (`body/Status/Value`), or by its name's last part.
    pub fn named(&self, given: &str) -> Option<&Field> {
        let path = given.trim().to_lowercase().replace('/', ".");
        let inner = path.strip_prefix("body.").unwrap_or(&path);
        let by_path = |path: &str| self.iter().find(|field| field.name.to_lowercase().replace('/', ".") == path);
        let mut by_end = self.iter().filter(|field| relevance::last_part(&field.name).to_lowercase() == path);
        let only_by_end = by_end.next().filter(|_| by_end.next().is_none());
        by_path(&path).or_else(|| by_path(inner)).or_else(|| by_path(inner.strip_suffix(".value")?)).or(only_by_end)
    }
}

impl Deref for Fields {
    type Target = [Field];

    fn deref(&self) -> &[Field] {
        &self.0
    }
}

/// For fields that were stored.
impl From<Vec<Field>> for Fields {
    fn from(fields: Vec<Field>) -> Self {
        Self(fields)
    }
}

impl From<Fields> for Vec<Field> {
    fn from(fields: Fields) -> Self {
        fields.0
    }
}

/// The service's own tracking ids look like a run's id.
fn is_generated(id: &str) -> bool {
    let digits = id.bytes().take_while(u8::is_ascii_digit).count();
    digits >= 16 && id[digits..].to_uppercase().starts_with("CU") || is_guid(id) || id.contains(HIDDEN)
}

#[cfg(test)]
mod tests;
