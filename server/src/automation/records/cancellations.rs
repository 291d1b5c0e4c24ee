//! The runs that were cancelled through Flowdesk.

use flowdesk_shared::decisions::ActivityKind;
use sqlx::query;

use super::activity::NewActivity;
use crate::model::flow_key::FlowKey;
use crate::platform::store::build::{ExprTrait, all, built, col, select};

use crate::platform::identity::Caller;
use crate::platform::store::Store;
use crate::support::error::Result;
use crate::support::time::now_ms;

impl Store {
    pub async fn add_cancellation(&self, flow: &FlowKey, run_id: &str, by: &Caller) -> Result<()> {
        let upsert = query(
            "INSERT INTO cancellations (source, environment, flow_id, run_id, by_id, by_name, at)
             VALUES ($1, $2, $3, $4, $5, $6, $7)
             ON CONFLICT (source, run_id, environment, flow_id) DO UPDATE SET by_id = $5, by_name = $6, at = $7",
        );
        let mut write = self.write().await?;
        write.change(flow.bound_to(upsert).bind(run_id).bind(&*by.id).bind(&by.name).bind(now_ms())).await?;
        let activity = NewActivity::new(flow.clone(), ActivityKind::Cancelled, &by.name);
        write.add_activity(&[NewActivity { run_id: Some(run_id.into()), ..activity }]).await?;
        write.commit().await
    }

    pub async fn cancelled_among(&self, source: &str, run_ids: &[&str], since: i64) -> Result<Vec<String>> {
        let condition = all![col("source").eq(source), col("at").gte(since), col("run_id").is_in(run_ids.to_vec())];
        self.values(built(&select("run_id", "cancellations", condition))).await
    }

    pub async fn forget_cancellations_before(&self, time: i64) -> Result<()> {
        self.change(query("DELETE FROM cancellations WHERE at < $1").bind(time)).await.map(drop)
    }
}
