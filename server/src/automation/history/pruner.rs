//! Deletes what the settings no longer keep.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use async_trait::async_trait;

use super::Settings;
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
        let kept_from = self.settings.kept_from();
        while self.store.delete_runs_before(kept_from).await? {
            has_deleted = true;
        }
        self.store.delete_unused(kept_from).await?;
        if has_deleted {
            self.store.wipe_log().await?;
        }
        Ok(HOUR)
    }
}
