//! Turns a web form, in any of the shapes that the engine gives one, into an object with a member for each name.

use base64::{Engine, prelude::BASE64_STANDARD};
use mailparse::{ParsedContentDisposition, ParsedMail, parse_content_disposition};
use serde_json::{Map, Value, json};

use super::by_name;
use super::json::{header, member};

/// The object as it is, unless it or its `body` is a form.
pub fn opened(mut members: Map<String, Value>) -> Map<String, Value> {
    if let Some(form) = of_content(&members) {
        return form;
    }
    let content_type = member(&members, "headers").and_then(|headers| member(headers.as_object()?, "content-type"));
    let as_form = |(kind, body): (&Value, &Value)| of_bytes(kind.as_str()?, body.as_str()?.as_bytes());
    if let Some(form) = content_type.zip(members.get("body")).and_then(as_form) {
        members.insert("body".into(), form.into());
    }
    members
}

/// A form that has come without its type, as a queue's message does.
pub fn unlabelled(text: &str) -> Option<Map<String, Value>> {
    let text = text.trim();
    if let Some((boundary, rest)) = text.strip_prefix("--").and_then(|rest| rest.split_once('\n')) {
        rest.get(..8).filter(|start| start.eq_ignore_ascii_case("content-"))?;
        return of_bytes(&format!("multipart/form-data; boundary=\"{}\"", boundary.trim()), text.as_bytes());
    }
    let is_name = |name: &str| name.chars().all(|c| c.is_alphanumeric() || "_-.%[]".contains(c));
    let has_pairs = text.split('&').all(|pair| pair.split_once('=').is_some_and(|(name, _)| is_name(name)));
    (has_pairs && text.contains('&') && !text.contains(char::is_whitespace))
        .then(|| of_bytes("urlencoded", text.as_bytes()))?
}

/// `$content` has the whole form once more, so nothing of the wrapper is kept.
fn of_content(members: &Map<String, Value>) -> Option<Map<String, Value>> {
    if let Some(Value::Array(parts)) = member(members, "$multipart") {
        let disposition = |part| parse_content_disposition(header(part, "content-disposition").unwrap_or_default());
        return Some(by_name(parts.iter().map(|part| named(disposition(part), part["body"].clone()))));
    }
    if let Some(Value::Array(pairs)) = member(members, "$formdata") {
        let named = |pair: &Value| (pair["key"].as_str().unwrap_or("part").into(), pair["value"].clone());
        return Some(by_name(pairs.iter().map(named)));
    }
    let content_type = member(members, "$content-type")?.as_str().filter(|kind| is_form(kind))?;
    of_bytes(content_type, &BASE64_STANDARD.decode(member(members, "$content")?.as_str()?).ok()?)
}

fn is_form(content_type: &str) -> bool {
    let kind = content_type.to_lowercase();
    kind.contains("urlencoded") || kind.starts_with("multipart/")
}

fn of_bytes(content_type: &str, bytes: &[u8]) -> Option<Map<String, Value>> {
    let bytes = bytes.trim_ascii_start();
    if !is_form(content_type) || b"{[<".contains(bytes.first()?) {
        return None;
    }
    if content_type.to_lowercase().contains("urlencoded") {
        let pairs = url::form_urlencoded::parse(bytes).into_owned();
        return bytes.contains(&b'=').then(|| by_name(pairs.map(|(name, value)| (name, value.into()))));
    }
    let message = [b"Content-Type: ", content_type.as_bytes(), b"\r\n\r\n", bytes].concat();
    Some(match mailparse::parse_mail(&message) {
        Ok(form) if !form.subparts.is_empty() => by_name(form.parts().filter(|it| it.subparts.is_empty()).map(of_part)),
        // Without its parts' names, a password in it would pass for text.
        _ => by_name([("$content".into(), BASE64_STANDARD.encode(bytes).into())]),
    })
}

/// In the shape in which the engine gives content.
fn of_part(part: &ParsedMail) -> (String, Value) {
    let (content, kind) = (BASE64_STANDARD.encode(part.get_body_raw().unwrap_or_default()), &part.ctype);
    let charset = kind.params.get("charset").map_or("utf-8", |name| name);
    let text =
        super::encoded::text(&content, &format!("charset={charset}")).filter(|_| kind.mimetype.starts_with("text/"));
    let body = text.map_or_else(|| json!({"$content": content}), |text| text.trim_end().into());
    named(part.get_content_disposition(), body)
}

fn named(ParsedContentDisposition { mut params, .. }: ParsedContentDisposition, body: Value) -> (String, Value) {
    let name = params.remove("name").unwrap_or("part".into());
    match params.remove("filename") {
        Some(file_name) => (name, json!({"fileName": file_name, "content": body})),
        None => (name, body),
    }
}
