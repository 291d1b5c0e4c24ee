//! Orders.

use flowdesk_shared::orders::{Approval, Line, OrderStatus};
use sqlx::any::AnyRow;
use sqlx::{AssertSqlSafe, Row, query, query_scalar};

use super::{Named, Store, Write, from_json, name_of, placeholders, to_json};
use crate::error::Result;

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
    pub currency: String,
    pub total_cents: i64,
    pub lines: Vec<Line>,
    pub trail: Vec<Approval>,
    pub decided_by: Option<String>,
}

/// What makes a request to place an order a repetition of an earlier one.
#[derive(Clone, Copy)]
pub enum Repetition<'a> {
    RequestId(&'a str),
    Contents { hash: &'a str, since: i64 },
}

/// Which orders to list.
pub enum Selection<'a> {
    All,
    OwnedBy(&'a str),
    AllPending,
    /// Pending, charged to a cost centre that one of `approver_names` approves, and not `user`'s own.
    PendingFor {
        user: &'a str,
        approver_names: &'a [String],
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
        let row = query("SELECT * FROM orders WHERE id = $1").bind(id).fetch_optional(&self.pool).await?;
        row.map(read).transpose()
    }

    pub async fn repeated_order(&self, owner: &str, repetition: Repetition<'_>) -> Result<Option<StoredOrder>> {
        repeated(owner, repetition).fetch_optional(&self.pool).await?.map(read).transpose()
    }

    /// Newest first.
    pub async fn orders_before(&self, selection: Selection<'_>, before: i64, limit: usize) -> Result<Vec<StoredOrder>> {
        let (condition, values): (String, Vec<&str>) = match selection {
            Selection::All => (String::new(), vec![]),
            Selection::OwnedBy(owner) => ("AND owner = $3".into(), vec![owner]),
            Selection::AllPending => ("AND status = 'PendingApproval'".into(), vec![]),
            Selection::PendingFor { approver_names: [], .. } => return Ok(Vec::new()),
            Selection::PendingFor { user, approver_names } => (
                format!(
                    "AND status = 'PendingApproval' AND owner <> $3
                     AND cost_center IN (SELECT cost_center FROM approvers WHERE approver IN ({}))",
                    placeholders(4, approver_names.len())
                ),
                [user].into_iter().chain(approver_names.iter().map(String::as_str)).collect(),
            ),
        };
        let sql = format!("SELECT * FROM orders WHERE id < $1 {condition} ORDER BY id DESC LIMIT $2");
        let mut select = query(AssertSqlSafe(sql)).bind(before).bind(limit as i64);
        for value in values {
            select = select.bind(value);
        }
        select.fetch_all(&self.pool).await?.into_iter().map(read).collect()
    }

    /// Oldest first.
    pub async fn orders_after(&self, after: i64, limit: usize) -> Result<Vec<StoredOrder>> {
        let select = query("SELECT * FROM orders WHERE id > $1 ORDER BY id LIMIT $2").bind(after).bind(limit as i64);
        select.fetch_all(&self.pool).await?.into_iter().map(read).collect()
    }
}

impl Write {
    pub async fn repeated_order(&mut self, owner: &str, repetition: Repetition<'_>) -> Result<Option<StoredOrder>> {
        repeated(owner, repetition).fetch_optional(self.connection()).await?.map(read).transpose()
    }

    pub async fn add_order(&mut self, order: &StoredOrder) -> Result<()> {
        let insert = query(
            "INSERT INTO orders (id, owner, placed_by, placed_at, request_id, contents_hash, status, cost_center,
                                 cost_center_name, currency, total_cents, lines_json, trail_json)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)",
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
        .bind(to_json(&order.trail));
        self.change(insert).await.map(drop)
    }
}

fn repeated(owner: &str, repetition: Repetition<'_>) -> super::Statement<'static> {
    match repetition {
        Repetition::RequestId(id) => {
            query("SELECT * FROM orders WHERE owner = $1 AND request_id = $2").bind(owner).bind(id)
        }
        Repetition::Contents { hash, since } => query(
            "SELECT * FROM orders WHERE owner = $1 AND contents_hash = $2 AND placed_at >= $3
             ORDER BY placed_at DESC LIMIT 1",
        )
        .bind(owner)
        .bind(hash)
        .bind(since),
    }
}

fn read(row: AnyRow) -> Result<StoredOrder> {
    Ok(StoredOrder {
        id: row.try_get("id")?,
        owner: row.try_get("owner")?,
        placed_by: row.try_get("placed_by")?,
        placed_at: row.try_get("placed_at")?,
        request_id: row.try_get("request_id")?,
        contents_hash: row.try_get("contents_hash")?,
        status: row.try_get::<Named<_>, _>("status")?.0,
        cost_center: row.try_get("cost_center")?,
        cost_center_name: row.try_get("cost_center_name")?,
        currency: row.try_get("currency")?,
        total_cents: row.try_get("total_cents")?,
        lines: from_json(&row.try_get::<String, _>("lines_json")?)?,
        trail: from_json(&row.try_get::<String, _>("trail_json")?)?,
        decided_by: row.try_get("decided_by")?,
    })
}
