//! Placed orders: a list of them, or one.

mod actions;
mod order;
mod screens;

pub use screens::{OrderScreen, OrdersScreen};
