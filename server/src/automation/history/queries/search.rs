//! Finds runs by the words of their fields. Terms only narrow the candidates down; a run's words decide.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::{HistoryStore, RunSelection};
use crate::support::error::Result;

const TERM_CHARS: usize = 12;
const BASE: i64 = 37;
/// With this many runs a beginning is common, and going through the newest runs finds a page sooner than sorting them.
const COMMON: i64 = 10_000;
/// Each costs a count, to find the rarest.
const WORDS_COUNTED: usize = 4;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Match {
    /// Every word is there whole. Without a search, every run is such a match.
    #[default]
    Exact,
    Beginning,
}

/// A run's place in a list: how it matches, and its number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Position(pub Match, pub i64);

impl Position {
    pub const TOP: Self = Self(Match::Exact, i64::MAX);
}

/// The word's first characters as a number, in the order of the alphabet. Other scripts share the letters' digits.
pub(super) fn term(word: &str) -> i64 {
    let digit = |letter: char| 1 + i64::from(letter.to_digit(36).unwrap_or(u32::from(letter) % 36));
    word.chars().map(digit).chain(std::iter::repeat(0)).take(TERM_CHARS).fold(0, |term, digit| term * BASE + digit)
}

/// Those of all words that begin with this one.
fn terms_from(word: &str) -> RangeInclusive<i64> {
    let open_digits = TERM_CHARS.saturating_sub(word.chars().count());
    term(word)..=term(word) + BASE.pow(open_digits as u32) - 1
}

/// Those of the words that begin with this one and go on.
fn terms_beyond(word: &str) -> RangeInclusive<i64> {
    let (first, last) = terms_from(word).into_inner();
    (first + 1).min(last)..=last
}

fn between(terms: RangeInclusive<i64>) -> String {
    format!("term BETWEEN {} AND {}", terms.start(), terms.end())
}

impl HistoryStore {
    /// The first `most` matches after a position: exact ones first, and newest first within each kind.
    /// There must be a word, and words hold only letters and digits.
    pub async fn search(
        &self,
        selection: &RunSelection,
        words: &[String],
        after: Position,
        most: usize,
    ) -> Result<Vec<Position>> {
        let (mut found, mut before) = (Vec::new(), after.1);
        if after.0 == Match::Exact {
            let exact = self.exact_matches(selection, words, before, most).await?;
            found.extend(exact.into_iter().map(|number| Position(Match::Exact, number)));
            before = i64::MAX;
        }
        if found.len() < most {
            let others = self.other_matches(selection, words, before, most - found.len()).await?;
            found.extend(others.into_iter().map(|number| Position(Match::Beginning, number)));
        }
        Ok(found)
    }

    async fn exact_matches(
        &self,
        selection: &RunSelection,
        words: &[String],
        before: i64,
        most: usize,
    ) -> Result<Vec<i64>> {
        let (rarest, _) = self.rarest(longest(words).map(|word| format!("term = {}", term(word)))).await?;
        let candidates = format!("(SELECT run FROM history_terms WHERE {rarest})");
        self.matches_among(&candidates, &all_like(1, words.len()), &patterns(words, " %"), selection, before, most)
            .await
    }

    async fn other_matches(
        &self,
        selection: &RunSelection,
        words: &[String],
        before: i64,
        most: usize,
    ) -> Result<Vec<i64>> {
        // Such a run has each word's beginning, and for at least one of them a longer word.
        let any_longer = words.iter().map(|word| between(terms_beyond(word))).collect::<Vec<_>>().join(" OR ");
        let each = longest(words).map(|word| between(terms_from(word))).filter(|_| words.len() > 1);
        let candidates = match self.rarest(each.chain([any_longer])).await? {
            (_, COMMON) => "history_fields".into(),
            (rarest, _) => {
                format!("(SELECT DISTINCT run FROM history_terms WHERE {rarest} ORDER BY run DESC LIMIT {COMMON})")
            }
        };
        let condition = format!("{} AND NOT ({})", all_like(1, words.len()), all_like(1 + words.len(), words.len()));
        let patterns = [patterns(words, "%"), patterns(words, " %")].concat();
        self.matches_among(&candidates, &condition, &patterns, selection, before, most).await
    }

    /// The condition on terms that the fewest rows meet, and how many do, up to [`COMMON`].
    async fn rarest(&self, conditions: impl Iterator<Item = String>) -> Result<(String, i64)> {
        let mut counted = Vec::new();
        for condition in conditions.collect::<Vec<_>>() {
            let count =
                format!("SELECT COUNT(*) FROM (SELECT 1 FROM history_terms WHERE {condition} LIMIT {COMMON}) terms");
            counted.push((condition, self.numbers(count, &[]).await?[0]));
        }
        Ok(counted.into_iter().min_by_key(|(_, count)| *count).expect("a search has a word"))
    }

    async fn matches_among(
        &self,
        candidates: &str,
        condition: &str,
        patterns: &[String],
        selection: &RunSelection,
        before: i64,
        most: usize,
    ) -> Result<Vec<i64>> {
        // SQLite keeps the order of a CROSS JOIN.
        let select = format!(
            "SELECT c.run FROM {candidates} c CROSS JOIN history_fields f CROSS JOIN history_runs r
             WHERE {} AND f.run = c.run AND {condition} AND r.number = c.run AND {} ORDER BY c.run DESC LIMIT {most}",
            selection.numbers_below("c.run", before),
            selection.filter()
        );
        self.numbers(select, &Vec::from_iter(patterns.iter().map(String::as_str))).await
    }
}

fn longest(words: &[String]) -> impl Iterator<Item = &String> {
    let mut words = Vec::from_iter(words);
    words.sort_by_key(|word| std::cmp::Reverse(word.len()));
    words.into_iter().take(WORDS_COUNTED)
}

fn patterns(words: &[String], ending: &str) -> Vec<String> {
    words.iter().map(|word| format!("% {word}{ending}")).collect()
}

/// For `count` patterns that are bound from `$first` on.
fn all_like(first: usize, count: usize) -> String {
    (first..first + count).map(|index| format!("f.words LIKE ${index}")).collect::<Vec<_>>().join(" AND ")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_words_term_is_among_those_of_each_beginning(beginning in "[0-9a-zа-я東z]{1,15}", rest in "[0-9a-zа-я東z]{1,9}") {
            let longer = term(&format!("{beginning}{rest}"));
            prop_assert!(terms_from(&beginning).contains(&term(&beginning)) && terms_from(&beginning).contains(&longer));
            prop_assert!(terms_beyond(&beginning).contains(&longer));
        }
    }

    #[test]
    fn the_last_term_fits_a_column() {
        assert_eq!(*terms_from("z").end(), term("zzzzzzzzzzzzzzz"));
    }
}
