//! Who resubmitted, cancelled, switched or marked what, and when.

mod entries;
mod export;
mod list;

pub use export::export;
pub use list::list;
