//! The answers about environments and flows.

mod described;
mod list;
mod page;

pub use list::Flows;
pub use page::FlowPages;
