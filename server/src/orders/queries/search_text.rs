//! The column `search` of articles, cost centres and orders. It is folded here, since the two engines fold letters
//! beyond ASCII differently, and neither takes accents off.

use sqlx::{AssertSqlSafe, query, query_as};

use crate::platform::store::Store;
use crate::platform::store::conditions::Conditions;
use crate::support::error::Result;
use crate::support::words::spellings;

const ROWS_A_WRITE: usize = 500;

pub fn search_text(parts: &[&str]) -> String {
    spellings(&parts.join(" ")).join("\n")
}

impl Conditions {
    /// Each word must be somewhere in the row's text, in one of its spellings.
    pub fn containing(&mut self, words: &[String]) {
        for word in words {
            let is_found = |spelling: &String| {
                let literal = spelling.replace('!', "!!").replace('%', "!%").replace('_', "!_");
                format!("search LIKE {} ESCAPE '!'", self.text(format!("%{literal}%")))
            };
            let any: Vec<_> = spellings(word).iter().map(is_found).collect();
            self.require(any.join(" OR "));
        }
    }
}

impl Store {
    /// Writes the texts that a migration has left empty, once for a database.
    pub async fn fill_search_texts(&self) -> Result<()> {
        if query("SELECT 1 FROM counters WHERE name = 'search_texts'").fetch_optional(&self.pool).await?.is_some() {
            return Ok(());
        }
        for (table, id) in [("articles", "sku"), ("cost_centers", "id")] {
            let sql = format!("SELECT position, {id}, name FROM {table} WHERE search = ''");
            let rows: Vec<(i64, String, String)> = query_as(AssertSqlSafe(sql)).fetch_all(&self.pool).await?;
            let texts = rows.into_iter().map(|(position, id, name)| (position, search_text(&[&id, &name])));
            self.write_search_texts(table, "position", texts.collect()).await?;
        }
        loop {
            let orders = self.orders_without_search_text(ROWS_A_WRITE).await?;
            if orders.is_empty() {
                let done =
                    query("INSERT INTO counters (name, value) VALUES ('search_texts', 1) ON CONFLICT DO NOTHING");
                return self.change(done).await.map(drop);
            }
            let texts = orders.iter().map(|order| (order.id, order.search_text()));
            self.write_search_texts("orders", "id", texts.collect()).await?;
        }
    }

    async fn write_search_texts(&self, table: &str, key: &str, mut texts: Vec<(i64, String)>) -> Result<()> {
        // Replicas lock rows in the same order, or they could deadlock.
        texts.sort();
        for chunk in texts.chunks(ROWS_A_WRITE) {
            let mut write = self.write().await?;
            for (row, text) in chunk {
                let sql = format!("UPDATE {table} SET search = $1 WHERE {key} = $2 AND search = ''");
                write.change(query(AssertSqlSafe(sql)).bind(text).bind(row)).await?;
            }
            write.commit().await?;
        }
        Ok(())
    }
}
