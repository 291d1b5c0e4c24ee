//! The accounts that approvers' names are bound to.

use sqlx::{query, query_as, query_scalar};

use crate::platform::identity::Account;
use crate::platform::store::Store;
use crate::support::error::Result;
use crate::support::time::now_ms;

#[derive(Debug, PartialEq, sqlx::FromRow)]
pub struct Binding {
    pub name: String,
    pub tenant: String,
    pub object_id: String,
    pub bound_at: i64,
}

impl Store {
    /// False if the name is no approver's, or is bound already.
    pub async fn bind_approver(&self, name: &str, account: &Account) -> Result<bool> {
        let listed = query("SELECT approver FROM approvers WHERE approver = $1 LIMIT 1").bind(name);
        Ok(listed.fetch_optional(&self.pool).await?.is_some() && self.bind_name(name, account).await?)
    }

    /// False if it is bound already.
    pub async fn bind_name(&self, name: &str, account: &Account) -> Result<bool> {
        // Nearly always there is nothing to write, and a read does not wait for other writers.
        let bound = query("SELECT name FROM approver_bindings WHERE name = $1").bind(name);
        if bound.fetch_optional(&self.pool).await?.is_some() {
            return Ok(false);
        }
        let insert = query(
            "INSERT INTO approver_bindings (name, tenant, object_id, bound_at) VALUES ($1, $2, $3, $4)
             ON CONFLICT DO NOTHING",
        );
        self.change(insert.bind(name).bind(&account.tenant).bind(&account.object_id).bind(now_ms())).await
    }

    pub async fn approver_names_of(&self, account: &Account) -> Result<Vec<String>> {
        let select = query_scalar("SELECT name FROM approver_bindings WHERE tenant = $1 AND object_id = $2");
        Ok(select.bind(&account.tenant).bind(&account.object_id).fetch_all(&self.pool).await?)
    }

    pub async fn approver_bindings(&self) -> Result<Vec<Binding>> {
        let select = query_as("SELECT name, tenant, object_id, bound_at FROM approver_bindings ORDER BY name");
        Ok(select.fetch_all(&self.pool).await?)
    }

    /// Configured approvers that are not bound, object ids among them.
    pub async fn unbound_approvers(&self) -> Result<Vec<String>> {
        let select = query_scalar(
            "SELECT DISTINCT approver FROM approvers
             WHERE NOT EXISTS (SELECT 1 FROM approver_bindings WHERE name = approver) ORDER BY approver",
        );
        Ok(select.fetch_all(&self.pool).await?)
    }

    /// False if it was not bound.
    pub async fn unbind_approver(&self, name: &str) -> Result<bool> {
        self.change(query("DELETE FROM approver_bindings WHERE name = $1").bind(name)).await
    }
}
