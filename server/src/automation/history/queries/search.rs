//! Finds runs by the words of their fields, their errors and their flows' names, or by their id.
//!
//! Terms only narrow the candidates down; a run's words decide.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use sea_query::TableRef;
use serde::{Deserialize, Serialize};

use super::ReadableChildren;
use super::numbers::RunNumber;
use super::numbers::{FlowNumber, StoredPhase};
use super::{HistoryStore, RunSelection};
use crate::platform::store::build::sql;
use crate::platform::store::build::{Cond, Desc, Expr, ExprTrait, Select, all, built, col, select};
use crate::support::error::Result;
use crate::support::words::{has_beginning, search_words, words};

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
    /// A word in a flow's name counts for all its runs.
    pub async fn search(
        &self,
        names: &[(FlowNumber, &str)],
        selection: &RunSelection,
        children: &ReadableChildren,
        text: &str,
        after: Position,
        most: usize,
    ) -> Result<Vec<Position>> {
        let searched = search_words(text)?;
        // By the words that their names leave to be found in their runs.
        let mut alike = BTreeMap::<Vec<String>, Vec<FlowNumber>>::new();
        for &(flow, name) in names {
            let name = words([name]);
            let is_in_name = |word: &String| name.contains(word) || word.len() > 2 && has_beginning(&name, word);
            alike.entry(searched.iter().filter(|word| !is_in_name(word)).cloned().collect()).or_default().push(flow);
        }
        let (mut found, mut before, text_of) = (Vec::new(), after.1, &searched_text(children));
        for kind in [Match::Exact, Match::Beginning].into_iter().skip_while(|kind| *kind != after.0) {
            let is_named = col("run_id").is_in([text.trim().to_owned(), text.trim().to_uppercase()]);
            let by_id =
                (kind == Match::Exact).then(|| (matches_among(all_runs(all![is_named]), all![]), &*selection.flows));
            let mut queries = Vec::from_iter(by_id);
            for (rest, flows) in &alike {
                queries.push((
                    self.matches(kind, if rest.is_empty() { &searched } else { rest }, rest.is_empty(), flows, text_of)
                        .await?,
                    flows,
                ));
            }
            let (mut numbers, room) = (BTreeSet::<RunNumber>::new(), most - found.len());
            for (mut matches, flows) in queries {
                let part = RunSelection { flows: selection.flows.among(flows.iter().copied()), ..selection.clone() };
                matches.and_where(part.is_before("c.run", before)).cond_where(part.filter()).limit(room as u64);
                numbers.extend(self.store.values::<RunNumber>(built(&matches)).await?);
            }
            found.extend(numbers.into_iter().rev().take(room).map(|number| Position(kind, number)));
            before = RunNumber::TOP;
            if found.len() == most {
                break;
            }
        }
        Ok(found)
    }

    /// Where the names of the `flows` have all the words, each of their runs matches, and exactly if it has them too.
    async fn matches(
        &self,
        kind: Match,
        words: &[String],
        are_in_names: bool,
        flows: &[FlowNumber],
        text: &Expr,
    ) -> Result<Select> {
        let [has_all, has_beginnings] = [" %", "%"].map(|ending| {
            words.iter().map(|word| text.clone().like(format!("% {word}{ending}"))).fold(all![], Cond::add)
        });
        if kind == Match::Exact {
            let (rarest, _) = self.rarest(longest(words).map(|word| col("term").eq(term(word))).collect()).await?;
            return Ok(matches_among(select("run", "history_terms", rarest), has_all));
        } else if are_in_names {
            let runs = all_runs(all![col("flow").is_in(flows.to_vec()), col("phase").is_in(StoredPhase::ALL)]);
            return Ok(matches_among(runs, has_all.not()));
        }
        // Such a run has each word's beginning, and for at least one of them a longer word.
        let any_longer = words.iter().map(|word| between(terms_beyond(word))).reduce(Expr::or);
        let each = longest(words).map(|word| between(terms_from(word))).filter(|_| words.len() > 1);
        let candidates = match self.rarest(each.chain(any_longer).collect()).await? {
            (_, COMMON) => all_runs(all![]),
            (rarest, _) => {
                select("DISTINCT run", "history_terms", rarest).order_by("run", Desc).limit(COMMON as u64).take()
            }
        };
        Ok(matches_among(candidates, all![has_beginnings, has_all.not()]))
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

/// The words of the run `r` and of its fields `f`. Those of a child flow's cause count only for its readers.
fn searched_text(children: &ReadableChildren) -> Expr {
    let words = "COALESCE(f.words, '') || COALESCE(r.error_words, '')
        || CASE WHEN r.child_words IS NOT NULL AND $1 THEN r.child_words ELSE '' END";
    sql(words, [col("r.child_flow").is_in(children)])
}

fn all_runs(condition: Cond) -> Select {
    select("number AS run", "history_runs", condition)
}

/// Newest first. SQLite keeps the order of a CROSS JOIN.
fn matches_among(candidates: Select, condition: Cond) -> Select {
    Select::new()
        .column(("c", "run"))
        .from_subquery(candidates, "c")
        .cross_join(TableRef::from("history_runs").alias("r"))
        .left_join(TableRef::from("history_fields").alias("f"), col("f.run").eq(col("c.run")))
        .cond_where(all![col("r.number").eq(col("c.run")), condition])
        .order_by(("c", "run"), Desc)
        .take()
}

fn longest(words: &[String]) -> impl Iterator<Item = &String> {
    let mut words = Vec::from_iter(words);
    words.sort_by_key(|word| std::cmp::Reverse(word.len()));
    words.into_iter().take(WORDS_COUNTED)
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
