//! Deletes what the settings no longer keep.

use std::num::NonZeroU32;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use async_trait::async_trait;

use super::settings::{Settings, days_ago};
use crate::automation::history::queries::HistoryStore;
use crate::automation::history::queries::RunNumber;
use crate::automation::inspect::run_data::RunDataMode;
use crate::platform::cache::HOUR;
use crate::platform::jobs::Job;
use crate::support::error::Result;

pub struct Pruner {
    store: HistoryStore,
    settings: Settings,
    /// No new ones come, so once is enough.
    has_deleted_fields: AtomicBool,
}

impl Pruner {
    pub fn new(store: &HistoryStore, settings: Settings) -> Self {
        Self {
            store: store.clone(),
            settings,
            has_deleted_fields: AtomicBool::new(settings.run_data == RunDataMode::All),
        }
    }

    /// Deletes what the flows' own `keepDays` and `runData` do not keep.
    pub async fn apply_own_settings(&self) -> Result<()> {
        for days in self.store.own_keep_days().await? {
            if self.delete_runs(days_ago(days), Some(days)).await? {
                self.store.wipe_log().await?;
            }
        }
        self.store.delete_unkept_fields().await
    }

    /// Says whether there were any.
    async fn delete_runs(&self, before: i64, keep_days: Option<NonZeroU32>) -> Result<bool> {
        let mut has_deleted = false;
        while self.store.delete_runs_before(before, keep_days).await? {
            has_deleted = true;
        }
        Ok(has_deleted)
    }

    async fn delete_fields(&self) -> Result<bool> {
        let mut after = RunNumber::default();
        while let Some(last) =
            self.store.delete_fields_after(after, self.settings.run_data == RunDataMode::Failed).await?
        {
            after = last;
        }
        self.has_deleted_fields.store(true, Ordering::Relaxed);
        Ok(after != RunNumber::default())
    }
}

#[async_trait]
impl Job for Pruner {
    const NAME: &'static str = "pruning";

    async fn round(&self) -> Result<Duration> {
        let mut has_deleted = !self.has_deleted_fields.load(Ordering::Relaxed) && self.delete_fields().await?;
        let (mut earliest, own) = (self.settings.kept_from(), self.store.own_keep_days().await?);
        has_deleted |= self.delete_runs(earliest, None).await?;
        earliest = own.into_iter().map(days_ago).fold(earliest, i64::min);
        self.apply_own_settings().await?;
        self.store.delete_unused(earliest).await?;
        if has_deleted {
            self.store.wipe_log().await?;
        }
        Ok(HOUR)
    }
}
