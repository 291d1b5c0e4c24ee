//! The words by which a search finds a run, an article or an order.

use std::collections::BTreeSet;

use icu_properties::CodePointMapData;
use icu_properties::props::LineBreak;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;
use unicode_segmentation::UnicodeSegmentation;

use crate::support::error::{Result, refuse};
use crate::support::text::quoted;

const MAX_SEARCH_CHARS: usize = 200;

/// Reads the argument `search`.
pub fn search_words(search: &str) -> Result<Vec<String>> {
    check_length(search)?;
    let words = BTreeSet::from_iter(
        parts(&folded(search)).flat_map(|part| searched(part).into_iter().map(|word| without_zeros(&word))),
    );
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

/// All the words by which these texts are found, in lower case and without accents.
pub fn words<'a>(texts: impl IntoIterator<Item = &'a str>) -> BTreeSet<String> {
    let mut words = BTreeSet::new();
    for spelling in texts.into_iter().flat_map(spellings) {
        for part in parts(&spelling) {
            if is_unspaced(part) {
                // Its last sign begins no pair.
                words.extend(searched(part).into_iter().chain(part.graphemes(true).next_back().map(Into::into)));
                continue;
            }
            let prefix = part.trim_end_matches(|c: char| c.is_ascii_digit());
            // A few digits end any random id.
            let least = if prefix.chars().all(char::is_alphabetic) { 3 } else { 6 };
            let number = Some(&part[prefix.len()..]).filter(|digits| digits.len() >= least);
            // A name that is written Mueller is also looked for as Müller.
            let with_umlauts = part.replace("ae", "a").replace("oe", "o").replace("ue", "u");
            let is_name = with_umlauts.len() > 3 && part.chars().all(char::is_alphabetic);
            words.extend(
                [Some(part), number, is_name.then_some(&*with_umlauts)].into_iter().flatten().map(without_zeros),
            );
        }
    }
    words
}

/// Whether each mail address in `search` is in `texts` as a whole. Its words alone may be those of other people.
pub fn has_addresses<'a>(texts: impl IntoIterator<Item = &'a str>, search: &str) -> bool {
    let addresses = |text: &str| {
        let pieces = text.split(|sign: char| !sign.is_alphanumeric() && !"@._+-'".contains(sign));
        let pieces = pieces.map(|piece| piece.trim_matches(|sign: char| !sign.is_alphanumeric()));
        Vec::from_iter(pieces.filter(|piece| piece.contains('@')).map(str::to_lowercase))
    };
    let found = BTreeSet::from_iter(texts.into_iter().flat_map(addresses));
    addresses(search).iter().all(|address| found.contains(address))
}

/// Whether the searched words belong together: one text has them all, or each is in a text that has no other words,
/// such as a first name's field.
pub fn are_together<'a>(texts: impl IntoIterator<Item = &'a str>, searched: &[String]) -> bool {
    let mut alone = BTreeSet::new();
    for text in texts {
        let own = words([text]);
        let found = Vec::from_iter(searched.iter().filter(|word| own.contains(*word)));
        if found.len() == searched.len() || search_words(text).is_ok_and(|all| all.len() <= found.len()) {
            alone.extend(found);
        }
    }
    alone.len() == searched.len()
}

/// The runs of letters and digits, parted also where a script without spaces begins or ends.
fn parts(text: &str) -> impl Iterator<Item = &str> {
    let kind = |sign: &str| sign.starts_with(char::is_alphanumeric).then(|| is_unspaced(sign));
    let mut signs = text.grapheme_indices(true).peekable();
    std::iter::from_fn(move || {
        let (start, first) = signs.find(|(_, sign)| kind(sign).is_some())?;
        let last = std::iter::from_fn(|| signs.next_if(|(_, sign)| kind(sign) == kind(first))).last();
        let (at, last) = last.unwrap_or((start, first));
        Some(&text[start..at + last.len()])
    })
}

/// Chinese, Japanese, Thai and the like, and Korean, whose particles stick to their nouns.
fn is_unspaced(text: &str) -> bool {
    const KINDS: [LineBreak; 5] = [
        LineBreak::Ideographic,
        LineBreak::ConditionalJapaneseStarter,
        LineBreak::ComplexContext,
        LineBreak::H2,
        LineBreak::H3,
    ];
    text.starts_with(|c: char| !c.is_ascii() && KINDS.contains(&CodePointMapData::<LineBreak>::new().get(c)))
}

/// Without spaces, each pair of signs is a word. A dictionary would part a name by its neighbours, and so miss it.
fn searched(part: &str) -> Vec<String> {
    let signs = if is_unspaced(part) { Vec::from_iter(part.graphemes(true)) } else { Vec::new() };
    if signs.len() < 2 { vec![part.into()] } else { signs.windows(2).map(<[_]>::concat).collect() }
}

/// `0090004711` is `90004711`, and `inv004711` is `inv4711`.
fn without_zeros(word: &str) -> String {
    let number = word.trim_start_matches(char::is_alphabetic);
    let zeros = number.as_bytes().windows(2).take_while(|pair| pair[0] == b'0' && pair[1].is_ascii_digit()).count();
    [&word[..word.len() - number.len()], &number[zeros..]].concat()
}

/// Whether one of `words` begins with `beginning`.
pub fn has_beginning(words: &BTreeSet<String>, beginning: &str) -> bool {
    words.iter().any(|word| word.starts_with(beginning))
}

/// In lower case and without accents; and, if it has umlauts, also with them written as ae, oe and ue.
pub fn spellings(text: &str) -> Vec<String> {
    if text.is_ascii() {
        return vec![folded(text)];
    }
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
    for letter in text.nfkd().flat_map(char::to_lowercase).filter(|&c| !is_accent(c)) {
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
            '٠'..='٩' | '۰'..='۹' => folded.extend(char::from_digit(u32::from(letter) % 16, 10)),
            plain => folded.push(plain),
        }
    }
    folded.nfc().collect()
}

/// Also the vowel points of Hebrew and Arabic, which are mostly left out. Other scripts' marks make other letters.
fn is_accent(c: char) -> bool {
    is_combining_mark(c) && ('\u{300}'..'\u{700}').contains(&c)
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
    fn a_search_finds_what_people_mean_and_nothing_that_only_looks_alike() {
        let finds =
            |search: &str, text| search_words(search).unwrap().iter().all(|word| has_beginning(&words([text]), word));
        let invoice = "北京华为技术有限公司发票58230号";
        for (search, text) in [
            ("58230", invoice),
            ("华为", invoice),
            ("华为技术", invoice),
            ("司", invoice),
            ("77123", "請求書番号77123"),
            ("ﾊﾞｽ", "高速バス代"),
            ("송장", "송장58230을"),
            ("ใบแจ้ง", "ส่งใบแจ้งหนี้"),
            ("कुमार", "राज कुमार"),
            ("90004711", "0090004711"),
            ("004711", "4711"),
            ("4711", "INV0004711"),
            ("4711", "P01X0004711"),
            ("4711", "٤٧١١"),
            ("inv4711", "INV0004711"),
            ("Mueller", "Müller"),
            ("Müller", "MUELLER"),
        ] {
            assert!(finds(search, text), "{search} in {text}");
        }
        for (search, text) in [("バス", "パス"), ("कुमार", "कमर"), ("华北", invoice), ("4711", "14711")]
        {
            assert!(!finds(search, text), "{search} in {text}");
        }
    }

    #[test]
    fn case_and_accents_do_not_count() {
        for (text, plain) in [
            ("MÜLLER Straße", "mueller muller strasse"),
            ("Mu\u{308}ller", "mueller muller"),
            ("Łódź Søren İzmir", "izmir lodz soren"),
            ("ΟΔΌΣ οδός", "οδοσ"),
            ("４７１１", "4711"),
        ] {
            assert_eq!(of(text), plain);
        }
    }
}
