//! Pairs the classic API's flows with Dataverse's, so that what people have set holds whichever of them is shown.

use sqlx::query;

use super::HistoryStore;
use crate::model::twins::Twins;
use crate::support::error::Result;

const PAIR: &str = "UPDATE history_flows SET twin = $2,
    team = COALESCE(team, (SELECT t.team FROM history_flows t WHERE t.number = $2)),
    expect_every = COALESCE(expect_every, (SELECT t.expect_every FROM history_flows t WHERE t.number = $2)),
    keep_days = COALESCE(keep_days, (SELECT t.keep_days FROM history_flows t WHERE t.number = $2))
    WHERE number = $1";

impl HistoryStore {
    pub(super) async fn pair_twins(&self) -> Result<()> {
        let recorded = Self::new(&self.store, "dataverse").flow_settings().await?;
        if recorded.is_empty() {
            return Ok(());
        }
        let classic = Self::new(&self.store, "power-automate").flow_settings().await?;
        let twins = Twins::among(recorded.iter().map(|it| (&it.flow, it.number)));
        let (mut write, _turn) = self.write().await?;
        for own in classic.iter().filter(|it| it.twin.is_none()) {
            let Some(&twin) = twins.of(&own.flow) else { continue };
            write.change(query(PAIR).bind(own.number).bind(twin)).await?;
            write.change(query(PAIR).bind(twin).bind(own.number)).await?;
        }
        write.commit().await
    }
}
