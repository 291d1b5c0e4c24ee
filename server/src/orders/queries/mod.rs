//! The tables of orders and their lists.

pub mod approvers;
pub mod catalog;
pub mod lists;
pub mod orders;
mod search_text;
