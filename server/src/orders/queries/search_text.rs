//! The column `search` of articles, cost centres and orders. It is folded here, since the two engines fold letters
//! beyond ASCII differently, and neither takes accents off.

use sea_query::LikeExpr;
use sqlx::query;

use super::lists::{OrderFilter, Viewer};
use crate::platform::store::Store;
use crate::platform::store::build::{Cond, ExprTrait, all, any, built, col, select, update};
use crate::support::error::Result;
use crate::support::words::spellings;

const ROWS_A_WRITE: usize = 500;

#[derive(Clone, Copy)]
pub enum Searched<'a> {
    Articles,
    CostCenters,
    Orders(Option<Viewer<'a>>),
}

pub fn search_text(parts: &[&str]) -> String {
    spellings(&parts.join(" ")).join("\n")
}

/// Each word must be somewhere in the row's text, in one of its spellings.
pub fn contains(words: &[String]) -> Cond {
    let is_found = |spelling: String| {
        let literal = spelling.replace('!', "!!").replace('%', "!%").replace('_', "!_");
        col("search").like(LikeExpr::new(format!("%{literal}%")).escape('!'))
    };
    words.iter().map(|word| spellings(word).into_iter().map(is_found).fold(any![], Cond::add)).fold(all![], Cond::add)
}

/// As [`contains`], for one word and a [`search_text`].
pub fn has_word(text: &str, word: &str) -> bool {
    spellings(word).iter().any(|spelling| text.contains(spelling))
}

impl Store {
    pub async fn finds_any(&self, searched: Searched<'_>, words: &[String]) -> Result<bool> {
        let (table, seen) = match searched {
            Searched::Articles => ("articles", all![]),
            Searched::CostCenters => ("cost_centers", all![]),
            Searched::Orders(viewer) => ("orders", OrderFilter { viewer, ..OrderFilter::default() }.condition()),
        };
        let first = built(select("search", table, seen.add(contains(words))).limit(1));
        Ok(!self.values::<String>(first).await?.is_empty())
    }

    /// Writes the texts that a migration has left empty, once for a database.
    pub async fn fill_search_texts(&self) -> Result<()> {
        if query("SELECT 1 FROM counters WHERE name = 'search_texts'").fetch_optional(&self.pool).await?.is_some() {
            return Ok(());
        }
        for (table, columns) in [("articles", "position, sku, name"), ("cost_centers", "position, id, name")] {
            let rows: Vec<(i64, String, String)> =
                self.rows(built(&select(columns, table, col("search").eq("")))).await?;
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

    async fn write_search_texts(
        &self,
        table: &'static str,
        key: &'static str,
        mut texts: Vec<(i64, String)>,
    ) -> Result<()> {
        // Replicas lock rows in the same order, or they could deadlock.
        texts.sort();
        for chunk in texts.chunks(ROWS_A_WRITE) {
            let mut write = self.write().await?;
            for (row, text) in chunk {
                let mut empty = update(table, col(key).eq(*row).and(col("search").eq("")));
                write.change(built(empty.value("search", text))).await?;
            }
            write.commit().await?;
        }
        Ok(())
    }
}
