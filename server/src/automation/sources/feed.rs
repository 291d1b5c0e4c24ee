//! A source in which one query spans all flows of an environment.

use jiff::Timestamp;
use std::ops::Range;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use super::{Access, FlowDetails, Page, SourceRun};
use crate::support::error::Result;
use crate::support::time::MINUTE_MS;

/// Microsoft documents that a row can be an hour late.
pub const LATE_MS: i64 = 65 * MINUTE_MS;
/// The most rows that one answer has.
pub const FEED_PAGE: i64 = 500;

#[derive(Clone, Default)]
pub struct FeedQuery {
    /// Desktop flows' runs, in place of cloud flows'.
    pub is_desktop: bool,
    /// Of the runs' starts. `i64::MAX` leaves it open.
    pub period: Range<i64>,
    pub ended_since: Option<i64>,
    /// Only cloud runs that took this long.
    pub least_ms: Option<i64>,
    pub only_failures: bool,
}

/// The service says that it has not recorded some runs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Gap {
    pub code: String,
    pub at: i64,
}

#[async_trait]
pub trait Feed: Send + Sync {
    /// Each with its flow's id, newest first. `page` is an earlier page's `next`.
    async fn runs(
        &self,
        access: &Access,
        environment: &str,
        query: &FeedQuery,
        page: Option<&str>,
    ) -> Result<Page<(String, SourceRun)>>;

    /// Of all cloud flows, or of those saved since a time.
    async fn definitions(
        &self,
        access: &Access,
        environment: &str,
        saved_since: Option<Timestamp>,
        page: Option<&str>,
    ) -> Result<Page<FlowDetails>>;

    async fn latest_gap(&self, access: &Access, environment: &str) -> Result<Option<Gap>>;

    /// Whether the account may read everybody's runs. Without that right, a query gives its own, and no error.
    async fn sees_all(&self, access: &Access, environment: &str, is_desktop: bool) -> Result<bool>;
}
