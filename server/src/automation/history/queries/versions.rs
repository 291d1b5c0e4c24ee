//! The versions of flows, and when each was the flow's.

use sqlx::query;

use super::numbers::FlowNumber;
use super::{HistoryStore, ReadableFlows};
use crate::automation::inspect::versions::Outline;
use crate::platform::store::build::{Asc, ExprTrait, built, col, select};
use crate::platform::store::to_json;
use crate::support::error::Result;

/// From `since` to `until`, both included, the version `id` is known to have been the flow's.
#[derive(Clone, Debug, sqlx::FromRow)]
pub struct VersionPeriod {
    pub id: String,
    pub since: i64,
    pub until: i64,
    /// 0 if `since` is only when it was first seen.
    pub is_saved: i64,
}

impl HistoryStore {
    /// Of one flow, oldest first.
    pub async fn version_periods(&self, flow: &ReadableFlows) -> Result<Vec<VersionPeriod>> {
        let mut periods = select("id, since, until, is_saved", "history_version_periods", flow.have(col("flow")));
        self.store.rows(built(periods.order_by("until", Asc).order_by("since", Asc))).await
    }

    /// `None` also for one that cannot be read.
    pub async fn outline(&self, flow: &ReadableFlows, id: &str) -> Result<Option<Outline>> {
        let stored = select("outline_json", "history_versions", flow.have(col("flow")).and(col("id").eq(id)));
        Ok(self.store.values::<String>(built(&stored)).await?.pop().and_then(|json| serde_json::from_str(&json).ok()))
    }

    /// Lengthens the period that has the same id and beginning, if there is one.
    pub async fn save_version(&self, flow: FlowNumber, period: &VersionPeriod, outline: &Outline) -> Result<()> {
        let (mut write, _turn) = self.write().await?;
        write.lock_flow(flow).await?;
        let version = query("INSERT INTO history_versions VALUES ($1, $2, $3) ON CONFLICT DO NOTHING");
        write.change(version.bind(flow).bind(&period.id).bind(to_json(outline))).await?;
        let upsert = query(
            "INSERT INTO history_version_periods VALUES ($1, $2, $3, $4, $5) ON CONFLICT (flow, id, since)
             DO UPDATE SET until = $4 WHERE history_version_periods.until < $4",
        );
        write
            .change(upsert.bind(flow).bind(&period.id).bind(period.since).bind(period.until).bind(period.is_saved))
            .await?;
        write.commit().await
    }
}
