//! Takes what may be about a person out of all that is stored about some runs. Ids, times and hashes stay.

use sqlx::query;

use super::numbers::RunNumber;
use super::runs::StoredError;
use super::{Explanation, FieldsState, HistoryStore, StoredRun};
use crate::model::flow_key::FlowKey;
use crate::model::source_run::{Failure, SourceRun};
use crate::platform::store::build::{Expr, ExprTrait, all, built, col, filled, select, unindexed, update};
use crate::platform::store::{Write, from_json, to_json};
use crate::support::error::Result;

const MESSAGE: &str = "The message was erased.";
/// The tables in which people write notes.
const WITH_NOTES: [&str; 2] = ["decisions", "activity"];

/// What `flowdesk erase` has found in one source.
#[derive(Default)]
pub struct Erasure {
    /// Each with its name and its runs.
    pub flows: Vec<(FlowKey, String, Vec<StoredRun>)>,
    /// Runs whose fields have yet to be read, and so were not searched.
    pub unread: i64,
}

pub fn without_words(run: &SourceRun) -> SourceRun {
    SourceRun { error: run.error.as_ref().map(|_| erased()), ..run.clone() }
}

pub(super) fn erased() -> Failure {
    Failure { code: "Erased".into(), message: MESSAGE.into() }
}

impl HistoryStore {
    /// `runs` are of one flow.
    pub(in crate::automation::history) async fn erase(&self, flow: &FlowKey, runs: &[StoredRun]) -> Result<()> {
        let (ids, numbers): (Vec<_>, Vec<_>) = runs.iter().map(|stored| (&*stored.run.id, stored.number)).unzip();
        let (mut write, _turn) = self.write().await?;
        write.lock_flow(runs[0].flow).await?;
        write.erase_records(flow, &ids).await?;

        let before = write.terms_of(&numbers).await?;
        write.change(filled("DELETE FROM history_fields WHERE $1", [col("run").is_in(numbers.clone())])).await?;
        let searched = write.change_state(numbers.clone(), FieldsState::Read, FieldsState::Erased).await?.len();
        write.discount(runs[0].flow, 0, searched).await?;
        let mut all = update("history_runs", col("number").is_in(numbers.clone()));
        all.value("fields_state", FieldsState::Erased)
            .value("error_words", Expr::null())
            .value("child_words", Expr::null());
        write.change(built(&all)).await?;
        write.erase_errors(&numbers).await?;
        write.renew_terms(&numbers, before).await?;
        write.commit().await
    }

    /// All that people have written, each text once.
    pub async fn notes(&self) -> Result<Vec<String>> {
        self.store
            .values(query(
                "SELECT note FROM decisions WHERE note <> '' UNION SELECT note FROM activity WHERE note <> ''",
            ))
            .await
    }

    /// Of the plans that were made from a search that `is_meant`. Made afresh, they find nothing.
    pub async fn erase_searches(&self, is_meant: impl Fn(&str) -> bool) -> Result<()> {
        let plans = built(&select("id, selection_json", "plans", col("selection_json").is_not_null()));
        for (id, selection) in self.store.rows::<(String, String)>(plans).await? {
            let mut selection: serde_json::Value = from_json(&selection)?;
            if selection["search"].as_str().is_some_and(&is_meant) {
                selection["search"] = "the search was erased".into();
                self.change(
                    query("UPDATE plans SET selection_json = $2 WHERE id = $1").bind(id).bind(to_json(&selection)),
                )
                .await?;
            }
        }
        Ok(())
    }

    pub async fn erase_notes(&self, notes: &[String]) -> Result<()> {
        for (table, notes) in
            WITH_NOTES.into_iter().flat_map(|table| notes.chunks(500).map(move |notes| (table, notes)))
        {
            self.change(built(update(table, col("note").is_in(notes)).value("note", Expr::null()))).await?;
        }
        Ok(())
    }
}

impl Write {
    /// Of those among these runs that were erased. A later look into one stores its error again.
    pub(super) async fn erase_errors(&mut self, runs: &[RunNumber]) -> Result<()> {
        let is_erased = col("number").is_in(runs.to_vec()).and(unindexed("fields_state").eq(FieldsState::Erased));
        let stored: Vec<(RunNumber, Option<String>, Option<String>)> =
            self.rows(built(&select("number, error_json, cause_json", "history_runs", is_erased))).await?;
        for (run, error, explanation) in stored {
            let mut error: Option<StoredError> = error.as_deref().map(from_json).transpose()?;
            let mut explanation: Option<Explanation> = explanation.as_deref().map(from_json).transpose()?;
            error
                .iter_mut()
                .flat_map(|error| &mut error.0)
                .for_each(|words| *words = (erased().code, erased().message));
            explanation.iter_mut().for_each(Explanation::erase);
            let update = query("UPDATE history_runs SET error_json = $2, cause_json = $3 WHERE number = $1").bind(run);
            self.change(update.bind(error.as_ref().map(to_json)).bind(explanation.as_ref().map(to_json))).await?;
        }
        Ok(())
    }

    /// Notes, and the ledger's and the plans' words.
    async fn erase_records(&mut self, flow: &FlowKey, ids: &[&str]) -> Result<()> {
        let in_flow = || all![col("source").eq(flow.source), col("flow_id").eq(&flow.flow_id)];
        let is_named = |column| col(column).is_in(ids.to_vec());
        for (table, run, text) in
            [("decisions", "target", "note"), ("activity", "run_id", "note"), ("resubmissions", "run_id", "detail")]
        {
            self.change(built(update(table, in_flow().add(is_named(run))).value(text, Expr::null()))).await?;
        }
        self.change(built(update("plan_items", is_named("run_id")).value("detail", Expr::null()))).await?;
        let groups = "UPDATE plan_groups SET cause = $1 WHERE doubt IS NULL
            AND (plan_id, id) IN (SELECT plan_id, group_id FROM plan_items WHERE $2)";
        self.change(filled(groups, [MESSAGE.into(), is_named("run_id")])).await?;

        let has_run = col("id").in_subquery(select("plan_id", "plan_items", is_named("run_id")));
        let plans: Vec<(String, String)> = self.rows(built(&select("id, summary_json", "plans", has_run))).await?;
        for (id, summary) in plans {
            let mut summary: serde_json::Value = from_json(&summary)?;
            for cause in summary.get_mut("causes").and_then(|causes| causes.as_array_mut()).into_iter().flatten() {
                (cause["code"], cause["message"]) = (erased().code.into(), MESSAGE.into());
            }
            let update = query("UPDATE plans SET summary_json = $2 WHERE id = $1");
            self.change(update.bind(id).bind(to_json(&summary))).await?;
        }
        Ok(())
    }
}
