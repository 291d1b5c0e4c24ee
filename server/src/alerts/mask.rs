//! An error's message without the business data that it may quote.

use std::collections::BTreeSet;

use flowdesk_shared::runs::Field;

use crate::diagnosis::gist;
use crate::words::words;

/// Shorter words in a run's fields are mostly grammar.
const SHORTEST_DATA_WORD: usize = 4;
const LONGEST_ACRONYM: usize = 5;

/// Keeps only the words that a message of this kind has in any run: no numbers, addresses, quoted values, capitalised
/// names, or words from `fields`.
pub fn masked(message: &str, fields: &[Field]) -> String {
    let fixed = words(gist(message).iter().map(String::as_str));
    let data: BTreeSet<_> = words(fields.iter().map(|field| &*field.value));
    let is_fixed =
        |word: &String| fixed.contains(word) && (word.chars().count() < SHORTEST_DATA_WORD || !data.contains(word));
    let (mut kept, mut begins_sentence) = (Vec::new(), true);
    for token in message.split_whitespace() {
        let letters = token.trim_matches(|c: char| !c.is_alphanumeric());
        let is_acronym = letters.len() <= LONGEST_ACRONYM && !letters.contains(char::is_lowercase);
        let is_name = letters.starts_with(char::is_uppercase) && !begins_sentence && !is_acronym;
        kept.push(if words([token]).iter().all(is_fixed) && !is_name { token } else { "…" });
        begins_sentence = token.ends_with(['.', '!', '?']);
    }
    kept.dedup_by(|a, b| *a == "…" && *b == "…");
    kept.join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_kind_of_error_stays_and_its_item_goes() {
        let fields = [Field { name: "Title".into(), value: "Tailspin gearbox".into() }];
        for (message, shown) in [
            ("The ERP service is unavailable (request 41c7-4e0b).", "The ERP service is unavailable (request …"),
            ("'approverEmail' is required", "'approverEmail' is required"),
            ("Invoice INV-4711 belongs to Fabrikam Ltd and is blocked.", "Invoice … belongs to … and is blocked."),
            ("Tailspin has no gearbox in stock", "… has no … in stock"),
            ("No mailbox ada@contoso.test exists", "No mailbox … exists"),
        ] {
            assert_eq!(masked(message, &fields), shown);
        }
    }
}
