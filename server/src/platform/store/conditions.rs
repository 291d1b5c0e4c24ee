//! A WHERE clause of optional parts. sqlx's `QueryBuilder` would write `?` for `Any`, which PostgreSQL does not take.

use sqlx::any::AnyRow;
use sqlx::{AssertSqlSafe, FromRow, query};

use super::Store;
use crate::support::error::Result;

#[derive(Default)]
pub struct Conditions {
    all: Vec<String>,
    texts: Vec<String>,
}

impl Conditions {
    /// `condition` holds texts only as placeholders.
    pub fn require(&mut self, condition: impl std::fmt::Display) {
        self.all.push(format!("({condition})"));
    }

    /// Binds a text, and gives its placeholder.
    pub fn text(&mut self, text: impl Into<String>) -> String {
        self.texts.push(text.into());
        format!("${}", self.texts.len())
    }

    /// The same for the list of an `IN`, which must not be empty.
    pub fn texts(&mut self, texts: &[impl AsRef<str>]) -> String {
        texts.iter().map(|text| self.text(text.as_ref())).collect::<Vec<_>>().join(",")
    }
}

impl Store {
    /// Runs `{select} WHERE {conditions} {rest}`.
    pub async fn select<T>(&self, select: &str, conditions: Conditions, rest: &str) -> Result<Vec<T>>
    where
        T: for<'r> FromRow<'r, AnyRow>,
    {
        let all = if conditions.all.is_empty() { "TRUE".into() } else { conditions.all.join(" AND ") };
        let statement = query(AssertSqlSafe(format!("{select} WHERE {all} {rest}"))).persistent(false);
        let statement = conditions.texts.into_iter().fold(statement, |statement, text| statement.bind(text));
        let rows = statement.fetch_all(&self.pool).await?;
        Ok(rows.iter().map(T::from_row).collect::<Result<_, _>>()?)
    }
}
