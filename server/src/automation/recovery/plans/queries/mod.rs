//! The plans' tables.

mod events;
pub mod groups;
pub mod items;
pub mod plans;
pub mod unsent;
