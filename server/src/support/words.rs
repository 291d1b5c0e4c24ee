//! The words by which a search finds a run, an article or an order.

use std::collections::BTreeSet;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::support::error::{Result, refuse};
use crate::support::text::quoted;

const MAX_SEARCH_CHARS: usize = 200;

/// Reads the argument `search`.
pub fn search_words(search: &str) -> Result<Vec<String>> {
    check_length(search)?;
    let words = words([search]);
    if words.is_empty() {
        refuse!("search needs a word of letters or digits, and {} has none.", quoted(search));
    }
    Ok(Vec::from_iter(words))
}

/// The same for orders, in whose texts each part may stand anywhere.
pub fn search_parts(search: &str) -> Result<Vec<String>> {
    check_length(search)?;
    Ok(search.split_whitespace().map(Into::into).collect())
}

fn check_length(search: &str) -> Result<()> {
    let length = search.chars().count();
    if length > MAX_SEARCH_CHARS {
        refuse!(
            "search takes at most {MAX_SEARCH_CHARS} characters, not {length}. Keep the words that tell the item apart."
        );
    }
    Ok(())
}

/// The distinct runs of letters and digits, in lower case and without accents.
pub fn words<'a>(texts: impl IntoIterator<Item = &'a str>) -> BTreeSet<String> {
    let of_text = |text| {
        let folded = folded(text);
        folded
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| !word.is_empty())
            .map(String::from)
            .collect::<Vec<_>>()
    };
    texts.into_iter().flat_map(of_text).collect()
}

/// Whether one of `words` begins with `beginning`.
pub fn has_beginning(words: &BTreeSet<String>, beginning: &str) -> bool {
    words.iter().any(|word| word.starts_with(beginning))
}

/// In lower case and without accents; and, if it has umlauts, also with them written as ae, oe and ue.
pub fn spellings(text: &str) -> Vec<String> {
    let composed: String = text.nfc().flat_map(char::to_lowercase).collect();
    let mut spellings = vec![folded(text), folded(&composed.replace('ä', "ae").replace('ö', "oe").replace('ü', "ue"))];
    spellings.dedup();
    spellings
}

fn folded(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let mut folded = String::new();
    for letter in text.nfkd().flat_map(char::to_lowercase).filter(|&c| !is_combining_mark(c)) {
        // Unicode does not take these apart.
        match letter {
            'ß' => folded.push_str("ss"),
            'æ' => folded.push_str("ae"),
            'œ' => folded.push_str("oe"),
            'ø' => folded.push('o'),
            'ł' => folded.push('l'),
            'đ' | 'ð' => folded.push('d'),
            'ı' => folded.push('i'),
            'ς' => folded.push('σ'),
            plain => folded.push(plain),
        }
    }
    folded
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(text: &str) -> String {
        Vec::from_iter(words([text])).join(" ")
    }

    #[test]
    fn punctuation_parts_words() {
        assert_eq!(of("INV-4711, inv_4711/b (100%)"), "100 4711 b inv");
        assert_eq!(of(" -- "), "");
    }

    #[test]
    fn case_and_accents_do_not_count() {
        for (text, plain) in [
            ("MÜLLER Straße", "muller strasse"),
            ("Mu\u{308}ller", "muller"),
            ("Łódź Søren İzmir", "izmir lodz soren"),
            ("ΟΔΌΣ οδός", "οδοσ"),
            ("４７１１", "4711"),
        ] {
            assert_eq!(of(text), plain);
        }
    }
}
