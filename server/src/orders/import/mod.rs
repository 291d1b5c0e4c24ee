//! Replacing the catalogue or the cost centres from a file, whole or not at all.

mod columns;
mod delimited;
mod lists;
mod price;
mod sheet;
mod workbook;

use std::collections::HashMap;
use std::fmt;
use std::path::Path;

use anyhow::Context;

use crate::store::Store;
use crate::store::catalog::Origin;

pub use lists::Entry;

const ROWS_PER_STEP: usize = 5_000;

pub struct Import<T> {
    entries: Vec<T>,
}

/// How a file differs from the list in use.
pub struct Changes {
    total: usize,
    added: Vec<String>,
    changed: Vec<String>,
    removed: Vec<String>,
    replaces_samples: bool,
}

impl<T: Entry> Import<T> {
    pub fn read(path: &Path, currency: &str) -> anyhow::Result<Self> {
        let read = || lists::entries(sheet::read(path, T::COLUMNS)?, currency);
        Ok(Self {
            entries: read().with_context(|| format!("{} was not imported, and nothing has changed", path.display()))?,
        })
    }

    pub async fn changes(&self, store: &Store) -> anyhow::Result<Changes> {
        let replaces_samples = store.list_origin(T::LIST).await? == Origin::Sample;
        let stored = if replaces_samples { Vec::new() } else { T::stored(store).await? };
        let mut old: HashMap<_, _> = stored.iter().map(|entry| (entry.key(), entry)).collect();
        let (mut added, mut changed) = (Vec::new(), Vec::new());
        for entry in &self.entries {
            match old.remove(entry.key()) {
                None => added.push(entry.key().into()),
                Some(before) if before != entry => changed.push(entry.key().into()),
                Some(_) => {}
            }
        }
        let removed = stored.iter().map(T::key).filter(|key| old.contains_key(key)).map(Into::into).collect();
        Ok(Changes { total: self.entries.len(), added, changed, removed, replaces_samples })
    }

    pub fn count(&self) -> usize {
        self.entries.len()
    }

    /// `progress` is told how many rows have been written.
    pub async fn apply(&self, store: &Store, progress: impl Fn(usize)) -> anyhow::Result<()> {
        let mut write = store.replace_list(T::LIST, Origin::Import).await?.context("the database has no such list")?;
        for (step, entries) in self.entries.chunks(ROWS_PER_STEP).enumerate() {
            T::add(&mut write, step * ROWS_PER_STEP, entries).await?;
            progress(step * ROWS_PER_STEP + entries.len());
        }
        Ok(write.commit().await?)
    }
}

impl fmt::Display for Changes {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        const NAMED: usize = 10;
        let Self { total, added, changed, removed, .. } = self;
        let unchanged = total - added.len() - changed.len();
        write!(
            out,
            "{} added, {} changed, {} removed, {unchanged} unchanged; {total} in all.",
            added.len(),
            changed.len(),
            removed.len()
        )?;
        for (label, keys) in [("Added", added), ("Changed", changed), ("Removed", removed)] {
            if !keys.is_empty() {
                write!(
                    out,
                    "\n{label}: {}{}",
                    keys[..keys.len().min(NAMED)].join(", "),
                    if keys.len() > NAMED { ", …" } else { "" }
                )?;
            }
        }
        write!(out, "{}", if self.replaces_samples { "\nThis list takes the place of the samples." } else { "" })
    }
}
