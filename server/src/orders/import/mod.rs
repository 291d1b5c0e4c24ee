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

use self::columns::HeaderSearch;
use crate::store::Store;
use crate::store::catalog::Origin;

pub use lists::Entry;

const ROWS_PER_STEP: usize = 5_000;

pub struct Import<T> {
    entries: Vec<T>,
    ignored_columns: Vec<String>,
}

/// How a file differs from the list in use.
pub struct Changes {
    total: usize,
    added: Vec<String>,
    changed: Vec<String>,
    removed: Vec<String>,
    replaces_samples: bool,
    /// What is allowed but may be a slip, each with what it concerns.
    doubts: Vec<(&'static str, Vec<String>)>,
}

impl<T: Entry> Import<T> {
    pub fn read(path: &Path, currency: &str) -> anyhow::Result<Self> {
        let mut header = HeaderSearch::new(T::COLUMNS);
        let entries = sheet::read(path, &mut header)
            .and_then(|rows| lists::entries(rows, currency))
            .with_context(|| format!("{} was not imported, and nothing has changed", path.display()))?;
        Ok(Self { entries, ignored_columns: header.ignored })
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
        let mut doubts = vec![("Ignored columns", self.ignored_columns.clone())];
        doubts.extend(T::doubts(&self.entries));
        Ok(Changes { total: self.entries.len(), added, changed, removed, replaces_samples, doubts })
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
        let doubts = self.doubts.iter().map(|(label, keys)| (*label, keys));
        for (label, keys) in [("Added", added), ("Changed", changed), ("Removed", removed)].into_iter().chain(doubts) {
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
