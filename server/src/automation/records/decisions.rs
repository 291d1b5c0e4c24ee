//! What people have marked as handled, muted or assigned.

use std::collections::HashSet;

use flowdesk_shared::runs::Handled;
use serde::{Deserialize, Serialize};
use sqlx::query;

use super::activity::NewActivity;
use crate::model::flow_key::FlowKey;
use crate::platform::store::build::{Cond, Expr, ExprTrait, all, built, col, delete, select, update};

use crate::platform::store::{Named, Store, name_of};
use crate::support::error::Result;
use crate::support::time::{from_ms, now_ms};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum TargetKind {
    Run,
    Cause,
    Finding,
    /// A maintenance window. The target is its decision's id.
    Flow,
    AssignedRun,
    AssignedCause,
}

impl TargetKind {
    pub const OF_RUNS: [Self; 2] = [Self::Run, Self::AssignedRun];

    pub fn is_assignment(self) -> bool {
        matches!(self, Self::AssignedRun | Self::AssignedCause)
    }
}

#[derive(Clone, Debug, sqlx::FromRow)]
pub struct Decided {
    pub id: String,
    pub kind: Named<TargetKind>,
    pub target: String,
    pub muted_from: Option<i64>,
    pub muted_until: Option<i64>,
    pub earlier_muting: Option<i64>,
    /// An assignment without one says that it is nobody's turn.
    pub assignee: Option<String>,
    pub earlier_assignee: Option<String>,
    pub cause: Option<String>,
    pub note: Option<String>,
    pub by_name: String,
    pub at: i64,
}

impl Decided {
    pub fn handled(&self) -> Handled {
        Handled { by: self.by_name.clone(), at: from_ms(self.at), note: self.note.clone() }
    }
}

/// A run, a cause, a kind of finding or a window, in one flow.
#[derive(Clone, Debug)]
pub struct Target {
    pub flow: FlowKey,
    pub kind: TargetKind,
    pub id: String,
    /// The end of the muting that a new decision replaces.
    pub earlier_muting: Option<i64>,
    pub earlier_assignee: Option<String>,
}

#[derive(Clone, Copy)]
pub struct Decision<'a> {
    pub id: &'a str,
    pub assignee: Option<&'a str>,
    pub muted_from: Option<i64>,
    pub muted_until: Option<i64>,
    /// The cause through which runs are marked.
    pub cause: Option<&'a str>,
    pub note: Option<&'a str>,
    pub by: &'a str,
}

impl Store {
    /// The runs' marks and assignments.
    pub async fn decided_in_flow(&self, flow: &FlowKey) -> Result<Vec<Decided>> {
        self.rows(built(&select("*", "decisions", is_about(flow, &TargetKind::OF_RUNS)))).await
    }

    /// Ends a window now. The row stays until the alerts have told what is left open.
    pub async fn end_window(&self, flow: &FlowKey, id: &str) -> Result<()> {
        for flow in self.twin_of(flow).await?.iter().chain([flow]) {
            let mut window = update("decisions", is_about(flow, &[TargetKind::Flow]).add(col("target").eq(id)));
            self.change(built(window.value("muted_until", now_ms()))).await?;
        }
        Ok(())
    }

    /// The runs' marks become their own, which neither opening their cause nor undoing its mark undoes.
    pub async fn affirm_handled(&self, flow: &FlowKey, run_ids: &[String], note: Option<&str>) -> Result<()> {
        let mut marks = update("decisions", is_about(flow, &[TargetKind::Run]).add(col("target").is_in(run_ids)));
        marks.value("id", Expr::cust("CASE WHEN cause IS NULL THEN id ELSE id || '-own' END"));
        marks.value("cause", Expr::null()).values(note.map(|note| ("note", note.into())));
        self.change(built(&marks)).await.map(drop)
    }

    /// Puts a decision, or none, in the place of whatever was decided about the targets.
    pub async fn decide(
        &self,
        targets: &[Target],
        decision: Option<Decision<'_>>,
        activity: &[NewActivity],
    ) -> Result<()> {
        let targets = &self.with_twins(targets).await?;
        let mut write = self.write().await?;
        let alike = targets.chunk_by(|a, b| (&a.flow, a.kind) == (&b.flow, b.kind));
        for targets in alike.flat_map(|alike| alike.chunks(500)) {
            let is_target = col("target").is_in(targets.iter().map(|target| &target.id));
            write
                .change(built(&delete("decisions", is_about(&targets[0].flow, &[targets[0].kind]).add(is_target))))
                .await?;
        }
        if let Some(Decision { id, assignee, muted_from, muted_until, cause, note, by }) = decision {
            let keys = ["source", "environment", "flow_id", "kind", "target"];
            let (columns, at) = (
                [
                    &keys[..],
                    &["id", "muted_until", "cause", "note", "by_name", "at", "earlier_muting"],
                    &["muted_from", "assignee", "earlier_assignee"],
                ],
                now_ms(),
            );
            write
                .insert_all("decisions", &columns.concat(), targets, |row, _, target| {
                    let row = target.flow.bound_to(row).bind(name_of(target.kind)).bind(&target.id);
                    let row = row
                        .bind(id)
                        .bind(muted_until)
                        .bind(cause)
                        .bind(note)
                        .bind(by)
                        .bind(at)
                        .bind(target.earlier_muting);
                    row.bind(muted_from).bind(assignee).bind(target.earlier_assignee.clone())
                })
                .await?;
        }
        write.add_activity(activity).await?;
        write.commit().await
    }

    /// A run has the same id in the classic API and in Dataverse. A cause has not, since Dataverse shows no steps.
    async fn with_twins(&self, targets: &[Target]) -> Result<Vec<Target>> {
        let mut all = targets.to_vec();
        let given: HashSet<_> = targets.iter().map(|it| (&it.flow, it.kind, &it.id)).collect();
        let is_shared = |target: &&Target| !matches!(target.kind, TargetKind::Cause | TargetKind::AssignedCause);
        let shared = Vec::from_iter(targets.iter().filter(is_shared));
        for targets in shared.chunk_by(|a, b| a.flow == b.flow) {
            let Some(flow) = self.twin_of(&targets[0].flow).await? else { continue };
            let is_missing = |target: &&Target| !given.contains(&(&flow, target.kind, &target.id));
            all.extend(
                targets.iter().copied().filter(is_missing).map(|it| Target { flow: flow.clone(), ..it.clone() }),
            );
        }
        Ok(all)
    }

    async fn twin_of(&self, flow: &FlowKey) -> Result<Option<FlowKey>> {
        let twin = query(
            "SELECT t.environment_key, t.flow_key FROM history_flows f JOIN history_flows t ON t.number = f.twin
             WHERE f.source = $1 AND f.environment_key = $2 AND f.flow_key = $3",
        );
        let twin: Option<(String, String)> = self.rows(flow.bound_to(twin)).await?.pop();
        let source = if flow.source == "dataverse" { "power-automate" } else { "dataverse" };
        Ok(twin.map(|(environment, id)| FlowKey::new(source, &environment, &id)))
    }
}

fn is_about(flow: &FlowKey, kinds: &[TargetKind]) -> Cond {
    let is_there = col("source").eq(flow.source).and(col("environment").eq(&flow.environment));
    all![is_there, col("flow_id").eq(&flow.flow_id), col("kind").is_in(kinds.iter().map(name_of))]
}
