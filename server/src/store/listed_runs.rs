//! Which flow a listed run belongs to, since the service cannot find a run by its id alone.

use flowdesk_shared::Run;
use sqlx::{query, query_as};

use super::Store;
use crate::error::Result;
use crate::time::now_ms;

impl Store {
    pub async fn remember_runs(&self, owner: &str, runs: &[Run]) -> Result<()> {
        let mut write = self.write().await?;
        let columns = ["owner", "run_id", "environment", "flow_id", "at"];
        write
            .insert_all("listed_runs", &columns, runs, |row, _, run| {
                row.bind(owner).bind(&run.id).bind(&run.environment).bind(&run.flow_id).bind(now_ms())
            })
            .await?;
        write.commit().await
    }

    /// The environment and flow ids.
    pub async fn listed_run(&self, owner: &str, run_id: &str) -> Result<Option<(String, String)>> {
        let select = query_as("SELECT environment, flow_id FROM listed_runs WHERE owner = $1 AND run_id = $2");
        Ok(select.bind(owner).bind(run_id).fetch_optional(&self.pool).await?)
    }

    pub async fn forget_runs_listed_before(&self, time: i64) -> Result<()> {
        self.change(query("DELETE FROM listed_runs WHERE at < $1").bind(time)).await.map(drop)
    }
}
