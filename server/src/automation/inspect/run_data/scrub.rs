//! Takes headers, secrets and binary content out of a run's data. All that is stored or shown passes through here.

use serde_json::{Map, Value};

use super::carriers::json::{self, Numbers};
use super::carriers::{self, MAX_LAYERS, TOO_DEEP, encoded, forms, html, table};
use super::pairs::SecretPairs;
use crate::support::secrets::{HIDDEN, KnownSecrets, hide_in_data, hide_in_member, is_header_list, names_secret};
use crate::support::text::is_among;

/// Members that hold a file in base64.
const FILES: &str = "$content|contentbytes";
/// A queue's message has no type beside it, and is in base64 or not.
const MESSAGES: &str = "contentdata|messagetext";
const TEXT_TYPES: [&str; 3] = ["text/", "json", "xml"];
/// What stands beside `body` in a trigger's outputs.
const ENVELOPE: &str = "body|statuscode|method|queries|relativepathparameters";
/// Parameters of a signed address, which a flow's caller has to repeat.
pub const ADDRESS_PARAMETERS: &str = "api-version|sp|sv|se|sig|code";
/// Parameters that are a key in an address, though not elsewhere.
const KEY_PARAMETERS: &str = "code|key";
/// How it begins in base64.
const GZIP: &str = "H4sI";
pub const BINARY: &str = "[binary, ";
pub const DAMAGED: &str = "[damaged XML]";
pub const FILE_NAME: &str = "{FileName}";

#[derive(Clone, Copy)]
pub struct Scrubber<'a> {
    purpose: Purpose,
    /// Longer text is cut before it is searched for secrets, which takes time.
    max_chars: usize,
    known: &'a KnownSecrets,
    /// How many documents lie around what it is at.
    layers: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// Documents stay text, since how they are written may be just what is wrong with them.
    Showing,
    /// Documents become their members, and HTML its text.
    Searching,
}

impl<'a> Scrubber<'a> {
    pub const fn new(purpose: Purpose, max_chars: usize, known: &'a KnownSecrets) -> Self {
        Self { purpose, max_chars, known, layers: 0 }
    }

    pub fn content(self, text: &str) -> Value {
        self.value("", json::read(text, self.numbers()))
    }

    fn numbers(self) -> Numbers {
        if self.purpose == Purpose::Searching { Numbers::AsWritten } else { Numbers::AsNumbers }
    }

    /// The body of a trigger's outputs, always as an object. A button's inputs have names such as `text_1`, so
    /// `secret_inputs` lists those whose labels name a secret.
    pub fn trigger_data(self, outputs: &str, secret_inputs: &[String]) -> Map<String, Value> {
        let outputs = json::read(outputs, self.numbers());
        let file_name = file_name(&outputs).map(|name| self.text(FILE_NAME, &name));
        let mut envelope = as_envelope(self.value("", outputs));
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
        for (name, value) in envelope.into_iter().filter(|(name, _)| !is_among(&name.to_lowercase(), ENVELOPE)) {
            data.entry(name).or_insert(value);
        }
        data.extend(file_name.map(|name| (FILE_NAME.into(), name)));
        data.iter_mut().filter(|(name, _)| secret_inputs.contains(name)).for_each(|(_, value)| *value = HIDDEN.into());
        data
    }

    pub fn value(self, name: &str, value: Value) -> Value {
        match value {
            Value::String(text) => self.text(name, &text),
            Value::Array(items) => match &items[..] {
                [Value::String(first), _] if !first.contains(' ') && names_secret(first) => {
                    vec![self.text("", first), HIDDEN.into()].into()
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
        let is_all_secret =
            said("type").starts_with("secure") || said("type") == "password" || is_vault_secret(&members);
        let pairs = SecretPairs::of(&members, is_all_secret);
        let content_type = said("$content-type");
        let is_text = TEXT_TYPES.iter().any(|kind| content_type.contains(kind));
        let is_query = own_name.eq_ignore_ascii_case("queries");
        let scrubbed = |(name, value): (String, Value)| {
            let lower = name.to_lowercase();
            let value = match value {
                Value::Null | Value::Bool(_) => value,
                _ if names_secret(&name) || pairs.have_value(&lower) => HIDDEN.into(),
                _ if is_query && is_among(&lower, KEY_PARAMETERS) => HIDDEN.into(),
                Value::String(file) if is_among(&lower, FILES) => {
                    let text = match is_text || content_type.contains("octet-stream") {
                        true => encoded::text(&file, &content_type).filter(|text| is_text || encoded::is_plain(text)),
                        false => encoded::content(&file),
                    };
                    text.map_or_else(|| binary(file.len() / 4 * 3).into(), |text| self.text("", &text))
                }
                Value::String(message) if is_among(&lower, MESSAGES) => {
                    // A short word or number is base64 by chance.
                    let text = encoded::text(&message, "").filter(|text| message.len() > 40 || encoded::is_plain(text));
                    self.text("", text.as_deref().unwrap_or(&message))
                }
                _ => self.value(&name, value),
            };
            (hide_in_data(&start_of(&self.known.hide(&name), self.max_chars)), value)
        };
        members.into_iter().filter(|(name, _)| !is_header_list(name)).map(scrubbed).collect()
    }

    fn text(self, name: &str, text: &str) -> Value {
        let (text, is_searching) = (encoded::without_preamble(text), self.purpose == Purpose::Searching);
        let inner = Self { layers: self.layers + 1, ..self };
        if self.known.is_one(text) {
            return HIDDEN.into();
        } else if self.layers > MAX_LAYERS {
            return TOO_DEEP.into();
        }
        if let Some(document) = carriers::document(text, self.numbers()) {
            return match inner.value(name, document.clone()) {
                members if is_searching => members,
                members if carriers::is_xml(text) && members == document && !text.contains("<!ENTITY") => {
                    self.words(name, text).into()
                }
                members => members.to_string().into(),
            };
        }
        // Written as JSON twice.
        if let Ok(once) = serde_json::from_str::<String>(text) {
            let once = inner.text(name, &once);
            return if is_searching { once } else { once.to_string().into() };
        }
        if let Some(content) = encoded::content(text) {
            return inner.text(name, &content);
        }
        if let Some(form) = forms::unlabelled(text) {
            let members = inner.value(name, form.into());
            if is_searching {
                return members;
            } else if members.to_string().contains(HIDDEN) {
                return members.to_string().into();
            }
        }
        if is_binary(text) {
            return binary(text.len()).into();
        }
        let table = table::without_secrets(text);
        let text = table.as_deref().unwrap_or(text);
        // Tags can stand between a secret and the word that gives it away, and entities inside it.
        let read = html::has_markup(text).then(|| self.words(name, &html::text(text)));
        match read.filter(|read| is_searching || read.contains(HIDDEN)) {
            Some(read) if is_searching && carriers::is_xml(text) => vec![read, DAMAGED.into()].into(),
            Some(read) => read.into(),
            None => self.words(name, text).into(),
        }
    }

    fn words(self, name: &str, text: &str) -> String {
        hide_in_member(name, &start_of(&self.known.hide(text), self.max_chars))
    }
}

/// Triggers for files name theirs only in a header.
fn file_name(outputs: &Value) -> Option<String> {
    let in_any_script = json::header(outputs, "x-ms-file-name-encoded").and_then(|name| encoded::text(name, ""));
    let disposition = || {
        mailparse::parse_content_disposition(json::header(outputs, "content-disposition")?).params.remove("filename")
    };
    in_any_script.or_else(|| json::header(outputs, "x-ms-file-name").map(Into::into)).or_else(disposition)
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

/// Raw bytes, a `data:` address, or a long run of base64.
fn is_binary(text: &str) -> bool {
    let start: Vec<_> = text.chars().take(1000).collect();
    let odd = start.iter().filter(|&&c| c == char::REPLACEMENT_CHARACTER || c.is_control() && !c.is_whitespace());
    let is_base64 = start.len() == 1000
        && start.iter().all(|&c| c.is_ascii_alphanumeric() || "+/\r\n".contains(c))
        && start.split(|c| c.is_whitespace()).next().is_some_and(|line| line.len() >= 60)
        && start.iter().any(char::is_ascii_uppercase);
    odd.count() > 2 + start.len() / 50
        || is_base64
        || text.starts_with(GZIP)
        || text.starts_with("data:") && text.contains(";base64,")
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
    use base64::{Engine, prelude::BASE64_STANDARD};
    use serde_json::json;

    use super::*;

    const SCRUBBER: Scrubber = Scrubber::new(Purpose::Showing, 2000, KnownSecrets::NONE);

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
