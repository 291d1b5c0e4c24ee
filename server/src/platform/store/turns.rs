//! Turns that all replicas share, each kind under its own name: a source's for what plans send, and the reader's.

use sqlx::{query, query_scalar};

use super::Store;
use crate::support::error::Result;
use crate::support::time::now_ms;

impl Store {
    pub async fn next_turn(&self, source: &str) -> Result<i64> {
        let select = query_scalar("SELECT next_at FROM send_paces WHERE source = $1");
        Ok(select.bind(source).fetch_optional(&self.pool).await?.unwrap_or(0))
    }

    /// Takes the next turn and gives its time, unless that is after `latest`.
    pub async fn take_turn(&self, source: &str, interval_ms: i64, latest: i64) -> Result<Option<i64>> {
        let _turn = self.turn_to_write().await?;
        let upsert = query_scalar::<_, i64>(
            "INSERT INTO send_paces (source, next_at) VALUES ($1, CAST($2 AS BIGINT) + $3) ON CONFLICT (source) DO UPDATE
             SET next_at = CASE WHEN send_paces.next_at > $2 THEN send_paces.next_at ELSE $2 END + $3
             WHERE send_paces.next_at <= $4 RETURNING next_at",
        );
        let next = upsert.bind(source).bind(now_ms()).bind(interval_ms).bind(latest).fetch_all(&self.pool).await?;
        Ok(next.first().map(|next| next - interval_ms))
    }

    /// There is no turn before `time`.
    pub async fn postpone_turns(&self, source: &str, time: i64) -> Result<()> {
        let update = query("UPDATE send_paces SET next_at = $2 WHERE source = $1 AND next_at < $2");
        self.change(update.bind(source).bind(time)).await.map(drop)
    }
}
