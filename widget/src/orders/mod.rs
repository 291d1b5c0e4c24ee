//! The screens of office supplies.

mod form;
mod lines;
mod placed;
mod texts;
mod whole;

pub use form::OrderFormScreen;
pub use placed::{OrderScreen, OrdersScreen};
