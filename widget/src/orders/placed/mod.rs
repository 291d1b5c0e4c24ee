//! Placed orders: a list of them, or one.

mod actions;
mod filters;
mod order;
mod screens;
mod totals;

pub use screens::{OrderScreen, OrdersScreen};
