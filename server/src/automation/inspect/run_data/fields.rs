//! The few plain values of a trigger's data by which a run is found again.

use std::collections::{BTreeMap, HashSet};
use std::ops::Deref;
use std::sync::LazyLock;

use flowdesk_shared::runs::Field;
use regex_lite::Regex;
use serde_json::{Map, Value};

use super::item_ids::{self, is_item_id};
use super::json::{self, Numbers};
use super::relevance::{self, Relevance};
use super::scrub::{BINARY, Scrubber};
use crate::automation::sources::SourceRun;
use crate::support::secrets::{HIDDEN, KnownSecrets, hide_in_member};
use crate::support::text::{clip, is_guid, tidy};

const MAX_FIELDS: usize = 50;
const VALUE_CHARS: usize = 200;
const NAME_CHARS: usize = 100;
pub const TRACKING_ID: &str = "clientTrackingId";
/// Dataverse's annotation for the name behind an id or a choice.
const FORMATTED: &str = "@OData.Community.Display.V1.FormattedValue";

static TAG: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?is)<(?:style|script)\b.*?(?:</\w+>|$)|<[/!?]?[a-z][\w:.-]*(?:\s[^>]*)?/?(?:>|$)|&nbsp;")
        .expect("a valid pattern")
});

/// At most 50, each with a name of its own and one line of at most 200 characters. The most telling come first.
/// The item's own ids are always among them, and may be longer.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Fields(Vec<Field>);

impl Fields {
    /// `outputs` is untrusted text of any shape. See [`Scrubber::trigger_data`] for `secret_inputs`.
    pub(super) fn of(outputs: &str, secret_inputs: &[String]) -> Self {
        let scrubber = Scrubber { numbers: Numbers::AsWritten, max_chars: 10 * VALUE_CHARS, known: KnownSecrets::NONE };
        let mut columns = Columns::default();
        columns.add_members("", &scrubber.trigger_data(outputs, secret_inputs));
        let ids = item_ids::of(outputs).into_iter().filter(|id| !secret_inputs.contains(&id.name));
        columns.0.extend(ids.map(|Field { name, value }| (name, vec![value])));
        Self(columns.into_ranked_fields()).limited()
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
        self.iter().map(relevance::of).min() == Some(Relevance::ServiceId)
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

/// The values under each path. The items of a list share their paths, so that 50 fields hold many lines of an order.
#[derive(Default)]
struct Columns(BTreeMap<String, Vec<String>>);

impl Columns {
    fn add_members(&mut self, path: &str, members: &Map<String, Value>) {
        let is_mail = json::member(members, "subject").is_some();
        for (name, value) in members {
            let is_mail_body = is_mail && name.eq_ignore_ascii_case("body") && TAG.is_match(&value.to_string());
            match name.strip_suffix(FORMATTED) {
                Some(column) => self.add(&joined(path, &format!("{column}_label")), value),
                None if is_mail_body || relevance::is_noise(name) => {}
                None => self.add(&joined(path, name), value),
            }
        }
    }

    fn add(&mut self, path: &str, value: &Value) {
        match value {
            Value::Null => {}
            Value::Array(items) => items.iter().for_each(|item| self.add(path, item)),
            Value::Object(members) => {
                let beside = members.keys().filter(|name| !relevance::is_noise(name) && *name != "Id").count();
                match (json::member(members, "value"), json::pair_name(members)) {
                    // A SharePoint choice or lookup.
                    (Some(value), _) if beside == 1 => self.add(path, value),
                    (Some(value), Some(name)) if beside == 2 => self.add(&joined(path, name), value),
                    _ => self.add_members(path, members),
                }
            }
            Value::String(text) => match json::held_in(text, Numbers::AsWritten) {
                Some(held) => self.add(path, &held),
                None => self.add_text(path, text),
            },
            plain => self.add_text(path, &plain.to_string()),
        }
    }

    fn add_text(&mut self, path: &str, text: &str) {
        let has_markup = text.contains("</") || text.contains("<br");
        // Tags can stand between a secret and the word that gives it away.
        let text = if has_markup { &hide_in_member(path, &TAG.replace_all(text, " ")) } else { text };
        let line = tidy(text, VALUE_CHARS);
        if line.replace(HIDDEN, "").contains(char::is_alphanumeric) && !line.starts_with(BINARY) {
            self.0.entry(tidy(path, NAME_CHARS)).or_default().push(line);
        }
    }

    fn into_ranked_fields(self) -> Vec<Field> {
        let mut ranked = Vec::new();
        for (path, values) in self.0 {
            let relevance = relevance::of(&Field { name: path.clone(), value: values[0].clone() });
            for (index, value) in packed(values).into_iter().enumerate() {
                let name = if index == 0 { path.clone() } else { format!("{path} ({})", index + 1) };
                // The rest of a long list must not push out the item's other values.
                let relevance = if index == 0 { relevance } else { relevance.max(Relevance::Ordinary) };
                ranked.push(((relevance, index, path.matches('.').count()), Field { name, value }));
            }
        }
        ranked.sort_by_key(|(rank, _)| *rank);
        let mut names = HashSet::new();
        ranked.into_iter().map(|(_, field)| field).filter(|field| names.insert(field.name.clone())).collect()
    }
}

fn joined(path: &str, name: &str) -> String {
    if path.is_empty() { name.into() } else { format!("{path}.{name}") }
}

/// The different values, parted by commas, on as few lines as hold them.
fn packed(values: Vec<String>) -> Vec<String> {
    let (mut seen, mut lines) = (HashSet::new(), Vec::<String>::new());
    for value in values.into_iter().filter(|value| seen.insert(value.clone())) {
        match lines.last_mut().filter(|line| line.chars().count() + 2 + value.chars().count() <= VALUE_CHARS) {
            Some(line) => line.extend([", ", &value]),
            None => lines.push(value),
        }
    }
    lines
}

#[cfg(test)]
mod tests;
