//! How a screen reads, writes and polls.

mod poll;
mod reading;
mod visibility;
mod writing;

pub use poll::use_poll;
pub use reading::{Reading, Refreshes, use_reading, use_refreshes};
pub use visibility::Visibility;
pub use writing::{Writing, use_repeatable_writing, use_writing};
