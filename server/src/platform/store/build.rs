//! Statements with lists or optional parts, built with `sea-query`. A fixed statement is plain SQL with bound values.

use std::fmt::{self, Write};

use sea_query::{
    DeleteStatement, IntoCondition, PostgresQueryBuilder, Query, QueryBuilder, QueryStatementBuilder, SqlWriter,
    SubQueryStatement, UpdateStatement, Value,
};
use sqlx::AssertSqlSafe;

use super::Statement;

pub use sea_query::Order::{Asc, Desc};
pub use sea_query::{Cond, Expr, ExprTrait, SelectStatement as Select, all, any};

/// `name`, or `alias.name`.
pub fn col(name: &'static str) -> Expr {
    name.split_once('.').map_or_else(|| Expr::col(name), Expr::col)
}

/// A column whose indexes SQLite must not use, since another finds the rows sooner.
pub fn unindexed(name: &'static str) -> Expr {
    col(name).add(0)
}

/// Fixed SQL, in which `$1` and so on stand for the `parts`.
pub fn sql<const N: usize>(text: &'static str, parts: [Expr; N]) -> Expr {
    let whole = |part| if matches!(part, Expr::Binary(..)) { Expr::tuple([part]) } else { part };
    Expr::cust_with_exprs(text, parts.map(whole))
}

/// `from` is a table, or a table and its alias.
pub fn select(columns: &'static str, from: &'static str, condition: impl IntoCondition) -> Select {
    let (table, alias) = from.split_once(' ').unwrap_or((from, from));
    Query::select().expr(Expr::cust(columns)).from_as(table, alias).cond_where(condition).take()
}

pub fn update(table: &'static str, condition: impl IntoCondition) -> UpdateStatement {
    Query::update().table(table).cond_where(condition).take()
}

pub fn delete(table: &'static str, condition: impl IntoCondition) -> DeleteStatement {
    Query::delete().from_table(table).cond_where(condition).take()
}

/// A condition as 1 or 0, since the engines have no truth value in common.
pub fn flag(condition: Expr) -> Expr {
    Expr::case(condition, 1).finally(0).cast_as("BIGINT")
}

pub fn nested(select: &Select) -> Expr {
    SubQueryStatement::from(select.clone()).into()
}

/// SQLite takes PostgreSQL's form too.
pub fn built<'q>(statement: &impl QueryStatementBuilder) -> Statement<'q> {
    let mut writer = Writer::default();
    statement.build_collect_any_into(&PostgresQueryBuilder, &mut writer);
    writer.into_statement()
}

/// As [`sql`], for a whole statement.
pub fn filled<'q, const N: usize>(text: &'static str, parts: [Expr; N]) -> Statement<'q> {
    let mut writer = Writer::default();
    PostgresQueryBuilder.prepare_expr(&sql(text, parts), &mut writer);
    writer.into_statement()
}

/// Binds texts, and writes numbers out: a list may have more than can be bound, and partial indexes need to see them.
#[derive(Default)]
struct Writer {
    sql: String,
    texts: Vec<String>,
}

impl Writer {
    fn into_statement<'q>(self) -> Statement<'q> {
        let statement = sqlx::query(AssertSqlSafe(self.sql)).persistent(false);
        self.texts.into_iter().fold(statement, |statement, text| statement.bind(text))
    }
}

impl SqlWriter for Writer {
    fn push_param<T: QueryBuilder>(&mut self, value: Value, builder: &T) {
        let Value::String(Some(text)) = value else { return builder.prepare_constant(&value, self) };
        self.texts.push(text);
        self.sql += &format!("${}", self.texts.len());
    }

    fn as_writer(&mut self) -> &mut dyn Write {
        self
    }
}

impl Write for Writer {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.sql.write_str(text)
    }
}

impl fmt::Display for Writer {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.sql)
    }
}
