//! Orders.

use flowdesk_shared::orders::{Approval, Line, OrderStatus};
use sea_query::CaseStatement;
use sqlx::any::{AnyArguments, AnyRow};
use sqlx::query::QueryAs;
use sqlx::{Any, FromRow, Row, query, query_as, query_scalar};

use super::search_text::search_text;
use crate::platform::store::build::{Expr, ExprTrait, built, update};
use crate::platform::store::{Named, Store, Write, name_of, to_json};
use crate::support::error::Result;

pub const NUMBER_PREFIX: &str = "PO-";

/// [`StoredOrder::center_id`] in SQL.
pub fn center_id() -> Expr {
    Expr::cust("COALESCE(moved_to, cost_center)")
}

#[derive(Clone, Debug, PartialEq)]
pub struct StoredOrder {
    pub id: i64,
    pub owner: String,
    pub placed_by: String,
    pub placed_at: i64,
    pub request_id: Option<String>,
    pub contents_hash: String,
    pub status: OrderStatus,
    pub cost_center: String,
    pub cost_center_name: String,
    /// The id that an import has given the cost centre since.
    pub moved_to: Option<String>,
    pub note: Option<String>,
    pub deliver_to: Option<String>,
    pub currency: String,
    pub total_cents: i64,
    pub lines: Vec<Line>,
    pub trail: Vec<Approval>,
    pub decided_by: Option<String>,
}

impl StoredOrder {
    pub fn number(&self) -> String {
        format!("{NUMBER_PREFIX}{}", self.id)
    }

    /// Today's id of its cost centre, by which approvers, sums and budgets go.
    pub fn center_id(&self) -> &String {
        self.moved_to.as_ref().unwrap_or(&self.cost_center)
    }

    pub fn search_text(&self) -> String {
        let number = self.number();
        let own = [&number, &self.placed_by, &self.cost_center, &self.cost_center_name].into_iter();
        let articles = self.lines.iter().flat_map(|line| [&line.sku, &line.name]);
        let parts = own.chain(&self.note).chain(&self.deliver_to).chain(articles);
        search_text(&parts.map(String::as_str).collect::<Vec<_>>())
    }
}

/// What makes a request to place an order a repetition of an earlier one.
#[derive(Clone, Copy)]
pub enum Repetition<'a> {
    RequestId(&'a str),
    /// An order that was rejected or cancelled is wanted anew.
    Contents {
        hash: &'a str,
        since: i64,
    },
}

impl Store {
    /// Begins placing an order, and gives its id. The counter's row lock makes placings take
    /// turns across replicas, so each sees all before it; a rollback frees the id.
    pub async fn begin_order(&self) -> Result<(Write, i64)> {
        let mut write = self.write().await?;
        let next = query_scalar("UPDATE counters SET value = value + 1 WHERE name = 'order' RETURNING value");
        let id = next.fetch_one(write.connection()).await?;
        Ok((write, id))
    }

    /// Begins storing a changed order. Gives `None` if its status is no longer `from`.
    pub async fn begin_order_change(&self, order: &StoredOrder, from: OrderStatus) -> Result<Option<Write>> {
        let mut write = self.write().await?;
        let update =
            query("UPDATE orders SET status = $1, trail_json = $2, decided_by = $3 WHERE id = $4 AND status = $5")
                .bind(name_of(order.status))
                .bind(to_json(&order.trail))
                .bind(&order.decided_by)
                .bind(order.id)
                .bind(name_of(from));
        Ok(write.change(update).await?.then_some(write))
    }

    pub async fn order(&self, id: i64) -> Result<Option<StoredOrder>> {
        Ok(query_as("SELECT * FROM orders WHERE id = $1").bind(id).fetch_optional(&self.pool).await?)
    }

    pub async fn repeated_order(&self, owner: &str, repetition: Repetition<'_>) -> Result<Option<StoredOrder>> {
        Ok(repeated(owner, repetition).fetch_optional(&self.pool).await?)
    }

    pub async fn last_order_of(&self, owner: &str) -> Result<Option<StoredOrder>> {
        let select = query_as("SELECT * FROM orders WHERE owner = $1 ORDER BY id DESC LIMIT 1");
        Ok(select.bind(owner).fetch_optional(&self.pool).await?)
    }

    pub async fn orders_without_search_text(&self, limit: usize) -> Result<Vec<StoredOrder>> {
        let select = query_as("SELECT * FROM orders WHERE search = '' LIMIT $1");
        Ok(select.bind(limit as i64).fetch_all(&self.pool).await?)
    }

    pub async fn waiting_orders(&self) -> Result<Vec<StoredOrder>> {
        Ok(query_as("SELECT * FROM orders WHERE status = 'PendingApproval' ORDER BY id").fetch_all(&self.pool).await?)
    }

    /// Those whose cost centre has a new id, or has been removed.
    pub async fn orders_waiting_on_former_centers(&self) -> Result<Vec<StoredOrder>> {
        let select = query_as(
            "SELECT * FROM orders WHERE status = 'PendingApproval'
             AND (moved_to <> cost_center OR cost_center NOT IN (SELECT id FROM cost_centers)) ORDER BY id",
        );
        Ok(select.fetch_all(&self.pool).await?)
    }

    /// Oldest first.
    pub async fn orders_after(&self, after: i64, limit: usize) -> Result<Vec<StoredOrder>> {
        let select = query_as("SELECT * FROM orders WHERE id > $1 ORDER BY id LIMIT $2").bind(after).bind(limit as i64);
        Ok(select.fetch_all(&self.pool).await?)
    }
}

impl Write {
    pub async fn repeated_order(&mut self, owner: &str, repetition: Repetition<'_>) -> Result<Option<StoredOrder>> {
        Ok(repeated(owner, repetition).fetch_optional(self.connection()).await?)
    }

    /// Each move is a cost centre's id and its new one. One statement makes all, since two may swap their ids.
    pub async fn move_orders(&mut self, moves: &[(String, String)]) -> Result<()> {
        if moves.is_empty() {
            return Ok(());
        }
        let new_id = moves.iter().fold(CaseStatement::new(), |case, (from, to)| case.case(center_id().eq(from), to));
        let moving = center_id().is_in(moves.iter().map(|(from, _)| from));
        self.change(built(update("orders", moving).value("moved_to", new_id))).await.map(drop)
    }

    pub async fn add_order(&mut self, order: &StoredOrder) -> Result<()> {
        let insert = query(
            "INSERT INTO orders (id, owner, placed_by, placed_at, request_id, contents_hash, status, cost_center,
                                 cost_center_name, currency, total_cents, lines_json, trail_json, note, deliver_to, search)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16)",
        )
        .bind(order.id)
        .bind(&order.owner)
        .bind(&order.placed_by)
        .bind(order.placed_at)
        .bind(&order.request_id)
        .bind(&order.contents_hash)
        .bind(name_of(order.status))
        .bind(&order.cost_center)
        .bind(&order.cost_center_name)
        .bind(&order.currency)
        .bind(order.total_cents)
        .bind(to_json(&order.lines))
        .bind(to_json(&order.trail))
        .bind(&order.note)
        .bind(&order.deliver_to)
        .bind(order.search_text());
        self.change(insert).await.map(drop)
    }
}

fn repeated<'q>(owner: &'q str, repetition: Repetition<'q>) -> QueryAs<'q, Any, StoredOrder, AnyArguments> {
    match repetition {
        Repetition::RequestId(id) => {
            query_as("SELECT * FROM orders WHERE owner = $1 AND request_id = $2").bind(owner).bind(id)
        }
        Repetition::Contents { hash, since } => query_as(
            "SELECT * FROM orders WHERE owner = $1 AND contents_hash = $2 AND placed_at >= $3
             AND status NOT IN ('Rejected', 'Cancelled') ORDER BY placed_at DESC LIMIT 1",
        )
        .bind(owner)
        .bind(hash)
        .bind(since),
    }
}

impl FromRow<'_, AnyRow> for StoredOrder {
    fn from_row(row: &AnyRow) -> sqlx::Result<Self> {
        let damaged = |error| sqlx::Error::Decode(format!("a row is damaged ({error})").into());
        Ok(Self {
            id: row.try_get("id")?,
            owner: row.try_get("owner")?,
            placed_by: row.try_get("placed_by")?,
            placed_at: row.try_get("placed_at")?,
            request_id: row.try_get("request_id")?,
            contents_hash: row.try_get("contents_hash")?,
            status: row.try_get::<Named<_>, _>("status")?.0,
            cost_center: row.try_get("cost_center")?,
            cost_center_name: row.try_get("cost_center_name")?,
            moved_to: row.try_get("moved_to")?,
            note: row.try_get("note")?,
            deliver_to: row.try_get("deliver_to")?,
            currency: row.try_get("currency")?,
            total_cents: row.try_get("total_cents")?,
            lines: serde_json::from_str(row.try_get("lines_json")?).map_err(damaged)?,
            trail: serde_json::from_str(row.try_get("trail_json")?).map_err(damaged)?,
            decided_by: row.try_get("decided_by")?,
        })
    }
}
