//! The shapes of a service's answers, without any of their values, for a bug report.
//!
//! A key can be a user's data too: the name of a step, a connection or a tag. So only objects whose keys are known to
//! be the service's own are looked into, and a path keeps only the service's own words.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, PoisonError};

use serde_json::Value;

use crate::model::workflow_id::RUNTIME;

const OPENED: &str = "value properties trigger response correlation workflow run health inputsLink outputsLink \
    contentHash secureData retryHistory repetitionIndexes creator owningUser estimatedSuspensionData error";
const PATH_WORDS: &str = "providers Microsoft.ProcessSimple Microsoft.Logic Microsoft.Web powerautomate scopes admin v2 \
    environments flows subscriptions resourceGroups sites workflows runs actions repetitions triggers histories \
    api data v9.2 flowruns flowsessions flowevents";

/// By request, the types that each member has had.
type ByRequest = BTreeMap<String, BTreeMap<String, BTreeSet<&'static str>>>;

#[derive(Default)]
pub struct Shapes(Mutex<ByRequest>);

impl Shapes {
    pub(super) fn note(&self, path: &str, status: u16, body: &str) {
        let is_own = |word: &str| PATH_WORDS.split(' ').chain(RUNTIME).any(|own| own.eq_ignore_ascii_case(word));
        let path: Vec<_> = path.split('/').skip(1).map(|word| if is_own(word) { word } else { "*" }).collect();
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let members = all.entry(format!("GET /{} {status}", path.join("/"))).or_default();
        match serde_json::from_str(body) {
            Ok(json) => describe("$", "value", &json, members),
            Err(_) => _ = members.entry("$".into()).or_default().insert("not JSON"),
        }
    }

    pub fn to_json(&self) -> Value {
        serde_json::json!(*self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

/// `key` is the last one in `path`.
fn describe(path: &str, key: &str, value: &Value, members: &mut BTreeMap<String, BTreeSet<&'static str>>) {
    members.entry(path.into()).or_default().insert(type_of(value));
    match value {
        Value::Array(items) => items.iter().for_each(|item| describe(&format!("{path}[]"), key, item, members)),
        Value::Object(object) if OPENED.split(' ').any(|opened| opened == key) => {
            // The system that a step called may have put anything into an error.
            let is_own = |name: &str| key != "error" || matches!(name, "code" | "message");
            for (name, member) in object.iter().filter(|(name, _)| is_own(name)) {
                describe(&format!("{path}.{name}"), name, member, members);
            }
        }
        _ => {}
    }
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(text) if text.parse::<jiff::Timestamp>().is_ok() => "time",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}
