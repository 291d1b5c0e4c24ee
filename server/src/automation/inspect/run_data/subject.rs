//! A run's business item: a short name such as `Invoice 4711, Fabrikam`.

use flowdesk_shared::runs::Field;

use super::fields::{Fields, TRACKING_ID};
use super::relevance::{self, Relevance, last_part};
use super::scrub::FILE_NAME;
use crate::support::text::{clip, is_among, words_of_name};

const SUBJECT_CHARS: usize = 100;
const REFERENCE_CHARS: usize = 40;
/// Things that have numbers. An invoice names its order, so it comes first.
const ITEMS: &str = "Invoice|Rechnung|Ticket|Case|Incident|Issue|Claim|Order|PO|Bestellung|Bestell|Auftrag|Quote|\
    Contract|Shipment|Delivery|Booking|Payment|Expense|Document|Beleg|Request|Employee|Project";
const NUMBERS: &str = "number|no|nr|num|nummer|snummer|id|key|ref|reference|code|";
const PARTIES: &str = "vendor|supplier|customer|company|client|account|lieferant|kunde|firma|employee|requester";
const PARTY_NAMES: &str = "|name|displayname|title|idvaluelabel|valuelabel";
const TITLES: &str = "title|titel|subject|betreff|summary|fullname|name|displayname|filename";
/// Many items share a value of these.
const CATEGORIES: &str = "type|kind|status|state|event|action|operation|source|version|currency|priority|label";

/// The value of `subject_field` if the run has it, and otherwise what the fields suggest.
pub fn subject(fields: &Fields, subject_field: Option<&str>) -> Option<String> {
    let value = |name: &str| fields.named(name).map(|field| field.value.clone());
    let mail = || value("from").and(top_level(fields, "subject").map(Into::into));
    // A SharePoint list's item has this too, but without an extension.
    let file = || value(FILE_NAME).or(value("{FilenameWithExtension}").filter(|name| has_extension(name)));
    let subject = subject_field
        .and_then(value)
        .or_else(|| value(TRACKING_ID))
        .or_else(mail)
        .or_else(file)
        .or_else(|| item(fields))
        // A message in Teams.
        .or_else(|| value("messageType").and(value("body.content")))
        .or_else(|| first_values(fields))
        .or_else(|| value("responseId").map(|id| format!("Response {id}")))
        .or_else(|| value("id").filter(|id| id.parse::<u64>().is_ok()).map(|id| format!("Item {id}")))?;
    Some(clip(&subject, SUBJECT_CHARS))
}

/// What runs without an identity share if they may be about one item. Many people's mails share a subject line, so the
/// sender counts too.
pub fn likeness(fields: &Fields) -> Option<String> {
    let sender = fields.named("from").map(|sender| sender.value.to_lowercase());
    Some(format!("{}\n{}", subject(fields, None)?, sender.unwrap_or_default()))
}

/// Its number or its title, and whom it concerns.
fn item(fields: &Fields) -> Option<String> {
    let title = TITLES.split('|').find_map(|name| top_level(fields, name));
    let party = PARTIES.split('|').find_map(|party| {
        let is_name =
            |field: &&Field| relevance::of(field) <= Relevance::Ordinary && field.value.contains(char::is_alphabetic);
        fields.iter().filter(|field| is_called(field, party, PARTY_NAMES)).find(is_name).map(|field| &*field.value)
    });
    let (name, more) = match numbered(fields) {
        Some((_, number)) if title.is_some_and(|title| title != number && title.contains(number)) => {
            (title?.into(), party)
        }
        Some((item, number)) if number.to_lowercase().starts_with(&item.to_lowercase()) => {
            (number.into(), party.or(title))
        }
        Some((item, number)) if !title.is_some_and(names_numbered_item) => {
            (format!("{item} {number}"), party.or(title))
        }
        _ => (title?.to_owned(), party),
    };
    Some(match more.filter(|more| !name.contains(more)) {
        Some(more) => format!("{name}, {more}"),
        None => name,
    })
}

/// The kind of item and its number.
fn numbered(fields: &Fields) -> Option<(&'static str, &str)> {
    let is_number = |field: &&Field| {
        let is_short = field.value.len() <= REFERENCE_CHARS && field.value.contains(|c: char| c.is_ascii_digit());
        is_short && relevance::of(field) != Relevance::Circumstance && !crate::support::text::is_guid(&field.value)
    };
    let numbers: Vec<_> = fields.iter().filter(is_number).map(|field| (field.name.to_lowercase(), field)).collect();
    let of_item = |item: &'static str, endings: &str| {
        let noun = item.to_lowercase();
        let named = Vec::from_iter(numbers.iter().filter(|(name, _)| name.contains(&noun)).map(|(_, field)| *field));
        let found = endings.split('|').find_map(|ending| named.iter().find(|field| is_called(field, &noun, ending)))?;
        Some((item, &*found.value))
    };
    let in_idoc = || Some(("Document", of_item("Bel", "nr")?.1));
    ITEMS.split('|').find_map(|item| of_item(item, NUMBERS)).or_else(in_idoc)
}

/// Whether a field's path ends in `noun` and one of `endings`, as `invoice.number` and `cr4f2_invoicenumber` do.
fn is_called(field: &Field, noun: &str, endings: &str) -> bool {
    if !field.name.to_lowercase().contains(noun) {
        return false;
    }
    let words = words_of_name(&field.name);
    (0..words.len()).any(|first| {
        let name = words[first..].concat();
        let name = ["sales", "purchase", "parent"].iter().find_map(|kind| name.strip_prefix(kind)).unwrap_or(&name);
        name.strip_prefix(noun).is_some_and(|ending| is_among(ending, endings))
    })
}

fn names_numbered_item(title: &str) -> bool {
    let first_word = title.split(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
    ITEMS.split('|').any(|item| item.eq_ignore_ascii_case(first_word)) && title.contains(|c: char| c.is_ascii_digit())
}

/// Also with the prefix that Dataverse gives a custom column.
fn top_level<'a>(fields: &'a Fields, name: &str) -> Option<&'a str> {
    let own = || fields.iter().filter(|field| !field.name.contains('.'));
    let is_prefixed = |field: &&Field| {
        let is_prefix = |prefix: &str| prefix == "new" || prefix.contains(|c: char| c.is_ascii_digit());
        field.name.split_once('_').is_some_and(|(prefix, rest)| is_prefix(prefix) && rest == name)
    };
    let found = own().find(|field| words_of_name(&field.name).concat() == name).or_else(|| own().find(is_prefixed));
    found.map(|field| &*field.value)
}

/// For data of no known kind, such as a button's inputs.
fn first_values(fields: &Fields) -> Option<String> {
    let is_category =
        |field: &Field| words_of_name(last_part(&field.name)).last().is_some_and(|last| is_among(last, CATEGORIES));
    let mut telling: Vec<_> =
        fields.iter().filter(|field| relevance::of(field) <= Relevance::Ordinary && !is_category(field)).collect();
    telling.sort_by_cached_key(|field| (!field.name.starts_with("text"), relevance::of(field), field.name.clone()));
    let values: Vec<_> = telling.iter().take(2).map(|field| &*field.value).collect();
    (!values.is_empty()).then(|| values.join(", "))
}

fn has_extension(name: &str) -> bool {
    let is_extension = |end: &str| {
        (2..=5).contains(&end.len()) && end.starts_with(char::is_alphabetic) && end.chars().all(char::is_alphanumeric)
    };
    name.rsplit_once('.').is_some_and(|(_, end)| is_extension(end))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn of(body: &Value, subject_field: Option<&str>) -> Option<String> {
        subject(&Fields::of(&json!({"body": body}).to_string(), &[]), subject_field)
    }

    #[test]
    fn each_kind_of_trigger_gets_a_subject() {
        let guid = "7d1c52a4-30be-4f6a-9c11-5be0a7e3d902";
        for (body, expected) in [
            (json!({"orderNo": 9, "invoiceNumber": 4711, "vendor": {"name": "Fabrikam"}}), "Invoice 4711, Fabrikam"),
            (json!({"invoice": {"id": guid, "number": "INV-4711"}, "customerId": 3}), "Invoice INV-4711"),
            (
                json!({"ID": 3, "Title": "Invoice 4711", "PONumber": 9, "Vendor": {"Value": "Fabrikam"}}),
                "Invoice 4711, Fabrikam",
            ),
            (json!({"Title": "4711", "InvoiceNo": 4711, "Supplier": "Fabrikam"}), "Invoice 4711, Fabrikam"),
            (json!({"ID": 3, "Title": "Toner", "{FilenameWithExtension}": "Toner"}), "Toner"),
            (json!({"Title": "Scan", "{FilenameWithExtension}": "4711.pdf"}), "4711.pdf"),
            (json!({"Id": "b!x", "Name": "Plan.xlsx", "Path": "/Plans/Plan.xlsx"}), "Plan.xlsx"),
            (json!({"From": "a@b.test", "Subject": "Re: offer", "Attachments": [{"Name": "a.pdf"}]}), "Re: offer"),
            (json!({"incidentid": guid, "ticketnumber": "CAS-01", "title": "No power"}), "Ticket CAS-01, No power"),
            (json!({"cr4f2_name": "Hall 3", "_ownerid_value": guid, "SdkMessage": "Create"}), "Hall 3"),
            (json!({"poNumber": "PO-2231", "tempo": 5}), "PO-2231"),
            (json!({"boolean": true, "number": 2, "text": "Laptop", "text_1": "Ada"}), "Laptop, Ada"),
            (json!({"eventType": "responseAdded", "resourceData": {"responseId": 17}}), "Response 17"),
            (json!("Order 12 is late"), "Order 12 is late"),
        ] {
            assert_eq!(of(&body, None).as_deref(), Some(expected), "{body}");
        }
    }

    #[test]
    fn mails_with_one_subject_line_are_alike_only_from_one_sender() {
        let mail =
            |from: &str| likeness(&Fields::of(&json!({"body": {"from": from, "subject": "Invoice"}}).to_string(), &[]));
        assert_ne!(mail("a@fabrikam.test"), mail("b@tailspin.test"));
        assert_eq!(mail("a@fabrikam.test"), mail("A@Fabrikam.test"));
    }

    #[test]
    fn what_names_no_item_gives_no_subject() {
        for body in [json!(null), json!({"status": "open", "at": "2026-03-01"}), json!({"password": "hush"})] {
            assert_eq!(of(&body, None), None, "{body}");
        }
    }

    #[test]
    fn a_chosen_field_comes_first_and_then_a_makers_tracking_id() {
        let body = json!({"Title": "Toner", "Site": {"Value": "Bonn"}, "clientTrackingId": "PO-2231"});
        assert_eq!(of(&body, Some("site")).unwrap(), "Bonn");
        assert_eq!(of(&body, Some("Missing")).unwrap(), "PO-2231");
    }
}
