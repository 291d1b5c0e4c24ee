//! Reads what has been decided in the history's flows. Each row comes with its flow's number.

use super::runs::IDS_PER_QUERY;
use super::{HistoryStore, list, of_flow};
use crate::automation::records::decisions::Decided;
use crate::platform::store::placeholders;
use crate::support::error::Result;
use crate::support::time::now_ms;

#[derive(sqlx::FromRow)]
struct Row {
    number: i64,
    #[sqlx(flatten)]
    decided: Decided,
}

impl HistoryStore {
    pub async fn handled_among(&self, flows: &[i64], run_ids: &[&str]) -> Result<Vec<(i64, Decided)>> {
        let mut handled = Vec::new();
        for ids in run_ids.chunks(IDS_PER_QUERY) {
            let condition = format!("d.kind = 'run' AND d.target IN ({})", placeholders(1, ids.len()));
            handled.extend(self.decided_where(flows, &condition, ids).await?);
        }
        Ok(handled)
    }

    /// The runs that were marked from `since` on.
    pub async fn handled_since(&self, flows: &[i64], since: i64) -> Result<Vec<(i64, Decided)>> {
        self.decided_where(flows, &format!("d.kind = 'run' AND d.at >= {since}"), &[]).await
    }

    pub async fn handled_through(&self, flows: &[i64], cause: &str) -> Result<Vec<(i64, Decided)>> {
        self.decided_where(flows, "d.kind = 'run' AND d.cause = $1", &[cause]).await
    }

    /// What stands for causes and findings: mutings that have not ended, and findings that were handled.
    pub async fn quieted(&self, flows: &[i64]) -> Result<Vec<(i64, Decided)>> {
        let condition =
            format!("d.kind IN ('cause', 'finding') AND (d.muted_until IS NULL OR d.muted_until > {})", now_ms());
        self.decided_where(flows, &condition, &[]).await
    }

    pub async fn decided_in(&self, flows: &[i64], decision: &str) -> Result<Vec<(i64, Decided)>> {
        self.decided_where(flows, "d.id = $1", &[decision]).await
    }

    async fn decided_where(&self, flows: &[i64], condition: &str, texts: &[&str]) -> Result<Vec<(i64, Decided)>> {
        let select = format!(
            "SELECT f.number, d.* FROM decisions d JOIN history_flows f ON {} WHERE f.number + 0 IN ({}) AND {condition}
             ORDER BY f.number + 0",
            of_flow("d"),
            list(flows)
        );
        Ok(self.rows::<Row>(select, texts).await?.into_iter().map(|row| (row.number, row.decided)).collect())
    }
}
