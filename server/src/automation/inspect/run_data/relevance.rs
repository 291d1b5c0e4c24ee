//! How much a field says about a run's business item, to judge by its name and its value.

use flowdesk_shared::runs::Field;

use crate::support::text::{is_among, is_guid, words_of_name};

/// What connectors add to every item, and nobody looks for.
const NOISE: &str = "etag|picture|thumbnail|versionnumber|importsequencenumber|timezoneruleversionnumber|\
    utcconversiontimezonecode|contenttype|driveid|driveitemid|moderationstatus|triggerwindowstarttoken|\
    triggerwindowendtoken|conversationid|internetmessageid|wssid|termguid";
/// What describes the event, and not its item.
const PLUMBING: &str = "sdkmessage|runassystemuserid|entityname|entitylogicalname|messagename|iteminternalid|webhookid|\
    formid|subscriptionid|tenantid|eventtype|eventtime|changetype|resource|importance|\
    contenttransferencoding|sequencenumber|deliverycount|dequeuecount|messagetype|locale|channelid|teamid|chatid";
/// Ids that only the service gives out.
const SERVICE_IDS: &str = "id|responseid|itemid|recordid|rowid|entityid|messageid|internetmessageid|resourceid";
const TELLING_ENDINGS: &str = "number|nummer|reference|title|titel|subject|betreff|name|withextension|email|sku|\
    invoice|order|ticket|vendor|supplier|customer|company|amount|total";
const TELLING_WORDS: &str = "no|nr|num|ref|key|code|id|from";

/// The most telling comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Relevance {
    /// Its name says that it names the item.
    Telling,
    /// It looks like a reference, such as `INV-4711` or `4500018264`.
    Reference,
    Ordinary,
    Link,
    ServiceId,
    /// A time, a yes or no, the kind of event.
    Circumstance,
}

pub fn of(Field { name, value }: &Field) -> Relevance {
    let words = words_of_name(last_part(name));
    let (joined, last) = (words.concat(), words.last().map_or("", String::as_str));
    let has = |is_kind: fn(char) -> bool| value.contains(is_kind);
    match () {
        _ if is_guid(value) || is_among(&joined, SERVICE_IDS) && !(is_reference(value) && has(char::is_uppercase)) => {
            Relevance::ServiceId
        }
        _ if is_among(&joined, PLUMBING) || is_among(value, "true|false") || is_time(value) => Relevance::Circumstance,
        _ if value.starts_with("http") && !has(char::is_whitespace) => Relevance::Link,
        _ if is_among(last, TELLING_WORDS) || TELLING_ENDINGS.split('|').any(|end| last.ends_with(end)) => {
            Relevance::Telling
        }
        _ if is_reference(value) => Relevance::Reference,
        _ => Relevance::Ordinary,
    }
}

/// Whether a member is OData's or the connector's own.
pub fn is_noise(name: &str) -> bool {
    let is_annotation = name.contains('@') && name.contains('.')
        || name.rsplit_once('#').is_some_and(|(_, part)| is_among(part, "Id|Claims|WssId|Value"));
    let is_lookup_type = name.starts_with('_') && name.ends_with("_type");
    is_annotation
        || is_lookup_type
        || name.starts_with("odata.")
        || is_among(name, "__metadata|{Identifier}")
        || is_among(&words_of_name(name).concat(), NOISE)
}

/// How SharePoint writes a person's or a group's claims.
pub fn is_claim(value: &str) -> bool {
    (value.starts_with("i:0") || value.starts_with("c:0")) && value.contains('|')
}

/// `name` of `vendor.name`.
pub fn last_part(path: &str) -> &str {
    path.rsplit('.').next().unwrap_or(path)
}

fn is_reference(value: &str) -> bool {
    let digits = value.chars().filter(char::is_ascii_digit).count();
    let is_day = matches!(digits, 8 | 14)
        && value.starts_with("20")
        && value.get(..8).is_some_and(|day| day.parse::<jiff::civil::Date>().is_ok());
    let is_long_number = digits == value.len() && digits >= 7 && !is_day;
    value.len() <= 24
        && (is_long_number || digits >= 3 && value.contains(char::is_uppercase) && !value.contains([' ', '=']))
}

fn is_time(value: &str) -> bool {
    value.get(..10).is_some_and(|date| date.contains('-') && date.parse::<jiff::civil::Date>().is_ok())
        && matches!(value.as_bytes().get(10), None | Some(b'T'))
}
