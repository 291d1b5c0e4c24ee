//! Flattens scrubbed data into named values, and chooses those that are kept.

use std::collections::{BTreeMap, HashSet};
use std::sync::LazyLock;

use flowdesk_shared::runs::Field;
use regex_lite::Regex;
use serde_json::{Map, Value};

use super::carriers::{TOO_DEEP, json};
use super::item_ids::is_item_id;
use super::relevance::{self, Relevance, last_part};
use super::scrub::{BINARY, DAMAGED, FILE_NAME};
use crate::support::secrets::HIDDEN;
use crate::support::text::{is_among, one_line, tidy};

pub const MAX_FIELDS: usize = 50;
pub const VALUE_CHARS: usize = 200;
/// Of one text, such as a mail's body. Looking for secrets in more would take too long.
pub const TEXT_CHARS: usize = 10_000;
const NAME_CHARS: usize = 100;
/// Of one long text. A log or a table would otherwise fill all fields.
const MAX_REFERENCES: usize = 40;
/// Dataverse's annotation for the name behind an id or a choice.
pub const FORMATTED: &str = "@OData.Community.Display.V1.FormattedValue";
/// Where a trigger without `splitOn` has its items.
const BATCHES: &str = "value|body";

/// A word with a number in it, or a mail address.
static REFERENCE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[\w.+-]+@[\w.-]+\w|[\w-]*\d{3}(?:[\w.-]*\w)?").expect("a valid pattern"));

static FILE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^[^@]+\.\w{2,5}$").expect("a valid pattern"));

/// The values under each path. The items of a list share their paths, so that 50 fields hold many lines of an order.
#[derive(Default)]
pub struct Columns {
    values: BTreeMap<String, Vec<String>>,
    /// Something that may name the item could not be read, or was left out.
    has_gap: bool,
    has_binary: bool,
}

impl Columns {
    pub fn add_members(&mut self, path: &str, members: &Map<String, Value>) {
        for (name, value) in members {
            match name.strip_suffix(FORMATTED) {
                Some(column) => self.add(&joined(path, &format!("{column}_label")), value),
                None if relevance::is_noise(name) => {}
                None => self.add(&joined(path, name), value),
            }
        }
    }

    pub fn set(&mut self, Field { name, value }: Field) {
        self.values.insert(name, vec![value]);
    }

    fn add(&mut self, path: &str, value: &Value) {
        match value {
            Value::Null => {}
            Value::Array(items) => items.iter().for_each(|item| self.add(path, item)),
            Value::Object(members) => {
                let is_lookup_id = |name: &str, id: &Value| {
                    name == "Id" && (members.contains_key("@odata.type") || !REFERENCE.is_match(&id.to_string()))
                };
                let beside =
                    members.iter().filter(|(name, it)| !relevance::is_noise(name) && !is_lookup_id(name, it)).count();
                match (json::member(members, "value"), json::pair_name(members)) {
                    // A SharePoint choice or lookup.
                    (Some(value), _) if beside == 1 => self.add(path, value),
                    (Some(value), Some(name)) if beside == 2 => self.add(&joined(path, name), value),
                    _ => self.add_members(path, members),
                }
            }
            Value::String(text) if text == TOO_DEEP || text == DAMAGED => self.has_gap = true,
            Value::String(text) if text.starts_with(BINARY) => self.has_binary = true,
            Value::String(text) if relevance::is_claim(text) => {}
            Value::String(text) => self.add_text(path, text),
            plain => self.add_text(path, &plain.to_string()),
        }
    }

    /// Of a long text, its beginning and the references in the rest.
    fn add_text(&mut self, path: &str, text: &str) {
        // The scrubber has cut it.
        self.has_gap |= text.ends_with('…') && text.len() > TEXT_CHARS / 4;
        let (text, start) = (one_line(text), tidy(text, VALUE_CHARS));
        if !start.replace(HIDDEN, "").contains(char::is_alphanumeric) {
            return;
        }
        let cut =
            text.char_indices().nth(VALUE_CHARS).map_or(text.len(), |_| start.len().saturating_sub('…'.len_utf8()));
        let mut references =
            REFERENCE.find_iter(&text).filter(|found| found.end() > cut).map(|it| tidy(it.as_str(), VALUE_CHARS));
        let values = self.values.entry(name_of(path)).or_default();
        values.push(start);
        values.extend(references.by_ref().take(MAX_REFERENCES));
        self.has_gap |= references.next().is_some();
    }

    /// The most telling come first. Also says whether they have all that can name the item.
    pub fn into_fields(self) -> (Vec<Field>, bool) {
        // A file is known by its name.
        let names_file = |(path, values): (&String, &Vec<String>)| {
            path == FILE_NAME || last_part(path).to_lowercase().contains("name") && FILE.is_match(&values[0])
        };
        let has_gap = self.has_gap || self.has_binary && !self.values.iter().any(names_file);
        let mut ranked = Vec::new();
        for (path, values) in self.values {
            let own = relevance::of(&Field { name: path.clone(), value: values[0].clone() });
            let is_batch = path.split_once('.').is_some_and(|(first, _)| is_among(first, BATCHES));
            for (index, value) in packed(values).into_iter().enumerate() {
                let name = if index == 0 { path.clone() } else { format!("{path} ({})", index + 1) };
                // The rest of an item's long list must not push out its other values.
                let relevance = if index == 0 || is_batch { own } else { own.max(Relevance::Ordinary) };
                let is_reference = own <= Relevance::Ordinary && REFERENCE.is_match(&value);
                let field = Field { name, value };
                let is_kept_first = is_item_id(&field) || is_reference && relevance == own;
                ranked.push((!is_kept_first, (relevance, index, path.matches('.').count()), is_reference, field));
            }
        }
        ranked.sort_by_key(|(is_spare, rank, _, field)| (!is_item_id(field), *is_spare, *rank));
        let loses_reference = ranked.iter().skip(MAX_FIELDS).any(|(_, _, is_reference, _)| *is_reference);
        ranked.truncate(MAX_FIELDS);
        ranked.sort_by(|(_, a, _, first), (_, b, _, second)| (a, &first.name).cmp(&(b, &second.name)));
        let mut names = HashSet::new();
        let fields = ranked.into_iter().map(|(.., field)| field).filter(|field| names.insert(field.name.clone()));
        (fields.collect(), !has_gap && !loses_reference)
    }
}

/// A long path keeps its end, which says the most.
fn name_of(path: &str) -> String {
    let mut ends = std::iter::successors(Some(path), |path| Some(path.split_once('.')?.1));
    tidy(ends.find(|end| end.chars().count() <= NAME_CHARS).unwrap_or(path), NAME_CHARS)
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
