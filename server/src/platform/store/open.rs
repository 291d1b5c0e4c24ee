//! Connecting and migrating.

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use anyhow::{Context, anyhow, bail, ensure};
use backon::Retryable;
use sqlx::any::AnyPoolOptions;
use sqlx::migrate::{MigrateError, Migrator};
use sqlx::{AnyConnection, AnyPool, AssertSqlSafe, Connection};
use url::Url;

use super::deadline::{Timed, answers, in_time};
use super::trouble::{ensure_writable, explained};
use super::{PATIENCE, Store};
use crate::support::retry::doubling;

pub const ORDER_COUNTER: &str = "SELECT value FROM counters WHERE name = 'order'";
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
        Ok(Self { pool: Timed(pool), sqlite_writer })
    }
}

/// One connection, which creates and migrates nothing.
pub async fn connect_to_existing(location: &Location) -> anyhow::Result<AnyConnection> {
    sqlx::any::install_default_drivers();
    let url = match location {
        Location::Sqlite(path) => {
            ensure!(path.is_file(), "there is no such file");
            sqlite_url(path, "rw")?
        }
        Location::Postgres(url) => url.to_string(),
    };
    in_time(AnyConnection::connect(&url)).await.map_err(explained)
}

pub async fn ensure_flowdesks(connection: &mut AnyConnection) -> anyhow::Result<()> {
    let counter = sqlx::query(ORDER_COUNTER).fetch_one(connection).await;
    counter.map(drop).map_err(explained).context("it is not a database of Flowdesk's")
}

fn sqlite_url(path: &Path, mode: &str) -> anyhow::Result<String> {
    let path = std::path::absolute(path)?;
    let path = path.to_str().context("the path is not valid Unicode")?;
    let path = percent_encoding::utf8_percent_encode(path, percent_encoding::NON_ALPHANUMERIC);
    Ok(format!("sqlite:{path}?mode={mode}"))
}

async fn connect(location: &Location) -> anyhow::Result<AnyPool> {
    let patience = PATIENCE.as_millis();
    let (url, connections, settings) = match location {
        Location::Sqlite(path) => {
            ensure_writable(&std::path::absolute(path)?)?;
            // SQLite would let every account read a new file. Its log gets the file's rights.
            #[cfg(unix)]
            {
                use std::os::unix::fs::OpenOptionsExt;
                std::fs::File::options().write(true).create_new(true).mode(0o600).open(path).ok();
            }
            // Run data that has been deleted must not linger in the file. Each connection has its own cache, in KiB, of
            // what the system caches anyway.
            let settings = format!(
                "PRAGMA busy_timeout = {patience}; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
                 PRAGMA secure_delete = ON; PRAGMA cache_size = -1024"
            );
            (sqlite_url(path, "rwc")?, 4, settings)
        }
        Location::Postgres(url) => {
            // A replica that freezes in a transaction must not hold its locks for ever. Compiling a query over many
            // flows takes longer than running it.
            let settings = format!(
                "SET lock_timeout = {patience}; SET idle_in_transaction_session_timeout = 10000; SET jit = off"
            );
            (url.to_string(), 10, settings)
        }
    };
    let set_up = settings.clone();
    let options = AnyPoolOptions::new()
        .max_connections(connections)
        .acquire_timeout(PATIENCE)
        .test_before_acquire(false)
        .after_connect(move |connection, _| {
            let settings = sqlx::raw_sql(AssertSqlSafe(set_up.clone()));
            Box::pin(async move { settings.execute(connection).await.map(drop) })
        });
    let options = match location {
        // A restore knows by an open connection that the file is in use.
        Location::Sqlite(_) => options.idle_timeout(None).max_lifetime(None),
        Location::Postgres(_) => options
            .before_acquire(|connection, _| answers(connection))
            .after_release(|connection, _| answers(connection)),
    };
    match options.connect(&url).await {
        // The pool tries until its time is up, and keeps the cause to itself.
        Err(sqlx::Error::PoolTimedOut) => {
            let mut connection = connect_to_existing(location).await?;
            in_time(sqlx::raw_sql(AssertSqlSafe(settings)).execute(&mut connection)).await.map_err(explained)?;
            bail!("it has not answered in time")
        }
        pool => pool.map_err(explained),
    }
}

async fn migrate(pool: &AnyPool) -> anyhow::Result<()> {
    // SQLite has no migration lock, so a process that started with this one may have won.
    let may_have_lost =
        |error: &MigrateError| matches!(error, MigrateError::Execute(_) | MigrateError::ExecuteMigration(..));
    let retries = doubling(Duration::from_millis(50), Duration::from_millis(200)).with_max_times(5);
    (|| MIGRATIONS.run(pool)).retry(retries).when(may_have_lost).await.map_err(|error| match error {
        MigrateError::VersionMissing(version) => {
            anyhow!("a newer version of Flowdesk wrote it (format {version}). It was left untouched; upgrade Flowdesk")
        }
        MigrateError::Execute(error) => explained(error),
        MigrateError::ExecuteMigration(error, version) => {
            explained(error).context(format!("it could not be brought to format {version}"))
        }
        error => error.into(),
    })
}
