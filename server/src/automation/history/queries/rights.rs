//! What the service has shown to each viewer: which flows it lists, and whose runs it hands out.

use std::collections::HashMap;
use std::sync::Arc;

use flowdesk_shared::flows::Environment;
use flowdesk_shared::runs::Flow;
use sqlx::{query, query_as};

use super::flows::Described;
use super::numbers::FlowNumber;
use super::{HistoryStore, KnownFlow, Setback};
use crate::platform::store::build::{ExprTrait, built, col, delete, filled};
use crate::platform::store::{Write, from_json, to_json};
use crate::support::error::Result;
use crate::support::time::now_ms;

/// The flows of an environment, as the service listed them to one viewer.
pub struct Listing<'a> {
    pub viewer: &'a str,
    pub environment: &'a str,
    pub flows: &'a [Flow],
    pub at: i64,
    /// Only then does a flow's absence mean anything.
    pub is_whole: bool,
}

impl HistoryStore {
    /// When the viewer's flows in an environment were last listed in full, and how many they were.
    pub async fn last_listing(&self, viewer: &str, environment: &str) -> Result<Option<(i64, i64)>> {
        let select = query_as(
            "SELECT l.listed_at, (SELECT COUNT(*) FROM history_rights r JOIN history_flows f ON f.number = r.flow
                WHERE r.viewer = $1 AND f.source = $2 AND f.environment_key = $3 AND r.standing = 'listed')
             FROM history_listings l WHERE l.viewer = $1 AND l.source = $2 AND l.environment_key = $3",
        );
        Ok(select
            .bind(viewer)
            .bind(self.source)
            .bind(environment.to_lowercase())
            .fetch_optional(&self.store.pool)
            .await?)
    }

    /// When any flows were last listed to the viewer, in full or in part. 0 if none ever were.
    pub async fn last_listed(&self, viewer: &Arc<str>) -> Result<i64> {
        let select = "SELECT COALESCE(MAX(listed_at), 0) FROM (
            SELECT listed_at FROM history_listings WHERE viewer = $1 AND source = $2 UNION ALL
            SELECT listed_at FROM history_rights JOIN history_flows ON number = flow WHERE viewer = $1 AND source = $2) times";
        Ok(self.store.values(query(select).bind(&**viewer).bind(self.source)).await?[0])
    }

    /// Notes whether an environment's flows could all be listed.
    pub async fn note_listing(&self, viewer: &str, environment: &Environment, has_failed: bool) -> Result<()> {
        let keyed = |statement| query(statement).bind(viewer).bind(self.source).bind(&environment.id);
        let statement = if has_failed {
            keyed(
                "INSERT INTO history_listing_failures (viewer, source, environment, name, since, at)
                 VALUES ($1, $2, $3, $4, $5, $5) ON CONFLICT (viewer, source, environment) DO UPDATE SET name = $4, at = $5",
            )
            .bind(&environment.name)
            .bind(now_ms())
        } else {
            keyed("DELETE FROM history_listing_failures WHERE viewer = $1 AND source = $2 AND environment = $3")
        };
        self.change(statement).await.map(drop)
    }

    /// The id and name of each environment that has kept failing since before `time`.
    pub async fn listing_failures(&self, viewer: &str, time: i64) -> Result<Vec<(String, String)>> {
        let select = query(
            "SELECT environment, name FROM history_listing_failures
             WHERE viewer = $1 AND source = $2 AND since < $3 AND at >= $3",
        );
        self.store.rows(select.bind(viewer).bind(self.source).bind(time)).await
    }

    pub async fn save_listing(&self, listing: Listing<'_>) -> Result<()> {
        let Listing { viewer, at, .. } = listing;
        let (mut write, turn) = self.write().await?;
        // Also makes two listings take turns.
        write.take_numbers("history_flow", 0).await?;
        let environment = listing.environment.to_lowercase();
        let note = query(
            "INSERT INTO history_listings (viewer, source, environment_key, listed_at) VALUES ($1, $2, $3, $4)
             ON CONFLICT (viewer, source, environment_key) DO UPDATE SET listed_at = $4 WHERE history_listings.listed_at < $4",
        );
        if listing.is_whole && !write.change(note.bind(viewer).bind(self.source).bind(&environment).bind(at)).await? {
            return Ok(());
        }
        let (listed, has_news) = self.save_flows(&mut write, &listing).await?;
        for grant in [
            "INSERT INTO history_rights (viewer, flow, standing, listed_at)
             SELECT $1, number, 'listed', $2 FROM history_flows WHERE $3
             ON CONFLICT (viewer, flow) DO UPDATE SET standing = 'listed', listed_at = $2",
            "INSERT INTO history_visits (viewer, kind, flow, due_at, urgent_at)
             SELECT $1, 'recent', number, 0, 0 FROM history_flows WHERE $3 AND source <> 'dataverse' ON CONFLICT DO NOTHING",
        ] {
            write.change(filled(grant, [viewer.into(), at.into(), col("number").is_in(listed.clone())])).await?;
        }
        // A flow that somebody lists was not deleted, whatever the service told another.
        write
            .change(built(&delete("history_rights", col("standing").eq("deleted").and(col("flow").is_in(listed)))))
            .await?;
        if listing.is_whole {
            let withdraw = query(
                "UPDATE history_rights SET standing = 'missing' WHERE viewer = $1 AND standing = 'listed' AND listed_at < $4
                 AND flow IN (SELECT number FROM history_flows WHERE source = $2 AND environment_key = $3)",
            );
            write.change(withdraw.bind(viewer).bind(self.source).bind(&environment).bind(at)).await?;
        }
        write.commit().await?;
        drop(turn);
        if has_news { self.pair_twins().await } else { Ok(()) }
    }

    /// Gives their numbers, and whether a flow that may have a twin is new or has changed.
    async fn save_flows(&self, write: &mut Write, listing: &Listing<'_>) -> Result<(Vec<FlowNumber>, bool)> {
        let environment = listing.environment.to_lowercase();
        let select = query_as::<_, (String, FlowNumber, String)>(
            "SELECT flow_key, number, flow_json FROM history_flows WHERE source = $1 AND environment_key = $2",
        );
        let stored = select.bind(self.source).bind(&environment).fetch_all(write.connection()).await?;
        let stored: HashMap<_, _> = stored.into_iter().map(|(key, number, json)| (key, (number, json))).collect();
        let (mut numbers, mut new, mut has_news) = (Vec::new(), Vec::new(), false);
        for flow in listing.flows {
            let key = flow.id.to_lowercase();
            let json = to_json(&Described { environment: listing.environment.into(), flow: flow.clone() });
            has_news |= flow.workflow_id.is_some() && stored.get(&key).is_none_or(|(_, stored)| *stored != json);
            let Some((number, stored_json)) = stored.get(&key) else {
                new.push((key, json));
                continue;
            };
            if *stored_json != json {
                let has_switched = from_json::<Described>(stored_json)?.flow.state != flow.state;
                let update = query(
                    "UPDATE history_flows SET flow_json = $2, switched_at = COALESCE($3, switched_at) WHERE number = $1",
                );
                write.change(update.bind(number).bind(json).bind(has_switched.then_some(listing.at))).await?;
            }
            numbers.push(*number);
        }
        let first = write.take_numbers("history_flow", new.len()).await?;
        let columns = ["number", "source", "environment_key", "flow_key", "flow_json"];
        write
            .insert_all("history_flows", &columns, &new, |row, index, (key, json)| {
                row.bind(first + index).bind(self.source).bind(&environment).bind(key).bind(json)
            })
            .await?;
        numbers.extend((first..first + new.len() as i64).map(FlowNumber));
        Ok((numbers, has_news))
    }

    /// Settles a flow that is missing from the viewer's list: its history stays with them, or is theirs no more.
    pub async fn settle_missing(&self, flow: &KnownFlow, stays: bool) -> Result<()> {
        let statement = query(match stays {
            true => {
                "UPDATE history_rights SET standing = 'deleted', problem_json = NULL
                     WHERE viewer = $1 AND flow = $2 AND standing = 'missing'"
            }
            false => "DELETE FROM history_rights WHERE viewer = $1 AND flow = $2 AND standing = 'missing'",
        });
        self.change(statement.bind(&*flow.viewer).bind(flow.number)).await.map(drop)
    }

    /// The service has handed the flow's runs to the viewer.
    pub async fn note_read(&self, flow: &KnownFlow, at: i64) -> Result<()> {
        let update =
            query("UPDATE history_rights SET read_at = $3, problem_json = NULL WHERE viewer = $1 AND flow = $2");
        self.change(update.bind(&*flow.viewer).bind(flow.number).bind(at)).await.map(drop)
    }

    /// A denial also takes the stored runs away from the viewer.
    pub async fn note_setback(&self, flow: &KnownFlow, setback: &Setback) -> Result<()> {
        let update = query(match setback.is_denial() {
            true => "UPDATE history_rights SET problem_json = $3, read_at = NULL WHERE viewer = $1 AND flow = $2",
            false => "UPDATE history_rights SET problem_json = $3 WHERE viewer = $1 AND flow = $2",
        });
        let since = flow.setback.as_ref().map(|earlier| earlier.since.unwrap_or(earlier.at));
        let setback = to_json(&Setback { since, ..setback.clone() });
        self.change(update.bind(&*flow.viewer).bind(flow.number).bind(setback)).await.map(drop)
    }
}
