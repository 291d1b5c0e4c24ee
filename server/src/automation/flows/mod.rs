//! The answers about environments and flows.

mod described;
mod list;
mod page;

pub use list::{environment_named, environments, list, switch};
pub use page::{configure, get};
