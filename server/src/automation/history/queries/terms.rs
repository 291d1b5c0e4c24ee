//! The words of stored runs, and the terms that find them.

use std::collections::BTreeSet;

use sea_query::{OnConflict, Query};
use sqlx::query;

use super::runs::StoredError;
use super::search::term;
use super::{Explanation, FieldsState, RunNumber};
use crate::platform::store::build::{ExprTrait, built, col, delete, select, unindexed};
use crate::platform::store::{Write, from_json};
use crate::support::error::Result;
use crate::support::words::words;

/// By run.
pub(super) type Terms = BTreeSet<(RunNumber, i64)>;

/// As they are stored: each with a space before and after it.
pub fn stored_words<'a>(texts: impl IntoIterator<Item = &'a str>) -> String {
    format!(" {} ", Vec::from_iter(words(texts)).join(" "))
}

impl Write {
    /// Terms have no index by run, which would double their size, so they are found again from the words.
    pub(super) async fn terms_of(&mut self, runs: &[RunNumber]) -> Result<Terms> {
        let all = "number, COALESCE(words, '') || COALESCE(error_words, '') || COALESCE(child_words, '')";
        let mut words = select(all, "history_runs", col("number").is_in(runs.to_vec()));
        let words: Vec<(RunNumber, String)> =
            self.rows(built(words.left_join("history_fields", col("run").eq(col("number"))))).await?;
        Ok(words.iter().flat_map(|(run, words)| words.split_whitespace().map(|word| (*run, term(word)))).collect())
    }

    /// After a change to these runs' words. `before` is from [`Write::terms_of`].
    pub(super) async fn renew_terms(&mut self, runs: &[RunNumber], before: Terms) -> Result<()> {
        let after = self.terms_of(runs).await?;
        for gone in Vec::from_iter(before.difference(&after)).chunk_by(|a, b| a.0 == b.0) {
            let terms = col("term").is_in(gone.iter().map(|(_, term)| *term));
            self.change(built(&delete("history_terms", col("run").eq(gone[0].0).and(terms)))).await?;
        }
        for new in Vec::from_iter(after.difference(&before)).chunks(2_000) {
            let mut insert = Query::insert();
            insert
                .into_table("history_terms")
                .columns(["run", "term"])
                .on_conflict(OnConflict::new().do_nothing().to_owned());
            self.change(built(insert.values_from_panic(new.iter().map(|&&(run, term)| [run.into(), term.into()]))))
                .await?;
        }
        Ok(())
    }

    /// Makes those of these runs that have failed findable by their errors and causes, as they are stored now.
    pub(super) async fn index_errors(&mut self, runs: &[RunNumber]) -> Result<()> {
        self.erase_errors(runs).await?;
        let is_kept = unindexed("fields_state").ne(FieldsState::Erased);
        let is_failure = col("number").is_in(runs.to_vec()).and(col("failed_at").is_not_null()).and(is_kept);
        let failures = built(&select("number, error_json, cause_json", "history_runs", is_failure));
        let failures: Vec<(RunNumber, Option<String>, Option<String>)> = self.rows(failures).await?;
        let runs = Vec::from_iter(failures.iter().map(|(run, ..)| *run));
        let before = self.terms_of(&runs).await?;
        for (run, error, explanation) in failures {
            let error = error.as_deref().map(from_json).transpose()?.and_then(|stored: StoredError| stored.0);
            let explanation: Option<Explanation> = explanation.as_deref().map(from_json).transpose()?;
            let words_for = |readable| {
                let cause = explanation.as_ref()?.cause(&readable)?;
                Some(stored_words([&*cause.action, &cause.code, &cause.message]))
            };
            let own = words_for(Default::default()).or(error.map(|(code, message)| stored_words([&*code, &message])));
            let child =
                explanation.as_ref().and_then(Explanation::child).and_then(|it| words_for([it.flow.clone()].into()));
            let update = query("UPDATE history_runs SET error_words = $2, child_words = $3 WHERE number = $1");
            self.change(update.bind(run).bind(own).bind(child)).await?;
        }
        self.renew_terms(&runs, before).await
    }
}
