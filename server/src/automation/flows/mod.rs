//! The answers about environments and flows.

mod checks;
mod configure;
mod described;
mod list;
mod owners;
mod page;
pub mod table;
mod text;
mod tools;
mod versions;

pub use list::environments;
pub use tools::add_tools;
