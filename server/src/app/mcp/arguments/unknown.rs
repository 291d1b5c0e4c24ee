//! Arguments that a tool does not have. An answer that passed over one in silence would look filtered by it.

use rmcp::model::JsonObject;
use serde_json::Value;

use crate::support::error::{Result, refuse};
use crate::support::size::MAX_ITEMS;
use crate::support::text::{quoted, tidy};

pub struct Ignored {
    names: Vec<String>,
    /// Arguments that were left out, and resemble one of `names`.
    meant: Vec<String>,
}

impl Ignored {
    pub fn take_from(arguments: &mut JsonObject, known: &Value) -> Self {
        let unknown = arguments.keys().filter(|name| known.get(name).is_none());
        let names: Vec<_> = unknown.take(MAX_ITEMS).map(|name| tidy(name, 40)).collect();
        arguments.retain(|name, _| known.get(name).is_some());
        let is_meant =
            |known: &&str| names.iter().any(|name| !arguments.contains_key(*known) && are_alike(known, name));
        let meant = keys(known).filter(is_meant).map(Into::into).collect();
        Self { names, meant }
    }

    pub fn names(&self) -> Vec<String> {
        self.names.clone()
    }

    pub fn refuse_any(&self, known: &Value) -> Result<()> {
        if !self.names.is_empty() {
            let known = keys(known).collect::<Vec<_>>().join(", ");
            refuse!("{}, so nothing was done.{} The arguments are: {known}.", self.complaint(), self.question());
        }
        Ok(())
    }

    /// The text, below a first line that names them if there are any.
    pub fn noted_above(&self, text: String) -> String {
        if self.names.is_empty() {
            return text;
        }
        format!("{}, so it was ignored and does not filter this answer.{}\n{text}", self.complaint(), self.question())
    }

    fn complaint(&self) -> String {
        let names: Vec<_> = self.names.iter().map(|name| quoted(name)).collect();
        format!("There is no argument {}", names.join(" or "))
    }

    fn question(&self) -> String {
        if self.meant.is_empty() { String::new() } else { format!(" Did you mean {}?", self.meant.join(" and ")) }
    }
}

fn keys(object: &Value) -> impl Iterator<Item = &str> {
    object.as_object().into_iter().flat_map(JsonObject::keys).map(String::as_str)
}

/// One begins with the other, apart from letter case and punctuation.
fn are_alike(a: &str, b: &str) -> bool {
    let [a, b] = [a, b].map(|name| name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), ""));
    !b.is_empty() && (a.starts_with(&b) || b.starts_with(&a))
}
