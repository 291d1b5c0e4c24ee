//! The ids by which runs are told to be about the same item, or the same message.

use flowdesk_shared::runs::Field;

use super::fields::{Fields, TRACKING_ID};
use crate::support::secrets::HIDDEN;

const QUEUE_FIELDS: [&str; 6] =
    ["deliveryCount", "dequeueCount", "lockToken", "popReceipt", "sequenceNumber", "contentData"];

/// What makes two runs the same item: the field that somebody has chosen, else the trigger's own id for its item, else
/// the maker's tracking id. It is never a guess.
pub fn identity(fields: &Fields, key_field: Option<&str>, has_own_tracking_id: bool) -> Option<String> {
    (key_field.and_then(|name| exact(fields.named(name))))
        .or_else(|| row_id(fields))
        .or_else(|| message_id(fields))
        .or_else(|| exact(beside(fields, "id", &["path", "mediaType"])))
        .or_else(|| exact(called(fields, TRACKING_ID).filter(|_| has_own_tracking_id)))
}

/// The id of a queue's message, a mail or a form's response. These never change, so all runs with one are the same work.
pub fn message_id(fields: &Fields) -> Option<String> {
    // Teams calls the card that many people answer `messageId`.
    let in_queue = || QUEUE_FIELDS.iter().find_map(|other| beside(fields, "messageId", &[other]));
    let ids = [
        called(fields, "MessageId").or_else(in_queue),
        beside(fields, "internetMessageId", &[]),
        beside(fields, "id", &["from", "receivedDateTime"]),
        called(fields, "resourceData.responseId"),
    ];
    // A list's item may only keep such an id in a column.
    ids.into_iter().find_map(exact).filter(|_| row_id(fields).is_none())
}

fn row_id(fields: &Fields) -> Option<String> {
    ["ID", "ItemInternalId"].into_iter().find_map(|name| exact(called(fields, name)))
}

fn called<'a>(fields: &'a Fields, name: &str) -> Option<&'a Field> {
    fields.iter().find(|field| field.name == name)
}

/// A field in any letter case, if the run also has all the `others`.
fn beside<'a>(fields: &'a Fields, name: &str, others: &[&str]) -> Option<&'a Field> {
    let find = |name: &str| fields.iter().find(|field| field.name.eq_ignore_ascii_case(name));
    find(name).filter(|_| others.iter().all(|other| find(other).is_some()))
}

/// The field's name and value, unless the value was cut or hidden.
fn exact(field: Option<&Field>) -> Option<String> {
    let Field { name, value } = field.filter(|field| !field.value.ends_with('…') && !field.value.contains(HIDDEN))?;
    Some(format!("{name}\n{value}"))
}
