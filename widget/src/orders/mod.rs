//! The screens of office supplies.

mod budget;
mod form;
mod lines;
mod nearest;
mod placed;
mod texts;
mod whole;

pub use form::OrderFormScreen;
pub use placed::{OrderScreen, OrdersScreen};
