//! Finds runs by the words of their fields. Terms only narrow the candidates down; a run's words decide.

use std::ops::RangeInclusive;

use sea_query::TableRef;
use serde::{Deserialize, Serialize};

use super::numbers::RunNumber;
use super::{HistoryStore, RunSelection};
use crate::platform::store::build::{Cond, Desc, Expr, ExprTrait, Select, all, built, col, select};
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
pub struct Position(pub Match, pub RunNumber);

impl Position {
    pub const TOP: Self = Self(Match::Exact, RunNumber::TOP);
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
    std::cmp::min(first + 1, last)..=last
}

fn between(terms: RangeInclusive<i64>) -> Expr {
    col("term").between(*terms.start(), *terms.end())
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
        for kind in [Match::Exact, Match::Beginning].into_iter().skip_while(|kind| *kind != after.0) {
            let mut matches =
                if kind == Match::Exact { self.exact_matches(words).await? } else { self.other_matches(words).await? };
            matches.and_where(selection.is_before("c.run", before)).cond_where(selection.filter());
            let numbers = self.store.values(built(matches.limit((most - found.len()) as u64))).await?;
            found.extend(numbers.into_iter().map(|number| Position(kind, number)));
            before = RunNumber::TOP;
            if found.len() == most {
                break;
            }
        }
        Ok(found)
    }

    async fn exact_matches(&self, words: &[String]) -> Result<Select> {
        let (rarest, _) = self.rarest(longest(words).map(|word| col("term").eq(term(word))).collect()).await?;
        Ok(matches_among(select("run", "history_terms", rarest), all_like(words, " %")))
    }

    async fn other_matches(&self, words: &[String]) -> Result<Select> {
        // Such a run has each word's beginning, and for at least one of them a longer word.
        let any_longer = words.iter().map(|word| between(terms_beyond(word))).reduce(Expr::or);
        let each = longest(words).map(|word| between(terms_from(word))).filter(|_| words.len() > 1);
        let candidates = match self.rarest(each.chain(any_longer).collect()).await? {
            (_, COMMON) => select("run", "history_fields", all![]),
            (rarest, _) => {
                select("DISTINCT run", "history_terms", rarest).order_by("run", Desc).limit(COMMON as u64).take()
            }
        };
        Ok(matches_among(candidates, all![all_like(words, "%"), all_like(words, " %").not()]))
    }

    /// The condition on terms that the fewest rows meet, and how many do, up to [`COMMON`].
    async fn rarest(&self, conditions: Vec<Expr>) -> Result<(Expr, i64)> {
        let mut counted = Vec::new();
        for condition in conditions {
            let count = self.count_up_to(select("1", "history_terms", condition.clone()), COMMON).await?;
            counted.push((condition, count));
        }
        Ok(counted.into_iter().min_by_key(|(_, count)| *count).expect("a search has a word"))
    }
}

/// Newest first. SQLite keeps the order of a CROSS JOIN.
fn matches_among(candidates: Select, condition: Cond) -> Select {
    Select::new()
        .column(("c", "run"))
        .from_subquery(candidates, "c")
        .cross_join(TableRef::from("history_fields").alias("f"))
        .cross_join(TableRef::from("history_runs").alias("r"))
        .cond_where(all![col("f.run").eq(col("c.run")), condition, col("r.number").eq(col("c.run"))])
        .order_by(("c", "run"), Desc)
        .take()
}

fn longest(words: &[String]) -> impl Iterator<Item = &String> {
    let mut words = Vec::from_iter(words);
    words.sort_by_key(|word| std::cmp::Reverse(word.len()));
    words.into_iter().take(WORDS_COUNTED)
}

fn all_like(words: &[String], ending: &str) -> Cond {
    words.iter().map(|word| col("f.words").like(format!("% {word}{ending}"))).fold(all![], Cond::add)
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
