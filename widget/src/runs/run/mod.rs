//! A run's page: its cause, what has changed, its steps in time, their data, and the runs that it called or was called by.

mod data;
mod edits;
mod relatives;
mod screen;
mod step;
mod texts;
mod timeline;

pub use screen::RunScreen;
