//! Secrets whose values are known, and so are found under any name.

use std::cmp::Reverse;

use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use super::HIDDEN;
use crate::support::text::one_line;

/// Shorter text is part of too many others.
const LEAST_CHARS: usize = 4;
const ESCAPED_IN_ADDRESSES: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// Each in the spellings that a flow's expressions give it, the longest first. Not `Debug`, so that no log has them.
#[derive(Default)]
pub struct KnownSecrets(Vec<String>);

impl KnownSecrets {
    pub const NONE: &Self = &Self(Vec::new());

    pub fn add(&mut self, secret: &str) {
        if secret.trim().chars().count() < LEAST_CHARS {
            return;
        }
        let in_json = Value::from(secret).to_string();
        self.0.extend([
            secret.trim().into(),
            one_line(secret),
            in_json[1..in_json.len() - 1].into(),
            secret.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"),
            utf8_percent_encode(secret, ESCAPED_IN_ADDRESSES).to_string(),
            url::form_urlencoded::byte_serialize(secret.as_bytes()).collect(),
            BASE64_STANDARD_NO_PAD.encode(secret),
        ]);
        self.0.retain(|spelling| spelling.len() >= LEAST_CHARS);
        self.0.sort_by(|a, b| (Reverse(a.len()), a).cmp(&(Reverse(b.len()), b)));
        self.0.dedup();
    }

    pub fn is_one(&self, text: &str) -> bool {
        self.0.iter().any(|secret| secret == text)
    }

    /// In any ASCII letter case, and also where the text was clipped in the middle of one.
    pub fn hide(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for secret in self.0.iter().map(|secret| secret.to_ascii_lowercase()) {
            let lower = text.to_ascii_lowercase();
            let clipped = lower.strip_suffix('…').and_then(|start| {
                let ends = secret.char_indices().skip(LEAST_CHARS).map(|(end, _)| end);
                ends.filter(|&end| start.ends_with(&secret[..end])).last().map(|end| start.len() - end..start.len())
            });
            let whole = lower[..clipped.as_ref().map_or(lower.len(), |clipped| clipped.start)].rmatch_indices(&secret);
            for range in clipped.clone().into_iter().chain(whole.map(|(at, _)| at..at + secret.len())) {
                text.replace_range(range, HIDDEN);
            }
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_found_in_each_spelling_and_where_it_is_clipped() {
        let mut known = KnownSecrets::default();
        known.add("Grün \"tea\"&7");
        known.add("on");
        for spelling in ["grün \"TEA\"&7", r#"Grün \"tea\"&7"#, "Gr%c3%bcn%20%22tea%22%267", "Gr%C3%BCn+%22tea%22%267"]
        {
            assert_eq!(known.hide(&format!("Ä {spelling} on {spelling}")), "Ä [hidden] on [hidden]");
        }
        assert_eq!(known.hide("Sent Grün \"t…"), "Sent [hidden]…");
    }
}
