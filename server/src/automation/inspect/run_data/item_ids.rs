//! A trigger's own ids for its item. Two runs are told to be about the same item by them, so they are kept exactly.

use flowdesk_shared::runs::Field;

use super::carriers::json::{self, Numbers};
use super::scrub::as_envelope;
use crate::support::secrets::{HIDDEN, hide_in_member, names_secret};
use crate::support::text::{is_among, is_guid, tidy};

const NAMES: &str = "id|iteminternalid|messageid|internetmessageid|resourcedata.responseid";
/// The longest line of a mail's header.
const MAX_CHARS: usize = 998;

pub fn is_item_id(Field { name, value }: &Field) -> bool {
    // Dataverse names a row's key after its table, as in `accountid`. A lookup is `_ownerid_value`.
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_';
    name.ends_with("id") && is_guid(value) && name.chars().all(is_plain) || is_id_name(name)
}

pub fn is_id_name(name: &str) -> bool {
    is_among(&name.to_lowercase(), NAMES)
}

/// `outputs` is untrusted text of any shape.
pub fn of(outputs: &str) -> Vec<Field> {
    let envelope = as_envelope(json::read(outputs, Numbers::AsWritten));
    let Some(body) = envelope.get("body").and_then(|body| body.as_object()) else { return Vec::new() };
    let response = body.get("resourceData").map(|data| ("resourceData.responseId", &data["responseId"]));
    let members = body.iter().map(|(name, value)| (&**name, value)).chain(response);
    let ids = members.filter_map(|(name, value)| Some(Field { name: name.into(), value: value.as_str()?.into() }));
    let tidied = ids.filter(is_item_id).map(|id| Field { value: tidy(&id.value, MAX_CHARS), ..id });
    tidied.filter(|id| !id.value.is_empty() && !is_secret(id)).collect()
}

/// Anybody may call a member `id`, so that name alone does not vouch for its value.
fn is_secret(Field { name, value }: &Field) -> bool {
    names_secret(name)
        || value.contains(HIDDEN)
        || name.eq_ignore_ascii_case("id") && hide_in_member(name, value) != *value
}
