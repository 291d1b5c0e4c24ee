//! Who resubmitted, cancelled, switched or marked what, and when.

mod entry;
mod screen;

pub use screen::ActivityScreen;
