//! Reads XML as JSON. Elements and attributes become members under their local names, and text beside them `value`.

use quick_xml::escape::resolve_predefined_entity;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};
use serde_json::Value;

use super::{MAX_DEPTH, TOO_DEEP, by_name};

/// Attributes that only say how the document is written.
const FORMAL_PREFIXES: [&str; 3] = ["xmlns", "xsi:", "xml:"];

/// `None` unless it is well-formed.
pub fn read(text: &str) -> Option<Value> {
    let mut reader = Reader::from_str(text.trim_start_matches('\u{FEFF}'));
    reader.config_mut().expand_empty_elements = true;
    content(&mut reader, Vec::new(), 0).filter(Value::is_object)
}

/// What stands before the end of the element that has just begun, or of the document.
fn content(reader: &mut Reader<&[u8]>, mut members: Vec<(String, Value)>, depth: usize) -> Option<Value> {
    let mut text = String::new();
    loop {
        match reader.read_event().ok()? {
            Event::Start(start) => {
                let value = match depth {
                    MAX_DEPTH => reader.read_to_end(start.name()).ok().map(|_| TOO_DEEP.into())?,
                    _ => content(reader, attributes(&start)?, depth + 1)?,
                };
                members.push((start.local_name().into_inner().into(), value));
                text.push(' ');
            }
            Event::Text(part) => text.push_str(&part.xml10_content()),
            Event::CData(part) => text.push_str(&part.xml10_content()),
            Event::GeneralRef(entity) => match (entity.resolve_char_ref().ok()?, entity.into_inner()) {
                (Some(letter), _) => text.push(letter),
                (None, name) => text.push_str(resolve_predefined_entity(&name).unwrap_or(&format!("&{name};"))),
            },
            Event::Eof if depth > 0 => return None,
            Event::End(_) | Event::Eof => break,
            _ => {}
        }
    }
    let text = text.trim();
    if members.is_empty() {
        return Some(text.into());
    }
    members.extend((!text.is_empty()).then(|| ("value".into(), text.into())));
    Some(by_name(members).into())
}

fn attributes(start: &BytesStart) -> Option<Vec<(String, Value)>> {
    let mut members = Vec::new();
    for attribute in start.attributes() {
        let attribute = attribute.ok()?;
        if !FORMAL_PREFIXES.iter().any(|prefix| attribute.key.0.starts_with(prefix)) {
            let value = attribute.normalized_value(XmlVersion::Implicit1_0).unwrap_or(attribute.value.clone());
            members.push((attribute.key.local_name().into_inner().into(), value.into()));
        }
    }
    Some(members)
}
