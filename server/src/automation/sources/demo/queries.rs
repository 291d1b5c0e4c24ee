//! What users did to the demo's flows.

use serde::{Deserialize, Serialize};
use sqlx::{AssertSqlSafe, query, query_as};

use crate::platform::store::{Named, Store, Write, name_of};
use crate::support::error::Result;
use crate::support::time::now_ms;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum ChangeKind {
    /// The moment that the made-up history leads up to.
    Epoch,
    /// Subject: the new run. Value: the old one.
    Resubmit,
    /// Subject: the run.
    Cancel,
    /// Subject: the flow. Value: its state.
    State,
}

#[derive(Clone, Debug, sqlx::FromRow)]
pub struct DemoChange {
    pub kind: Named<ChangeKind>,
    pub subject: String,
    pub value: String,
    pub at: i64,
}

/// Only the demo has one, so nothing else reads or writes its table.
pub struct DemoStore(pub Store);

impl DemoStore {
    /// Oldest first.
    pub async fn changes(&self) -> Result<Vec<DemoChange>> {
        Ok(query_as("SELECT * FROM demo_changes ORDER BY at").fetch_all(&self.0.pool).await?)
    }

    pub async fn add_change(&self, kind: ChangeKind, subject: &str, value: &str) -> Result<()> {
        let upsert = query(
            "INSERT INTO demo_changes (kind, subject, value, at) VALUES ($1, $2, $3, $4)
             ON CONFLICT (kind, subject) DO UPDATE SET value = $3, at = $4",
        );
        self.0.change(upsert.bind(name_of(kind)).bind(subject).bind(value).bind(now_ms())).await.map(drop)
    }

    /// Starts the demo afresh, unless its epoch is later than `stale_before`.
    pub async fn renew(&self, stale_before: i64) -> Result<()> {
        let mut write = self.0.write().await?;
        let renew = query(
            "INSERT INTO demo_changes (kind, subject, value, at) VALUES ('epoch', '', '', $1)
             ON CONFLICT (kind, subject) DO UPDATE SET at = $1 WHERE demo_changes.at < $2",
        );
        if write.change(renew.bind(now_ms()).bind(stale_before)).await? {
            write.change(query("DELETE FROM demo_changes WHERE kind <> 'epoch'")).await?;
            delete_history(&mut write, "demo").await?;
        }
        write.commit().await
    }
}

/// Deletes a source's whole history at once, which suits only a small one.
async fn delete_history(write: &mut Write, source: &str) -> Result<()> {
    let flows = "SELECT number FROM history_flows WHERE source = $1";
    let runs = format!("SELECT number FROM history_runs WHERE flow IN ({flows})");
    for statement in [
        // Waits for whoever is storing a page.
        "UPDATE history_flows SET runs = 0 WHERE source = $1".into(),
        format!("DELETE FROM history_terms WHERE run IN ({runs})"),
        format!("DELETE FROM history_fields WHERE run IN ({runs})"),
        format!("DELETE FROM history_runs WHERE flow IN ({flows})"),
        format!("DELETE FROM history_visits WHERE flow IN ({flows})"),
        format!("DELETE FROM history_rights WHERE flow IN ({flows})"),
        "DELETE FROM incidents WHERE source = $1 AND alert IS NULL".into(),
        "DELETE FROM history_listings WHERE source = $1".into(),
        "DELETE FROM history_flows WHERE source = $1".into(),
    ] {
        write.change(query(AssertSqlSafe(statement)).bind(source)).await?;
    }
    Ok(())
}
