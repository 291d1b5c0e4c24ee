//! Which words a search looks for: those that were typed or, if they find nothing, the nearest that do.

use flowdesk_shared::orders::{Line, total_cents};

use super::Orders;
use super::queries::orders::StoredOrder;
use super::queries::search_text::{Searched, has_word, search_text};
use crate::support::error::Result;

/// Each further word would cost further scans of the table.
pub const MAX_WORDS: usize = 8;

pub struct Search {
    pub words: Vec<String>,
    /// The same as one text, if some that were typed are left out.
    pub nearest: Option<String>,
}

impl Orders {
    pub(super) async fn search(&self, searched: Searched<'_>, typed: Vec<String>) -> Result<Search> {
        let all: Vec<_> = typed.iter().flat_map(|part| pieces(part)).collect();
        let has_no_other_reading = all.is_empty() || all.len() > MAX_WORDS || all.len() == 1 && all == typed;
        if has_no_other_reading || self.store.finds_any(searched, &typed).await? {
            return Ok(Search { words: typed, nearest: None });
        }
        let mut words = Vec::new();
        for word in &all {
            if !may_be_left_out(word) || self.store.finds_any(searched, std::slice::from_ref(word)).await? {
                words.push(word.clone());
            }
        }
        while !words.is_empty() {
            if self.store.finds_any(searched, &words).await? {
                return Ok(Search { nearest: (words != all).then(|| words.join(" ")), words });
            }
            // The last word names the thing, as in "printer paper".
            let Some(first) = words.iter().position(|word| may_be_left_out(word)) else { break };
            words.remove(first);
        }
        Ok(Search { words: typed, nearest: None })
    }
}

/// Without its number or size, a search would find something else.
fn may_be_left_out(word: &str) -> bool {
    word.chars().count() > 2 && word.chars().all(char::is_alphabetic)
}

/// Parts at punctuation, and a measure such as `57x32mm` into its numbers and its unit.
fn pieces(part: &str) -> Vec<String> {
    let of_word = |word: &str| -> Vec<String> {
        if !word.starts_with(|c: char| c.is_ascii_digit()) {
            return vec![word.into()];
        }
        let chars: Vec<_> = word.chars().collect();
        let runs = chars.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()).map(String::from_iter);
        runs.filter(|run| !run.eq_ignore_ascii_case("x")).collect()
    };
    let is_mark = |c: char| !c.is_alphanumeric() && !unicode_normalization::char::is_combining_mark(c);
    part.split(is_mark).filter(|word| !word.is_empty()).flat_map(of_word).collect()
}

/// The sum of the lines that the words are about; the whole total if they are about the buyer, the note or the like.
pub fn matching_cents(order: &StoredOrder, words: &[String]) -> i64 {
    let texts: Vec<_> = order.lines.iter().map(|line| search_text(&[&line.sku, &line.name])).collect();
    let lines_where = |matches: &dyn Fn(&str) -> bool| {
        let found = order.lines.iter().zip(&texts).filter(|(_, text)| matches(text));
        Some(found.map(|(line, _)| line.clone()).collect::<Vec<Line>>()).filter(|lines| !lines.is_empty())
    };
    let lines = lines_where(&|text| words.iter().all(|word| has_word(text, word))).or_else(|| {
        let rest = StoredOrder { lines: Vec::new(), ..order.clone() }.search_text();
        let of_articles: Vec<_> = words.iter().filter(|word| !has_word(&rest, word)).collect();
        lines_where(&|text| of_articles.iter().all(|word| has_word(text, word)))
            .or_else(|| lines_where(&|text| of_articles.iter().any(|word| has_word(text, word))))
    });
    lines.map_or(order.total_cents, |lines| total_cents(&lines))
}
