//! The readers that cannot keep their pace.

use sqlx::query;

use super::HistoryStore;
use crate::platform::store::build::{Desc, ExprTrait, built, col, select};
use crate::support::error::Result;
use crate::support::time::now_ms;

#[derive(Clone, Copy, sqlx::FromRow)]
pub struct Lag {
    pub lag_ms: i64,
    /// As `--read-rate` counts.
    pub rate: i64,
    pub needed_rate: i64,
    pub since: i64,
}

impl HistoryStore {
    /// `None` says that it keeps up. `since` stays that of the first note in a row.
    pub async fn note_lag(&self, viewer: &str, lag: Option<Lag>) -> Result<()> {
        let keyed = |statement| query(statement).bind(viewer).bind(self.source);
        let change = match lag {
            None => keyed("DELETE FROM history_lags WHERE viewer = $1 AND source = $2"),
            Some(Lag { lag_ms, rate, needed_rate, since }) => keyed(
                "INSERT INTO history_lags (viewer, source, lag_ms, rate, needed_rate, since, at) VALUES ($1, $2, $3, $4, $5, $6, $7)
                 ON CONFLICT (viewer, source) DO UPDATE SET lag_ms = $3, rate = $4, needed_rate = $5, at = $7",
            )
            .bind(lag_ms)
            .bind(rate)
            .bind(needed_rate)
            .bind(since)
            .bind(now_ms()),
        };
        self.change(change).await.map(drop)
    }

    /// The worst that was noted from `since` on, for one viewer or for any.
    pub async fn lag(&self, viewer: Option<&str>, since: i64) -> Result<Option<Lag>> {
        let mut lags = select("*", "history_lags", col("source").eq(self.source).and(col("at").gte(since)));
        lags.and_where_option(viewer.map(|viewer| col("viewer").eq(viewer))).order_by("lag_ms", Desc).limit(1);
        Ok(self.store.rows(built(&lags)).await?.pop())
    }
}
