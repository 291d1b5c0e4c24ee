//! Who resubmitted, cancelled, switched or marked what, and when.

mod entries;
mod export;
mod list;
mod text;
mod tools;

pub use export::export;
pub use tools::add_tools;
