//! Turns a web form, in any of the shapes that the engine gives one, into an object with a member for each name.

use std::sync::LazyLock;

use base64::{Engine, prelude::BASE64_STANDARD};
use regex_lite::Regex;
use serde_json::{Map, Value};

use super::json::member;

static PART_NAME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?i);\s*name\*?=\s*(?:"([^"]*)"|([^;\s]+))"#).expect("a valid pattern"));

/// The object as it is, unless it or its `body` is a form.
pub fn opened(mut members: Map<String, Value>) -> Map<String, Value> {
    if let Some(form) = of_content(&members) {
        return form;
    }
    let content_type = member(&members, "headers").and_then(|headers| header(headers, "content-type"));
    if let Some(form) = content_type.zip(members.get("body")).and_then(|(kind, body)| of_text(kind, body.as_str()?)) {
        members.insert("body".into(), form.into());
    }
    members
}

/// `$content` has the whole form once more, so nothing of the wrapper is kept.
fn of_content(members: &Map<String, Value>) -> Option<Map<String, Value>> {
    if let Some(Value::Array(parts)) = member(members, "$multipart") {
        let named = |part: &Value| {
            (part_name(header(&part["headers"], "content-disposition").unwrap_or_default()), part["body"].clone())
        };
        return Some(by_name(parts.iter().map(named)));
    }
    if let Some(Value::Array(pairs)) = member(members, "$formdata") {
        let named = |pair: &Value| (pair["key"].as_str().unwrap_or("part").into(), pair["value"].clone());
        return Some(by_name(pairs.iter().map(named)));
    }
    let content_type = member(members, "$content-type")?.as_str().filter(|kind| is_form(kind))?;
    let bytes = BASE64_STANDARD.decode(member(members, "$content")?.as_str()?).ok()?;
    of_text(content_type, &String::from_utf8_lossy(&bytes))
}

fn is_form(content_type: &str) -> bool {
    let kind = content_type.to_lowercase();
    kind.contains("urlencoded") || kind.starts_with("multipart/")
}

fn of_text(content_type: &str, text: &str) -> Option<Map<String, Value>> {
    let text = text.trim_start();
    if !is_form(content_type) || text.starts_with(['{', '[', '<']) {
        return None;
    }
    let Some(boundary) = text.lines().next().filter(|line| line.starts_with("--")) else {
        let pairs = url::form_urlencoded::parse(text.as_bytes()).into_owned();
        return text.contains('=').then(|| by_name(pairs.map(|(name, value)| (name, value.into()))));
    };
    let parts = text.split(boundary).filter_map(|part| part.split_once("\r\n\r\n").or(part.split_once("\n\n")));
    Some(by_name(parts.map(|(headers, body)| (part_name(headers), body.trim_end().into()))))
}

fn header<'a>(headers: &'a Value, name: &str) -> Option<&'a str> {
    member(headers.as_object()?, name)?.as_str()
}

fn part_name(disposition: &str) -> String {
    let name = PART_NAME.captures(disposition).and_then(|found| found.get(1).or(found.get(2)));
    name.map_or("part", |name| name.as_str()).into()
}

/// A name that comes several times gets a list.
fn by_name(parts: impl Iterator<Item = (String, Value)>) -> Map<String, Value> {
    let mut form = Map::new();
    for (name, value) in parts {
        match form.get_mut(&name) {
            Some(Value::Array(values)) => values.push(value),
            Some(first) => *first = vec![first.take(), value].into(),
            None => _ = form.insert(name, value),
        }
    }
    form
}
