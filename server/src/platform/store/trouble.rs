//! Says what is wrong with a database, by its own cause.

use std::fs::OpenOptions;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, anyhow, bail};
use sqlx::error::DatabaseError;
use sqlx::sqlite::SqliteError;

const DAMAGED: &str = "it is damaged, and has to be replaced by a sound backup with `flowdesk restore FILE`";

#[derive(Clone, Copy, PartialEq)]
pub enum Trouble {
    Locked,
    Damaged,
    NotADatabase,
}

impl Trouble {
    /// Only SQLite's; PostgreSQL's own words are clear.
    pub fn of(error: &sqlx::Error) -> Option<Self> {
        let code: i32 = error.as_database_error()?.try_downcast_ref::<SqliteError>()?.code()?.parse().ok()?;
        // The low byte is the primary result code.
        match code & 0xff {
            5 => Some(Self::Locked),
            11 => Some(Self::Damaged),
            26 => Some(Self::NotADatabase),
            _ => None,
        }
    }
}

pub fn cause(error: &sqlx::Error) -> String {
    match (Trouble::of(error), error) {
        (Some(Trouble::Locked), _) => "it is locked by another program, which has to finish or be closed".into(),
        (Some(Trouble::Damaged), _) => DAMAGED.into(),
        (Some(Trouble::NotADatabase), _) => "the file is not a SQLite database. Check its path".into(),
        (None, sqlx::Error::Database(error)) => error.message().into(),
        (None, other) => other.to_string(),
    }
}

pub fn explained(error: sqlx::Error) -> anyhow::Error {
    anyhow!(cause(&error))
}

/// SQLite opens a read-only file without a word, and needs the folder for its log.
/// The process must not have the file open yet: closing it here would drop SQLite's locks.
pub fn ensure_writable(path: &Path) -> anyhow::Result<()> {
    let folder = path.parent().context("the path names no file")?;
    let is_read_only = |kind| matches!(kind, ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem);
    match std::fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder)) {
        Err(error) if is_read_only(error.kind()) => {
            bail!("the folder {} is read-only for this account. Give it the right to write there", folder.display())
        }
        made => made.context("no file can be made in its folder. Check --database")?,
    };
    match OpenOptions::new().write(true).open(path) {
        Err(error) if is_read_only(error.kind()) => {
            bail!("the file is read-only for this account. Give it the right to write to the file")
        }
        Err(error) if error.kind() != ErrorKind::NotFound => Err(error.into()),
        _ => Ok(()),
    }
}

/// Reads every page of a SQLite file, so it has no deadline.
pub async fn ensure_whole(connection: &mut sqlx::AnyConnection) -> anyhow::Result<()> {
    let verdict: String =
        sqlx::query_scalar("PRAGMA integrity_check(1)").fetch_one(connection).await.map_err(explained)?;
    anyhow::ensure!(verdict == "ok", DAMAGED);
    Ok(())
}
