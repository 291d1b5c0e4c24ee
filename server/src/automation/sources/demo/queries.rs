//! What users did to the demo's flows.

use serde::{Deserialize, Serialize};
use sqlx::{query, query_as};

use crate::platform::store::build::{ExprTrait, built, col, delete, select, update};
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
    /// Subject: the new run. Value: its trigger's body, if it has one.
    Start,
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
            delete_history(&mut write).await?;
        }
        write.commit().await
    }
}

/// Deletes the demo's whole history at once, which suits only a small one.
async fn delete_history(write: &mut Write) -> Result<()> {
    let is_demo = || col("source").eq("demo");
    let of_flows = || col("flow").in_subquery(select("number", "history_flows", is_demo()));
    let of_runs = || col("run").in_subquery(select("number", "history_runs", of_flows()));
    // Waits for whoever is storing a page.
    write.change(built(update("history_flows", is_demo()).value("runs", 0))).await?;
    for (table, condition) in [
        ("history_terms", of_runs()),
        ("history_fields", of_runs()),
        ("history_runs", of_flows()),
        ("history_visits", of_flows()),
        ("history_rights", of_flows()),
        ("incidents", is_demo().and(col("alert").is_null())),
        ("history_listings", is_demo()),
        ("history_flows", is_demo()),
    ] {
        write.change(built(&delete(table, condition))).await?;
    }
    Ok(())
}
