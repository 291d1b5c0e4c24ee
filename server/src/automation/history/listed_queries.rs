//! Which flow a listed run belongs to, since the service cannot find a run by its id alone, and which source an
//! environment does.

use sqlx::{query, query_as, query_scalar};

use crate::platform::store::Store;
use crate::support::error::Result;
use crate::support::time::now_ms;

#[derive(Clone, Debug, PartialEq, sqlx::FromRow)]
pub struct ListedRun {
    pub run_id: String,
    pub environment: String,
    pub flow_id: String,
}

impl Store {
    pub async fn remember_runs(&self, owner: &str, runs: &[ListedRun]) -> Result<()> {
        let mut write = self.write().await?;
        let columns = ["owner", "run_id", "environment", "flow_id", "at"];
        write
            .insert_all("listed_runs", &columns, runs, |row, _, run| {
                row.bind(owner).bind(&run.run_id).bind(&run.environment).bind(&run.flow_id).bind(now_ms())
            })
            .await?;
        write.commit().await
    }

    pub async fn listed_run(&self, owner: &str, run_id: &str) -> Result<Option<ListedRun>> {
        let select = query_as("SELECT * FROM listed_runs WHERE owner = $1 AND run_id IN ($2, UPPER($2))");
        Ok(select.bind(owner).bind(run_id).fetch_optional(&self.pool).await?)
    }

    /// The source that has last listed an environment, to anybody.
    pub async fn source_of_environment(&self, id: &str) -> Result<Option<String>> {
        let select = query_scalar(
            "SELECT source FROM history_listings WHERE environment_key = $1 ORDER BY listed_at DESC LIMIT 1",
        );
        Ok(select.bind(id.to_lowercase()).fetch_optional(&self.pool).await?)
    }

    pub async fn forget_runs_listed_before(&self, time: i64) -> Result<()> {
        self.change(query("DELETE FROM listed_runs WHERE at < $1").bind(time)).await.map(drop)
    }
}
