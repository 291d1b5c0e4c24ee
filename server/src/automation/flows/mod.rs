//! The answers about environments and flows.

mod checks;
mod described;
mod list;
mod page;
mod text;
mod tools;
mod versions;

pub use list::environments;
pub use tools::add_tools;
