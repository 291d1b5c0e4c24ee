//! Reads what has been decided in the history's flows. Each row comes with its flow's number.

use super::numbers::{FlowNumber, is_among};
use super::runs::IDS_PER_QUERY;
use super::{HistoryStore, of_flow};
use crate::automation::records::decisions::Decided;
use crate::automation::records::decisions::TargetKind;
use crate::platform::store::build::{Asc, Expr, ExprTrait, all, built, col, filled, select, unindexed};
use crate::platform::store::{Write, name_of};
use crate::support::error::Result;
use crate::support::time::now_ms;

#[derive(sqlx::FromRow)]
struct Row {
    number: FlowNumber,
    #[sqlx(flatten)]
    decided: Decided,
}

impl HistoryStore {
    /// The runs' marks and assignments.
    pub async fn decided_among(&self, flows: &[FlowNumber], run_ids: &[&str]) -> Result<Vec<(FlowNumber, Decided)>> {
        let mut handled = Vec::new();
        for ids in run_ids.chunks(IDS_PER_QUERY) {
            handled.extend(self.decided_where(flows, is_about_run().and(col("a.target").is_in(ids.to_vec()))).await?);
        }
        Ok(handled)
    }

    /// The runs that were marked or assigned from `since` on.
    pub async fn decided_since(&self, flows: &[FlowNumber], since: i64) -> Result<Vec<(FlowNumber, Decided)>> {
        self.decided_where(flows, is_about_run().and(col("a.at").gte(since))).await
    }

    pub async fn handled_through(&self, flows: &[FlowNumber], cause: &str) -> Result<Vec<(FlowNumber, Decided)>> {
        self.decided_where(flows, is_about_run().and(col("a.cause").eq(cause))).await
    }

    pub async fn assigned_causes(&self, flows: &[FlowNumber]) -> Result<Vec<(FlowNumber, Decided)>> {
        self.decided_where(flows, col("a.kind").eq(name_of(TargetKind::AssignedCause))).await
    }

    /// The maintenance windows that have begun, and whose end the alerts have yet to tell.
    pub async fn begun_windows(&self, flows: &[FlowNumber]) -> Result<Vec<(FlowNumber, Decided)>> {
        self.decided_where(flows, col("a.kind").eq(name_of(TargetKind::Flow)).and(col("a.muted_from").lte(now_ms())))
            .await
    }

    /// Gives the transaction in which to queue the window's message, unless another replica has.
    pub async fn close_window(&self, flows: &[FlowNumber], id: &str) -> Result<Option<Write>> {
        let mut write = self.store.write().await?;
        let delete = "DELETE FROM decisions WHERE target = $1 AND (source, environment, flow_id) IN
            (SELECT source, environment_key, flow_key FROM history_flows WHERE $2)";
        let with_twins = is_among(col("number"), flows).or(is_among(col("twin"), flows));
        Ok(write.change(filled(delete, [id.into(), with_twins])).await?.then_some(write))
    }

    /// Mutings and maintenance windows that have not ended, and findings that were handled, in the order of their flows.
    pub async fn quieted(&self, flows: &[FlowNumber]) -> Result<Vec<(FlowNumber, Decided)>> {
        let kinds = [TargetKind::Cause, TargetKind::Finding, TargetKind::Flow].map(name_of);
        let stands = col("a.muted_until").is_null().or(col("a.muted_until").gt(now_ms()));
        self.decided_where(flows, col("a.kind").is_in(kinds).and(stands)).await
    }

    pub async fn decided_in(&self, flows: &[FlowNumber], decision: &str) -> Result<Vec<(FlowNumber, Decided)>> {
        self.decided_where(flows, col("a.id").eq(decision)).await
    }

    async fn decided_where(&self, flows: &[FlowNumber], condition: Expr) -> Result<Vec<(FlowNumber, Decided)>> {
        let condition = all![of_flow(), is_among(unindexed("f.number"), flows), condition];
        let mut decided = select("f.number, a.*", "decisions a", condition);
        decided.from_as("history_flows", "f").order_by_expr(unindexed("f.number"), Asc);
        Ok(self.store.rows::<Row>(built(&decided)).await?.into_iter().map(|row| (row.number, row.decided)).collect())
    }
}

fn is_about_run() -> Expr {
    col("a.kind").is_in(TargetKind::OF_RUNS.map(name_of))
}
