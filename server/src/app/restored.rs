//! Makes a restored database safe to serve: it knows nothing of what was done after its backup.

use flowdesk_shared::plans::PlanState;
use jiff::civil::DateTime;
use sqlx::{Connection, query, query_scalar};

use crate::platform::store::open::{connect_to_existing, ensure_flowdesks};
use crate::platform::store::{Location, Store};
use crate::support::error::Result;
use crate::support::time::now_ms;

const SMALLEST_GAP: i64 = 10_000;

pub struct Restored {
    pub next_order: i64,
    pub stopped_plans: usize,
    pub held_events: u64,
}

/// For a database that other means have restored.
pub async fn finish_restore(location: &Location) -> anyhow::Result<Restored> {
    let mut connection = connect_to_existing(location).await?;
    ensure_flowdesks(&mut connection).await?;
    connection.close().await?;
    let store = Store::open(location).await?;
    let restored = store.note_restore(None).await;
    store.close().await;
    Ok(restored?)
}

impl Store {
    /// `last_order` is the counter of the database that this one replaces, if that is known.
    pub async fn note_restore(&self, last_order: Option<i64>) -> Result<Restored> {
        let running: Vec<String> =
            query_scalar("SELECT id FROM plans WHERE state = 'running'").fetch_all(&self.pool).await?;
        for id in &running {
            self.move_plan(id, PlanState::Running, PlanState::Stopped, Some("flowdesk restore")).await?;
        }

        let (mut write, now) = (self.write().await?, now_ms());
        write.change(query("INSERT INTO restores (at) VALUES ($1)").bind(now)).await?;

        // The gap grows with time, so that a second restore of this backup also clears the numbers of the first.
        let placed_at = query_scalar("SELECT placed_at FROM orders ORDER BY id DESC LIMIT 1");
        let made = query_scalar::<_, String>("SELECT CAST(MIN(installed_on) AS TEXT) FROM _sqlx_migrations");
        let made = made.fetch_one(write.connection()).await?.parse::<DateTime>().and_then(|time| time.in_tz("UTC"));
        let made = made.map_or(0, |time| time.timestamp().as_millisecond());
        let placed_at = placed_at.fetch_optional(write.connection()).await?.unwrap_or(made);
        let gap = SMALLEST_GAP + (now - placed_at).max(0) / 1000;
        let skip = query_scalar(
            "UPDATE counters SET value = CASE WHEN value > $1 THEN value ELSE $1 END + $2 WHERE name = 'order'
             RETURNING value + 1",
        );
        let next_order = skip.bind(last_order.unwrap_or_default()).bind(gap).fetch_one(write.connection()).await?;

        let hold = query(
            "UPDATE outbox_events SET given_up_at = $1, last_failure = 'held by a restore; it may have been delivered'",
        );
        let held_events = hold.bind(now).execute(write.connection()).await?.rows_affected();
        write.commit().await?;
        Ok(Restored { next_order, stopped_plans: running.len(), held_events })
    }
}
