//! Makes text from users and other systems safe to show.

use std::collections::BTreeSet;

/// The text on one line, without credentials, and at most `max_chars` long.
pub fn tidy(raw: &str, max_chars: usize) -> String {
    let mut line = String::new();
    let mut after_bearer = false;
    for word in raw.split(is_space).filter(|word| !word.is_empty()) {
        if line.len() > max_chars * 4 {
            break;
        }
        if !line.is_empty() {
            line.push(' ');
        }
        match secret_start(word, after_bearer) {
            Some(start) => line.extend([&word[..start], "[hidden]"]),
            None => line.push_str(word),
        }
        after_bearer = word.ends_with("Bearer");
    }
    clip(&line, max_chars)
}

/// The text on one line, and otherwise as it is.
pub fn one_line(raw: &str) -> String {
    raw.split(is_space).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

/// White space, and the invisible characters that could break a line or turn it around.
fn is_space(c: char) -> bool {
    c.is_whitespace() || c.is_control() || matches!(c, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}' | '\u{FEFF}')
}

/// Where a signed link or a token starts in a word.
fn secret_start(word: &str, after_bearer: bool) -> Option<usize> {
    if after_bearer && word.len() > 15 {
        return Some(0);
    }
    let link = word.find("sig=").map(|at| word[..at].rfind("http").unwrap_or(at));
    let web_token = word.find("eyJ").filter(|&at| word[at..].contains(".eyJ"));
    link.into_iter().chain(web_token).min()
}

/// Whether the set has an id in any ASCII letter case. All its spellings sort between the upper and the lower one.
pub fn has_ignoring_case(ids: &BTreeSet<String>, id: &str) -> bool {
    ids.range(id.to_ascii_uppercase()..=id.to_ascii_lowercase()).any(|other| other.eq_ignore_ascii_case(id))
}

pub fn clip(text: &str, max_chars: usize) -> String {
    if text.chars().nth(max_chars).is_none() {
        return text.to_owned();
    }
    text.chars().take(max_chars.saturating_sub(1)).chain(['…']).collect()
}

/// A value that the caller gave, fit to stand in a message.
pub fn quoted(raw: &str) -> String {
    format!("\"{}\"", tidy(raw, 100))
}

/// `1 run`, `2 runs`.
pub fn counted<N: std::fmt::Display + PartialEq + From<u8>>(count: N, noun: &str) -> String {
    let ending = if count == N::from(1) { "" } else { "s" };
    format!("{count} {noun}{ending}")
}

pub fn same_ignoring_case(a: &str, b: &str) -> bool {
    a.trim().to_lowercase() == b.trim().to_lowercase()
}

/// The words of a name such as `APIKey`, `invoice_no2` or SharePoint's `Due_x0020_Date`, in lower case.
pub fn words_of_name(name: &str) -> Vec<String> {
    let chars: Vec<_> = name.replace("_x0020_", " ").chars().collect();
    let mut spaced = String::new();
    for (at, &letter) in chars.iter().enumerate() {
        let follows_lower = at > 0 && chars[at - 1].is_lowercase();
        if letter.is_uppercase() && (follows_lower || chars.get(at + 1).is_some_and(|next| next.is_lowercase())) {
            spaced.push(' ');
        }
        spaced.push(if letter.is_alphabetic() { letter } else { ' ' });
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}

/// Whether `word` is one of `words`, which are parted by `|`.
pub fn is_among(word: &str, words: &str) -> bool {
    words.split('|').any(|each| each == word)
}

pub fn is_guid(text: &str) -> bool {
    text.contains('-') && uuid::Uuid::try_parse(text).is_ok()
}

/// Cents as a decimal number, such as `1249.00`.
pub fn amount(cents: i64) -> String {
    let sign = if cents < 0 { "-" } else { "" };
    format!("{sign}{}.{:02}", cents.unsigned_abs() / 100, cents.unsigned_abs() % 100)
}

/// `Orders, Invoices +3`, from the first few of `count` names.
pub fn first_names<'a>(names: impl IntoIterator<Item = &'a String>, count: usize) -> String {
    let names: Vec<_> = names.into_iter().take(2).map(|name| clip(name, 40)).collect();
    match count.saturating_sub(names.len()) {
        0 => names.join(", "),
        more => format!("{} +{more}", names.join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn links_and_tokens_are_hidden() {
        assert_eq!(tidy("GET https://x.test/a?sv=1&sig=abc failed", 99), "GET [hidden] failed");
        assert_eq!(tidy("Bearer 0123456789abcdefgh was bad", 99), "Bearer [hidden] was bad");
        assert_eq!(tidy("token=eyJhbGci.eyJzdWIi.c2ln", 99), "token=[hidden]");
        assert_eq!(tidy("Bearer token missing", 99), "Bearer token missing");
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn tidy_text_is_one_short_line(raw in any::<Vec<char>>(), max in 1usize..40) {
            let line = tidy(&String::from_iter(raw), max);
            prop_assert!(line.chars().count() <= max);
            prop_assert!(line.chars().all(|c| c == ' ' || !is_space(c)));
        }
    }
}
