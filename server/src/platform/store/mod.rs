//! Connections, transactions and migrations, for SQLite and PostgreSQL alike. Queries lie with their features.

pub mod build;
mod deadline;
pub mod open;
pub mod trouble;
mod turns;

use std::sync::Arc;
use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt};
use sqlx::any::{AnyArguments, AnyRow};
use sqlx::query::Query;
use sqlx::{Any, AnyConnection, AnyPool, AssertSqlSafe, Executor, FromRow, Transaction};
use tokio::sync::{Mutex, OwnedMutexGuard};

use self::deadline::{Timed, in_time};
use crate::support::error::{Error, Kind, Result};

pub use open::Location;

/// How long a statement waits for a lock or a connection.
const PATIENCE: Duration = Duration::from_secs(4);
const ROWS_PER_INSERT: usize = 100;
const PROBE: &str = "INSERT INTO counters (name, value) VALUES ('probe', 0) ON CONFLICT (name) DO UPDATE SET value = counters.value + 1";

pub type Statement<'q> = Query<'q, Any, AnyArguments>;

pub trait Row: for<'r> FromRow<'r, AnyRow> + Send {}
impl<T: for<'r> FromRow<'r, AnyRow> + Send> Row for T {}

#[derive(Clone)]
pub struct Store {
    pub pool: Timed<AnyPool>,
    /// SQLite has one writer. Queueing here is fair and quick; its own waiting is neither.
    pub sqlite_writer: Option<Arc<Mutex<()>>>,
}

/// A transaction. It must begin with a write: in SQLite, one that reads first fails at once
/// if another process has written meanwhile.
pub struct Write {
    transaction: Transaction<'static, Any>,
    _turn: Option<OwnedMutexGuard<()>>,
}

impl Store {
    pub async fn write(&self) -> Result<Write> {
        let turn = self.turn_to_write().await?;
        Ok(Write { transaction: in_time(self.pool.0.begin()).await?, _turn: turn })
    }

    pub async fn turn_to_write(&self) -> Result<Option<OwnedMutexGuard<()>>> {
        let Some(writer) = &self.sqlite_writer else { return Ok(None) };
        let turn = tokio::time::timeout(PATIENCE, writer.clone().lock_owned()).await;
        turn.map(Some).map_err(|_| unavailable("it is locked"))
    }

    /// Commits one statement, and says whether it changed a row.
    pub async fn change(&self, statement: Statement<'_>) -> Result<bool> {
        let _turn = self.turn_to_write().await?;
        Ok(statement.execute(&self.pool).await?.rows_affected() > 0)
    }

    pub async fn rows<T: Row>(&self, statement: Statement<'_>) -> Result<Vec<T>> {
        rows(statement, &self.pool).await
    }

    /// The rows of a statement with one column.
    pub async fn values<T>(&self, statement: Statement<'_>) -> Result<Vec<T>>
    where
        (T,): Row,
    {
        Ok(self.rows(statement).await?.into_iter().map(|(value,)| value).collect())
    }

    /// Writes a row, since a database that is full, locked or read-only still answers a read.
    pub async fn probe(&self) -> Result<()> {
        self.change(sqlx::query(PROBE)).await.map(drop)
    }

    /// Checks a SQLite file's integrity, and that the database takes a write.
    pub async fn check(&self) -> anyhow::Result<()> {
        if self.sqlite_writer.is_some() {
            trouble::ensure_whole(&mut *self.pool.0.acquire().await?).await?;
        }
        sqlx::query(PROBE).execute(&self.pool).await.map(drop).map_err(trouble::explained)
    }

    pub async fn close(&self) {
        tokio::time::timeout(PATIENCE, self.pool.0.close()).await.ok();
    }
}

impl Write {
    pub async fn commit(self) -> Result<()> {
        Ok(in_time(self.transaction.commit()).await?)
    }

    pub fn connection(&mut self) -> Timed<&mut AnyConnection> {
        Timed(&mut self.transaction)
    }

    pub async fn change(&mut self, statement: Statement<'_>) -> Result<bool> {
        Ok(statement.execute(self.connection()).await?.rows_affected() > 0)
    }

    pub async fn rows<T: Row>(&mut self, statement: Statement<'_>) -> Result<Vec<T>> {
        rows(statement, self.connection()).await
    }

    /// Inserts many rows with few statements. `bind` gets each row and its index.
    pub async fn insert_all<T>(
        &mut self,
        table: &'static str,
        columns: &[&'static str],
        rows: &[T],
        bind: impl for<'q> Fn(Statement<'q>, i64, &T) -> Statement<'q>,
    ) -> Result<()> {
        for (chunk_index, chunk) in rows.chunks(ROWS_PER_INSERT).enumerate() {
            let values: Vec<_> = (0..chunk.len())
                .map(|row| format!("({})", placeholders(row * columns.len() + 1, columns.len())))
                .collect();
            let sql = format!(
                "INSERT INTO {table} ({}) VALUES {} ON CONFLICT DO NOTHING",
                columns.join(","),
                values.join(",")
            );
            // Each count of rows would stay prepared on each connection.
            let mut statement = sqlx::query(AssertSqlSafe(sql)).persistent(chunk.len() == 1);
            for (index, row) in chunk.iter().enumerate() {
                statement = bind(statement, (chunk_index * ROWS_PER_INSERT + index) as i64, row);
            }
            self.change(statement).await?;
        }
        Ok(())
    }
}

async fn rows<T: Row>(statement: Statement<'_>, executor: impl Executor<'_, Database = Any>) -> Result<Vec<T>> {
    // One at a time, since a row takes many times the memory of what it holds.
    Ok(statement.fetch(executor).map(|row| T::from_row(&row?)).try_collect().await?)
}

/// `$first, …` for `count` parameters.
fn placeholders(first: usize, count: usize) -> String {
    let all: Vec<_> = (first..first + count).map(|number| format!("${number}")).collect();
    all.join(",")
}

fn unavailable(cause: impl std::fmt::Display) -> Error {
    tracing::error!(%cause, "database failure");
    Kind::Database.because(format!(
        "Flowdesk's database is not available: {cause}. Repeating the same call is safe; \
         if it keeps failing, tell the administrator."
    ))
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        unavailable(trouble::cause(&error))
    }
}

pub fn from_json<T: serde::de::DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_str(json).map_err(|error| unavailable(format!("a row is damaged ({error})")))
}

pub fn to_json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("stored types have only string keys")
}

/// Keeps an enum in a TEXT column, under its serde name. `Any` has no enums of its own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Named<T>(pub T);

impl<T> sqlx::Type<Any> for Named<T> {
    fn type_info() -> sqlx::any::AnyTypeInfo {
        <String as sqlx::Type<Any>>::type_info()
    }
}

impl<'r, T: serde::de::DeserializeOwned> sqlx::Decode<'r, Any> for Named<T> {
    fn decode(value: sqlx::any::AnyValueRef<'r>) -> Result<Self, sqlx::error::BoxDynError> {
        let name = <String as sqlx::Decode<Any>>::decode(value)?;
        Ok(Self(serde_json::from_value(name.into())?))
    }
}

pub fn name_of(variant: impl serde::Serialize) -> String {
    to_json(&variant).trim_matches('"').to_owned()
}
