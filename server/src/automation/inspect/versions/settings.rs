//! A step's JSON as a flat list of settings, without secrets.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use uuid::Uuid;

use crate::automation::inspect::run_data::{Purpose, Scrubber};
use crate::support::secrets::{HIDDEN, KnownSecrets, hide_in_data, hide_in_expressions, without_texts};
use crate::support::text::is_among;

const SCRUBBER: Scrubber = Scrubber::new(Purpose::Showing, 20_000, KnownSecrets::NONE);
const PLAIN_HEADERS: &str =
    "accept|accept-language|content-type|if-match|prefer|soapaction|x-http-method|odata-version|odata-maxversion";

/// By path.
pub type Settings = BTreeMap<String, Setting>;

/// Its value and, if some of that is hidden, one byte of the real value's hash. That is too little to test a guess
/// against, and still tells 255 of 256 changes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Setting(pub Value, #[serde(default, skip_serializing_if = "Option::is_none")] pub Option<u8>);

impl Setting {
    pub fn is_same(&self, other: &Self) -> bool {
        match (self.1, other.1) {
            (Some(own), None) => own == check_byte(&other.0),
            (None, Some(_)) => other.is_same(self),
            _ => self == other,
        }
    }

    pub fn is_hidden(&self) -> bool {
        self.0 == HIDDEN
    }
}

/// The members that `is_secret` names are hidden whole.
pub fn flatten(members: Map<String, Value>, is_secret: impl Fn(&str) -> bool) -> Settings {
    let (scrubbed, mut settings) = (SCRUBBER.value("", members.clone().into()), Settings::new());
    for (name, value) in &members {
        add(hide_in_data(name), value, scrubbed.get(name).filter(|_| !is_secret(name)), &mut settings);
    }
    settings
}

/// `scrubbed` is what the scrubber has left of the value. An empty list or object is the same as none.
fn add(path: String, value: &Value, scrubbed: Option<&Value>, settings: &mut Settings) {
    match value {
        Value::Object(members) => {
            for (name, member) in members {
                let is_plain = path.ends_with("headers") && is_among(&name.to_lowercase(), PLAIN_HEADERS);
                let left = scrubbed.and_then(|it| it.get(name));
                let name = if left.is_some() { name } else { &hide_in_data(name) };
                add(format!("{path}.{name}"), member, if is_plain { Some(member) } else { left }, settings);
            }
        }
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                add(format!("{path}[{index}]"), item, scrubbed.and_then(|it| it.get(index)), settings);
            }
        }
        _ => {
            let (value, shown) = (with_plain_line_ends(value), with_plain_line_ends(&shown(value, scrubbed)));
            let check = (shown != value).then(|| check_byte(&value));
            settings.insert(path, Setting(shown, check));
        }
    }
}

fn shown(value: &Value, scrubbed: Option<&Value>) -> Value {
    let is_expression = |text: &&str| text.starts_with('@') && text.ends_with([')', ']']) && !text.starts_with("@{");
    let without_secrets = value.as_str().map(hide_in_expressions).filter(|text| *value != **text);
    match (scrubbed.filter(|it| *it != HIDDEN), value.as_str().filter(is_expression)) {
        (Some(left), _) => without_secrets.map_or_else(|| left.clone(), |text| SCRUBBER.value("", text.into())),
        (None, Some(expression)) => without_texts(expression).into(),
        (None, None) => HIDDEN.into(),
    }
}

fn with_plain_line_ends(value: &Value) -> Value {
    value.as_str().map_or_else(|| value.clone(), |text| text.replace("\r\n", "\n").into())
}

fn check_byte(value: &Value) -> u8 {
    Uuid::new_v5(&Uuid::NAMESPACE_OID, value.to_string().as_bytes()).as_bytes()[0]
}
