//! Takes headers, secrets and binary content out of a run's data. All that is stored or shown passes through here.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Map, Value};

use super::forms;
use super::json::{self, Numbers};
use crate::support::secrets::{HIDDEN, KnownSecrets, hide_in_data, hide_in_member, is_header_list, names_secret};
use crate::support::text::is_among;

/// Members that hold a file or a message in base64.
const ENCODED: &str = "$content|contentbytes|contentdata";
const TEXT_TYPES: [&str; 3] = ["text/", "json", "xml"];
/// Where a pair of name and value has its value.
const PAIR_VALUES: &str = "value|values|val|text|content|data|answer|defaultvalue|currentvalue";
/// What stands beside `body` in a trigger's outputs.
const ENVELOPE: &str = "body|statuscode|method|queries|relativepathparameters";
/// Parameters of a signed address, which a flow's caller has to repeat.
const ADDRESS_PARAMETERS: &str = "api-version|sp|sv|se|sig|code";
/// Parameters that are a key in an address, though not elsewhere.
const KEY_PARAMETERS: &str = "code|key";
pub const BINARY: &str = "[binary, ";

#[derive(Clone, Copy)]
pub struct Scrubber<'a> {
    pub numbers: Numbers,
    /// Longer text is cut before it is searched for secrets, which takes time.
    pub max_chars: usize,
    pub known: &'a KnownSecrets,
}

impl Scrubber<'_> {
    pub fn content(self, text: &str) -> Value {
        self.value("", json::read(text, self.numbers))
    }

    /// The body of a trigger's outputs, always as an object. A button's inputs have names such as `text_1`, so
    /// `secret_inputs` lists those whose labels name a secret.
    pub fn trigger_data(self, outputs: &str, secret_inputs: &[String]) -> Map<String, Value> {
        let mut envelope = as_envelope(self.content(outputs));
        let mut data = match envelope.remove("body").unwrap_or_default() {
            Value::Object(members) => members,
            Value::Null => Map::new(),
            Value::String(text) if text.is_empty() => Map::new(),
            other => Map::from_iter([("body".into(), other)]),
        };
        for part in ["queries", "relativePathParameters"] {
            if let Some(Value::Object(mut parameters)) = envelope.remove(part) {
                parameters.retain(|name, _| !is_among(name, ADDRESS_PARAMETERS));
                if !parameters.is_empty() {
                    data.entry(part).or_insert(parameters.into());
                }
            }
        }
        data.iter_mut().filter(|(name, _)| secret_inputs.contains(name)).for_each(|(_, value)| *value = HIDDEN.into());
        data
    }

    fn value(self, name: &str, value: Value) -> Value {
        match value {
            Value::String(text) => self.text(name, &text).into(),
            Value::Array(items) => match &items[..] {
                [Value::String(first), _] if !first.contains(' ') && names_secret(first) => {
                    [self.text("", first), HIDDEN.into()].into()
                }
                _ => items.into_iter().map(|item| self.value(name, item)).collect(),
            },
            Value::Object(members) => self.object(name, forms::opened(members)).into(),
            Value::Number(number) if self.known.is_one(&number.to_string()) => HIDDEN.into(),
            plain => plain,
        }
    }

    fn object(self, own_name: &str, members: Map<String, Value>) -> Map<String, Value> {
        let said = |name| json::member(&members, name).and_then(Value::as_str).unwrap_or_default().to_lowercase();
        let is_secret_pair = json::pair_name(&members).is_some_and(names_secret)
            || said("type").starts_with("secure")
            || is_vault_secret(&members);
        let content_type = said("$content-type");
        let is_text = TEXT_TYPES.iter().any(|kind| content_type.contains(kind));
        let is_query = own_name.eq_ignore_ascii_case("queries");
        let scrubbed = |(name, value): (String, Value)| {
            let lower = name.to_lowercase();
            let value = match value {
                Value::Null | Value::Bool(_) => value,
                _ if names_secret(&name) || is_secret_pair && is_among(&lower, PAIR_VALUES) => HIDDEN.into(),
                _ if is_query && is_among(&lower, KEY_PARAMETERS) => HIDDEN.into(),
                Value::String(encoded) if is_among(&lower, ENCODED) => {
                    // A queue's message has no type beside it.
                    let text = decoded(&encoded).filter(|_| is_text || lower == "contentdata");
                    text.map_or_else(|| binary(encoded.len() / 4 * 3), |text| self.text("", &text)).into()
                }
                _ => self.value(&name, value),
            };
            (hide_in_data(&start_of(&self.known.hide(&name), self.max_chars)), value)
        };
        members.into_iter().filter(|(name, _)| !is_header_list(name)).map(scrubbed).collect()
    }

    /// JSON in a string stays a string, since that may be just what is wrong with it.
    fn text(self, name: &str, text: &str) -> String {
        if self.known.is_one(text) {
            return HIDDEN.into();
        }
        if let Some(held) = json::held_in(text, self.numbers) {
            return self.value(name, held).to_string();
        }
        // Written as JSON twice.
        if let Ok(inner) = serde_json::from_str::<String>(text) {
            return Value::from(self.text(name, &inner)).to_string();
        }
        if is_binary(text) {
            return binary(text.len());
        }
        hide_in_member(name, &start_of(&self.known.hide(text), self.max_chars))
    }
}

/// A secret as Key Vault's connector, its built-in action or its API gives one.
pub fn is_vault_secret(members: &Map<String, Value>) -> bool {
    let has = |name| json::member(members, name).is_some();
    let id = json::member(members, "id").and_then(Value::as_str).unwrap_or_default().to_lowercase();
    json::member(members, "value").is_some_and(Value::is_string)
        && (has("version") && ["isEnabled", "validityEndTime", "contentType"].into_iter().any(has)
            || id.contains("/secrets/")
            || json::member(members, "attributes").is_some_and(|it| it.get("recoveryLevel").is_some()))
}

/// A trigger's outputs with their data under `body`.
pub fn as_envelope(outputs: Value) -> Map<String, Value> {
    match outputs {
        Value::Object(members) if is_envelope(&members) => members,
        bare => Map::from_iter([("body".into(), bare)]),
    }
}

/// Without headers, a mail is told from an envelope by what else stands beside its `body`.
fn is_envelope(members: &Map<String, Value>) -> bool {
    members.keys().all(|name| is_among(&name.to_lowercase(), ENVELOPE))
        || members.get("body").is_some_and(Value::is_object)
}

fn decoded(encoded: &str) -> Option<String> {
    String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok()
}

/// Raw bytes, a `data:` address, or a long run of base64.
fn is_binary(text: &str) -> bool {
    let start: Vec<_> = text.chars().take(1000).collect();
    let odd = start.iter().filter(|&&c| c == char::REPLACEMENT_CHARACTER || c.is_control() && !c.is_whitespace());
    let is_base64 = start.len() == 1000
        && start.iter().all(|&c| c.is_ascii_alphanumeric() || "+/".contains(c))
        && start.iter().any(char::is_ascii_uppercase);
    odd.count() > 2 + start.len() / 50 || is_base64 || text.starts_with("data:") && text.contains(";base64,")
}

fn binary(bytes: usize) -> String {
    format!("{BINARY}about {bytes} bytes]")
}

/// Ends between two words if it can, since half a secret might not be known for one.
fn start_of(text: &str, max_chars: usize) -> String {
    let Some((end, _)) = text.char_indices().nth(max_chars) else { return text.into() };
    let gap = text[..end].rfind(char::is_whitespace).filter(|&gap| gap > end / 2);
    format!("{}…", &text[..gap.unwrap_or(end)])
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const SCRUBBER: Scrubber = Scrubber { numbers: Numbers::AsNumbers, max_chars: 2000, known: KnownSecrets::NONE };

    fn scrubbed(value: &Value) -> Value {
        SCRUBBER.content(&value.to_string())
    }

    #[test]
    fn a_secret_is_found_wherever_it_is_nested() {
        let twice = json!(json!({"pwd": "hush", "no": 4711}).to_string()).to_string();
        for data in [
            json!({"headers": {"x-tenant": "hush"}, "body": {"no": 4711, "echo": {"requestHeaders": ["hush"]}}}),
            json!({"no": 4711, "authentication": {"type": "Basic", "username": "hush"}}),
            json!({"payload": json!({"no": 4711, "inner": json!({"apiKey": "hush"}).to_string()}).to_string()}),
            json!({"payload": twice}),
            json!({"queries": {"code": "hush", "Key": "hush", "no": 4711}}),
            json!([{"Name": "ClientSecret", "Value": "hush"}, {"Name": "Invoice", "Value": 4711}]),
            json!([["Authorization", "hush"], ["Invoice", 4711]]),
            json!({"no": 4711, "parameter": {"type": "SecureString", "value": "hush"}}),
            json!({"no": 4711, "https://a.test/?sig=hush": 1}),
            json!({"$content-type": "application/xml", "$content": BASE64_STANDARD.encode("<No>4711</No><Token>hush</Token>")}),
            json!({"ContentData": BASE64_STANDARD.encode(r#"{"no": 4711, "secret": "hush"}"#)}),
        ] {
            let shown = scrubbed(&data).to_string();
            assert!(shown.contains("4711") && !shown.contains("hush"), "{shown}");
        }
    }

    #[test]
    fn business_data_stays_as_it_is() {
        let data = json!({
            "Author": {"Email": "a@b.test"}, "IssueKey": "OPS-12", "header": {"no": 4711}, "hasPassword": true,
            "name": "Password reset", "note": "Line one\nLine two", "lines": [{"qty": 2.5}], "raw": "{\"a\":1}",
        });
        assert_eq!(scrubbed(&data), data);
    }

    #[test]
    fn binary_content_is_only_measured() {
        let file = json!({"$content-type": "application/pdf", "$content": "JVBERi0xLjcK"});
        assert_eq!(scrubbed(&file)["$content"], "[binary, about 9 bytes]");
        for text in ["\u{FFFD}PNG\r\n\u{1A}\n\0\0\0\rIHDR", &"JVBERi0x".repeat(200), "data:image/png;base64,iVBO"] {
            assert!(SCRUBBER.content(text).as_str().unwrap().starts_with(BINARY), "{text}");
        }
    }

    #[test]
    fn a_triggers_data_is_its_body_with_the_addresss_own_parameters() {
        let data = |outputs: Value| Value::from(SCRUBBER.trigger_data(&outputs.to_string(), &["text_1".into()]));
        assert_eq!(data(json!({"headers": {"a": "b"}})), json!({}));
        assert_eq!(data(json!({"headers": {}, "body": "Order 12"})), json!({"body": "Order 12"}));
        assert_eq!(data(json!({"subject": "Hi", "body": "Text"})), json!({"subject": "Hi", "body": "Text"}));
        assert_eq!(data(json!({"queries": {"no": "12", "sv": "1", "sig": "x"}})), json!({"queries": {"no": "12"}}));
        assert_eq!(data(json!({"body": {"text": "a", "text_1": "b"}})), json!({"text": "a", "text_1": HIDDEN}));
    }
}
