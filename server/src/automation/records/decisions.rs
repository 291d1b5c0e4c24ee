//! What people have marked as handled, or muted.

use flowdesk_shared::runs::Handled;
use serde::{Deserialize, Serialize};
use sqlx::{AssertSqlSafe, query, query_as};

use super::activity::NewActivity;
use crate::model::flow_key::FlowKey;

use crate::platform::store::{Named, Store, name_of, placeholders};
use crate::support::error::Result;
use crate::support::time::{from_ms, now_ms};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum TargetKind {
    Run,
    Cause,
    Finding,
}

#[derive(Clone, Debug, sqlx::FromRow)]
pub struct Decided {
    pub kind: Named<TargetKind>,
    pub target: String,
    pub muted_until: Option<i64>,
    pub note: Option<String>,
    pub by_name: String,
    pub at: i64,
}

impl Decided {
    pub fn handled(&self) -> Handled {
        Handled { by: self.by_name.clone(), at: from_ms(self.at), note: self.note.clone() }
    }
}

/// A run, a cause or a kind of finding, in one flow.
#[derive(Clone, Debug)]
pub struct Target {
    pub flow: FlowKey,
    pub kind: TargetKind,
    pub id: String,
}

pub struct Decision<'a> {
    pub id: &'a str,
    pub muted_until: Option<i64>,
    /// The cause through which runs are marked.
    pub cause: Option<&'a str>,
    pub note: Option<&'a str>,
    pub by: &'a str,
}

impl Store {
    pub async fn handled_in_flow(&self, flow: &FlowKey) -> Result<Vec<Decided>> {
        let select = query_as(
            "SELECT * FROM decisions WHERE source = $1 AND environment = $2 AND flow_id = $3 AND kind = 'run'",
        );
        Ok(select.bind(flow.source).bind(&flow.environment).bind(&flow.flow_id).fetch_all(&self.pool).await?)
    }

    /// The runs' marks become their own, which opening their cause does not undo.
    pub async fn affirm_handled(&self, flow: &FlowKey, run_ids: &[String], note: Option<&str>) -> Result<()> {
        let update = query(AssertSqlSafe(format!(
            "UPDATE decisions SET cause = NULL, note = COALESCE($4, note)
             WHERE source = $1 AND environment = $2 AND flow_id = $3 AND kind = 'run' AND target IN ({})",
            placeholders(5, run_ids.len())
        )));
        let update = update.bind(flow.source).bind(&flow.environment).bind(&flow.flow_id).bind(note);
        self.change(run_ids.iter().fold(update, |update, id| update.bind(id))).await.map(drop)
    }

    /// Puts a decision, or none, in the place of whatever was decided about the targets.
    pub async fn decide(
        &self,
        targets: &[Target],
        decision: Option<Decision<'_>>,
        activity: &[NewActivity],
    ) -> Result<()> {
        let mut write = self.write().await?;
        let alike = targets.chunk_by(|a, b| (&a.flow, a.kind) == (&b.flow, b.kind));
        for targets in alike.flat_map(|alike| alike.chunks(500)) {
            let Target { flow, kind, .. } = &targets[0];
            let delete = query(AssertSqlSafe(format!(
                "DELETE FROM decisions WHERE source = $1 AND environment = $2 AND flow_id = $3 AND kind = $4
                 AND target IN ({})",
                placeholders(5, targets.len())
            )));
            let delete = delete.bind(flow.source).bind(&flow.environment).bind(&flow.flow_id).bind(name_of(kind));
            write.change(targets.iter().fold(delete, |delete, target| delete.bind(&target.id))).await?;
        }
        if let Some(Decision { id, muted_until, cause, note, by }) = decision {
            let keys = ["source", "environment", "flow_id", "kind", "target"];
            let (columns, at) = ([&keys[..], &["id", "muted_until", "cause", "note", "by_name", "at"]], now_ms());
            write
                .insert_all("decisions", &columns.concat(), targets, |row, _, target| {
                    let row = target.flow.bound_to(row).bind(name_of(target.kind)).bind(&target.id);
                    row.bind(id).bind(muted_until).bind(cause).bind(note).bind(by).bind(at)
                })
                .await?;
        }
        write.add_activity(activity).await?;
        write.commit().await
    }
}
