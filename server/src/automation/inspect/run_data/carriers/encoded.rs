//! Files and messages in base64.

use std::sync::LazyLock;

use base64::{Engine, prelude::BASE64_STANDARD};
use encoding_rs::{Encoding, UTF_8};
use regex_lite::Regex;

use super::json::Numbers;

/// Shorter text is base64 by chance.
const LEAST_CHARS: usize = 16;
/// Ends the namespace with which .NET's binary XML begins a string.
const DOT_NET: &str = "/2003/10/Serialization/";

static CHARSET: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?i)(?:charset|<\?xml [^>]*encoding)=["']?([\w-]+)"#).expect("a valid pattern"));

/// In the character set that `content_type` or its own XML declaration names.
pub fn text(encoded: &str, content_type: &str) -> Option<String> {
    let bytes = BASE64_STANDARD.decode(encoded.trim().replace(['\r', '\n'], "")).ok()?;
    let named = [content_type, &String::from_utf8_lossy(&bytes[..bytes.len().min(100)])].concat();
    let encoding = CHARSET.captures(&named).and_then(|found| Encoding::for_label(found[1].as_bytes()));
    // UTF-16 is known by its mark, since .NET declares it for text of any encoding.
    Some(without_preamble(&encoding.unwrap_or(UTF_8).output_encoding().decode(&bytes).0).into())
}

/// The JSON, XML or sentence that a text is in base64, under whatever name. A single word may be a credential.
pub fn content(encoded: &str) -> Option<String> {
    let text = text(Some(encoded).filter(|encoded| encoded.len() >= LEAST_CHARS)?, "")?;
    (is_document(&text) || is_plain(&text) && text.trim().contains(' ')).then_some(text)
}

pub fn is_plain(text: &str) -> bool {
    !text.contains(|c: char| c == char::REPLACEMENT_CHARACTER || c.is_control() && !c.is_whitespace())
}

/// .NET's older Service Bus client puts a record's type and its length, of one to four bytes, before a string.
pub fn without_preamble(text: &str) -> &str {
    let Some((_, record)) = text.split_once(DOT_NET).filter(|_| text.starts_with('@')) else { return text };
    let is_binary = |c: char| c.is_control() || c == char::REPLACEMENT_CHARACTER;
    let mut starts = record.char_indices().skip(2).take(4).map(|(at, _)| record[at..].trim_matches(is_binary));
    starts.clone().find(|rest| is_document(rest)).or(starts.next()).unwrap_or_default()
}

fn is_document(text: &str) -> bool {
    super::document(text, Numbers::AsWritten).is_some()
}
