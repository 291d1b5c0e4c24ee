//! Who did what to a plan.

use flowdesk_shared::runs::Event;
use sqlx::{query, query_as};

use crate::platform::store::{Store, Write};
use crate::support::error::Result;
use crate::support::time::{from_ms, now_ms};

impl Store {
    /// The latest events, oldest first.
    pub async fn plan_history(&self, id: &str, limit: usize) -> Result<Vec<Event>> {
        let select = query_as("SELECT what, by_name, at FROM plan_events WHERE plan_id = $1 ORDER BY at DESC LIMIT $2");
        let rows = select.bind(id).bind(limit as i64).fetch_all(&self.pool).await?.into_iter().rev();
        Ok(rows.map(|(what, by, at)| Event { what, by, at: from_ms(at) }).collect())
    }
}

impl Write {
    /// An event is always later than the one before it, so that the time alone orders them.
    pub async fn add_plan_event(
        &mut self,
        id: &str,
        what: &str,
        group_id: Option<&str>,
        by: Option<&str>,
    ) -> Result<()> {
        let insert = query(
            "INSERT INTO plan_events (plan_id, what, by_name, at, group_id)
             SELECT $1, $2, $3, COALESCE(MAX(at) + 1, $4), $5 FROM plan_events WHERE plan_id = $1 AND at >= $4",
        );
        self.change(insert.bind(id).bind(what).bind(by).bind(now_ms()).bind(group_id)).await.map(drop)
    }
}
