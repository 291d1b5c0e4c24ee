//! Incidents: rows that open once and resolve once, and the failures that belong to them.

use std::ops::Range;

use flowdesk_shared::findings::FindingKind;
use serde::Serialize;
use serde::de::DeserializeOwned;
use sqlx::{query, query_as, query_scalar};
use uuid::Uuid;

use super::ReadableFlows;
use super::causes::is_recovered;
use super::runs::runs_among;
use super::{HistoryStore, StoredRun};
use crate::platform::store::build::{
    Cond, Desc, Expr, ExprTrait, all, built, col, filled, nested, select, sql, unindexed, update,
};
use crate::platform::store::{Named, Write, from_json, name_of, to_json};
use crate::support::error::Result;
use crate::support::time::now_ms;

/// A failure whose cause was not wholly read at once is looked into this often before what is known of it counts.
const IS_EXAMINED: &str = "(cause_id IS NOT NULL AND (diagnose_at IS NULL OR diagnoses >= 3))";
const MAX_RUNS: u64 = 10_000;

#[derive(Clone, Debug, Default, sqlx::FromRow)]
pub struct Incident {
    pub id: String,
    pub finding: Option<Named<FindingKind>>,
    pub channel: String,
    pub trouble: String,
    pub seen_at: i64,
    /// There is none until it opens.
    pub alert: Option<String>,
    pub opened_at: Option<i64>,
    pub summary_json: Option<String>,
    pub clear_since: Option<i64>,
    pub resolved_at: Option<i64>,
}

impl Incident {
    /// What was said when it opened.
    pub fn summary<T: DeserializeOwned>(&self) -> Result<Option<T>> {
        self.summary_json.as_deref().map(from_json).transpose()
    }
}

pub struct IncidentFailures {
    /// Newest first, without those that a resubmission has recovered.
    pub runs: Vec<StoredRun>,
    /// When the latest of all was noticed.
    pub noticed_at: i64,
    /// It has some, but none in a readable flow.
    pub are_unreadable: bool,
}

/// Failures that belong to no incident yet.
#[derive(Clone, Copy)]
pub struct NewFailures<'a> {
    pub flows: &'a ReadableFlows,
    pub noticed_since: i64,
    pub failed_since: i64,
}

impl NewFailures<'_> {
    fn condition(&self) -> Cond {
        let is_new = col("noticed_at").gte(self.noticed_since).and(col("incident").is_null());
        all![is_new, unindexed("failed_at").gte(self.failed_since), self.flows.have(unindexed("flow"))]
    }
}

impl HistoryStore {
    /// When this source was first watched for incidents, which may be now.
    pub async fn watched_since(&self) -> Result<i64> {
        let name = format!("watched {}", self.source);
        let insert = query("INSERT INTO counters (name, value) VALUES ($1, $2) ON CONFLICT DO NOTHING");
        self.change(insert.bind(&name).bind(now_ms())).await?;
        Ok(query_scalar("SELECT value FROM counters WHERE name = $1").bind(name).fetch_one(&self.store.pool).await?)
    }

    /// Those that are unresolved, or were resolved from `since` on. Older ones are deleted.
    pub async fn incidents(&self, since: i64) -> Result<Vec<Incident>> {
        self.change(query("DELETE FROM incidents WHERE resolved_at < $1").bind(since)).await?;
        let select = query_as("SELECT * FROM incidents WHERE source = $1 ORDER BY seen_at, id");
        Ok(select.bind(self.source).fetch_all(&self.store.pool).await?)
    }

    /// Does nothing if the trouble has an unresolved incident.
    pub async fn note_trouble(&self, channel: &str, finding: Option<FindingKind>, trouble: &str) -> Result<()> {
        let insert = query(
            "INSERT INTO incidents (id, source, finding, trouble, seen_at, channel) VALUES ($1, $2, $3, $4, $5, $6)
             ON CONFLICT DO NOTHING",
        );
        let insert = insert.bind(Uuid::new_v4().simple().to_string()).bind(self.source).bind(finding.map(name_of));
        self.change(insert.bind(trouble).bind(now_ms()).bind(channel)).await.map(drop)
    }

    /// Gives each new failure to the incident of its cause. Says since when some have waited to be looked into.
    pub async fn assign_failures(&self, channel: &str, news: &NewFailures<'_>) -> Result<Option<i64>> {
        let causes = "SELECT CASE WHEN $1 THEN cause_id END, MIN(noticed_at) FROM history_runs WHERE $2 GROUP BY 1";
        let causes = filled(causes, [Expr::cust(IS_EXAMINED), news.condition().into()]);
        let causes: Vec<(Option<String>, i64)> = self.store.rows(causes).await?;
        for cause in causes.iter().filter_map(|(cause, _)| cause.as_ref()) {
            self.note_trouble(channel, None, cause).await?;
            let is_open = all![
                col("source").eq(self.source),
                col("channel").eq(channel),
                col("trouble").eq(cause),
                col("resolved_at").is_null()
            ];
            let mut runs =
                update("history_runs", all![news.condition(), col("cause_id").eq(cause), Expr::cust(IS_EXAMINED)]);
            self.change(built(runs.value("incident", nested(&select("id", "incidents", is_open))))).await?;
        }
        Ok(causes.iter().find(|(cause, _)| cause.is_none()).map(|(_, since)| *since))
    }

    /// The window's id takes the place of an incident's, for the new failures that ended in it.
    pub async fn assign_to_window(&self, news: &NewFailures<'_>, period: &Range<i64>, id: &str) -> Result<()> {
        let is_within = unindexed("failed_at").between(period.start, period.end);
        self.change(built(update("history_runs", news.condition().add(is_within)).value("incident", id)))
            .await
            .map(drop)
    }

    pub async fn set_summary(&self, incident: &Incident, summary: &(impl Serialize + Sync)) -> Result<()> {
        let update = query("UPDATE incidents SET summary_json = $2 WHERE id = $1");
        self.change(update.bind(&incident.id).bind(to_json(summary))).await.map(drop)
    }

    pub async fn failures_of(&self, flows: &ReadableFlows, incident: &Incident) -> Result<IncidentFailures> {
        let is_own = col("r.incident").eq(&incident.id);
        let mut runs = runs_among(is_own.clone().and(is_recovered().not()), flows);
        let runs = self.runs(runs.order_by("number", Desc).limit(MAX_RUNS)).await?;
        let mut sums = select("COALESCE(MAX(noticed_at), 0), COUNT(*)", "history_runs r", is_own);
        sums.expr(sql("COUNT(*) FILTER (WHERE $1)", [flows.have(unindexed("r.flow"))]));
        let (noticed_at, all, readable) = self.store.rows::<(_, i64, i64)>(built(&sums)).await?[0];
        Ok(IncidentFailures { runs, noticed_at, are_unreadable: all > 0 && readable == 0 })
    }

    pub async fn set_clear_since(&self, incident: &Incident, time: Option<i64>) -> Result<()> {
        let update = query("UPDATE incidents SET clear_since = $2 WHERE id = $1");
        self.change(update.bind(&incident.id).bind(time)).await.map(drop)
    }

    /// Gives the transaction in which to queue the alert, unless another replica has opened one of them.
    pub async fn open_incidents<T: Serialize + Sync>(
        &self,
        alert: &str,
        all: &[(&Incident, &T)],
    ) -> Result<Option<Write>> {
        let mut write = self.store.write().await?;
        for (incident, summary) in all {
            let update = query(
                "UPDATE incidents SET alert = $2, opened_at = $3, summary_json = $4
                 WHERE id = $1 AND alert IS NULL AND resolved_at IS NULL",
            );
            if !write.change(update.bind(&incident.id).bind(alert).bind(now_ms()).bind(to_json(summary))).await? {
                return Ok(None);
            }
        }
        Ok(Some(write))
    }

    /// Gives its transaction and whether it was its alert's last, unless another replica has changed the incident.
    pub async fn resolve_incident(&self, incident: &Incident) -> Result<Option<(Write, bool)>> {
        let (mut write, alert) = (self.store.write().await?, incident.alert.as_deref().unwrap_or_default());
        // The incidents of one alert take turns, so that exactly one is the last.
        write.change(query("UPDATE incidents SET alert = alert WHERE alert = $1").bind(alert)).await?;
        let update = query(
            "UPDATE incidents SET resolved_at = $3 WHERE id = $1 AND COALESCE(alert, '') = $2 AND resolved_at IS NULL",
        );
        if !write.change(update.bind(&incident.id).bind(alert).bind(now_ms())).await? {
            return Ok(None);
        }
        let left = query_scalar::<_, i64>("SELECT COUNT(*) FROM incidents WHERE alert = $1 AND resolved_at IS NULL");
        let left = left.bind(alert).fetch_one(write.connection()).await?;
        Ok(Some((write, left == 0)))
    }
}
