//! Connecting and migrating.

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use anyhow::{Context, bail};
use sqlx::any::AnyPoolOptions;
use sqlx::migrate::{MigrateError, Migrator};
use sqlx::{AnyPool, AssertSqlSafe};
use url::Url;

use super::deadline::{Timed, answers};
use super::{PATIENCE, Store};

static MIGRATIONS: Migrator = sqlx::migrate!();

#[derive(Clone, Debug, PartialEq)]
pub enum Location {
    Sqlite(PathBuf),
    Postgres(Url),
}

impl FromStr for Location {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        match text.split_once("://") {
            Some(("sqlite", path)) if !path.is_empty() => {
                // As a URL, C:\data is /C:/data.
                let on_drive = path.strip_prefix('/').filter(|rest| cfg!(windows) && Path::new(rest).is_absolute());
                Ok(Self::Sqlite(on_drive.unwrap_or(path).trim_end_matches("?mode=rwc").into()))
            }
            Some(("postgres" | "postgresql", _)) => {
                Ok(Self::Postgres(text.parse().context("--database is not a valid URL")?))
            }
            _ => bail!("--database must be sqlite://PATH or postgres://USER@HOST/NAME"),
        }
    }
}

/// Leaves out the password.
impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sqlite(path) => write!(f, "sqlite://{}", path.display()),
            Self::Postgres(url) => {
                write!(f, "postgres://{}", &url[url::Position::BeforeHost..url::Position::AfterPath])
            }
        }
    }
}

impl Store {
    pub async fn open(location: &Location) -> anyhow::Result<Self> {
        sqlx::any::install_default_drivers();
        let pool = connect(location).await.with_context(|| format!("cannot open the database {location}"))?;
        migrate(&pool).await.with_context(|| format!("cannot use the database {location}"))?;
        let sqlite_writer = matches!(location, Location::Sqlite(_)).then(Default::default);
        let store = Self { pool: Timed(pool), sqlite_writer };
        store.fill_search_texts().await.with_context(|| format!("cannot use the database {location}"))?;
        Ok(store)
    }
}

async fn connect(location: &Location) -> anyhow::Result<AnyPool> {
    let patience = PATIENCE.as_millis();
    let (url, connections, settings) = match location {
        Location::Sqlite(path) => {
            let path = std::path::absolute(path)?;
            std::fs::create_dir_all(path.parent().context("the path names no file")?)?;
            let path = path.to_str().context("the path is not valid Unicode")?;
            let path = percent_encoding::utf8_percent_encode(path, percent_encoding::NON_ALPHANUMERIC);
            // Run data that has been deleted must not linger in the file.
            let settings = format!(
                "PRAGMA busy_timeout = {patience}; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
                 PRAGMA secure_delete = ON"
            );
            (format!("sqlite:{path}?mode=rwc"), 4, settings)
        }
        Location::Postgres(url) => {
            // A replica that freezes in a transaction must not hold its locks for ever.
            let settings = format!("SET lock_timeout = {patience}; SET idle_in_transaction_session_timeout = 10000");
            (url.to_string(), 10, settings)
        }
    };
    let mut options = AnyPoolOptions::new()
        .max_connections(connections)
        .acquire_timeout(PATIENCE)
        .test_before_acquire(false)
        .after_connect(move |connection, _| {
            let settings = sqlx::raw_sql(AssertSqlSafe(settings.clone()));
            Box::pin(async move { settings.execute(connection).await.map(drop) })
        });
    if matches!(location, Location::Postgres(_)) {
        options = options
            .before_acquire(|connection, _| answers(connection))
            .after_release(|connection, _| answers(connection));
    }
    options.connect(&url).await.map_err(|error| match error {
        sqlx::Error::PoolTimedOut => anyhow::anyhow!("it does not answer, is locked, or is not a database"),
        other => other.into(),
    })
}

async fn migrate(pool: &AnyPool) -> anyhow::Result<()> {
    let mut tries_left = 5;
    loop {
        match MIGRATIONS.run(pool).await {
            Ok(()) => return Ok(()),
            Err(MigrateError::VersionMissing(version)) => bail!(
                "a newer version of Flowdesk wrote it (format {version}). It was left untouched; upgrade Flowdesk"
            ),
            // SQLite has no migration lock, so a process that started with this one may have won.
            Err(MigrateError::Execute(_) | MigrateError::ExecuteMigration(..)) if tries_left > 0 => {
                tries_left -= 1;
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
            Err(error) => return Err(error.into()),
        }
    }
}
