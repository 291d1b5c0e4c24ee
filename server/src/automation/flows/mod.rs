//! The answers about environments and flows.

mod described;
mod list;
mod page;
mod text;
mod tools;

pub use list::environments;
pub use tools::add_tools;
