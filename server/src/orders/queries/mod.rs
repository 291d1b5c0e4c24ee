//! The tables of orders and their lists.

pub mod approvers;
pub mod budgets;
pub mod catalog;
pub mod lists;
pub mod orders;
pub mod search_text;
