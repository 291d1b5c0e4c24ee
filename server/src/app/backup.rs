//! Copying a SQLite file to a backup, and putting a backup in its place.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use sqlx::{AnyConnection, Connection, query, query_scalar, raw_sql};
use tempfile::{NamedTempFile, TempDir, TempPath};

use super::restored::Restored;
use crate::platform::store::Store;
use crate::platform::store::open::ORDER_COUNTER;
use crate::platform::store::open::{Location, connect_to_existing, ensure_flowdesks};
use crate::platform::store::trouble::{Trouble, ensure_whole, ensure_writable, explained};
use crate::support::time;

/// Works while servers run. It migrates nothing, so the version that wrote the database can read the backup.
pub async fn back_up(database: &Path, backup: &Path) -> anyhow::Result<()> {
    ensure!(!backup.exists(), "{} exists, and no backup is overwritten. Choose another name", backup.display());
    let folder = folder_beside(backup)?;
    Ok(checked_copy(database, &folder).await?.persist_noclobber(backup)?)
}

/// Also gives the place at which the replaced file is kept. That is not touched until the backup has proved usable.
pub async fn restore(database: &Path, backup: &Path) -> anyhow::Result<(Restored, Option<PathBuf>)> {
    let database = if database.is_symlink() { database.canonicalize() } else { std::path::absolute(database) }?;
    ensure_writable(&database).with_context(|| format!("cannot replace {}", database.display()))?;
    let (replaced, folder) = (fs::metadata(&database).ok(), folder_beside(&database)?);
    let (mut holder, mut last_order) = (None, None);
    if replaced.is_some() {
        ensure!(backup.canonicalize().ok() != database.canonicalize().ok(), "it is the database itself");
        holder = hold_alone(&database).await?;
    }
    if let Some(connection) = &mut holder {
        last_order = query_scalar(ORDER_COUNTER).fetch_one(connection).await.ok();
    }
    let prepared = prepare(backup, &folder, last_order).await;
    if let Some(connection) = holder {
        connection.close().await?;
    }
    let (copy, restored) = prepared?;

    // An administrator may restore for the server's account.
    #[cfg(unix)]
    if let Some(replaced) = &replaced {
        use std::os::unix::fs::{MetadataExt, chown};
        chown(&copy, Some(replaced.uid()), Some(replaced.gid())).ok();
        fs::set_permissions(&copy, replaced.permissions())?;
    }
    let kept = with_suffix(&database, &time::now().strftime(".replaced-%Y%m%dT%H%M%S%.3f").to_string());
    // A log that stayed behind would be applied to the new file.
    for suffix in ["", "-wal", "-shm"].into_iter().filter(|suffix| with_suffix(&database, suffix).exists()) {
        fs::rename(with_suffix(&database, suffix), with_suffix(&kept, suffix))?;
    }
    copy.persist_noclobber(&database).with_context(|| format!("the database is now at {}", kept.display()))?;
    Ok((restored, replaced.map(|_| kept)))
}

/// A copy of the backup that is ready to be served.
async fn prepare(backup: &Path, folder: &TempDir, last_order: Option<i64>) -> anyhow::Result<(TempPath, Restored)> {
    let copy = checked_copy(backup, folder).await?;
    let store = Store::open(&Location::Sqlite(copy.to_path_buf())).await?;
    let restored = store.note_restore(last_order).await?;
    // Closing moves the log into the file, so this has no deadline.
    store.pool.0.close().await;
    ensure!(!with_suffix(&copy, "-wal").exists(), "its copy could not be written to the end. Check the disk's space");
    Ok((copy, restored))
}

/// Gives no connection if the file is past reading.
async fn hold_alone(database: &Path) -> anyhow::Result<Option<AnyConnection>> {
    let mut connection = connect_to_existing(&Location::Sqlite(database.into())).await?;
    // Every open connection has a shared lock on the file, even an idle one.
    let lock = raw_sql("PRAGMA busy_timeout = 0; PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT");
    let Err(error) = lock.execute(&mut connection).await else { return Ok(Some(connection)) };
    connection.close().await?;
    match Trouble::of(&error) {
        Some(Trouble::Locked) => bail!("a server or another program has {} open. Stop it first", database.display()),
        Some(Trouble::Damaged | Trouble::NotADatabase) => Ok(None),
        None => Err(explained(error)),
    }
}

/// Only its owner can read the copy.
async fn checked_copy(source: &Path, folder: &TempDir) -> anyhow::Result<TempPath> {
    let copy = NamedTempFile::new_in(folder)?.into_temp_path();
    let path = copy.to_str().context("the path is not valid Unicode")?;
    let mut connection = connect_to_existing(&Location::Sqlite(source.into())).await?;
    let copying = async {
        ensure_whole(&mut connection).await?;
        ensure_flowdesks(&mut connection).await?;
        query("VACUUM INTO $1").bind(path).execute(&mut connection).await.map_err(explained)
    };
    let copied = copying.await;
    connection.close().await?;
    copied?;
    File::options().write(true).open(&copy)?.sync_all()?;
    Ok(copy)
}

/// On the same file system, so that a file moves from it to `target` whole.
fn folder_beside(target: &Path) -> anyhow::Result<TempDir> {
    let target = std::path::absolute(target)?;
    let parent = target.parent().context("the path names no file")?;
    TempDir::new_in(parent).with_context(|| format!("cannot write to {}", parent.display()))
}

fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}
