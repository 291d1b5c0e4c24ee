//! Finds the error in the body of a service's answer, however a connector has wrapped it.

use std::sync::LazyLock;

use base64::{Engine, prelude::BASE64_STANDARD};
use regex_lite::Regex;
use serde_json::{Map, Value};

use super::gist::without_indexes;
use super::mentions;
use crate::automation::sources::{status_named, without_half_pairs};
use crate::support::secrets;
use crate::support::text::clip;

/// Members that hold a deeper error, whose message replaces their parent's.
const WRAPPERS: [&str; 8] =
    ["innerError", "innerException", "internalException", "error", "odata.error", "fault", "body", "response"];
/// Members that list particulars, which add to their parent's message.
const PARTICULARS: [&str; 5] = ["errors", "childErrors", "details", "validationErrors", "errorMessages"];
const MESSAGES: [&str; 11] = [
    "error_description",
    "exceptionMessage",
    "message",
    "errorMessage",
    "error_message",
    "detail",
    "description",
    "faultString",
    "msg",
    "reason",
    "title",
];
const CODES: [&str; 5] = ["code", "errorCode", "error", "exceptionType", "type"];
const STOCK: &str = "an error has occurred|an error occurred|one or more errors occurred|unknown error|error|failed";
const MAX_DEPTH: usize = 12;
const MAX_PARTICULARS: usize = 3;

static MARKED_MESSAGE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)<(?:\w+:)?(?:faultstring|message|text|title|h1)\b[^>]*>\s*([^<\s][^<]*)<")
        .expect("a valid pattern")
});
static MARKUP: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?is)<(?:script|style).*?(?:</\w+>|$)|<[^>]*>?").expect("a valid pattern"));

#[derive(Default)]
pub struct Report {
    pub message: Option<String>,
    /// Outermost first.
    pub codes: Vec<String>,
    /// The innermost HTTP status.
    pub status: Option<u16>,
}

pub fn read(body: &Value) -> Report {
    let mut report = Report::default();
    report.message = report.search(body, 0);
    report
}

/// The plain members of a body that has no message.
pub fn outline(body: &Value) -> Option<String> {
    let parts: Vec<_> = match body {
        Value::Null => return None,
        Value::String(text) => return Some(text.clone()).filter(|text| !text.trim().is_empty()),
        Value::Array(items) => items.iter().take(MAX_PARTICULARS).filter_map(outline).collect(),
        Value::Object(members) => {
            let is_plain = |name: &str| {
                !secrets::is_secret_name(name) && !mentions(name, "statuscode|$content|$multipart|$formdata")
            };
            let plain = members.iter().filter(|(name, _)| is_plain(name)).take(12);
            plain.filter_map(|(name, value)| Some(format!("{name}: {}", outline(value)?))).collect()
        }
        other => vec![other.to_string()],
    };
    (!parts.is_empty()).then(|| parts.join(", "))
}

/// Whether a message says no more than a status does.
pub fn is_stock(message: &str) -> bool {
    let message = message.trim().trim_end_matches('.');
    message.len() < 40
        && (STOCK.split('|').any(|stock| stock.eq_ignore_ascii_case(message)) || status_named(message).is_some())
}

pub fn http_status(value: &Value) -> Option<u16> {
    let number = value.as_u64().or_else(|| value.as_str()?.parse().ok())?;
    number.try_into().ok().filter(|status| (100..600).contains(status))
}

impl Report {
    fn search(&mut self, value: &Value, depth: usize) -> Option<String> {
        match value {
            _ if depth > MAX_DEPTH => None,
            Value::String(text) => self.search_text(text.trim(), depth + 1),
            Value::Array(items) => self.search_list(items.iter(), depth + 1),
            Value::Object(members) => self.search_object(members, depth + 1),
            _ => None,
        }
    }

    fn search_text(&mut self, text: &str, depth: usize) -> Option<String> {
        let text = &*without_half_pairs(text);
        if let Ok(json @ (Value::Object(_) | Value::Array(_) | Value::String(_))) = serde_json::from_str(text) {
            return self.search(&json, depth).or_else(|| outline(&json));
        }
        // A connector quotes the service's JSON inside a sentence of its own.
        let embedded = text.find('{').and_then(|at| serde_json::Deserializer::from_str(&text[at..]).into_iter().next());
        if let Some(message) =
            embedded.and_then(|json| self.search(&json.ok()?, depth)).filter(|found| !is_stock(found))
        {
            return Some(message);
        }
        let text = if text.starts_with('<') { words_of_page(&clip(text, 16_000)) } else { text.into() };
        Some(text).filter(|text| !text.trim().is_empty())
    }

    /// A thousand items with one fault are one particular.
    fn search_list<'a>(&mut self, items: impl Iterator<Item = &'a Value>, depth: usize) -> Option<String> {
        let mut found = Vec::<String>::new();
        for item in items.take(100) {
            match item {
                Value::String(code) if !code.contains(' ') => self.codes.push(code.clone()),
                item => found.extend(self.search(item, depth)),
            }
        }
        found.sort_by_cached_key(|message| without_indexes(message));
        found.dedup_by_key(|message| without_indexes(message));
        found.truncate(MAX_PARTICULARS);
        (!found.is_empty()).then(|| found.join(" "))
    }

    fn search_object(&mut self, members: &Map<String, Value>, depth: usize) -> Option<String> {
        let get = |name: &str| members.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value);
        // A form holds what was sent, not a message.
        if get("$multipart").or(get("$formdata")).is_some() {
            return None;
        }
        if let Some(bytes) = get("$content").and_then(|content| BASE64_STANDARD.decode(content.as_str()?).ok()) {
            return self.search_text(str::from_utf8(&bytes).ok()?.trim(), depth);
        }
        self.codes.extend(CODES.iter().filter_map(|name| get(name)?.as_str()).map(|code| clip(code, 200)));
        let status = ["status", "statusCode", "code"].iter().filter_map(|name| http_status(get(name)?));
        self.status = status.filter(|&status| status >= 400).chain(self.status).next();

        // OData has `{lang, value}` for a message. An `error` that is text says least, and so comes last.
        let own = MESSAGES.iter().filter_map(|name| get(name)).map(|message| message.get("value").unwrap_or(message));
        let own: Vec<_> = own.chain(get("error").filter(|error| error.is_string())).collect();
        let inner = WRAPPERS.iter().filter_map(|name| get(name).filter(|inner| *name != "error" || !inner.is_string()));
        let own: Vec<_> = own.into_iter().filter_map(|message| self.search(message, depth)).collect();
        let inner: Vec<_> = inner.filter_map(|inner| self.search(inner, depth)).collect();
        let message = inner.into_iter().chain(own).min_by_key(|message| is_stock(message));

        let particulars = PARTICULARS.iter().filter_map(|name| get(name)).find_map(|list| match list {
            // Field names, each with its messages.
            Value::Object(fields) => self.search(list, depth).or_else(|| self.search_list(fields.values(), depth)),
            list => self.search(list, depth),
        });
        let message = match (message, particulars) {
            (Some(message), Some(more)) if message.contains(&more) => message,
            (Some(message), Some(more)) if !is_stock(&message) && !more.contains(&message) => {
                format!("{message} {more}")
            }
            (message, more) => more.or(message)?,
        };
        // Parse JSON says where in the data its schema is not met.
        match get("path").and_then(Value::as_str).filter(|path| !path.is_empty() && !path.starts_with('/')) {
            Some(path) => Some(format!("Property '{path}': {message}")),
            None => Some(message),
        }
    }
}

/// The title of a web page, or the message of an XML fault.
fn words_of_page(markup: &str) -> String {
    match MARKED_MESSAGE.captures(markup) {
        Some(found) => found[1].trim().into(),
        None => MARKUP.replace_all(markup, " ").trim().into(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_deepest_message_that_says_something_wins() {
        for body in [
            json!({"error": {"message": "BadGateway", "innerError": {"error": {"message": "No stock"}}}}),
            json!({"error": {"message": "Call failed", "innererror": {"internalexception": {"message": "No stock"}}}}),
            json!({"error": {"message": "No stock", "innerError": {"request-id": "1", "message": "Bad Request"}}}),
            json!({"odata.error": {"message": {"lang": "en-US", "value": "No stock"}}}),
            json!({"message": "{\"odata.error\":{\"message\":{\"value\":\"No stock\"}}}\r\nclientRequestId: 1"}),
            json!({"message": "The call failed with: '{\"error\":{\"message\":\"No stock\"}}'."}),
            json!({"message": "No stock", "errors": ["-1", "Shop.StockException"]}),
            json!({"Message": "An error has occurred.", "ExceptionMessage": "No stock"}),
            json!({"error": "invalid_request", "error_description": "No stock"}),
            json!({"title": "Bad Request", "errors": {"sku": ["No stock"]}}),
            json!([{"errorCode": "STOCK", "message": "No stock"}]),
            json!({"$content-type": "text/plain", "$content": BASE64_STANDARD.encode("No stock")}),
            json!("{\"error\":\"No stock\"}"),
            json!("<!DOCTYPE html><html><head><title>No stock</title><style>b{}</style>"),
            json!("<s:Envelope><s:Fault><faultcode>s:Client</faultcode><faultstring>No stock</faultstring>"),
        ] {
            assert_eq!(read(&body).message.as_deref(), Some("No stock"), "{body}");
        }
    }

    #[test]
    fn a_schemas_complaints_name_each_property_once() {
        let complaint = |path| json!({"message": "Not text.", "path": path, "value": "private", "childErrors": []});
        let body = json!({"errors": [complaint("[2].zip"), complaint("[2].city"), complaint("[9].zip")]});
        assert_eq!(read(&body).message.unwrap(), "Property '[2].city': Not text. Property '[2].zip': Not text.");
    }

    #[test]
    fn a_body_without_a_message_is_outlined() {
        let body = json!({"ok": false, "result": {"state": "closed", "apiKey": "hush"}});
        assert_eq!(read(&body).message, None);
        assert_eq!(outline(&body).unwrap(), "ok: false, result: state: closed");
    }
}
