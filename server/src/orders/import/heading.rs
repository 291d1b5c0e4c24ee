//! What a heading says: which column it is, and in what unit the amounts under it are.

use super::currency;
use crate::support::text::quoted;

const CENTS: &str = "cent cents ct cts eurocent pence rappen ¢";
const THOUSANDS: &str = "thousand thousands tausend tsd million millions mio teur keur tchf kchf tusd kusd";
const PER: &str = "per pro je /";
const PIECES: &str = "st stk stck stück stueck pc pcs piece pieces unit units ea each";
const PACKS: &str = "pack paket packung box karton ream ries roll rolle set pair paar";
/// What comes before the quantity from which a price holds.
const FROM: &str = "ab from min";
const GROUP_MARKS: [char; 5] = ['.', ',', '\'', '’', ' '];

fn is_among(word: &str, list: &str) -> bool {
    let word = word.to_lowercase();
    list.split(' ').any(|known| known == word)
}

pub fn is_cents(word: &str) -> bool {
    is_among(word, CENTS)
}

/// Words, numbers, slashes and currency signs. `priceCents` is two words, and `1,000` is one.
pub fn words(text: &str) -> Vec<&str> {
    let is_word = |c: char| c.is_alphabetic() || c == '$';
    let is_group = |at: usize| text[at..].bytes().take_while(u8::is_ascii_digit).count() == 3;
    let (mut words, mut chars) = (Vec::new(), text.char_indices().peekable());
    while let Some((start, first)) = chars.next() {
        let mut last = first;
        while let Some((_, next)) = chars.next_if(|&(at, next)| match first.is_ascii_digit() {
            true => next.is_ascii_digit() || GROUP_MARKS.contains(&next) && is_group(at + next.len_utf8()),
            false => is_word(first) && is_word(next) && !(last.is_lowercase() && next.is_uppercase()),
        }) {
            last = next;
        }
        if first.is_ascii_digit() || is_word(first) || "/¢".contains(first) || currency::is_symbol(first) {
            words.push(&text[start..chars.peek().map_or(text.len(), |&(end, _)| end)]);
        }
    }
    words
}

/// Lower-case letters and digits, without a remark in brackets or a unit of money.
pub fn normal(heading: &str) -> String {
    let mut words = words(heading.split(['(', '[']).next().unwrap_or_default());
    words.retain(|word| !is_among(word, "in /") && !is_cents(word) && currency::means(word, "").is_none());
    words.concat().to_lowercase()
}

fn quantity(word: &str) -> Option<i64> {
    match &*word.to_lowercase() {
        "dozen" | "dutzend" => Some(12),
        "hundred" | "hundert" => Some(100),
        "thousand" | "tausend" => Some(1000),
        number => number.replace(GROUP_MARKS, "").parse().ok().filter(|count| (1..=100_000).contains(count)),
    }
}

/// How many articles a price is for, as a column of price units has it: `100`, `per 1,000 pcs` or `Stück`.
pub fn price_unit(text: &str) -> Option<i64> {
    let mut words = words(text);
    words.retain(|word| !is_among(word, PER));
    // Some programs write every number with decimals.
    if words.get(1).is_some_and(|word| ["0", "00"].contains(word)) {
        words.remove(1);
    }
    match words[..] {
        [unit] if is_among(unit, PIECES) || is_among(unit, PACKS) => Some(1),
        [count] => quantity(count),
        [count, unit] if unit.starts_with(char::is_alphabetic) && !is_among(unit, THOUSANDS) => quantity(count),
        _ => None,
    }
}

/// The unit of a column's amounts.
#[derive(Debug, PartialEq)]
pub struct Unit {
    pub names_currency: bool,
    pub is_cents: bool,
    /// How many articles an amount is for.
    pub per: i64,
}

impl Unit {
    /// Where the heading names no money, a line above it may: `All prices in USD`.
    pub fn read(heading: &str, title: &str, currency: &str) -> Result<Self, String> {
        let is_money = |word: &&str| is_cents(word) || currency::means(word, currency).is_some();
        let (heading_words, title_words) = (words(heading), words(title));
        let (mut place, mut money) = ("heading", heading_words.iter().copied().filter(is_money).collect::<Vec<_>>());
        if money.is_empty() {
            let announced = title_words.windows(2).filter(|pair| is_among(pair[0], "in currency währung"));
            (place, money) = ("title above the heading", announced.map(|pair| pair[1]).filter(is_money).collect());
        }
        let heading = quoted(heading);
        if let Some(other) = money.iter().find(|word| currency::means(word, currency) == Some(false)) {
            return Err(format!(
                "the {place} {heading} says {other}, but the list is read as {currency}. If it is in another currency, set --currency"
            ));
        }
        let per = articles_priced(&heading_words).map_err(|problem| format!("the heading {heading} {problem}"))?;
        Ok(Self {
            names_currency: currency::all_mean(&money, currency).is_some(),
            is_cents: money.iter().any(|word| is_cents(word)),
            per,
        })
    }
}

fn articles_priced(words: &[&str]) -> Result<i64, &'static str> {
    let mut per = 1;
    for (at, word) in words.iter().enumerate() {
        let before = at.checked_sub(1).map_or("", |before| words[before]);
        let after = words.get(at + 1).copied().unwrap_or_default();
        let is_date = [before, after].iter().any(|beside| beside.starts_with(|c: char| c.is_ascii_digit()))
            || after == "/"
            || quantity(word).is_some_and(|year| (2001..2100).contains(&year));
        match quantity(word).filter(|_| !is_date && !is_among(before, FROM)) {
            Some(count) if is_among(before, PER) => per = count,
            _ if is_among(word, THOUSANDS) || is_among(word, "t k") && currency::means(after, "").is_some() => {
                return Err("says that the amounts are shortened. Write them out");
            }
            Some(count) if count > 1 && (is_among(after, PIECES) || count % 100 == 0) => {
                return Err("names a quantity. Write \"per\" before it if that is what a price buys, else remove it");
            }
            _ => {}
        }
    }
    Ok(per)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_unit_is_no_part_of_a_columns_name() {
        for heading in ["Price (USD)", "PRICE in SEK", "priceCents", "USD price", "price_usd", "Price/€", "Price US$"]
        {
            assert_eq!(normal(heading), "price", "{heading}");
        }
    }

    #[test]
    fn a_heading_gives_the_unit() {
        for (heading, names_currency, is_cents, per) in [
            ("Preis 2026 (inkl. 19% MwSt.)", false, false, 1),
            ("Price (all in)", false, false, 1),
            ("Preis (per 01.03.2026)", false, false, 1),
            ("Price (03/2026)", false, false, 1),
            ("Preis (ab 100 Stück)", false, false, 1),
            ("Preis (€/Stück)", true, false, 1),
            ("Price (¢)", false, true, 1),
            ("Preis in Cent", false, true, 1),
            ("Price [EUR ct]", true, true, 1),
            ("Preis (€/100 Stk.)", true, false, 100),
            ("Price (per 1,000)", false, false, 1000),
            ("Preis je 1 000 Stück", false, false, 1000),
            ("Price per thousand", false, false, 1000),
        ] {
            assert_eq!(Unit::read(heading, "", "EUR"), Ok(Unit { names_currency, is_cents, per }), "{heading}");
        }
    }

    #[test]
    fn a_unit_that_is_foreign_or_unclear_is_refused() {
        for (heading, title, cause) in [
            ("Preis in CHF", "", "says CHF"),
            ("Price ($)", "", "says $"),
            ("Price (₺)", "", "says ₺"),
            ("price_pln", "", "says pln"),
            ("Price (pence)", "", "says pence"),
            ("Preis", "Alle Preise in USD", "title"),
            ("Limit (T€)", "", "shortened"),
            ("Price (100 pcs)", "", "names a quantity"),
        ] {
            assert!(Unit::read(heading, title, "EUR").unwrap_err().contains(cause), "{heading}");
        }
        assert!(Unit::read("Price (C$)", "", "USD").is_err());
        assert!(Unit::read("Preis (EUR)", "Umgerechnet aus Preisen in USD", "EUR").is_ok());
    }

    #[test]
    fn a_price_unit_is_a_count_or_one_thing() {
        for (text, count) in [("1", 1), ("Stück", 1), ("1,00", 1), ("100 Stk.", 100), ("per 1.000", 1000)] {
            assert_eq!(price_unit(text), Some(count), "{text}");
        }
        for text in ["0", "C", "1,5", "box of 10", "10 Tsd"] {
            assert_eq!(price_unit(text), None, "{text}");
        }
    }
}
