//! Who resubmitted, cancelled, switched or marked what, and when.

mod entry;
mod screen;
mod texts;

pub use screen::ActivityScreen;
