//! Articles and cost centres.

use std::collections::HashMap;

use flowdesk_shared::orders::{Article, BudgetPeriod, CostCenter};
use sqlx::{query, query_as, query_scalar};

use super::search_text::contains;
use super::search_text::search_text;
use crate::orders::budget::Budget;
use crate::platform::store::build::{Asc, Cond, ExprTrait, Select, all, built, col, delete, select};
use crate::platform::store::{Named, Store, Write, name_of};
use crate::support::error::Result;

#[derive(Clone, Copy, Debug, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum List {
    Articles,
    CostCenters,
}

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    None,
    Sample,
    Import,
}

/// A cost centre with its approval rule.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CostCenterRule {
    pub id: String,
    pub name: String,
    /// Sign-in names or object ids, in lower case, sorted.
    pub approvers: Vec<String>,
    pub auto_approve_below: Option<i64>,
    pub budget: Option<Budget>,
}

/// `None` where the import named none.
#[derive(Debug, PartialEq, sqlx::FromRow)]
pub struct Currencies {
    pub prices: Option<String>,
    /// Also `None` if no cost centre has a limit or a budget.
    pub limits: Option<String>,
}

impl Store {
    pub async fn list_currencies(&self) -> Result<Currencies> {
        let select = query_as(
            "SELECT (SELECT currency FROM lists WHERE name = 'articles') AS prices,
                    (SELECT currency FROM lists WHERE name = 'cost_centers'
                     AND EXISTS (SELECT 1 FROM cost_centers WHERE COALESCE(auto_approve_below, budget_cents) IS NOT NULL)) AS limits",
        );
        Ok(select.fetch_one(&self.pool).await?)
    }

    pub async fn list_origin(&self, list: List) -> Result<Origin> {
        let origin = query_scalar("SELECT origin FROM lists WHERE name = $1").bind(name_of(list));
        let Named(origin) = origin.fetch_one(&self.pool).await?;
        Ok(origin)
    }

    /// Begins replacing a list. Gives `None` if samples would replace anything.
    pub async fn replace_list(&self, list: List, origin: Origin) -> Result<Option<Write>> {
        let mut write = self.write().await?;
        let mark = query("UPDATE lists SET origin = $1 WHERE name = $2 AND ($1 = 'import' OR origin = 'none')");
        if !write.change(mark.bind(name_of(origin)).bind(name_of(list))).await? {
            return Ok(None);
        }
        let clear = match list {
            List::Articles => "DELETE FROM articles",
            List::CostCenters => "DELETE FROM cost_centers",
        };
        write.change(query(clear)).await?;
        Ok(Some(write))
    }

    /// Articles after a position that contain all of `words`, each with its position.
    pub async fn find_articles(&self, words: &[String], after: i64, limit: usize) -> Result<Vec<(i64, Article)>> {
        let mut found =
            select("position, sku, name, price_cents", "articles", contains(words).add(col("position").gt(after)));
        let rows = self.rows(built(found.order_by("position", Asc).limit(limit as u64))).await?.into_iter();
        Ok(rows.map(|(position, sku, name, price_cents)| (position, Article { sku, name, price_cents })).collect())
    }

    pub async fn all_articles(&self) -> Result<Vec<Article>> {
        let articles = self.find_articles(&[], -1, u32::MAX as usize).await?;
        Ok(articles.into_iter().map(|(_, article)| article).collect())
    }

    pub async fn articles_by_sku(&self, skus: &[&str]) -> Result<HashMap<String, Article>> {
        let found = built(&select("sku, name, price_cents", "articles", col("sku").is_in(skus.to_vec())));
        let rows = self.rows::<(String, _, _)>(found).await?.into_iter();
        Ok(rows.map(|(sku, name, price_cents)| (sku.clone(), Article { sku, name, price_cents })).collect())
    }

    pub async fn find_cost_centers(&self, words: &[String], limit: usize) -> Result<Vec<CostCenter>> {
        let found =
            built(select("id, name", "cost_centers", contains(words)).order_by("position", Asc).limit(limit as u64));
        Ok(self.rows(found).await?.into_iter().map(|(id, name)| CostCenter::new(id, name)).collect())
    }

    pub async fn cost_center_rule(&self, id: &str) -> Result<Option<CostCenterRule>> {
        Ok(self.cost_center_rules(&[id]).await?.pop())
    }

    pub async fn cost_center_rules(&self, ids: &[&str]) -> Result<Vec<CostCenterRule>> {
        self.rules_where(all![col("id").is_in(ids.to_vec())]).await
    }

    pub async fn all_cost_center_rules(&self) -> Result<Vec<CostCenterRule>> {
        self.rules_where(all![]).await
    }

    async fn rules_where(&self, condition: Cond) -> Result<Vec<CostCenterRule>> {
        let mut rows =
            select("id, name, auto_approve_below, budget_cents, budget_period, approver", "cost_centers", condition);
        rows.left_join("approvers", col("cost_center").eq(col("id"))).order_by("position", Asc);
        Ok(rules(self.rows(built(&rows)).await?))
    }

    /// The ids of those that have a limit but no approvers.
    pub async fn cost_centers_with_only_a_limit(&self) -> Result<Vec<String>> {
        let select = query_scalar(
            "SELECT id FROM cost_centers WHERE auto_approve_below IS NOT NULL
             AND NOT EXISTS (SELECT 1 FROM approvers WHERE cost_center = id) ORDER BY position",
        );
        Ok(select.fetch_all(&self.pool).await?)
    }

    /// The ids of the cost centres that have one of `names` among their approvers.
    pub async fn cost_centers_approved_by(&self, names: &[String]) -> Result<Vec<String>> {
        self.values(built(&approved_by(names))).await
    }

    /// Those of `ids` that have an approver who is not among `names`.
    pub async fn cost_centers_approved_by_others(&self, ids: &[&str], names: &[String]) -> Result<Vec<String>> {
        let others = col("cost_center").is_in(ids.to_vec()).and(col("approver").is_not_in(names));
        self.values(built(select("cost_center", "approvers", others).distinct())).await
    }
}

impl Write {
    pub async fn set_currency(&mut self, list: List, currency: Option<&str>) -> Result<()> {
        let update = query("UPDATE lists SET currency = $1 WHERE name = $2");
        self.change(update.bind(currency.map(String::from)).bind(name_of(list))).await.map(drop)
    }

    /// Adds articles, numbered from `first_position`.
    pub async fn add_articles(&mut self, first_position: usize, articles: &[Article]) -> Result<()> {
        let columns = ["position", "sku", "name", "price_cents", "search"];
        self.insert_all("articles", &columns, articles, |row, index, article| {
            row.bind(first_position as i64 + index)
                .bind(&article.sku)
                .bind(&article.name)
                .bind(article.price_cents)
                .bind(search_text(&[&article.sku, &article.name]))
        })
        .await
    }

    pub async fn add_cost_centers(&mut self, first_position: usize, rules: &[CostCenterRule]) -> Result<()> {
        let columns = ["position", "id", "name", "auto_approve_below", "budget_cents", "budget_period", "search"];
        self.insert_all("cost_centers", &columns, rules, |row, index, rule| {
            row.bind(first_position as i64 + index)
                .bind(&rule.id)
                .bind(&rule.name)
                .bind(rule.auto_approve_below)
                .bind(rule.budget.map(|budget| budget.cents))
                .bind(rule.budget.map(|budget| name_of(budget.period)))
                .bind(search_text(&[&rule.id, &rule.name]))
        })
        .await?;
        self.change(built(&delete("approvers", col("cost_center").is_in(rules.iter().map(|rule| &rule.id))))).await?;
        let mut pairs = Vec::new();
        for rule in rules {
            pairs.extend(rule.approvers.iter().map(|name| (rule.id.clone(), name.clone())));
        }
        self.insert_all("approvers", &["cost_center", "approver"], &pairs, |row, _, (id, name)| row.bind(id).bind(name))
            .await
    }

    /// A removed cost centre keeps its approvers if an order still waits for them.
    pub async fn remove_former_approvers(&mut self) -> Result<()> {
        let remove = query(
            "DELETE FROM approvers WHERE NOT EXISTS (SELECT 1 FROM cost_centers WHERE id = approvers.cost_center)
             AND cost_center NOT IN (SELECT COALESCE(moved_to, cost_center) FROM orders WHERE status = 'PendingApproval')",
        );
        self.change(remove).await.map(drop)
    }
}

pub fn approved_by(names: &[String]) -> Select {
    select("cost_center", "approvers", col("approver").is_in(names))
}

#[derive(sqlx::FromRow)]
struct RuleRow {
    id: String,
    name: String,
    auto_approve_below: Option<i64>,
    budget_cents: Option<i64>,
    budget_period: Option<Named<BudgetPeriod>>,
    approver: Option<String>,
}

/// Folds the rows of a join, one for each approver, into rules.
fn rules(rows: Vec<RuleRow>) -> Vec<CostCenterRule> {
    let rule = |rows: &[RuleRow]| {
        let RuleRow { ref id, ref name, auto_approve_below, budget_cents, budget_period, .. } = rows[0];
        let mut approvers: Vec<_> = rows.iter().filter_map(|row| row.approver.clone()).collect();
        approvers.sort();
        let budget = budget_cents.zip(budget_period).map(|(cents, Named(period))| Budget { cents, period });
        CostCenterRule { id: id.clone(), name: name.clone(), approvers, auto_approve_below, budget }
    };
    rows.chunk_by(|a, b| a.id == b.id).map(rule).collect()
}
